# The forecast package. Its generic is its own or, in later versions, that of the package generics.

forecast_hooks <- function() {
  models <- c(
    c("Arima", "auto.arima", "arfima", "ets", "bats", "tbats", "nnetar", "baggedModel"),
    c("ses", "holt", "hw", "dshw", "thetaf", "croston", "naive", "snaive", "rwf", "meanf"),
    c("baggedETS", "rw_model", "mean_model", "theta_model", "croston_model")
  )
  # These smooth the whole series, so a fitted value has seen later periods.
  smoothers <- c("stlf", "stlm", "splinef", "spline_model")
  is_refit <- function(frame) is.list(passed_argument("model", frame))
  as_typed <- function(value, frame, seen) set_tag(value, list(typed = TRUE))
  c(
    sapply(models, series_model_hook, simplify = FALSE),
    sapply(smoothers, series_model_hook, is_refit, simplify = FALSE),
    each(c("BoxCox", "InvBoxCox"), rowwise_hook("x")),
    each(c("BoxCox.lambda", "ndiffs", "nsdiffs"), setting_search_hook("x")),
    each(c("accuracy.default", "accuracy.forecast"), hook(note_accuracy_table)),
    each(c("head.ts", "tail.ts"), window_hook("x")),
    each(c("seasadj", "seasonal", "trendcycle", "remainder"), component_hook()),
    each(c("tsclean", "na.interp"), cleaning_hook()),
    each(calendar_terms, hook(as_typed, when = from_study)),
    list(
      forecast = forecast_hook(),
      mstl = decomposition_hook(),
      tsoutliers = hook(when = from_study, sealed = TRUE),
      msts = series_hook("data", series_lineage),
      subset.ts = window_hook("x", function(frame) is.null(frame$subset) && !is.null(frame$start)),
      tslm = model_hook(note_series_regression, c("formula", "data")),
      as.data.frame.forecast = hook(keeps = "x", after = function(value, frame, seen) {
        lapply(value, set_tag, tag_of(argument("x", frame)[["mean"]]))
      }),
      testaccuracy = hook(note_test_accuracy),
      trainingaccuracy = hook(note_own_accuracy, when = outside_summary),
      tsCV = hook(note_origins, collect_origins, c("y", "forecastfunction"))
    )
  )
}

vars_hooks <- function() {
  list(VAR = series_model_hook("VAR"), VARselect = setting_search_hook("y"))
}

forecast_hook <- function(inputs = NULL) {
  model_hook(note_forecast, c("object", inputs), understands = c("model", "xreg", "newxreg"))
}

calendar_terms <- c("fourier", "seasonaldummy", "monthdays", "bizdays", "easter")

note_forecast <- function(value, frame, mark) {
  object <- traced_argument("object", frame)
  fit <- model_of(object)
  if (!is.null(fit$series$times) || !is.null(fit$series) && inherits(object, "varest")) {
    return(note_series_prediction(value, frame, object, fit))
  }
  if (inherits(value, "mforecast")) {
    lost <- lost_forecast("forecast() of several series")
    return(lapply(value[["forecast"]], tag_forecasts, lost))
  }
  if (!inherits(value, "forecast")) {
    return()
  }
  if (!is.null(fit$series)) {
    return(note_series_prediction(value, frame, object, fit))
  }
  if (inherits(object, c("stl", "mstl"))) {
    object <- with_tag(c(value[["x"]]), component_lineage(object))
  }
  if (is_column(object) && NCOL(object) == 1L) {
    return(note_series_model(value, "forecast", object, frame, mark))
  }
  data <- Find(is.data.frame, forecast_inputs(frame))
  lineage <- if (inherits(object, "lm") && !is.null(data)) {
    emit_prediction(fit$id, nrow(data), predict_features(data, mark, nrow(data)), "new")
  } else {
    lost_forecast(paste("a model of class", class(object)[1L]))
  }
  tag_forecasts(value, lineage)
}

# tslm() makes the terms `trend` and `season` itself, and looks for the others beside its data.
note_series_regression <- function(model, frame, mark) {
  formula <- stats::as.formula(argument("formula", frame))
  data <- argument("data", frame)
  if (is.matrix(data)) {
    data <- matrix_columns(data)
  }
  n <- NROW(model$x)
  codes <- as.list(attr(stats::terms(formula, data = data), "variables"))[-1L]
  is_calendar <- function(code) {
    call_name(code) %in% calendar_terms || all(all.vars(code) %in% c("trend", "season"))
  }
  scope <- model_scope(data, mark$caller)
  found <- lapply(Filter(Negate(is_calendar), codes), term_columns, scope, n)
  lineages <- lapply(found, `[[`, "lineage")
  y <- with_tag(as.vector(model$x), lineages[[1L]] %||% lost_lineage("tslm()"))
  whole <- design(y, list(), attr(model$terms, "term.labels"), columns_of(model$model))
  whole$features <- merge_lineages(lineages[-1L])
  fit <- series_fit(model, "tslm", whole, frame, mark)
  note_series_result(model, with_series(fit, y, whole$features), NULL)
}

accuracy_metrics <- c("RMSE", "MAE", "MAPE")

score_accuracy <- function(value, sides) {
  for (metric in intersect(accuracy_metrics, names(value))) {
    score_metric(metric, value[[metric]], sides)
  }
}

# By now it has cut both sides to their common times, and `test` has the positions that count.
note_test_accuracy <- function(value, frame, seen) {
  ensure_source(frame$xx, "labels")
  sides <- lapply(list(frame$ff, frame$xx), function(x) {
    with_tag(as.vector(x)[frame$test], take_rows(tag_of(x), frame$test))
  })
  score_accuracy(value, sides)
}

outside_summary <- function(frame, caller) !any(grepl("summary", running_functions(), fixed = TRUE))

# Beside a test set, the row "Training set" is a result only once the study takes it out.
note_own_accuracy <- function(value, frame, seen) {
  caller <- mark_of(frame)$caller
  table <- mark_of(caller)
  if (!isTRUE(caller$testset)) {
    score_own_accuracy(value, frame)
  } else if (!is.null(table)) {
    table$training_row <- mget(c("f", "fits", "res", "test", "dx"), frame)
  }
}

note_accuracy_table <- function(value, frame, seen) {
  row <- mark_of(frame)$training_row
  if (!is.null(row)) {
    row$table <- value[, intersect(accuracy_metrics, colnames(value)), drop = FALSE]
    key <- paste("training row", Sys.getpid(), state$observations)
    state$training_rows <- utils::tail(replace(as.list(state$training_rows), key, list(row)), 64L)
    set_tag(value, list(training_row = key))
  }
}

# The table may have been rounded or reshaped, so the numbers that were taken out of it say which
# row they are of. Gives the tag of a `value` that still has both.
select_accuracy <- function(value, key) {
  kept <- state$training_rows[[key]]
  if (is.null(kept) || !is.numeric(value)) {
    return(NULL)
  }
  forms <- function(x) setdiff(c(x, round(x, 0:6), signif(x, 2:6)), 0)
  taken <- apply(kept$table, 1:2, function(x) is.finite(x) && any(forms(x) %in% value))
  if (any(taken[1L, ]) && !any(taken[2L, ])) {
    if (!tells_rows_apart()) score_own_accuracy(kept$table[1L, ][taken[1L, ]], kept)
  } else if (any(taken[1L, ])) {
    return(list(training_row = key))
  }
  NULL
}

# The running statement asks for the training row by name, or its script takes the test row of the
# same table too, be it only later.
tells_rows_apart <- function() {
  statement <- current_mark()$statement
  picks <- function(code) if (is.call(code)) calls_named(code, "[")
  row_of <- function(call) deparse(call[[3L]], nlines = 1L)
  table_of <- function(call) first(all.vars(call[[2L]]), 1L)
  own <- picks(statement$code)
  every <- unlist(lapply(statement$script$code, picks))
  tests <- Filter(function(call) grepl("^(2L?|-1L?|.Test set.)$", row_of(call)), every)
  any(grepl("Training set", vapply(own, row_of, ""), fixed = TRUE)) ||
    any(unlist(lapply(own, table_of)) %in% unlist(lapply(tests, table_of)))
}

score_own_accuracy <- function(value, frame) {
  fit <- model_of(frame$f)
  n <- NROW(frame$fits)
  fitted <- if (is.null(fit)) lost_forecast("accuracy()") else own_prediction(fit, "fitted", n)
  labels <- fit$series$lineage %||% fit$outcome %||% lost_lineage("accuracy()")
  # A model that needs some periods to start has no fitted values for those.
  skipped <- max(strand_length(labels) - n, 0L)
  scored <- !is.na(frame$res)
  at <- frame$test[scored]
  sides <- list(
    with_tag(as.vector(frame$fits)[at], take_rows(fitted, at)),
    with_tag(as.vector(frame$dx)[scored], take_rows(labels, skipped + at))
  )
  score_accuracy(value, sides)
}

# tsCV() takes the errors out of sight, so the forecasts of each origin are kept on the way.
collect_origins <- function(frame) {
  ensure_source(traced_argument("y", frame), "y")
  kept <- list2env(list(y = frame$y, forecasts = vector("list", length(frame$y))))
  f <- frame$forecastfunction
  frame$forecastfunction <- function(...) {
    result <- f(...)
    kept$forecasts[frame$i] <- list(if (is.list(result)) guarded(origin_lineage(result$mean)))
    result
  }
  kept
}

origin_lineage <- function(forecasts) {
  lineage <- tag_of(forecasts)
  if (is_traced(lineage)) lineage else lost_forecast("the function that tsCV() was given")
}

note_origins <- function(value, frame, kept) {
  n <- NROW(value)
  made <- !vapply(kept$forecasts, is.null, NA)
  errors <- lapply(seq_len(NCOL(value)), function(step) {
    forecasts <- concatenate(lapply(kept$forecasts, take_rows, step), rep(1L, n))
    due <- match(seq_len(n) + step, seq_len(n))
    labels <- take_rows(tag_of(kept$y), replace(due, !made, NA))
    both <- merge_lineages(list(labels, forecasts))
    if (has_predictions(both)) as_compared(c(both, form = difference_form)) else both
  })
  set_tag(value, side_by_side(errors))
}
