# rsample. A split holds its whole table, and the positions of its parts carry its draw.

rsample_hooks <- function() {
  initial <- c(
    "initial_split",
    "initial_time_split",
    "group_initial_split",
    "initial_validation_split",
    "initial_validation_time_split",
    "group_initial_validation_split"
  )
  sets <- c("vfold_cv", "mc_cv", "bootstraps", "validation_split")
  c(
    each(initial, model_hook(note_initial_split)),
    each(c(sets, paste0("group_", sets), "loo_cv"), model_hook(note_resamples)),
    list(as.data.frame.rsplit = hook(function(value, frame, seen) {
      draws <- tag_of(.subset2(frame$x, "in_id"))$draws
      if (length(draws)) set_column_tags(value, lapply(column_tags(value), with_draws, draws))
    }))
  )
}

# The positions of a split's two sides.
split_rows <- function(split) {
  test <- split[["test_id"]] %||% split[["out_id"]]
  train <- split[["train_id"]] %||% split[["in_id"]]
  if (anyNA(test)) {
    test <- seq_len(nrow(split$data))[-c(train, split[["val_id"]])]
  }
  list(train = train, test = test)
}

# `random` says whether the splitter drew.
draw_split <- function(split, name, random) {
  train <- split_rows(split)$train
  replace <- inherits(split, c("boot_split", "group_boot_split"))
  draw <- if (random) emit_draw(name, resample_of(train, nrow(split$data), replace))
  for (field in intersect(c("in_id", "out_id", "train_id", "val_id", "test_id"), names(split))) {
    set_tag(split[[field]], list(draws = draw, positions = TRUE))
  }
  draw
}

note_initial_split <- function(split, frame, mark) {
  ensure_source(split$data, "data")
  draw <- draw_split(split, mark$name, !identical(mark$random, random_state()))
  rows <- split_rows(split)
  for (part in names(rows)) {
    lineage <- take_rows(lineage_of(split$data), rows[[part]], draw)
    emit_sparingly("derive", part, list(part = part, data = lineage_json(lineage)))
  }
}

note_resamples <- function(value, frame, mark) {
  splits <- .subset2(value, "splits")
  ensure_source(splits[[1L]]$data, "data")
  random <- !identical(mark$random, random_state()) && mark$name != "loo_cv"
  each_pass(length(splits), function(k) draw_split(splits[[k]], mark$name, random))
  tag_untagged(columns_of(value)[-1L], list(typed = TRUE))
}
