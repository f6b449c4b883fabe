# reshape2.

reshape2_hooks <- function() {
  list(melt.data.frame = lengthening_hook("data"), dcast = widening_hook("data"))
}
