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
    modelr = each(c("mse", "rmse", "mae", "rsquare", "residuals"), modelr_hook())
  )
}

# These take a model and a table, and call predict() themselves.
modelr_hook <- function() {
  hook(keeps = c("model", "data"), after = function(value, frame, seen) {
    mark <- mark_of(frame)
    labels <- outcome_in(argument("data", frame), argument("model", frame))
    if (mark$name == "residuals") {
      set_errors(value, list(mark$prediction, labels))
    } else {
      emit_measure(mark$name, value, strand_length(labels), mark$prediction, labels)
    }
  })
}

# A resample of modelr is a table with some of its positions.
outcome_in <- function(data, model) {
  if (inherits(data, "resample")) {
    return(take_rows(outcome_in(data$data, model), data$idx, tag_of(data$idx)$draws))
  }
  response <- tryCatch(stats::formula(model)[[2L]], error = function(e) NULL)
  outcome <- intersect(all.vars(response), names(data))
  joint_lineage(columns_of(data)[outcome]) %||% lost_lineage("a model with no formula")
}
