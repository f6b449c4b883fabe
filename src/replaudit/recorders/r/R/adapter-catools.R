# caTools.

catools_hooks <- function(package = "caTools") {
  list(sample.split = splitter_hook("sample.split", "Y"), colAUC = metric_hook("X", "y"))
}
