# Packages of metrics.

metric_packages <- function() {
  usual <- c("auc", "mse", "rmse", "mae", "ce", "logLoss")
  hooks <- function(names, convention) {
    sapply(names, simplify = FALSE, function(name) {
      classes <- name %in% c("accuracy", "ce", "ce.default")
      metric_hook("predicted", "actual", convention = convention, classes = classes)
    })
  }
  binary <- c("precision", "recall")
  list(
    Metrics = hooks(c(usual, binary, "accuracy", "mape", "mdae"), metrics_convention),
    ModelMetrics = hooks(
      c(paste0(usual, ".default"), binary, "brier", "f1Score"),
      model_metrics_convention
    ),
    modelr = c(
      sapply(c("mse", "rmse", "mae", "rsquare"), model_metric_hook, simplify = FALSE),
      list(residuals = prediction_errors_hook(set_errors))
    )
  )
}

# For a metric that takes a model and a table, and calls predict() itself.
model_metric_hook <- function(name) {
  prediction_errors_hook(function(value, roles) {
    emit_measure(name, value, strand_length(roles$labels), roles$predictions, roles$labels)
  })
}

prediction_errors_hook <- function(note) {
  hook(keeps = c("model", "data"), after = function(value, frame, seen) {
    labels <- outcome_in(argument("data", frame), argument("model", frame))
    note(value, list(predictions = mark_of(frame)$prediction, labels = labels))
  })
}

# A resample of modelr is a table with some of its positions.
outcome_in <- function(data, model) {
  if (inherits(data, "resample")) {
    return(take_rows(outcome_in(data$data, model), data$idx, tag_of(data$idx)$draws))
  }
  outcome <- intersect(all.vars(stats::formula(model)[[2L]]), names(data))
  joint_lineage(columns_of(data)[outcome])
}

set_errors <- function(errors, roles) {
  set_tag(errors, c(merge_lineages(roles), form = difference_form))
}
