# Matrices and arrays whose cells have rows of their own, such as errors by origin and horizon. An
# array counts as a matrix with a column for each combination of its later dimensions.

# Each column has a lineage, so a long vector is not laid across that many.
most_laid_across <- 64L

column_count <- function(x) if (length(dim(x)) > 2L) prod(dim(x)[-1L]) else NCOL(x)

# The columns that the `indices` of all dimensions pick.
picked_columns <- function(x, indices) {
  if (length(dim(x)) == 2L) {
    return(positions_in(ncol(x), indices[[2L]], colnames(x)))
  }
  columns <- array(seq_len(column_count(x)), dim(x)[-1L], dimnames(x)[-1L])
  later <- lapply(unname(indices[seq_along(dim(x))[-1L]]), `%||%`, TRUE)
  as.vector(do.call(`[`, c(list(columns), later)))
}

# Whether the columns hold one variable, or predictions, for different rows.
is_staggered <- function(lineage) {
  if (length(lineage$parts) < 2L) {
    return(FALSE)
  }
  strands <- lapply(Filter(has_rows, lineage$parts), function(part) {
    part$strands[[match(FALSE, predicted_strands(part), 1L)]]
  })
  distinct <- function(field) length(unique(lapply(strands, `[[`, field)))
  distinct("columns") == 1L && distinct("rows") > 1L
}

# The lineage of each column, when the elements of `lineage` fill them in turn.
laid_out <- function(lineage, rows, columns) {
  if (!has_rows(lineage)) {
    return(rep(list(lineage), columns))
  }
  positions <- matrix(rep_len(seq_len(strand_length(lineage)), rows * columns), rows)
  lapply(seq_len(columns), function(k) take_rows(lineage, positions[, k], selected = FALSE))
}

# The lineage of `value`, whose elements have that of `cells`.
folded_as <- function(value, cells) {
  width <- column_count(value)
  if (width == 1L) cells else side_by_side(laid_out(cells, NROW(value), width))
}

transposed_cells <- function(value, x) {
  folded_as(value, take_rows(flat_lineage(x), t(matrix(seq_along(x), nrow(x)))))
}

# The lineage of the cells of each slice along `margin`, in the order of apply().
slices_of <- function(x, margin) {
  if (length(dim(x)) == 2L && same_values(margin, 2L)) {
    return(parts_of(x))
  }
  cells <- array(seq_len(prod(dim(x))), dim(x), dimnames(x))
  lineage <- flat_lineage(x)
  lapply(unname(split(cells, slice.index(cells, margin))), take_rows, lineage = lineage)
}

# A reduction of a matrix of errors is one score for each slice along `margin`.
score_slices <- function(value, x, reduction, margin) {
  elements <- split(as.vector(x), slice.index(x, margin))
  Map(score_reduction, as.vector(value), elements, reduction, slices_of(x, margin))
  NULL
}

is_scored_by_cell <- function(value, x, lineage) {
  width <- length(lineage$parts)
  width > 1L && width == column_count(x) && (length(value) == width || is_staggered(lineage))
}

# For colMeans() and its kin, or for one number from all the cells.
score_cells <- function(value, x, reduction) {
  if (length(value) == column_count(x)) {
    return(score_slices(value, x, reduction, seq_along(dim(x))[-1L]))
  }
  score_reduction(value, as.vector(x), reduction, flat_lineage(x))
}

# A lone datum is a constant, but in `y[t] - c(p1, p2)` it is the label of each prediction.
with_label_repeated <- function(operands) {
  lineages <- lapply(operands, tag_of)
  lone <- which(lengths(operands) == 1L & vapply(lineages, has_rows, NA))
  other <- if (length(lone) == 1L && is_label(lineages[[lone]])) lineages[[3L - lone]]
  n <- strand_length(other)
  if (n < 2L || n > most_laid_across || !is_forecast(other)) {
    return(operands)
  }
  # The predictions of one call have ids in a run.
  if (all(diff(other$strands[predicted_strands(other)][[1L]]$rows) != 1L)) {
    at <- rep(1L, n)
    operands[[lone]] <- with_tag(operands[[lone]][at], take_rows(lineages[[lone]], at))
  }
  operands
}
