# Models of a time series, and their forecasts. The record of such a fit has the `series` that the
# model holds, which is another than its outcome once it was given new data with fixed parameters:
#   lineage, regressors  those of the series, and of its regressors
#   latest               for each period, the last one up to it that has an observation
#   estimated            the parameters were estimated on this very series
#   times                its `tsp`, if the model has no adapter
#   lag                  the model only repeats the value of so many periods before

series_arguments <- c("x", "y", "object")

# A hook for a function that fits a model to a series, and gives the model or its forecasts.
# `unsure(frame)` says that the fitted values may not be in-sample predictions, one step ahead.
series_model_hook <- function(name, unsure = has_given_weights) {
  note <- function(value, frame, mark) {
    y <- Find(Negate(is.null), lapply(series_arguments, traced_argument, frame))
    note_series_model(value, name, y, frame, mark, unsure(frame))
  }
  keeps <- c(series_arguments, "xreg", "model", "fixed")
  fitting <- model_hook(note, keeps, understands = c("newxreg", "init"))
  fitting$when <- has_studys_series(series_arguments)
  fitting
}

# The model that a forecast came from, or the model itself.
inner_model <- function(value) if (inherits(value, "forecast")) value[["model"]] else value

note_series_model <- function(value, name, y, frame, mark, unsure = FALSE) {
  ensure_source(y, "y")
  xreg <- passed_argument("xreg", frame)
  data <- design(y, compact(list(xreg)), colnames(xreg), c(list(y), columns_of(xreg)))
  fit <- series_fit(value, name, data, frame, mark)
  held <- value[["x"]]
  if (inherits(held, "ts") && NROW(held) != NROW(y)) {
    fit$unknown <- sprintf("%s(), which kept only a part of the series", name)
  }
  fields <- if (isTRUE(fit$series$estimated)) searched_fields(name, frame, mark)
  if (length(fields)) {
    note_criterion_search(fit, fields)
  }
  fit$own <- if (unsure) "unknown" else fit$own %||% "fitted"
  fit <- with_series(fit, y, data$features)
  note_series_result(value, fit, list(passed_argument("newxreg", frame)))
}

# The parts of a model that hold what it chose by itself, which the study may give to another.
searched_fields <- function(name, frame, mark) {
  c(
    if (name == "auto.arima") "arma",
    if (grepl("^ar($|\\.)", name) && isTRUE(frame$aic)) "order",
    if (name == "ets" && any(grepl("Z", passed_argument("model", frame) %||% "Z"))) "components",
    if (identical(call_arguments(mark)[["lambda"]], "auto")) "lambda"
  )
}

# A hook for a function that gives only a setting, which it chose by the series in its argument.
setting_search_hook <- function(name) {
  hook(keeps = name, when = from_study, sealed = TRUE, after = function(value, frame, seen) {
    y <- traced_argument(name, frame)
    if (has_rows(lineage_of(y))) {
      data <- design(y, list(), NULL, NULL)
      note_criterion_search(emit_fit(mark_of(frame)$name, data, search = TRUE))
    }
  })
}

with_series <- function(fit, y, regressors = NULL) {
  observed <- stats::complete.cases(y)
  latest <- cummax(seq_along(observed) * observed)
  lineage <- side_by_side(parts_of(y))
  fit$series[c("lineage", "regressors", "latest")] <- list(lineage, regressors, latest)
  fit
}

# A model that takes its parameters from another is that one's fit. A naive one is none.
series_fit <- function(value, name, data, frame, mark) {
  model <- inner_model(value)
  walks <- name %in% c("naive", "snaive", "rwf", "rw_model")
  if (walks && isFALSE(model[["par"]]$includedrift)) {
    return(list(rows = data$rows, series = list(lag = round(model[["par"]]$lag))))
  }
  earlier <- passed_argument("model", frame)
  if (is.list(earlier)) {
    fit <- model_of(earlier) %||% list(rows = data$rows)
    return(fit[names(fit) != "series"])
  }
  fixed <- passed_argument("fixed", frame)
  complete <- length(fixed) && !anyNA(fixed)
  if (complete && !is.null(tag_of(fixed)$fit)) {
    return(list(id = tag_of(fixed)$fit, rows = data$rows))
  }
  if (!is.null(tag_of(fixed)$fit) || is_given("subset", frame)) {
    data$unknown <- sprintf("the argument `%s`", if (length(fixed)) "fixed" else "subset")
  }
  data <- leave_out(data, !stats::complete.cases(data$given$outcome))
  settings <- call_settings(frame)
  settings <- settings[!grepl("^(object|xreg|newxreg) ", settings)]
  data$arima_order <- arima_order(model)
  fit <- emit_fit(name, data, settings, own_draws(name, mark, model))
  if (name == "auto.arima") {
    emit_offer(new_step(name, list(data$outcome)), "order", order = as_array(data$arima_order))
  }
  if (is.null(state$taint)) {
    emit_summary(model, fit)
  }
  c(fit, list(own = if (complete) "unknown" else "fitted", series = list(estimated = TRUE)))
}

# p, d, q, P, D and Q.
arima_order <- function(model) {
  if (inherits(model, c("Arima", "arima0"))) as.integer(model[["arma"]][c(1L, 6L, 2L, 3L, 7L, 4L)])
}

forecast_parts <- c("mean", "lower", "upper", "pred", "se")
own_series_parts <- c(fitted = "fitted", fitted.values = "fitted", residuals = "residual")

# Tags what a model or a forecast holds. `regressors` are those of the periods to come.
note_series_result <- function(value, fit, regressors) {
  if (inherits(value, "forecast")) {
    tag_forecasts(value, future_lineage(fit, NROW(value[["mean"]]), regressors))
  }
  remember_series_model(value, fit)
  model <- inner_model(value)
  if (is.list(model) && is.null(gethash(state$models, model))) remember_series_model(model, fit)
}

remember_series_model <- function(model, fit) {
  remember_model(model, fit)
  for (name in names(model)) {
    part <- .subset2(model, name)
    if (is.numeric(part) && length(part) > 1L && is.null(gethash(state$tags, part))) {
      set_tag(part, series_part(name, NROW(part), fit))
    }
  }
  if (!is.null(fit$id)) set_tag(model[["coef"]], list(fit = fit$id))
}

series_part <- function(name, n, fit) {
  if (name %in% names(own_series_parts)) {
    kind <- own_series_parts[[name]]
    pending <- list(fit = fit, kind = kind, periods = n)
    return(list(pending = pending, forecast = is.null(fit$series$lag)))
  }
  if (name %in% c("x", "y", "data") && n == length(fit$series$latest)) {
    return(fit$series$lineage)
  }
  # States and components are made of the whole series.
  if (n >= smallest_source) lost_lineage(sprintf("the part `%s` of a model", name))
}

tag_forecasts <- function(value, lineage) {
  for (part in if (is.list(value)) .subset(value, forecast_parts) else list(value)) {
    set_tag(part, lineage)
  }
}

# Predictions for the periods `at`, which are counted from the start of the series.
emit_forecast <- function(fit, at, regressors) {
  series <- fit$series
  n <- length(series$latest)
  take <- function(positions) {
    take_rows(series$lineage, match(positions, seq_len(n)), selected = FALSE)
  }
  if (!is.null(series$lag)) {
    return(take(at - series$lag * pmax(ceiling((at - n) / series$lag), 1L)))
  }
  if (!is.null(fit$unknown)) {
    return(lost_forecast(fit$unknown))
  }
  features <- merge_lineages(list(take(c(0L, series$latest)[pmin(at, n + 1L)]), regressors))
  emit_prediction(
    fit$id,
    length(at),
    features,
    "new",
    period = lineage_json(take(pmin(at, n))),
    ahead = store_vector(pmax(at - n, 0L))
  )
}

future_lineage <- function(fit, h, regressors) {
  lineages <- lapply(compact(regressors), function(x) {
    lineage <- if (h == 1L && !is.data.frame(x)) tag_of(x)$upright %||% tag_of(x) else lineage_of(x)
    if (strand_length(lineage) >= h || !has_rows(lineage)) take_rows(lineage, seq_len(h))
  })
  emit_forecast(fit, length(fit$series$latest) + seq_len(h), merge_lineages(lineages))
}

# Fitted values or residuals. A model that needs some periods to start has them for the last `n`.
within_series <- function(fit, kind, n) {
  series <- fit$series
  at <- length(series$latest) - n + seq_len(n)
  if (identical(fit$own, "unknown") || at[1L] < 1L) {
    return(lost_forecast("a model's predictions for its own series"))
  }
  own <- isTRUE(series$estimated)
  if (own && n == fit$rows && !any(fit$left_out)) {
    return(own_prediction(fit[names(fit) != "series"], kind, n))
  }
  take <- taker(at, selected = FALSE)
  predicted <- emit_forecast(fit, at, take(series$regressors))
  if (kind != "residual") {
    return(predicted)
  }
  errors <- merge_lineages(list(take(series$lineage), predicted))
  if (!has_predictions(errors)) {
    return(errors)
  }
  if (own) c(errors, form = "residual") else as_compared(c(errors, form = difference_form))
}

is_forecast_input <- function(names) names == "xreg" | startsWith(names, "new")

# The data among the arguments of predict() or forecast().
forecast_inputs <- function(frame) {
  names <- names(dot_codes(frame)) %||% character(length(dot_codes(frame)))
  mark <- mark_of(frame)
  own <- Filter(is_forecast_input, mark$arguments$names)
  given <- c(
    lapply(own, traced_argument, frame),
    traced_dots(frame, mark$caller, !nzchar(names) | is_forecast_input(names))
  )
  Filter(function(x) length(x) > 1L || is_traced(lineage_of(x)), given)
}

note_series_prediction <- function(value, frame, model, fit) {
  inputs <- forecast_inputs(frame)
  if (!is.null(fit$series$times)) {
    return(note_timed_forecasts(value, fit, inputs))
  }
  # An autoregression keeps no series. It is given one, or looks its own up by name.
  if (inherits(model, "ar")) {
    y <- if (length(inputs)) inputs[[1L]] else peek_variable(model$series, mark_of(frame)$caller)
    if (is_column(y)) {
      ensure_source(y, "newdata")
      fit <- with_series(fit, y)
    }
    inputs <- NULL
  }
  if (inherits(value, "forecast")) {
    return(note_series_result(value, fit, inputs))
  }
  # A vector autoregression gives a result for each of its series.
  results <- if (is.list(value)) value[["fcst"]] %||% value[["forecast"]]
  results <- results %||% list(value)
  one <- results[[1L]]
  h <- NROW(if (is.list(one)) one[["pred"]] %||% one[["mean"]] else one)
  lapply(results, tag_forecasts, future_lineage(fit, h, inputs))
}

# Smoothing by weights that the study gave has learned them elsewhere, or not at all.
has_given_weights <- function(frame) "alpha" %in% names(call_arguments(mark_of(frame)))

series_models <- function() {
  usual <- c("arima", "arima0", "ar", "ar.ols", "ar.mle", "ar.burg", "ar.yw", "HoltWinters")
  # The fitted values of StructTS() are states, which have seen their own period.
  c(
    sapply(usual, series_model_hook, simplify = FALSE),
    list(StructTS = series_model_hook("StructTS", function(frame) TRUE))
  )
}
