# Packages of metrics.

metric_packages <- function() {
  usual <- c(
    auc = "auc",
    mse = "mse",
    rmse = "rmse",
    mae = "mae",
    ce = "error rate",
    logLoss = "log loss"
  )
  binary <- c(brier = "mse", precision = "precision", recall = "recall", f1Score = "f1")
  methods <- stats::setNames(usual, paste0(names(usual), ".default"))
  own <- c(accuracy = "accuracy", mape = "mape", mdae = "median absolute error")
  list(
    Metrics = lapply(c(usual, own, binary[c("precision", "recall")]), function(metric) {
      metric_hook(metric, "predicted", "actual", convention = metrics_convention)
    }),
    ModelMetrics = lapply(c(methods, binary), function(metric) {
      metric_hook(metric, "predicted", "actual", convention = model_metrics_convention)
    }),
    modelr = c(
      lapply(c(mse = "mse", rmse = "rmse", mae = "mae", rsquare = "r2"), model_metric_hook),
      list(residuals = prediction_errors_hook(set_errors))
    )
  )
}

# For a metric that takes a model and a table, and calls predict() itself.
model_metric_hook <- function(metric) {
  prediction_errors_hook(function(value, roles) {
    emit_score(metric, value, NULL, strand_length(roles$labels), roles)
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

set_errors <- function(errors, roles) set_tag(errors, c(merge_lineages(roles), form = "residual"))
