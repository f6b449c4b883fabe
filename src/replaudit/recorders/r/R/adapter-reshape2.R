# reshape2.

reshape2_hooks <- function() {
  stacking <- hook(needs = "data", when = is_tagged("data"), after = function(value, frame, cells) {
    if (nrow(value) == length(cells)) set_tag(.subset2(value, length(value)), flat_lineage(cells))
  })
  list(
    melt.data.frame = lengthening_hook("data", function(frame) frame$vars$measure),
    melt.matrix = stacking,
    melt.array = stacking,
    dcast = widening_hook("data", function(frame) frame$value.var)
  )
}
