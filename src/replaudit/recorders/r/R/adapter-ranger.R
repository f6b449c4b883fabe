# ranger. The predictions that a forest holds are out of bag.

ranger_hooks <- function() {
  # It passes over `subset` and `weights`.
  understands <- c(frame_arguments, "case.weights", "inbag", "split.select.weights")
  list(
    ranger = model_hook(note_ranger, c("x", "y"), understands = understands),
    print.ranger = forest_printing_hook()
  )
}

note_ranger <- function(model, frame, mark) {
  design <- ranger_design(frame, mark)
  if (!is.null(frame$idx_keep)) {
    design <- kept_design(design, which(frame$idx_keep))
  }
  # No tree draws a row of weight zero, nor one that `inbag` always leaves out.
  design <- with_weights(design, frame$case.weights, "case.weights")
  design <- with_weights(design, Reduce(`+`, frame$inbag), "inbag")
  fit <- note_called_fit(model, "ranger", design, frame, own_draws("ranger", mark))
  note_quoted_error(model, fit)
}

ranger_design <- function(frame, mark) {
  data <- frame$data
  if (is.null(data)) {
    return(given_design("x", "y", frame, "case.weights"))
  }
  if (!is.null(frame$formula)) {
    return(formula_design(stats::as.formula(frame$formula), data, mark$caller))
  }
  outcomes <- c(frame$dependent.variable.name, frame$status.variable.name)
  table_design(data, outcomes, setdiff(colnames(data), outcomes))
}
