# survival.

survival_hooks <- function() {
  of_models <- hook(when = from_study, before = mark_of, after = function(value, frame, mark) {
    for (k in seq_along(mark$pairs)) {
      roles <- mark$pairs[[k]]
      emit_measure("concordance", value$concordance[k], roles$rows, roles$predictions, roles$labels)
    }
  })
  c(
    each(paste0("concordance.", c("coxph", "survreg", "lm")), of_models),
    list(
      coxph = survival_hook("coxph"),
      survreg = survival_hook("survreg"),
      Surv = rowwise_hook(c("time", "time2", "event")),
      survfit.coxph = hook(note_curves, keeps = c("formula", "newdata"), sealed = TRUE),
      summary.survfit = hook(keeps = "object", after = function(value, frame, seen) {
        tag_curves(value, tag_of(argument("object", frame)$surv)$upright)
      }),
      cord.getdata = hook(note_concordant_rows),
      concordance.formula = model_frame_hook(note_concordance, when = from_study, sealed = TRUE)
    )
  )
}

# coxph() drops incomplete rows after it has made its frame.
# Its `init` is not understood: with no iterations, it tries an earlier model on new rows.
survival_hook <- function(name) {
  understands <- c(frame_arguments, "id", "cluster", "istate")
  model_hook(collects = TRUE, understands = understands, function(model, frame, mark) {
    note_called_fit(model, name, collected_design(mark$model_frame, model), frame)
  })
}

note_concordance <- function(value, frame, data) {
  for (k in which(vapply(column_tags(data), is_forecast, NA))) {
    score_metric("concordance", value$concordance, columns_of(data)[c(k, 1L)])
  }
}

# The predictions and outcomes of one of the models that concordance() was given.
note_concordant_rows <- function(value, frame, seen) {
  own <- mark_of(frame)
  asking <- Find(function(mark) startsWith(mark$name, "concordance."), find_marks("name"))
  if (is.null(asking)) {
    return()
  }
  n <- row_count(value$x)
  fit <- model_of(frame$object)
  roles <- if (!is.null(frame$newdata)) {
    list(predictions = own$prediction, labels = tag_of(frame$mf[[1L]]))
  } else if (!is.null(fit)) {
    list(predictions = own_prediction(fit, "fitted", n), labels = fit$outcome)
  } else {
    list(predictions = lost_forecast("concordance()"))
  }
  asking$pairs <- c(asking$pairs, list(c(roles, rows = n)))
}

# The curves of a Cox model for new rows are its predictions for them.
note_curves <- function(value, frame, seen) {
  data <- argument("newdata", frame)
  if (is.data.frame(data) && nrow(data) > 1L && is_traced(lineage_of(data))) {
    fit <- model_of(argument("formula", frame))
    tag_curves(value, emit_prediction(fit$id, nrow(data), lineage_of(data), "new"))
  }
}

# Each curve is a column, so their rows are known again once they are turned upright.
tag_curves <- function(curves, predictions) {
  if (is.null(predictions)) {
    return()
  }
  for (part in .subset(curves, c("surv", "cumhaz"))) {
    lineage <- lost_forecast("survfit()")
    if (NCOL(part) == strand_length(predictions)) lineage$upright <- predictions
    set_tag(part, lineage)
  }
}
