# The scores that a library makes while it fits: folds, and sets that it was given to watch.

# `search` is NULL for scores that the study asked for, and else the count of the settings that are
# compared: NA if it is not known. Scores of one candidate choose nothing.
emit_trial <- function(fit, held, metric, value, search, predictions = NULL) {
  predictions <- predictions %||% emit_prediction(fit$id, held$rows, held$features, "new")
  id <- emit_measure(
    metric,
    value,
    held$rows,
    predictions,
    held$outcome,
    search = if (!is.null(search)) TRUE,
    single = if (isTRUE(search == 1L)) TRUE
  )
  sample_trial(id, metric, held, predictions, search)
  predictions
}

# Records the folds of a library's cross-validation, from the rows that it says it used. With
# `draws`, the library drew them. `own` are the draws of each fold's model.
note_folds <- function(
  name,
  design,
  train,
  test,
  metric,
  values = NULL,
  draws = NULL,
  replace = FALSE,
  search = NA,
  own = NULL
) {
  traced <- traced_folds(design, train, test, drawn = length(draws) > 0L)
  loop <- NULL
  predictions <- each_pass(length(train), function(k) {
    if (!traced[k]) {
      return(NULL)
    }
    loop <<- innermost_loop()
    picked <- if (length(draws)) {
      emit_draw(name, resample_of(train[[k]], design$rows, replace))
    } else {
      tag_of(train[[k]])$draws
    }
    fitted <- take_design(design, train[[k]], picked)
    fit <- emit_fit(name, fitted, draws = own, search = if (!is.null(search)) TRUE)
    emit_trial(fit, take_design(design, test[[k]], picked), metric, values[k], search)
  })
  if (all(traced)) {
    return(predictions)
  }
  emit("untraced", list(loop = loop$id, total = length(traced), traced = sum(traced)))
  sizes <- lengths(test)[!traced]
  like <- predictions[[1L]]$strands[[1L]]$via
  id <- emit("predict", list(rows = sum(sizes), kind = "untraced", like = like), ids = sum(sizes))
  whole <- new_rows(id, sum(sizes), predicted = TRUE)
  rest <- lapply(split_by_sizes(seq_len(sum(sizes)), sizes), take_rows, lineage = whole)
  replace(predictions, !traced, rest)
}

first_traced_folds <- 100L
later_traced_folds <- 10L
seconds_to_trace_a_fold <- 3e-3

# Which folds get events. They are all alike if they come from one rule of the library's, and no
# row is in the data twice.
traced_folds <- function(design, train, test, drawn) {
  count <- length(train)
  # A statement that repeats its cross-validation has shown its folds in the first repeats.
  statement <- current_mark()$statement
  earlier <- statement$folds %||% 0
  statement$folds <- earlier + count
  repeated <- earlier >= first_traced_folds
  leading <- if (repeated) 2L else first_traced_folds
  later <- if (repeated) 1L else later_traced_folds
  dear <- count > leading + later && allowance_is_spent(count * seconds_to_trace_a_fold)
  leaves_one_out <- function(k) {
    length(test[[k]]) == 1L && length(train[[k]]) == design$rows - 1L && !test[[k]] %in% train[[k]]
  }
  alike <- dear && has_known_rows(design) && !anyDuplicated(design$outcome$strands[[1L]]$rows) &&
    all(lengths(test)) && (drawn || all(vapply(seq_len(count), leaves_one_out, NA)))
  spread <- round(seq(leading, count, length.out = later + 1L))
  !alike | seq_len(count) %in% c(seq_len(leading), spread)
}

# As `note_folds()`, where `folds` gives each row's fold. `filled` lists the vectors in which the
# library gathered the folds' predictions.
note_numbered_folds <- function(name, design, folds, metric, filled = NULL, ...) {
  test <- unname(split(seq_along(folds), folds))
  train <- lapply(test, function(rows) seq_along(folds)[-rows])
  predictions <- note_folds(name, design, train, test, metric, ...)
  lapply(filled, tag_out_of_fold, predictions, test)
}

# Tags a vector that was filled fold by fold with the `predictions` of `note_folds()`.
tag_out_of_fold <- function(filled, predictions, test) {
  rows <- unlist(test)
  if (row_count(filled) == length(rows) && !anyDuplicated(rows)) {
    set_tag(filled, take_rows(concatenate(predictions, lengths(test)), order(rows)))
  }
}
