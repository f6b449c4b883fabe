# grDevices. The whiskers of a box plot are a common cap for outliers.

grdevices_hooks <- function(package = "grDevices") {
  list(
    boxplot.stats = hook(needs = "x", when = from_study, after = function(value, frame, x) {
      note_reduction(value$stats, "boxplot.stats", x)
    })
  )
}
