# reshape2.

reshape2_hooks <- function() {
  list(
    melt.data.frame = lengthening_hook("data", function(frame) frame$vars$measure),
    dcast = widening_hook("data", function(frame) frame$value.var)
  )
}
