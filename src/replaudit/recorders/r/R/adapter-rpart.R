# rpart.

rpart_hooks <- function() {
  list(
    rpart = fit_hook("rpart"),
    prune.rpart = hook(
      needs = "tree",
      before = function(frame) model_of(frame$tree),
      after = function(value, frame, fit) {
        if (!is.null(fit)) remember_model(value, fit)
      }
    )
  )
}
