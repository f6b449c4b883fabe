# ROCR. prediction() pairs predictions with labels, and performance() gives the score.

rocr_hooks <- function(package = "ROCR") {
  list(
    prediction = hook(
      keeps = c("predictions", "labels"),
      after = function(value, frame, seen) {
        sides <- lapply(c("predictions", "labels"), traced_argument, frame)
        remember_model(value, list(pairs = lapply(sides, runs_of), rows = length(sides[[1L]])))
      }
    ),
    # It calls itself for each axis of a curve.
    performance = hook(sealed = TRUE, after = function(value, frame, seen) {
      pairs <- gethash(state$models, frame$prediction.obj)$pairs
      if (is.null(pairs)) {
        return(emit_gap("The rows behind this ROCR prediction are not known."))
      }
      metric <- rocr_metric(frame$measure, frame$x.measure)
      how <- rocr_convention(frame)
      for (k in seq_along(pairs[[1L]])) {
        run <- lapply(pairs, `[[`, k)
        score_metric(metric, value@y.values[[k]], run[[1L]], run[[2L]], convention = how)
      }
    })
  )
}

rocr_measures <- c(
  tpr = "recall",
  sens = "recall",
  rec = "recall",
  fnr = "miss rate",
  miss = "miss rate",
  tnr = "specificity",
  spec = "specificity",
  fpr = "false positive rate",
  fall = "false positive rate",
  prec = "precision",
  ppv = "precision",
  acc = "accuracy",
  err = "error rate",
  f = "f1",
  phi = "mcc",
  mat = "mcc",
  cal = "calibration",
  aucpr = "pr auc",
  mxe = "log loss",
  prbe = "break-even point"
)

# The other measures have a value for each cutoff.
rocr_numbers <- c("auc", "aucpr", "mxe", "rmse", "prbe")

# A curve is the same whichever of its measures is drawn upwards.
rocr_metric <- function(measure, against) {
  axes <- c(measure, against)
  axes <- ifelse(axes %in% names(rocr_measures), rocr_measures[axes], axes)
  hits <- any(c("recall", "miss rate") %in% axes)
  if (measure == "rch" || hits && any(c("specificity", "false positive rate") %in% axes)) {
    "roc curve"
  } else if (hits && "precision" %in% axes) {
    "precision-recall curve"
  } else if (measure %in% rocr_numbers) {
    axes[1L]
  } else {
    paste(axes[1L], "curve")
  }
}

# ROCR takes several runs as a list, or as the columns of a matrix.
runs_of <- function(x) {
  if (NCOL(x) < 2L || is.list(x)) {
    return(columns_of(x))
  }
  Map(function(k, lineage) with_tag(x[, k], lineage), seq_len(ncol(x)), parts_of(x))
}
