# data.table. It selects in C and writes in place, so what it claims is checked against the values.

data_table_hooks <- function(package = "data.table") {
  state$in_place <- TRUE
  traced <- list()
  utils::maphash(state$tags, function(x, lineage) traced[[length(traced) + 1L]] <<- x)
  # Spot checks start now, since nothing could write in place before.
  for (x in traced) {
    set_tag(x, gethash(state$tags, x))
  }
  patch("data.table", "[.data.table", watch_j)
  windows <- paste0("froll", c("mean", "sum", "max", "min", "median", "sd", "var"))
  copies <- c(
    "copy",
    "as.data.table.data.frame",
    "as.data.table.matrix",
    "as.data.table.list",
    "as.data.frame.data.table"
  )
  c(
    each(copies, copy_hook()),
    each(windows, smoothing_hook("x", function(frame) window_reach(frame$n, frame$align))),
    each(c("setorderv", "setkeyv"), changing_hook(note_reordered)),
    list(
      fread = fread_hook(),
      first = end_hook(function(x) 1L),
      last = end_hook(length),
      fwrite = writer_hook("x", "file"),
      "[.data.table" = hook(needs = "x", before = begin_query, after = note_query),
      "$<-.data.table" = hook(
        needs = c("x", "value"),
        before = function(frame) c(each(frame$name, frame$value), columns_of(frame$x)),
        after = function(value, frame, seen) match_columns(value, seen)
      ),
      "[<-.data.table" = changing_hook(function(value, frame, old) {
        if (exists("newnames", frame, inherits = FALSE)) note_set(value, frame, old)
      }),
      set = hook(note_set, needs = c("x", "j"), before = function(frame) {
        j <- frame$j
        list(lineages = column_tags(.subset(frame$x, if (is.character(j)) j else as.integer(j))))
      }),
      rbindlist = hook(after = function(value, frame, seen) bind_by_row(value, frame$l)),
      na.omit.data.table = hook(after = function(value, frame, seen) {
        tag_checked_rows(value, table_before(frame, "object"), which(frame$ix == frame$invert))
      }),
      unique.data.table = changing_hook(function(value, frame, old) {
        tag_checked_rows(value, old, frame[["f"]] %||% seq_len(old$rows))
      }),
      merge.data.table = hook(
        needs = c("x", "y"),
        after = function(value, frame, inputs) {
          note_join(value, inputs, keyed = TRUE)
        },
        before = function(frame) list(lineage_of(frame$x), lineage_of(frame$y))
      ),
      melt.data.table = lengthening_hook("data", melted_columns),
      dcast.data.table = widening_hook("data", function(frame) unlist(frame$lvals)),
      nafill = refilling_hook("x", function(frame) frame$type == "nocb"),
      fifelse = rowwise_hook(c("test", "yes", "no")),
      shift = hook(when = from_study, after = function(value, frame, seen) {
        if (!is_column(value) || !frame$type %in% c("lag", "lead")) {
          return()
        }
        step <- if (frame$type == "lag") -frame$n else frame$n
        set_tag(value, shifted_rows(tag_of(frame$x), length(value), step))
      })
    )
  )
}

fread_hook <- function() {
  reader <- reader_hook(c("input", "file"), list(skip = 0, header = "auto"), with_tabs)
  mapping <- reader$prologue
  reader$prologue <- function(code) mapping(prologue(refuse_missing_input)(code))
  reader
}

# fread() runs a missing file's path as a command if it has a space, and then blames a full disk.
refuse_missing_input <- function(frame, caller) {
  path <- if (is_given("input", frame)) frame$input
  if (!is.character(path) || length(path) != 1L || !is_mappable(path) || file.exists(path)) {
    return()
  }
  first_word <- sub(" .*", "", path)
  in_folder <- dirname(path) != "." && dir.exists(dirname(path))
  if (first_word != path && in_folder && !is_file(first_word)) {
    stop("File '", path, "' does not exist or is non-readable.", call. = FALSE)
  }
}

melted_columns <- function(frame) {
  names <- names(frame$data)
  named <- function(columns) if (is.numeric(columns)) names[columns] else columns
  if (length(frame$measure.vars)) {
    if (!is.list(frame$measure.vars)) named(frame$measure.vars)
  } else if (length(frame$id.vars)) {
    setdiff(names, named(frame$id.vars))
  }
}

table_before <- function(frame, name = "x", columns = columns_of(frame[[name]])) {
  list(columns = columns, lineages = column_tags(columns), rows = row_count(frame[[name]]))
}

# An assignment to whole columns reads only the columns that it names, unless it has other ways.
queried_columns <- function(frame) {
  columns <- columns_of(frame$x)
  code <- if (is_given("j", frame)) substitute(j, frame)
  whole <- call_name(code) == ":=" && !any(vapply(c("i", "by", "keyby"), is_given, NA, frame))
  names <- all.names(code)
  open <- any(c(".SD", "get", "mget", "eval") %in% names) || is_given("env", frame)
  if (whole && !open) columns[names(columns) %in% names] else columns
}

# A hook for a function that may change `x` in place. `after` sees the table as it was.
changing_hook <- function(after) hook(after, table_before, "x")

note_set <- function(value, frame, old) {
  note_update(value, old, frame$j, frame$i, column_tags(frame$value))
}

# With `by`, data.table swaps mean() for a copy in C. A local no-op keeps the mean in sight.
begin_query <- function(frame) {
  old <- table_before(frame, columns = queried_columns(frame))
  mark <- mark_of(frame)
  mark$query <- TRUE
  if (any(vapply(old$lineages, has_predictions, NA))) {
    frame$.optmean <- identity
  }
  old
}

# `o` is the order that was applied, and is empty if the rows were sorted already.
note_reordered <- function(value, frame, old) {
  order <- frame$o
  if (length(order)) set_column_tags(frame$x, lapply(old$lineages, taker(order, selected = FALSE)))
}

tag_checked_rows <- function(result, old, positions, draws = NULL) {
  if (length(positions) != row_count(result)) {
    return()
  }
  names <- names(old$columns)
  if (is.list(result) && all(names(result) %in% names)) {
    names <- names(result)
  }
  candidates <- lapply(old$columns[names], function(column) {
    if (is.atomic(column)) column[positions]
  })
  match_columns(result, candidates, lapply(old$lineages[names], taker(positions, draws)))
}

# Inside `j`, the columns are copies of the rows `.I`, in buffers that each group overwrites.
trace_query_columns <- function(value, name, env) {
  if (!exists(".SDall", env, inherits = FALSE)) {
    return()
  }
  query <- Find(function(mark) identical(mark$frame$SDenv, env), find_marks("query"))
  if (is.null(query)) {
    return()
  }
  old <- query$seen
  rows <- if (length(query$frame$byval)) env$.I else query$frame$irows
  if (is.null(rows)) {
    return()
  }
  names <- if (name == ".SD") names(value) else name
  take <- taker(rows + 0L, selected = FALSE)
  columns <- columns_of(value)
  for (k in which(names %in% names(old$columns))) {
    same <- same_values(old$columns[[names[k]]][rows], columns[[k]])
    if (same) set_tag(columns[[k]], take(old$lineages[[names[k]]]))
  }
}

note_query <- function(value, frame, old) {
  rows <- frame$irows
  code <- frame$jsub
  grouped <- length(frame$byval) > 0L
  if (!is.null(frame$lhs)) {
    return(note_assigned_columns(frame, old, rows, grouped))
  }
  used <- old$lineages[intersect(all.vars(code), names(old$columns))]
  if (isTRUE(frame$GForce) && any(vapply(used, is_error, NA))) {
    emit_gap("data.table summarised prediction errors by group in its own compiled code.")
  }
  if (!is.list(value) && !is_column(value)) {
    return()
  }
  if (grouped) {
    return(note_grouped_query(value, frame, old, rows))
  }
  if (is.list(frame$jval)) {
    match_columns(value, columns_of(frame$jval))
  }
  if (is.null(rows)) {
    return(match_columns(value, old$columns, old$lineages))
  }
  if (!is_join(frame) || !is.data.frame(value)) {
    return(tag_checked_rows(value, old, rows, statement_draws()))
  }
  # A column of `i` can have the very values of a column of `x`, so here the names decide.
  columns <- columns_of(value)
  own <- list2DF(columns[names(columns) %in% names(old$columns)])
  tag_checked_rows(own, old, rows, statement_draws())
  tag_checked_rows(value, table_before(frame, "i"), joined_rows(frame))
}

is_join <- function(frame) {
  is_given("i", frame) && is.data.frame(frame$i) && length(frame$len__) == nrow(frame$i)
}

# In x[i], each row of `i` is repeated once for each of its matches.
joined_rows <- function(frame) rep(seq_along(frame$len__), frame$len__)

note_grouped_query <- function(value, frame, old, rows) {
  keys <- columns_of(frame$byval)
  if (!is.data.frame(value) || length(keys) > length(value)) {
    return()
  }
  names(keys) <- names(value)[seq_along(keys)]
  results <- columns_of(value)[-seq_along(keys)]
  sorted_since <- isTRUE(frame$byjoin) && isTRUE(frame$keyby)
  picked <- if (!sorted_since) picked_lineages(frame)
  if (length(picked) != length(results)) {
    picked <- list()
  }
  known <- vapply(picked, function(x) is_traced(x) && fits_rows(x, row_count(value)), NA)
  if (sum(known) < length(results)) {
    note_grouped_summary(value, frame, old, rows, keys)
  }
  set_column_tags(results[which(known)], picked[known])
  if (!sorted_since) {
    tag_nested_tables(results, mark_of(frame)$pieces)
  }
  if (sum(known) == length(results)) adopt_rows(value)
}

fits_rows <- function(lineage, n) !has_rows(lineage) || strand_length(lineage) == n

note_grouped_summary <- function(value, frame, old, rows, keys) {
  input <- list2DF(lapply(old$columns, function(column) {
    if (is.null(rows)) column else column[rows]
  }))
  if (!is.null(rows)) {
    set_column_tags(input, lapply(old$lineages, taker(rows)))
  }
  whole <- substitute(j, frame)
  written <- as.list(whole)
  # A result with no name of its own may be of any column that `j` names.
  origins <- lapply(names(value), function(name) {
    unnamed <- !name %in% c(names(input), names(keys), "N")
    c(name, all.vars(written[[name]] %||% if (unnamed) whole))
  })
  note_groups_by_key(value, input, keys, origins)
}

note_assigned_columns <- function(frame, old, rows, grouped) {
  x <- frame$x
  targets <- if (is.character(frame$lhs)) frame$lhs else names(x)[frame$lhs]
  given <- if (!grouped) unlist(lapply(mark_of(frame)$pieces, `[[`, "lineages"), FALSE)
  if (grouped && !isTRUE(frame$keyby)) {
    written <- assigned_rows(frame)
    given <- lapply(picked_lineages(frame), function(x) if (fits_rows(x, length(written))) x)
    rows <- if (length(compact(given))) written else rows
  }
  followed <- targets[vapply(for_each_target(given, targets), is_traced, NA)]
  note_update(x, old, targets, rows, given)
  used <- compact(old$lineages[intersect(all.vars(frame$jsub), names(old$columns))])
  for (name in intersect(targets, names(x))) {
    column <- .subset2(x, name)
    if (name %in% followed || is_traced(tag_of(column)) && !grouped) {
      next
    }
    lineage <- merge_lineages(used)
    moved <- any(called_names(frame$jsub) %in% c("shift", "sample", "rev", "sort", "predict"))
    if (is_traced(lineage)) {
      inputs <- Map(with_tag, lapply(old$columns[names(used)], c), used)
      kept <- with_unknown_step(as_inferred(lineage), column, inputs, frame$jsub)
      set_tag(column, if (moved) lost_lineage(":=", used) else kept)
    }
  }
  at <- which(names(x) %in% targets)
  if (!all(vapply(at, has_settled_rows, NA, x))) adopt_rows(x)
  if (grouped) note_query_steps(frame, old, targets)
}

# In an update by a join, `rows` is NA for each row of `i` that has no match.
overwrite_matched <- function(old, n, rows, new) {
  matched <- which(rows > 0L)
  if (strand_length(new) == length(rows)) {
    new <- take_rows(new, matched, selected = FALSE)
  }
  replaced <- has_rows(new) && length(unique(rows[matched])) == n
  overwrite_where(if (!replaced) old, n, rows[matched], new, NULL)
}

for_each_target <- function(given, targets) {
  rep_len(if (length(given)) given else list(NULL), length(targets))
}

# `given` has the lineages of the values that were written to `rows` of the columns `targets`.
note_update <- function(x, old, targets, rows, given) {
  if (is.numeric(targets)) {
    targets <- names(x)[targets]
  }
  if (!is.data.frame(x)) {
    return()
  }
  given <- for_each_target(given, targets)
  n <- row_count(x)
  for (k in which(targets %in% names(x))) {
    column <- .subset2(x, targets[k])
    new <- given[[k]]
    lineage <- if (is.null(rows)) {
      recycled(new, n)
    } else {
      overwrite_matched(old$lineages[[targets[k]]], n, rows, new)
    }
    if (is.null(lineage)) utils::remhash(state$tags, column) else set_tag(column, lineage)
  }
}

# For a function that gives the element of a vector at `position(x)`.
end_hook <- function(position) {
  hook(needs = "x", when = is_tagged("x"), after = function(value, frame, x) {
    if (is.null(dim(x)) && length(value) == 1L && is.null(tag_of(value))) {
      answer_with(frame, with_tag(value, take_rows(tag_of(x), position(x))))
    }
  })
}
