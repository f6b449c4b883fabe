# e1071.

e1071_hooks <- function() {
  fields <- each(c("fitted", "decision.values"), "fitted")
  list(
    svm.formula = fit_hook("svm", fields = fields),
    svm.default = model_hook(keeps = c("x", "y"), note_svm),
    naiveBayes.formula = fit_hook("naiveBayes"),
    naiveBayes.default = fit_hook("naiveBayes", "x", "y"),
    tune = model_hook(note_tuning, c("train.x", "train.y"), sealed = "fully")
  )
}

# Without an outcome it looks for outliers, and is no fit.
note_svm <- function(model, frame, mark) {
  design <- given_design("x", "y", frame)
  if (is.null(design)) {
    return()
  }
  if (is_given("subset", frame)) {
    design <- kept_design(design, positions_in(design$rows, frame$subset))
  }
  design <- complete_design(design, model)
  fit <- note_fit(model, "svm", design, call_settings(frame), own_draws("svm", mark))
  tag_model_fields(model, fit, each(c("fitted", "decision.values"), "fitted"))
}

note_tuning <- function(value, frame, mark) {
  formula <- argument("train.x", frame)
  by_formula <- inherits(formula, "formula")
  design <- if (by_formula) {
    formula_design(formula, frame$data)
  } else {
    given_design("train.x", "train.y", frame)
  }
  name <- sub(".*::", "", value$method[1L])
  if (is.null(design)) {
    return(emit_gap("The rows of this tune() are not known."))
  }
  draws <- own_draws("tune", mark)
  train <- unname(as.list(value$train.ind))
  metric <- if (is.factor(design$values[[1L]])) "error rate" else "mse"
  if (is.null(frame$validation.x)) {
    test <- lapply(train, function(rows) seq_len(design$rows)[-rows])
    replace <- frame$tunecontrol$sampling == "bootstrap"
    note_folds(name, design, train, test, metric, draws = draws, replace = replace)
  } else {
    held <- if (by_formula) {
      formula_design(formula, frame$validation.x)
    } else {
      matrix_design(frame$validation.x, frame$validation.y)
    }
    fit <- emit_fit(name, take_design(design, train[[1L]], draws), search = TRUE)
    note_trial(fit, held, metric, value$best.performance, search = TRUE)
  }
  best <- value$best.model
  if (is.object(best)) {
    settings <- c(call_settings(frame), unlist(value$best.parameters))
    own <- if (inherits(best, c("svm", "rpart", "nnet"))) "fitted" else own_kind(best)
    note_fit(best, name, complete_design(design, best), settings, draws, own)
  }
}
