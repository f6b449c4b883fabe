# The lineage of code that runs once for each group, worked out from its text for all at once.
#
# A `term` stands for the values that a piece of the code has in the groups:
#   lineage  that of these values end to end
#   sizes    the count of elements in each group, if the lineage has rows
#   values   a function that gives a list of them, or of one if all are the same. It runs the code
#            again, so it is called only for an index or a test.
#
# A `scope` has the `columns`, the `rows` of each group, the study's `env`, the terms of the
# `locals` and of what was `returned`, and the `active` groups, which reach the code at hand.

# NULL if the code does something that only tracing each group can follow. It may name `columns`,
# and `tables` of them.
grouped_term <- function(code, env, columns, rows, tables = list()) {
  scope <- list2env(list(columns = columns, rows = rows, env = env, locals = list()))
  scope$sizes <- lengths(rows)
  scope$take <- taker(unlist(rows, use.names = FALSE), selected = FALSE)
  scope$active <- rep(TRUE, length(rows))
  verb <- find_mark("reductions")
  earlier <- verb$reductions
  follow <- function() {
    scope$locals <- lapply(tables, function(x) {
      table_term(lapply(columns_of(x), column_term, scope), scope$sizes)
    })
    term_of(code, scope)
  }
  tryCatch(follow(), error = function(e) {
    if (!is.null(verb)) verb$reductions <- earlier
    NULL
  })
}

new_term <- function(values, lineage = NULL, sizes = NULL) {
  list(values = function() values, lineage = lineage, sizes = if (has_rows(lineage)) sizes)
}

give_up <- function() stop("each group must be traced")

term_of <- function(code, scope) {
  if (inherits(code, "quosure")) {
    inner <- list2env(as.list(scope))
    inner$env <- attr(code, ".Environment")
    return(term_of(unclass(code)[[2L]], inner))
  }
  if (is.symbol(code) && !is.null(scope$locals[[as.character(code)]])) {
    return(scope$locals[[as.character(code)]])
  }
  name <- column_named(code, scope$env, names(scope$columns))
  if (!is.null(name)) {
    return(column_term(scope$columns[[name]], scope))
  }
  if (identical(code, quote(.N))) {
    return(new_term(as.list(scope$sizes)))
  }
  if (is.call(code)) call_term(code, scope) else outside_term(code, scope)
}

column_term <- function(x, scope) {
  if (!is.atomic(x) || NCOL(x) > 1L) give_up()
  new_term(lapply(scope$rows, function(rows) x[rows]), scope$take(tag_of(x)), scope$sizes)
}

# Rows from outside the table meet each group in another way.
outside_term <- function(code, scope) {
  name <- if (is.symbol(code)) as.character(code)
  if (any(name %in% c(".I", ".GRP", ".BY", ".NGRP"))) give_up()
  x <- if (is.null(name)) code else get(name, scope$env)
  if (!is.null(x) && !is.atomic(x) || length(x) > 1L && is_traced(tag_of(x))) give_up()
  new_term(list(x), without_rows(tag_of(x)))
}

call_term <- function(code, scope) {
  f <- called_function(code, scope$env)
  if (call_name(code[[1L]]) == "function") {
    f <- eval(code[[1L]], scope$env)
    code[[1L]] <- f
  }
  if (is_written_by_study(f)) {
    return(inlined_term(f, code, scope))
  }
  name <- if (is.function(code[[1L]])) function_name(f) else call_name(code)
  rule <- recall("grouped rules", grouped_rules())[[name]]
  if (is.null(rule)) {
    home <- if (is.function(f)) environmentName(environment(f))
    recodes <- any(home %in% c("stringr", "forcats", "lubridate"))
    rule <- if (recodes) from_arguments(inferred_term) else give_up()
  }
  rule(code, scope, name, if (is_mask(f)) get(name, baseenv()) else f)
}

grouped_rules <- function() {
  recodings <- c("if_else", "case_when", "coalesce", "replace_na", "between", "na_if", "recode")
  rowwise <- c(
    c(operators, recycling_functions, elementwise_functions, recodings, "(", "!", "&&", "||"),
    c("factor", "sub", "gsub", "grepl", "sprintf", "fifelse", "replace", "suppressWarnings"),
    "cummean"
  )
  counts <- c("length", "NROW", "any", "all", "anyNA", "n_distinct", "uniqueN", "seq_along", ":")
  places <- c("seq_len", "which", "which.max", "which.min", "order", "isTRUE", "is.null")
  ranks <- c("rank", "ntile", "min_rank", "dense_rank", "percent_rank", "cume_dist", "scale")
  summaries <- setdiff(reducers, c(ranks, "table", "frank", "cor"))
  c(
    each(setdiff(rowwise, "ifelse"), from_arguments(rowwise_term)),
    each(c(counts, places, "duplicated"), from_arguments(function(terms, ...) list())),
    each(c("%in%", "match", "[<-"), from_arguments(first_rows_term)),
    each(summaries, from_arguments(reduced_term)),
    each(ranks, from_arguments(ranked_term)),
    each(c("rev", "rep", "head", "tail"), function(code, scope, name, f) {
      terms <- lapply(as.list(code)[-1L], term_of, scope)
      if (name %in% c("rev", "rep") && is_table_term(terms[[1L]])) give_up()
      moved_term(terms, scope, name, f)
    }),
    table_rules(),
    each(c("first", "last"), from_arguments(end_term)),
    each(c("lag", "lead", "shift"), shifted_term),
    each(c("<-", "="), assigned_term),
    list(
      "[" = indexed_term,
      c = from_arguments(joined_term),
      unique = from_arguments(distinct_term),
      sort = from_arguments(sorted_term),
      diff = from_arguments(differenced_term),
      "{" = block_term,
      "if" = branching_term,
      ifelse = choosing_term,
      "return" = returned_term,
      "~" = function(code, scope, ...) {
        term <- rowwise_term(lapply(as.list(code)[-1L], term_of, scope))
        new_term(give_up(), term$lineage, term$sizes)
      },
      vec_fill_missing = function(code, scope, ...) {
        if (!identical(term_of(code$direction, scope)$values(), list("down"))) give_up()
        replace(term_of(code[[2L]], scope), "values", list(give_up))
      },
      n = function(code, scope, ...) new_term(as.list(scope$sizes)),
      row_number = function(code, scope, ...) {
        new_term(if (length(code) == 1L) lapply(scope$sizes, seq_len) else give_up())
      }
    )
  )
}

# A rule whose `combine(terms, scope, name, f)` gives the lineage and sizes, from the arguments.
from_arguments <- function(combine) {
  function(code, scope, name, f) {
    terms <- lapply(as.list(code)[-1L], term_of, scope)
    if (any(vapply(terms, is_table_term, NA))) give_up()
    made <- combine(terms, scope, name, f)
    new_term(in_each_group(f, terms), made$lineage, made$sizes)
  }
}

in_each_group <- function(f, terms) .mapply(f, lapply(terms, function(term) term$values()), NULL)

# The places of the elements of each group, among those of all groups.
starts_of <- function(sizes) cumsum(sizes) - sizes

# The lineage of a term once R has recycled it to `sizes`. A lone datum is a constant.
lineage_in <- function(term, sizes) {
  if (is.null(term$sizes) || all(term$sizes == sizes)) {
    return(term$lineage)
  }
  if (all(term$sizes <= 1L)) {
    return(without_rows(term$lineage))
  }
  if (any(term$sizes != sizes & term$sizes > 1L)) give_up()
  places <- sequence(sizes, starts_of(term$sizes) + 1L)
  take_rows(term$lineage, replace(places, rep(term$sizes != sizes, sizes), NA), selected = FALSE)
}

# As `lineage_in()`, for a term that fills a column. A group's lone value then keeps its row.
spread_in <- function(term, sizes) {
  if (!any(term$sizes == 1L & sizes > 1L) || any(term$sizes != sizes & term$sizes != 1L)) {
    return(lineage_in(term, sizes))
  }
  places <- sequence(sizes, starts_of(term$sizes) + 1L, as.integer(term$sizes > 1L))
  take_rows(term$lineage, places, selected = FALSE)
}

rowwise_term <- function(terms, ...) {
  sizes <- Reduce(pmax, compact(lapply(terms, `[[`, "sizes")))
  lineages <- lapply(terms, lineage_in, sizes)
  lineage <- merge_lineages(lineages)
  traced <- Filter(has_rows, lineages)
  if (length(traced) == 1L) {
    lineage$condition <- traced[[1L]]$condition
  }
  list(lineage = lineage, sizes = sizes)
}

inferred_term <- function(terms, ...) {
  term <- rowwise_term(terms)
  list(lineage = as_inferred(term$lineage), sizes = term$sizes)
}

# In `x[i] <- v` each element stays its row's, unless `v` brings rows of its own.
first_rows_term <- function(terms, scope, name, f) {
  value <- terms[[length(terms)]]
  if (name == "[<-" && (any(value$sizes > 1L) || is.null(terms[[1L]]$sizes))) give_up()
  others <- if (name == "[<-") without_rows(value$lineage)
  list(lineage = merge_lineages(list(terms[[1L]]$lineage, others)), sizes = terms[[1L]]$sizes)
}

reduced_term <- function(terms, scope, name, f) {
  reduced <- if (name %in% c("min", "max", "range")) terms else terms[1L]
  steps <- lapply(reduced, function(term) {
    learning <- scope$active & term$sizes > 1L
    if (!any(learning)) {
      return(term$lineage$steps)
    }
    lineage <- term$lineage
    if (any(term$sizes[!learning] > 0L)) {
      lineage <- take_rows(lineage, which(rep(learning, term$sizes)))
    }
    sizes <- term$sizes[learning]
    firsts <- lineage$strands[[1L]]$rows[starts_of(sizes) + 1L]
    step_of_lineages(name, list(lineage), groups = rep(firsts, sizes))
  })
  list(lineage = with_steps(NULL, unlist(unname(steps))))
}

ranked_term <- function(terms, scope, name, f) {
  if (name == "scale" && length(terms) > 1L) give_up()
  steps <- reduced_term(terms, scope, name, f)$lineage$steps
  list(lineage = with_steps(terms[[1L]]$lineage, steps), sizes = terms[[1L]]$sizes)
}

taken_term <- function(term, places, sizes) {
  list(lineage = take_rows(term$lineage, places, selected = FALSE), sizes = sizes)
}

# `f` only moves the rows of its first argument, so it can be run on their places.
moved_term <- function(terms, scope, name, f) {
  x <- terms[[1L]]
  index <- terms[[length(terms)]]
  if (is.null(x$sizes)) {
    if (!is.null(index$sizes) || is_table_term(x)) give_up()
    return(new_term(in_each_group(f, terms), x$lineage))
  }
  # With the same options, all groups of one size move alike.
  are_alike <- all(vapply(terms[-1L], function(term) length(term$values()) == 1L, NA))
  tried <- if (are_alike) unique(x$sizes) else x$sizes
  within <- in_each_group(f, c(list(new_term(lapply(tried, seq_len))), terms[-1L]))
  if (are_alike) {
    within <- within[match(x$sizes, tried)]
  }
  sizes <- lengths(within)
  places <- unlist(within, use.names = FALSE) + rep(starts_of(x$sizes), sizes)
  take <- taker(places, selected = FALSE)
  masked <- name == "[" && identical(index$sizes, x$sizes) && is.logical(index$values()[[1L]])
  moved <- function(column) {
    lineage <- take(lineage_in(column, x$sizes))
    if (masked && !is_table_term(x)) {
      lineage$condition <- take(merge_lineages(list(index$lineage)))
    }
    new_term(Map(`[`, column$values(), within), lineage, sizes)
  }
  if (is_table_term(x)) table_term(lapply(x$columns, moved), sizes) else moved(x)
}

distinct_term <- function(terms, scope, name, f) {
  if (length(terms) > 1L) give_up()
  twins <- new_term(in_each_group(duplicated, terms))
  moved_term(c(terms, list(twins)), scope, name, function(x, is_twin) x[!is_twin])
}

sorted_term <- function(terms, scope, name, f) {
  if (length(terms) > 1L && !identical(names(terms)[-1L], "decreasing")) give_up()
  places <- new_term(in_each_group(function(...) order(..., na.last = NA), terms))
  moved_term(list(terms[[1L]], places), scope, name, `[`)
}

end_term <- function(terms, scope, name, f) {
  sizes <- terms[[1L]]$sizes
  if (length(terms) > 1L || is.null(sizes) || any(sizes == 0L)) give_up()
  places <- if (name == "first") starts_of(sizes) + 1L else cumsum(sizes)
  taken_term(terms[[1L]], places, rep(1L, length(sizes)))
}

shifted_term <- function(code, scope, name, f) {
  from_arguments(function(terms, ...) {
    x <- terms$x
    setting <- function(term, usual) if (is.null(term)) usual else unique(unlist(term$values()))
    direction <- if (name == "shift") setting(terms$type, "lag") else name
    ahead <- setting(terms[["n"]], 1L) * c(lag = -1L, lead = 1L)[[direction]]
    if (is.null(x$sizes) || length(ahead) != 1L || !is.null(terms$order_by)) give_up()
    within <- sequence(x$sizes) + ahead
    within[within < 1L | within > rep(x$sizes, x$sizes)] <- NA
    taken_term(x, within + rep(starts_of(x$sizes), x$sizes), x$sizes)
  })(match.call(f, code), scope, name, f)
}

differenced_term <- function(terms, ...) {
  x <- terms[[1L]]
  if (length(terms) > 1L || is.null(x$sizes)) give_up()
  sizes <- pmax(x$sizes - 1L, 0L)
  earlier <- sequence(sizes, starts_of(x$sizes) + 1L)
  rowwise_term(list(taken_term(x, earlier + 1L, sizes), taken_term(x, earlier, sizes)))
}

# In each group, the values of the `terms` end to end. Each counts only in the groups `among`.
joined_term <- function(terms, scope, ..., among = list(TRUE)) {
  if (!any(lengths(lapply(terms, `[[`, "sizes")))) {
    return(rowwise_term(terms))
  }
  count <- length(scope$sizes)
  sizes <- Map(terms, among, f = function(term, counts) {
    rep_len(term$sizes %||% lengths(term$values()), count) * counts
  })
  lineages <- Map(terms, among, f = function(term, counts) {
    kept <- which(rep(rep_len(counts, count), term$sizes %||% 0L))
    take_rows(term$lineage, kept, selected = FALSE)
  })
  groups <- unlist(lapply(sizes, rep.int, x = seq_len(count)), use.names = FALSE)
  whole <- list(lineage = concatenate(lineages, vapply(sizes, sum, 0)))
  taken_term(whole, order(groups), Reduce(`+`, sizes))
}
