# A linear fit's residual over 1 - leverage is the error that the fit would make without that row.

# The lineage of `errors / divisor` if that is such a shortcut, whatever gave the leverages.
left_out_errors <- function(errors, divisor) {
  lineage <- tag_of(errors)
  is_residual <- grepl("subtract|residual", lineage$form) && has_rows(lineage)
  if (!is_residual || !is.numeric(divisor) || anyNA(divisor)) {
    return(NULL)
  }
  # A logit's fitted chances also add up to a whole number.
  if (any(predicted_strands(tag_of(divisor)))) {
    return(NULL)
  }
  power <- if (grepl("square|(prediction|residual).*(prediction|residual)", lineage$form)) 2 else 1
  if (any(divisor <= 0 | divisor > 1) || !length(divisor) %in% c(1L, length(errors))) {
    return(NULL)
  }
  # A projection's leverages add up to its rank. A smoother's do not, but then they are no data.
  rank <- sum(1 - rep_len(as.vector(divisor), length(errors))^(1 / power))
  whole <- abs(rank - round(rank)) < 1e-6 && length(unique(divisor)) != 2L
  unlike_data <- length(divisor) > 1L && !is_traced(tag_of(divisor))
  if (rank > 0.5 && (whole || unlike_data && rank < length(errors) / 2)) as_left_out(lineage)
}

as_left_out <- function(lineage) {
  n <- strand_length(lineage)
  for (k in which(predicted_strands(lineage))) {
    made <- emit_prediction(NULL, n, list(strands = lineage$strands[k]), "left-out")
    lineage$strands[[k]][c("rows", "via")] <- made$strands[[1L]][c("rows", "via")]
  }
  lineage$form <- if (is_error(lineage)) gsub("residual", difference_form, lineage$form)
  lineage$pair <- NULL
  lineage
}

note_predictive_residuals <- function(value, frame, seen) {
  fit <- model_of(frame$model)
  if (identical(frame$type, "predictive") && !is.null(fit)) {
    set_tag(value, as_left_out(own_prediction(fit, "residual", row_count(value))))
  }
}
