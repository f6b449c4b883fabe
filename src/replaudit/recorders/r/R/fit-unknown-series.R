# Models of a time series that have no adapter. Only the times on a result say which periods it is
# for, since predict() may as well give values for the model's own series.

# Whether the call in `frame` made a model of the `ts` that is its only data, or forecasts of it.
note_unknown_series <- function(value, frame, name, chance) {
  mark <- mark_of(frame)
  is_new <- function(x) is_column(x) && is.null(gethash(state$tags, x))
  own <- if (is.list(value) && !is.data.frame(value)) .subset(value, names(own_series_parts))
  own <- Filter(is_new, own)
  forecasts <- timed_forecasts(value)
  if (!(length(own) && is.object(value) || is_new(forecasts))) {
    return(FALSE)
  }
  values <- call_values(frame)
  y <- if (length(values)) values[[1L]]
  if (!inherits(y, "ts") || !has_rows(tag_of(y)) || !has_rows_alone(y, values[-1L])) {
    return(FALSE)
  }
  # It may have kept the end of the series back, to test on it.
  is_whole <- all(vapply(own, NROW, 0L) == NROW(y))
  if (!is_whole || !is.null(forecasts) && !goes_on_from(forecasts, attr(y, "tsp"))) {
    return(FALSE)
  }
  list2env(chance, mark)
  fit <- series_fit(value, name, design(y, list(), NULL, list(y)), frame, mark)
  fit$own <- if (has_given_weights(frame)) "unknown" else fit$own
  fit <- with_series(fit, y)
  fit$series$times <- attr(y, "tsp")
  if (!is.null(forecasts)) note_timed_forecasts(value, fit)
  remember_series_model(value, fit)
  TRUE
}

has_rows_alone <- function(y, others) {
  is.null(unknown_argument(others, list(rows = NROW(y), outcome = tag_of(y))))
}

timed_forecasts <- function(value) {
  if (is.list(value) && !is.data.frame(value)) {
    Find(function(x) inherits(x, "ts"), .subset(value, c("mean", "pred", "forecast")))
  }
}

goes_on_from <- function(forecasts, times) {
  inherits(forecasts, "ts") &&
    isTRUE(all.equal(attr(forecasts, "tsp")[-2L], c(times[2L] + 1 / times[3L], times[3L])))
}

# `inputs` are the data that predict() or forecast() was given, which may be another series.
note_timed_forecasts <- function(value, fit, inputs = NULL) {
  forecasts <- timed_forecasts(value) %||% value
  lineage <- if (goes_on_from(forecasts, fit$series$times) && !any(lengths(inputs) > 2L)) {
    future_lineage(fit, NROW(forecasts), NULL)
  } else {
    lost_forecast("a model of a series whose result does not say which periods it is for")
  }
  parts <- if (is.list(forecasts)) prediction_parts(value, 0L) else list(forecasts)
  lapply(parts, set_tag, lineage)
  tag_forecasts(value, lineage)
}
