# tidyr.

tidyr_hooks <- function() {
  list(
    pivot_longer_spec = lengthening_hook("data", function(frame) {
      !identical(frame$cols_vary, "slowest")
    }),
    gather.data.frame = lengthening_hook("data"),
    pivot_wider_spec = widening_hook("data"),
    spread.data.frame = widening_hook("data"),
    replace_na.default = rowwise_hook("data"),
    replace_na.data.frame = rowwise_hook("data")
  )
}
