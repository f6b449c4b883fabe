# Products of matrices, and of features with coefficients.

# Features times a model's coefficients are its predictions.
predict_by_hand <- function(value, sides) {
  if (is.null(sides[[1L]]$fit) || !is_label(sides[[2L]])) {
    return(NULL)
  }
  if (has_rows(sides[[2L]]) && strand_length(sides[[2L]]) != row_count(value)) {
    return(NULL)
  }
  lineage <- emit_prediction(sides[[1L]]$fit, row_count(value), sides[[2L]], "new")
  sample_prediction(with_tag(value, lineage), lineage)
  lineage
}

# X'y is how normal equations see an outcome.
note_summed_rows <- function(value, right) {
  lineage <- tag_of(right)
  if (NCOL(right) == 1L && has_rows(lineage) && length(value) > 1L && NROW(value) < NROW(right)) {
    state$summed_rows <- first(unique(c(list(lineage$strands[[1L]]$rows), state$summed_rows)), 8L)
  }
}

# Coefficients that were worked out by hand predict. For their own rows they serve inference.
is_prediction_by_algebra <- function(value, features, weights) {
  is_estimate <- !is.null(weights$lost) && !has_rows(weights) && NCOL(value) == 1L
  length(state$summed_rows) && is_estimate && has_rows(features) &&
    !any(vapply(state$summed_rows, identical, NA, features$strands[[1L]]$rows))
}

multiply_matrices <- function(value, arguments, name) {
  left <- arguments[[1L]]
  note_summed_rows(value, arguments[[length(arguments)]])
  if (name == "crossprod" || length(value) == 1L && length(left) > 1L && is.null(dim(left))) {
    sides <- list(left, arguments[[length(arguments)]])
    if (length(value) > 1L) {
      note_meeting(lapply(arguments, tag_of))
    } else if (has_predictions(joint_lineage(sides))) {
      score_reduction(value, left, "sum", elementwise(left, sides, "*"))
    }
    return(NULL)
  }
  sides <- lapply(arguments, tag_of)
  if (is_prediction_by_algebra(value, sides[[1L]], sides[[2L]])) {
    return(lost_forecast("%*%"))
  }
  if (is_traced(sides[[2L]])) {
    # A product over rows, such as X'y, is an estimate that the recorder has no model for.
    return(if (strand_length(sides[[2L]]) == row_count(value)) lost_lineage("%*%", sides))
  }
  predict_by_hand(value, rev(sides)) %||%
    with_steps(merge_lineages(sides[1L]), sides[[2L]]$steps)
}
