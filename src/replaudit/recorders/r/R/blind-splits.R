# A stratified split reads the outcome. In a blind rerun it is given its first strata, and with its
# first random state it then gives its first answer, and the same events.

stratifiers <- function() {
  list(
    caret = each(c("createDataPartition", "createFolds"), pins_strata("y")),
    caTools = list(sample.split = pins_strata("Y")),
    rsample = list(make_strata = pins_strata("x")),
    splitTools = each(c("partition", "create_folds"), pins_strata("y")),
    xgboost = list(generate.cv.folds = pins_strata("label")),
    gbm = list(getCVgroup = pins_strata("y")),
    dplyr = c(
      each(c("compute_groups", "compute_by_groups"), hook(pin_groups, when = is_sampling)),
      list(slice_rows = hook(pin_slice, function(frame) random_state()))
    )
  )
}

pins_strata <- function(name) {
  prologue(function(frame, caller) {
    if (is_given(name, frame) && is.atomic(frame[[name]])) {
      guarded({
        pin_random_state("splitter")
        frame[[name]] <- pinned(pin_key("strata"), frame[[name]])
      })
    }
    NULL
  })
}

samplers <- c("sample", "sample.int", "sample_n", "sample_frac", "slice_sample")

# Groups that are made in a statement which samples are its strata.
is_sampling <- function(frame, caller) {
  statement <- if (state$pinning) current_mark()$statement
  if (is.null(statement)) {
    return(FALSE)
  }
  statement$samples <- statement$samples %||% any(samplers %in% all.names(statement$code))
  statement$samples && outside_models(frame, caller)
}

pin_groups <- function(value, frame, seen) answer_with(frame, pinned(pin_key("groups"), value))

pin_slice <- function(value, frame, before) if (has_drawn(before)) pin_groups(value, frame)

# For split(), and so for ave(), tapply() and by().
pin_split <- function(frame) {
  if (is_sampling(frame, mark_of(frame)$caller)) {
    frame$f <- same_rows_pinned(pin_key("split"), frame$f)
  }
}

same_rows_pinned <- function(key, x) with_tag(pinned(key, x), tag_of(x))

is_whole <- function(x) is.logical(x) || is.numeric(x) && !is.object(x) && isTRUE(all(x %% 1 == 0))

# In sample(which(y == 1), n), the population names rows. Values that repeat are data.
pin_population <- function(frame) {
  pin_random_state("sample")
  x <- frame$x
  mark <- current_mark()
  if (!is.null(mark)) {
    mark$sampled_data <- isTRUE(mark$sampled_data) || is_traced(tag_of(x))
  }
  key <- if (length(x) > 1L) pin_key("population")
  if (!is.null(key) && (is.character(x) || is_whole(x)) && !anyDuplicated(x)) {
    frame$x <- pinned(key, x)
  }
}

# A draw may meet its stratum only afterwards, as in `rows[sample(length(rows), n)]` and in
# `fold[y == 1] <- sample(folds)`. Then the vector that the assignment `code` leaves is pinned.
pin_assignment <- function(code, env) {
  target <- code[[2L]]
  filled <- call_name(target) == "["
  if (filled) {
    target <- target[[2L]]
  }
  key <- if (is_path(target) && call_name(code) != "<<-") pin_key("assignment")
  x <- if (!is.null(key)) eval_quietly(target, env)
  if (length(x) < 2L || !is.atomic(x) || !is_whole(x[!is.na(x)])) {
    return()
  }
  dealt <- filled && call_name(code[[3L]]) == "sample" && isFALSE(current_mark()$sampled_data)
  lineage <- tag_of(x)
  names_rows <- !is_traced(lineage) || !has_predictions(lineage) && !anyDuplicated(x)
  if (dealt || names_rows && !length(lineage$steps)) {
    first <- same_rows_pinned(key, x)
    if (!identical(first, x)) eval(call("<-", target, first), env)
  }
}
