# fabletools, which runs the models of fable. Each cell of a table of models holds one model of one
# series, and the verbs for such a table call the methods for its cells.

fabletools_hooks <- function() {
  list(
    estimate.tbl_ts = model_hook(note_estimate, ".data", sealed = "fully", understands = ".model"),
    refit.mdl_ts = hook(note_refit, keeps = c("object", "new_data"), sealed = "fully"),
    forecast.mdl_ts = cell_hook(forecast_cell),
    fitted.mdl_ts = cell_hook(function(value, frame, fit) {
      if (frame$h == 1L) series_part("fitted", nrow(value), fit)
    }),
    residuals.mdl_ts = cell_hook(function(value, frame, fit) {
      series_part("residuals", nrow(value), fit)
    }),
    response.mdl_ts = cell_hook(function(value, frame, fit) fit$series$lineage),
    accuracy.mdl_ts = hook(note_cell_accuracy, keeps = "object"),
    accuracy.fbl_ts = hook(note_fable_accuracy, keeps = c("object", "data"))
  )
}

response_names <- function(model) unique(unlist(lapply(model$response, all.vars)))

cell_design <- function(model, data) {
  outcome <- intersect(response_names(model), names(data))
  named <- setdiff(all.vars(model$model$formula), c(outcome, tsibble::index_var(data)))
  table_design(data, outcome, intersect(named, names(data)))
}

# A model that could not be estimated is kept as one that predicts nothing.
note_estimate <- function(model, frame, mark) {
  data <- cell_design(model, argument(".data", frame))
  if (is.null(data) || inherits(model$fit, "null_mdl")) {
    return()
  }
  name <- class(model$fit)[1L]
  fit <- if (name == "RW" && !length(model$fit$b)) {
    list(rows = data$rows, series = list(lag = model$fit$lag))
  } else {
    settings <- deparse(model$model$formula)
    data <- leave_out(data, !stats::complete.cases(data$given$outcome))
    estimated <- emit_fit(name, data, settings, own_draws(name, mark))
    c(estimated, list(own = "fitted", series = list(estimated = TRUE)))
  }
  remember_cell(model, fit, data)
}

remember_cell <- function(model, fit, data) {
  fit <- with_series(fit, data$given$outcome, data$features)
  fit$series$lineage <- data$outcome
  remember_model(model, fit)
}

# Whether a model keeps its parameters by default differs from one kind to the next.
note_refit <- function(model, frame, seen) {
  earlier <- argument("object", frame)
  fit <- model_of(earlier)
  data <- cell_design(model, argument("new_data", frame))
  estimates <- lapply(list(model, earlier), function(x) generics::tidy(x)$estimate)
  if (!is.null(fit) && !is.null(data) && identical(estimates[[1L]], estimates[[2L]])) {
    fit$series$estimated <- NULL
    remember_cell(model, fit, data)
  }
}

# A hook for a method whose table gets the lineage `rule(value, frame, fit)` in its new columns.
cell_hook <- function(rule) {
  hook(keeps = c("object", "new_data"), after = function(value, frame, seen) {
    fit <- model_of(argument("object", frame))
    lineage <- if (!is.null(fit$series)) rule(value, frame, fit)
    old <- c(tsibble::index_var(value), names(argument("new_data", frame)))
    for (column in columns_of(value)[!names(value) %in% old]) {
      set_tag(column, lineage %||% lost_forecast("a model of fable"))
    }
  })
}

# The times of new data say which periods they are, if the series has even steps.
forecast_cell <- function(value, frame, fit) {
  new_data <- argument("new_data", frame)
  if (is.null(new_data)) {
    return(future_lineage(fit, nrow(value), NULL))
  }
  model <- argument("object", frame)
  times <- lapply(list(model$data, value), function(x) as.numeric(x[[tsibble::index_var(x)]]))
  step <- unique(diff(times[[1L]]))
  at <- if (length(step) == 1L) 1 + (times[[2L]] - times[[1L]][1L]) / step
  if (length(at) && all(at >= 1 & at == round(at))) {
    named <- setdiff(all.vars(model$model$formula), response_names(model))
    regressors <- joint_lineage(columns_of(new_data)[intersect(named, names(new_data))])
    emit_forecast(fit, as.integer(at), regressors)
  }
}

# Row `k` of a table of measures. Where the study asked for others, the first stands for them.
score_measures <- function(measures, k, sides) {
  names <- names(measures)[-seq_len(match(".type", names(measures)))]
  usual <- intersect(c("RMSE", "MAE", "MAPE"), names)
  for (name in if (length(usual)) usual else first(names, 1L)) {
    score_metric(name, .subset2(measures, name)[k], sides)
  }
}

emit_several_series_gap <- function() {
  emit_gap("The accuracy of a fable model of several series is not traced.")
}

note_cell_accuracy <- function(value, frame, seen) {
  model <- argument("object", frame)
  if (length(model$response) > 1L) {
    return(emit_several_series_gap())
  }
  fit <- model_of(model)
  fitted <- stats::fitted(model)$.fitted
  lineage <- if (!is.null(fit$series)) within_series(fit, "fitted", length(fitted))
  labels <- fabletools::response(model)$.response
  sides <- list(
    with_tag(c(fitted), lineage %||% lost_forecast("a model of fable")),
    with_tag(c(labels), fit$series$lineage %||% lost_lineage("model()"))
  )
  score_measures(value, 1L, sides)
}

# It finds each forecast's outcome by its keys and its time.
note_fable_accuracy <- function(value, frame, seen) {
  forecasts <- argument("object", frame)
  data <- argument("data", frame)
  response <- fabletools::response_vars(forecasts)
  if (length(response) > 1L) {
    return(emit_several_series_gap())
  }
  rows_in <- function(table, names) {
    keys <- lapply(list(forecasts, table), function(x) vctrs::new_data_frame(columns_of(x)[names]))
    if (length(names)) vctrs::vec_match(keys[[1L]], keys[[2L]]) else rep(1L, nrow(forecasts))
  }
  due <- rows_in(data, c(tsibble::key_vars(data), tsibble::index_var(data)))
  groups <- rows_in(value, intersect(names(value), names(forecasts)))
  points <- .subset2(forecasts, ".mean") %||% numeric(nrow(forecasts))
  made <- Find(is_traced, list(tag_of(points))) %||% lost_forecast("forecast()")
  labels <- .subset2(data, response)
  part <- function(x, lineage, at) with_tag(x[at], take_rows(lineage, at, selected = FALSE))
  for (k in seq_len(nrow(value))) {
    at <- which(groups == k & !is.na(due))
    sides <- list(part(points, made, at), part(labels, tag_of(labels), due[at]))
    if (length(at)) score_measures(value, k, sides)
  }
}
