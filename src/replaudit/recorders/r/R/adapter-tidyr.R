# tidyr.

tidyr_hooks <- function() {
  list(
    pivot_longer_spec = lengthening_hook(
      "data",
      function(frame) if (length(unique(frame$spec$.value)) == 1L) frame$spec$.name,
      by_row = function(frame) !identical(frame$cols_vary, "slowest")
    ),
    gather.data.frame = lengthening_hook("data", function(frame) frame$gather_vars),
    pivot_wider_spec = widening_hook("data", function(frame) {
      stats::setNames(frame$spec$.value, frame$spec$.name)
    }),
    spread.data.frame = widening_hook("data", function(frame) frame$value_var),
    replace_na.default = filling_hook("data", "replace"),
    replace_na.data.frame = filling_hook("data", "replace")
  )
}
