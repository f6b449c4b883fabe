# ROSE. ovun.sample() copies and drops rows, and ROSE() invents all of its own.

rose_hooks <- function(package = "ROSE") {
  area <- function(curve) as.vector(curve$auc)
  picking <- hook(function(value, frame, seen) {
    mark <- find_mark("fitting")
    mark$picks <- c(frame$id.majo.new, frame$id.mino.new)
  })
  c(
    each(c("over.sampl", "under.sampl", "ou.sampl"), picking),
    list(
      omnibus.balancing = model_hook(note_balancing, collects = TRUE),
      roc.curve = metric_hook("predicted", "response", area),
      accuracy.meas = metric_hook("predicted", "response", function(x) x$precision, rose_convention)
    )
  )
}

note_balancing <- function(value, frame, mark) {
  input <- mark$model_frame
  output <- value$data
  state$seeded <- state$seeded || is_given("seed", frame)
  copies <- frame$method != "under"
  name <- if (frame$method == "rose") "ROSE" else "ovun.sample"
  draw <- emit_draw(name, if (!is.null(mark$picks)) resample_of(mark$picks, nrow(input), copies))
  learned <- if (copies) emit_learned(name, lineage_of(input), across = TRUE, "oversample")
  if (is.null(mark$picks)) {
    set_column_tags(output, rep(list(draws_only(draw)), length(output)))
    new_source(output, "generated", name)
    # Each made-up column has whatever the column of its name had learned.
    behind <- lapply(column_tags(input)[names(output)], function(x) c(learned_ids(x), learned))
    return(set_column_tags(output, Map(with_learned, column_tags(output), behind)))
  }
  take <- taker(mark$picks, draw)
  lineages <- lapply(names(output), function(column) {
    old <- .subset2(input, column)
    # It names its columns by position, and may get them wrong.
    if (!identical(as.character(old[mark$picks]), as.character(.subset2(output, column)))) {
      return(lost_lineage("ovun.sample()", list(tag_of(old))))
    }
    with_learned(take(tag_of(old)), learned)
  })
  set_column_tags(output, lineages)
}
