# rpart. The groups in `xval` only make its table of errors.

rpart_hooks <- function() {
  list(
    rpart = fit_hook("rpart", understands = c("control", "xval", "cost")),
    prune.rpart = continuing_hook("tree"),
    xpred.rpart = hook(note_cross_validated_tree, needs = "fit", when = from_study, sealed = TRUE)
  )
}

# Each row is predicted by a tree that was grown without its group, once for each `cp`.
note_cross_validated_tree <- function(value, frame, seen) {
  fit <- model_of(frame$fit)
  if (!is.null(fit) && is.matrix(value)) {
    set_tag(value, own_prediction(fit, "out-of-bag", nrow(value)))
  }
}
