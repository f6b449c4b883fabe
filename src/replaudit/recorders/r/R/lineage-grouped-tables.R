# Tables in code that runs once for each group. The term of a table has a term for each of its
# `columns`, and the `sizes` of those that have rows.

table_term <- function(columns, sizes = Reduce(pmax, compact(lapply(columns, `[[`, "sizes")))) {
  list(columns = columns, sizes = sizes, values = give_up)
}

is_table_term <- function(term) !is.null(term$columns)

table_rules <- function() {
  c(
    each(c("list", "data.frame", "tibble", "data.table"), made_table_term),
    each(c("$", "[["), function(code, scope, name, f) {
      if (!as.character(code[[2L]])[1L] %in% names(scope$locals)) {
        return(outside_term(follow_path(code, scope$env) %||% give_up(), scope))
      }
      term_of(code[[2L]], scope)$columns[[column_key(code, scope)]] %||% give_up()
    }),
    each(c("transform", "mutate", "summarise", "summarize"), verb_term),
    each(c("subset", "filter"), function(code, scope, ...) {
      if (length(code) != 3L || any(nzchar(names(code)))) give_up()
      x <- term_of(code[[2L]], scope)
      kept <- function(rows, wanted) rows[which(rep_len(wanted, length(rows)))]
      moved_term(list(x, term_of(code[[3L]], scope_within(x, scope))), scope, "subset", kept)
    }),
    list(
      with = function(code, scope, ...) {
        term_of(code[[3L]], scope_within(term_of(code[[2L]], scope), scope))
      },
      nrow = function(code, scope, ...) {
        new_term(as.list(term_of(code[[2L]], scope)$sizes %||% give_up()))
      },
      "%>%" = function(code, scope, ...) {
        step <- as.list(code[[3L]])
        if ("." %in% all.names(code[[3L]])) give_up()
        term_of(as.call(c(step[1L], code[[2L]], step[-1L])), scope)
      }
    )
  )
}

column_key <- function(code, scope) {
  key <- code[[3L]]
  key <- if (call_name(code) == "$") as.character(key) else unlist(term_of(key, scope)$values())
  if (is.character(key) && length(key) == 1L) key else give_up()
}

made_table_term <- function(code, scope, ...) {
  terms <- lapply(without_options(as.list(code)[-1L], table_options), term_of, scope)
  columns <- lapply(seq_along(terms), function(k) terms[[k]]$columns %||% terms[k])
  table_term(unlist(columns, recursive = FALSE) %||% give_up())
}

scope_within <- function(table, scope) {
  inner <- list2env(as.list(scope))
  inner$locals[names(table$columns %||% give_up())] <- table$columns
  inner$sizes <- table$sizes %||% give_up()
  inner
}

verb_term <- function(code, scope, name, f) {
  x <- term_of(code[[2L]], scope)
  inner <- scope_within(x, scope)
  codes <- as.list(code)[-(1:2)]
  if (is.null(names(codes)) || any(grepl("^([.]|$)", names(codes)))) give_up()
  made <- list()
  for (k in seq_along(codes)) {
    made[[names(codes)[k]]] <- term_of(codes[[k]], inner)
    if (name != "transform") inner$locals[names(made)] <- made
  }
  if (startsWith(name, "summari")) table_term(made) else with_column_terms(x, made)
}

with_column_terms <- function(table, terms) {
  sizes <- table$sizes %||% give_up()
  table$columns[names(terms)] <- lapply(terms, function(term) {
    if (is_table_term(term)) give_up()
    new_term(Map(rep_len, term$values(), sizes), lineage_in(term, sizes), sizes)
  })
  table
}

# Of tables, only `x[rows, ]` is followed, and data.table's `.SD[rows]`.
indexed_term <- function(code, scope, name, f) {
  x <- term_of(code[[2L]], scope)
  by_row <- length(code) == 4L && !nzchar(deparse(code[[4L]], nlines = 1L))
  plain <- length(code) == 3L && (!is_table_term(x) || identical(code[[2L]], quote(.SD)))
  if (!plain && !(by_row && length(x$columns) > 1L)) give_up()
  terms <- list(x, term_of(code[[3L]], scope))
  # data.table takes a missing test for a false one.
  picking <- function(x, i) x[if (is.logical(i)) i & !is.na(i) else i]
  moved_term(terms, scope, name, if (plain && is_table_term(x)) picking else f)
}

# Whether the table `data` may go through `code` untraced, a piece at a time, under a `name`.
# The function whose frame this is keeps the `term` of the results.
pieces_run_untraced <- function(frame, code, name, data, rows, env = mark$caller) {
  mark <- mark_of(frame)
  whole <- call("function", as.pairlist(each(name, NULL)), code)
  if (!has_many_groups(length(rows)) || bears_on_scores(data) || !all(lengths(rows))) {
    return(FALSE)
  }
  if (is.null(computed_from(whole, env))) {
    return(FALSE)
  }
  mark$rows <- rows
  mark$term <- grouped_term(code, env, NULL, rows, each(name, data))
  !is.null(mark$term)
}

# The call of the function in `frame`'s argument `name` on `.piece`, with the frame's `...`.
piece_call <- function(frame, name, options = dot_codes(frame)) {
  f <- frame[[name]]
  as.call(c(list(if (is.character(f)) as.symbol(f) else f, quote(.piece)), options))
}

# Tags the table `value`, which holds the results of all groups. `keys` are what made the groups.
note_bound_results <- function(value, frame, keys) {
  mark <- mark_of(frame)
  sizes <- mark$term$sizes %||% rep(1L, length(mark$rows))
  if (!is_table_term(mark$term) || sum(sizes) != row_count(value)) {
    return()
  }
  firsts <- taker(rep(vapply(mark$rows, `[`, 0L, 1L), sizes), selected = FALSE)
  lineages <- lapply(column_tags(keys), firsts)
  lineages[names(mark$term$columns)] <- lapply(mark$term$columns, lineage_in, sizes)
  lineages <- lapply(lineages, function(lineage) if (length(lineage)) c(lineage, selected = TRUE))
  set_column_tags(value, lineages[names(value)])
}

# Tags a list of the results of the groups.
note_listed_results <- function(value, frame, seen) {
  term <- mark_of(frame)$term
  pieces <- if (is.list(value) && !is.null(term)) compact(columns_of(value))
  sizes <- term$sizes %||% integer(length(pieces))
  if (length(pieces) == length(sizes)) {
    lineages <- lapply(term$columns %||% list(term), lineage_in, sizes)
    tag_each_piece(pieces, lineages, split_by_sizes(seq_len(sum(sizes)), sizes))
  }
}
