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

multiply_matrices <- function(value, arguments, name) {
  left <- arguments[[1L]]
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
  if (is_traced(sides[[2L]])) {
    # A product over rows, such as X'y, is an estimate that the recorder has no model for.
    return(if (strand_length(sides[[2L]]) == row_count(value)) lost_lineage("%*%", sides))
  }
  predict_by_hand(value, rev(sides)) %||%
    with_steps(merge_lineages(sides[1L]), sides[[2L]]$steps)
}
