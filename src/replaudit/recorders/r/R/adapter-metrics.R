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
    modelr = lapply(c(mse = "mse", rmse = "rmse", mae = "mae", rsquare = "r2"), model_metric_hook)
  )
}

# For a metric that takes a model and a table, and calls predict() itself.
model_metric_hook <- function(metric) {
  hook(when = from_study, keeps = c("model", "data"), after = function(value, frame, seen) {
    model <- argument("model", frame)
    data <- argument("data", frame)
    outcome <- intersect(all.vars(stats::formula(model)[[2L]]), names(data))
    roles <- list(predictions = mark_of(frame)$prediction, labels = lineage_of(data[outcome]))
    emit_score(metric, value, NULL, nrow(data), roles)
  })
}
