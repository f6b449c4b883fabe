# The out-of-bag error that a forest keeps. It is a score once the study shows it.

error_fields <- c("err.rate", "confusion", "mse", "rsq", "prediction.error", "r.squared")

note_own_error <- function(model, fit) {
  # In a loop it compares settings.
  if (!identical(fit$own, "out-of-bag") || !is.null(fit$unknown) || !is.null(innermost_loop())) {
    return()
  }
  errors <- model[["err.rate"]][, 1L] %||% model[["mse"]] %||% model[["prediction.error"]]
  classes <- !is.null(model[["err.rate"]]) || identical(model[["treetype"]], "Classification")
  if (length(errors) && !identical(model[["treetype"]], "Survival")) {
    predictions <- own_prediction(fit, "out-of-bag", fit$rows)
    metric <- if (classes) "error rate" else "mse"
    emit_trial(fit, fit, metric, errors[length(errors)], 1L, predictions)
  }
}

# Taking a part of a list leaves no sign, so the script is asked whether it takes one of these.
note_quoted_error <- function(model, fit) {
  name <- assigned_name(current_mark()$statement$code)
  script <- current_mark()$statement$script
  if (!is.null(name) && is.null(innermost_loop())) {
    script$errors_of <- script$errors_of %||% list(quoted_models(script$code))
    if (name %in% script$errors_of[[1L]]) note_own_error(model, fit)
  }
}

quoted_models <- function(statements) {
  parts <- unlist(lapply(statements, dollar_calls))
  quotes <- function(part) is.symbol(part[[2L]]) && deparse(part[[3L]]) %in% error_fields
  vapply(Filter(quotes, parts), function(part) as.character(part[[2L]]), "")
}

forest_printing_hook <- function() {
  hook(keeps = "x", after = function(value, frame, seen) {
    model <- argument("x", frame)
    note_own_error(model, model_of(model))
  })
}
