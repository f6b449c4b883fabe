# zoo's fillers and windows.

zoo_hooks <- function() {
  windows <- paste0(c("rollmean", "rollsum", "rollmedian", "rollmax"), ".default")
  carrying <- refilling_hook("object", function(frame) frame$fromLast)
  c(
    indexed_series_functions(),
    each(c("na.approx.default", "na.spline.default"), refilling_hook("object")),
    each(c("na.locf.default", "na.locf0"), carrying),
    each(windows, smoothing_hook("x", function(frame) window_reach(frame$k, frame$align))),
    list(rollapply.default = smoothing_hook("data", function(frame) {
      given <- as.call(c(quote(rollapply), list(NULL), dots_of(frame)))
      given <- match.call(asNamespace("zoo")$rollapply.zoo, given)
      window_reach(given$width, given$align %||% "center")
    }))
  )
}
