# tune. Its resampling is recorded from the splits that it returns, whichever workers ran it.

tune_hooks <- function() {
  understands <- c("resamples", "split", "grid", "param_info", "initial", "eval_time", "object")
  resampling <- function(tunes) {
    note <- function(value, frame, mark) {
      note_resampled_fits(value, argument("object", frame), mark, tunes)
    }
    model_hook(note, "object", sealed = "fully", understands = understands)
  }
  workers <- c("tune_grid_loop_iter", "loop_over_all_stages", ".loop_over_all_stages")
  c(
    each(c("tune_grid.workflow", "tune_bayes.workflow"), resampling(TRUE)),
    each(workers, hook(sealed = "fully")),
    list(
      fit_resamples.workflow = resampling(FALSE),
      last_fit.workflow = model_hook(note_last_fit, sealed = "fully", understands = understands)
    )
  )
}

# tune draws a seed for each resample, and these engines have no use for it.
steady_engines <- c("lm", "glm", "glmnet", "rpart", "kknn", "MASS", "survival")

note_resampled_fits <- function(results, workflow, mark, tunes) {
  results <- c(columns_of(results), list(outcomes = attr(results, "outcomes")))
  done <- vapply(results$.metrics, NROW, 0L) > 0L
  apparent <- vapply(results$splits, inherits, NA, "apparent_split")
  kept <- which(done & !apparent & (results[[".iter"]] %||% 0L) == 0L)
  if (!length(kept)) {
    return()
  }
  spec <- workflow$fit$actions$model$spec
  name <- class(spec)[1L]
  settings <- spec_settings(spec)
  search <- if (tunes) length(unique(unlist(lapply(results$.metrics, `[[`, ".config"))))
  # Without a grid of the study's, the candidates are drawn too.
  steady <- spec$engine %in% steady_engines && !has_random_step(workflow)
  draws <- if (!steady || tunes && !is.data.frame(mark$frame$grid)) own_draws(name, mark)
  data <- whole <- NULL
  each_pass(length(kept), function(pass) {
    k <- kept[pass]
    split <- results$splits[[k]]
    if (!identical(split$data, data)) {
      data <<- split$data
      whole <<- with_engine_arguments(workflow_design(workflow, data, results$outcomes), spec)
    }
    if (is.null(whole)) {
      return(emit_gap("The rows of these resamples are not known."))
    }
    picked <- tag_of(split$in_id)$draws
    fit <- emit_fit(name, take_design(whole, split$in_id, picked), settings, draws, if (tunes) TRUE)
    note_assessment(fit, whole, split, results$.metrics[[k]], results$.predictions[[k]], search)
  })
}

note_last_fit <- function(results, frame, mark) {
  results <- columns_of(results)
  workflow <- results$.workflow[[1L]]
  if (!inherits(workflow, "workflow")) {
    return()
  }
  split <- results$splits[[1L]]
  whole <- workflow_design(workflow, split$data)
  design <- kept_design(whole, split$in_id)
  design$omitted <- NULL
  fit <- note_tidy_fit(workflow, design, mark)
  if (!is.null(fit)) {
    note_assessment(fit, whole, split, results$.metrics[[1L]], results$.predictions[[1L]])
  }
}

# A search has a row of `metrics` for each setting, and is recorded as one score with no value.
note_assessment <- function(fit, whole, split, metrics, saved, search = NULL) {
  test <- split_rows(split)$test
  held <- take_design(whole, test, tag_of(split$in_id)$draws)
  predictions <- emit_prediction(fit$id, held$rows, held$features, "new")
  several <- isTRUE(search > 1L)
  for (k in if (several) 1L else seq_len(nrow(metrics))) {
    metric <- metrics$.metric[k]
    emit_trial(fit, held, metric, if (!several) metrics$.estimate[k], search, predictions)
  }
  if (is.data.frame(saved)) {
    take <- taker(match(saved$.row, test), selected = FALSE)
    for (name in names(saved)) {
      if (startsWith(name, ".pred")) {
        set_tag(.subset2(saved, name), take(predictions))
      } else if (name %in% names(split$data)) {
        set_tag(.subset2(saved, name), take_rows(tag_of(.subset2(split$data, name)), saved$.row))
      }
    }
  }
}
