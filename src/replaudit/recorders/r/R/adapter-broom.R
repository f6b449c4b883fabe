# broom, and whatever else has a method of augment(), which adds predictions to a table.

generics_hooks <- function() {
  list(augment = hook(note_augmented, keeps = "x"), forecast = forecast_hook())
}

note_augmented <- function(value, frame, seen) {
  columns <- if (is.data.frame(value)) columns_of(value)
  model <- argument("x", frame)
  # The methods of fabletools have adapters of their own.
  if (is.null(columns[[".fitted"]]) || inherits(model, c("mdl_df", "mdl_ts"))) {
    return()
  }
  fit <- model_of(model)
  predictions <- mark_of(frame)$prediction
  # Residuals for the fit's own rows are diagnostics until the study makes a score of them.
  own <- !"newdata" %in% names(substitute(list(...), frame)) && !is.null(fit)
  if (strand_length(predictions) != nrow(value)) {
    predictions <- if (own) own_prediction(fit, fit$own, nrow(value))
    predictions <- predictions %||% lost_forecast("augment()")
  }
  set_tag(columns[[".fitted"]], predictions)
  if (!is.null(columns[[".resid"]])) {
    labels <- if (own && fit$rows == nrow(value)) fit$outcome else outcome_in(value, model)
    form <- if (own) "residual" else difference_form
    set_errors(columns[[".resid"]], list(predictions, labels), form)
  }
}
