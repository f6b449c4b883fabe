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
      how <- rocr_convention(frame)
      for (k in seq_along(pairs[[1L]])) {
        run <- lapply(pairs, `[[`, k)
        y <- value@y.values[[k]]
        score_metric(frame$measure, y, run, convention = how, over = frame$x.measure)
      }
    })
  )
}

# ROCR takes several runs as a list, or as the columns of a matrix.
runs_of <- function(x) {
  if (NCOL(x) < 2L || is.list(x)) {
    return(columns_of(x))
  }
  Map(function(k, lineage) with_tag(x[, k], lineage), seq_len(ncol(x)), parts_of(x))
}
