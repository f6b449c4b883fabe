# slider's windows.

slider_hooks <- function() {
  summaries <- paste0("slide_", c("mean", "sum", "min", "max"))
  ahead <- function(name) function(frame) min(frame[[name]], .Machine$integer.max %/% 2L)
  c(
    each(summaries, smoothing_hook("x", ahead("after"))),
    list(slide_dbl = smoothing_hook(".x", ahead(".after")))
  )
}
