# ranger. The predictions that a forest holds are out of bag.

ranger_hooks <- function() list(ranger = model_hook(note_ranger, c("x", "y")))

note_ranger <- function(model, frame, mark) {
  design <- ranger_design(frame, mark)
  if (!is.null(frame$idx_keep)) {
    design <- kept_design(design, which(frame$idx_keep))
  }
  if (isTRUE(frame$holdout)) {
    design <- kept_design(design, which(frame$case.weights > 0))
  }
  draws <- own_draws("ranger", mark)
  fit <- note_fit(model, "ranger", design, call_settings(frame), draws, "out-of-bag")
  if (!is.null(fit)) {
    tag_model_fields(model, fit, each(c("predictions", "chf", "survival"), "out-of-bag"))
  }
}

ranger_design <- function(frame, mark) {
  data <- frame$data
  if (is.null(data)) {
    return(given_design("x", "y", frame))
  }
  if (!is.null(frame$formula)) {
    return(formula_design(stats::as.formula(frame$formula), data, mark$caller))
  }
  outcomes <- c(frame$dependent.variable.name, frame$status.variable.name)
  table_design(data, outcomes, setdiff(colnames(data), outcomes))
}
