# pROC. auc() and the formula methods all go through roc.default().

proc_hooks <- function(package = "pROC") {
  area <- function(curve) as.vector(curve$auc) / if (isTRUE(curve$percent)) 100 else 1
  curve_hook <- metric_hook("predictor", "response", area, proc_convention)
  # roc.default() overwrites the direction that was asked for with the one that it chose.
  curve_hook$keeps <- c(curve_hook$keeps, "direction")
  scores <- curve_hook$after
  curve_hook$after <- function(curve, frame, seen) {
    scores(curve, frame, seen)
    note_curve_points(curve)
  }
  list(
    roc.default = curve_hook,
    multiclass.roc.default = curve_hook,
    roc.formula = model_frame_hook(sealed = TRUE, function(value, frame, data) {
      if (length(data) == 2L) {
        how <- proc_convention(value, frame)
        score_metric("roc.formula", area(value), columns_of(data)[2:1], convention = how)
        note_curve_points(value)
      }
    })
  )
}

# The points of a curve are summaries, and no rows that were lost.
note_curve_points <- function(curve) {
  points <- unclass(curve)[c("thresholds", "sensitivities", "specificities")]
  lapply(points, set_tag, list(typed = TRUE))
}
