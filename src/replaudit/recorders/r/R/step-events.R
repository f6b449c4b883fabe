# Steps that learn from rows, and the marks that they leave on what they change.

latest_learned <- function(...) latest_ids(c(...), 16L)

with_learned <- function(lineage, ids) {
  if (!length(ids)) {
    return(lineage)
  }
  lineage$learned <- latest_learned(lineage$learned, ids)
  if (!is.null(lineage$parts)) {
    lineage$parts <- lapply(lineage$parts, with_learned, ids)
  }
  lineage
}

# Records a step that saw the rows `seen`, and returns the event's id.
emit_learned <- function(step, seen, across = FALSE, kind = "transform") {
  if (is_traced(seen)) {
    data <- lineage_json(seen)
    emit("learn", list(step = step, kind = kind, data = data, across = if (across) TRUE))
  }
}

# Marks the columns of `output` that the steps `ids` changed. One with no lineage yet is in the
# rows of `input`, and comes from the column of its name, or else from all of those named `mixed`.
apply_learned <- function(output, input, ids, mixed = NULL) {
  if (!is.data.frame(output) && !is_column(output)) {
    return(invisible())
  }
  own <- parts_of(input)
  named <- length(own) == NCOL(input) && length(mixed) && all(mixed %in% colnames(input))
  delayedAssign("whole", merge_lineages(if (named) own[match(mixed, colnames(input))] else own))
  aligned <- row_count(output) == row_count(input)
  # `at` is the column's place in the input, or NA.
  marked <- function(column, lineage, at) {
    if (!is_traced(lineage) && aligned) {
      lineage <- if (is.na(at)) whole else own[[at]]
    }
    same <- !is.na(at) && same_values(column, column_at(input, at))
    if (same || !is_traced(lineage)) lineage else with_learned(lineage, ids)
  }
  places <- column_places(output, input, length(own))
  lineages <- column_lineages(output)
  set_column_lineages(output, lapply(seq_along(lineages), function(k) {
    marked(column_at(output, k), lineages[[k]], places[k])
  }))
}

column_at <- function(x, k) {
  if (is.data.frame(x)) {
    .subset2(x, k)
  } else if (length(dim(x)) == 2L) {
    x[, k]
  } else {
    x
  }
}

column_places <- function(output, input, parts) {
  if (parts == NCOL(input) && identical(colnames(output), colnames(input))) {
    if (parts == NCOL(output)) return(seq_len(parts))
  }
  names <- if (parts == NCOL(input)) colnames(input)
  match(colnames(output) %||% rep(NA, NCOL(output)), names)
}
