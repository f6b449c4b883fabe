# pROC. auc() and the formula methods all go through roc.default().

proc_hooks <- function(package = "pROC") {
  area <- function(curve) as.vector(curve$auc) / if (isTRUE(curve$percent)) 100 else 1
  list(
    roc.default = metric_hook("auc", "predictor", "response", area),
    multiclass.roc.default = metric_hook("auc", "predictor", "response", area),
    roc.formula = hook(
      sealed = TRUE,
      before = collect_model_frame,
      after = function(value, frame, mark) {
        data <- mark$model_frame
        if (length(data) == 2L) score_metric("auc", area(value), data[[2L]], data[[1L]])
      }
    )
  )
}
