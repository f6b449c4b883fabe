# rpart. The groups in `xval` only make its table of errors.

rpart_hooks <- function() {
  list(
    rpart = fit_hook("rpart", understands = c("control", "xval", "cost")),
    prune.rpart = continuing_hook("tree")
  )
}
