# e1071.

e1071_hooks <- function() {
  tuning <- c("data", "validation.x", "validation.y", "ranges")
  list(
    svm.formula = fit_hook("svm", also = note_svm_folds, understands = "scale"),
    svm.default = model_hook(note_svm, c("x", "y"), understands = c("subset", "scale")),
    naiveBayes.formula = fit_hook("naiveBayes"),
    naiveBayes.default = fit_hook("naiveBayes", "x", "y", understands = "subset"),
    tune = model_hook(note_tuning, c("train.x", "train.y"), sealed = "fully", understands = tuning)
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
  fit <- note_called_fit(model, "svm", design, frame, own_draws("svm", mark, model))
  note_svm_folds(model, frame, fit)
}

# libsvm keeps its folds to itself, so all that is known is that each row was left out of its own.
note_svm_folds <- function(model, frame, fit) {
  value <- c(accuracy = model[["tot.accuracy"]] / 100, mse = model[["tot.MSE"]])
  if (length(value) && !is.null(fit)) {
    predictions <- own_prediction(fit, "out-of-bag", fit$rows)
    # In a loop it compares settings.
    candidates <- if (is.null(innermost_loop())) 1L else NA
    emit_trial(fit, fit, names(value), unname(value), candidates, predictions)
  }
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
    picked <- if (replace || length(train) < design$rows) draws
    note_folds(name, design, train, test, metric, NULL, picked, replace, value$nparcomb)
  } else {
    held <- if (by_formula) {
      formula_design(formula, frame$validation.x)
    } else {
      matrix_design(frame$validation.x, frame$validation.y)
    }
    fit <- emit_fit(name, take_design(design, train[[1L]], draws), search = TRUE)
    emit_trial(fit, held, metric, value$best.performance, value$nparcomb)
  }
  best <- value$best.model
  if (is.object(best)) {
    settings <- c(call_settings(frame), unlist(value$best.parameters))
    if (value$nparcomb == 1L && !is_random_model(best)) {
      draws <- NULL
    }
    remember_engine(best, note_fit(best, name, complete_design(design, best), settings, draws))
  }
}
