# caTools.

catools_hooks <- function() {
  list(sample.split = splitter_hook("sample.split", "Y"), colAUC = metric_hook("auc", "X", "y"))
}
