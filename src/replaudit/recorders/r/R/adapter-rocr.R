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
    performance = hook(after = function(value, frame, seen) {
      pairs <- gethash(state$models, frame$prediction.obj)$pairs
      if (is.null(pairs)) {
        return(emit_gap("The rows behind this ROCR prediction are not known."))
      }
      metric <- if (frame$measure %in% names(rocr_metrics)) {
        rocr_metrics[[frame$measure]]
      } else {
        frame$measure
      }
      for (k in seq_along(pairs[[1L]])) {
        score_metric(metric, value@y.values[[k]], pairs[[1L]][[k]], pairs[[2L]][[k]])
      }
    })
  )
}

rocr_metrics <- c(
  tpr = "roc curve",
  sens = "roc curve",
  prec = "precision",
  acc = "accuracy curve",
  f = "f1"
)

# ROCR takes several runs as a list, or as the columns of a matrix.
runs_of <- function(x) {
  if (NCOL(x) < 2L || is.list(x)) {
    return(columns_of(x))
  }
  Map(function(k, lineage) with_tag(x[, k], lineage), seq_len(ncol(x)), parts_of(x))
}
