# A blind rerun's plan, and the outcomes that it shuffles as their sources are read.

read_plan <- function(path) {
  lapply(strsplit(readLines(path), "\t", fixed = TRUE), function(fields) {
    lists <- strsplit(fields, ",", fixed = TRUE)
    texts <- lapply(lists[1:5], decode_names)
    numbers <- lapply(lists[6:7], as.integer)
    names <- c("kind", "key", "variant", "name", "columns", "rows", "donors")
    stats::setNames(c(texts, numbers), names)
  })
}

planned_shuffle <- function(kind, name, key, variant, n) {
  same <- function(x, y) paste(x, collapse = "") == paste(y, collapse = "")
  is_meant <- function(order) {
    own <- if (is.null(key)) same(order$name, name) else same(order$key, key)
    own && order$kind == kind && same(order$variant, variant) && max(order$rows, order$donors) <= n
  }
  if (!is.null(key %||% variant) || !is_made(kind)) Find(is_meant, state$plan)
}

# R cannot change a vector in place. So the shuffled copies wait in `state$shuffled`, until the
# reader returns or `rebind_shuffled()` is called. `names` are the source's own, for each column.
shuffled_columns <- function(columns, names, order) {
  copies <- lapply(seq_along(columns), function(k) {
    wanted <- names[[k]] %in% order$columns
    if (any(wanted) && is.atomic(columns[[k]])) with_donated_rows(columns[[k]], wanted, order)
  })
  changed <- which(lengths(copies) > 0L)
  if (length(changed)) {
    state$shuffled <- state$shuffled %||% utils::hashtab("address")
    Map(sethash, list(state$shuffled), columns[changed], copies[changed])
    replace(columns, changed, copies[changed])
  }
}

with_donated_rows <- function(x, wanted, order) {
  cells <- matrix(unclass(x), NROW(x))
  cells[order$rows, wanted] <- cells[order$donors, wanted]
  attributes(cells) <- attributes(x)
  cells
}

with_shuffled <- function(x) {
  if (is.null(state$shuffled)) {
    return(x)
  }
  if (typeof(x) != "list") {
    return(gethash(state$shuffled, x, x))
  }
  parts <- lapply(columns_of(x), with_shuffled)
  if (identical(parts, columns_of(x))) {
    return(x)
  }
  attributes(parts) <- replace(attributes(x), "row.names", list(.row_names_info(x, 0L)))
  # A copy has no room for the columns that `:=` adds.
  spare <- inherits(x, "data.table") && isNamespaceLoaded("data.table")
  if (spare) asNamespace("data.table")$setalloccol(parts) else parts
}

# Any hooked function may have predicted, or read a source, so no adapter has to see to this.
leave_blindly <- function(value, mark) {
  if (!is.null(mark$prediction)) {
    sample_prediction(value, mark$prediction)
  }
  if (!is.null(state$shuffled)) {
    answer_with(mark$frame, with_shuffled(value))
    state$shuffled <- NULL
  }
}

# For data that arrive as variables, in each of the environments `homes` that has them. Without
# `names`, all variables are searched.
rebind_shuffled <- function(names, homes) {
  if (is.null(state$shuffled)) {
    return(invisible())
  }
  for (home in homes) {
    own <- names %||% Filter(function(name) name != "..." && is_settled(name, home), names(home))
    for (name in intersect(own, names(home))) {
      value <- with_shuffled(home[[name]])
      if (!identical(value, home[[name]])) rebind(name, value, home)
    }
  }
  state$bundled <- lapply(state$bundled, with_shuffled)
  state$shuffled <- NULL
}
