# gbm. It fits to its first `nTrain` rows, and watches the others.

gbm_hooks <- function() {
  understands <- c("data", "weights", "offset", "misc", "group", "var.monotone")
  of_formula <- function(model, frame, mark) {
    note_gbm(model, frame, mark, frame_design(mark$model_frame))
  }
  of_table <- function(model, frame, mark) {
    note_gbm(model, frame, mark, given_design("x", "y", frame, "w"))
  }
  list(
    gbm = model_hook(of_formula, collects = TRUE, understands = understands),
    gbm.fit = model_hook(of_table, c("x", "y", "w"), understands = understands),
    gbmCrossVal = hook(after = function(value, frame, seen) {
      mark <- find_mark("fitting")
      mark$folds <- frame$cv.group
      mark$fold_models <- frame$cv.models
    }),
    # A worker's fit of one fold is recorded with the whole.
    gbmDoFold = hook(sealed = "fully"),
    gbm.more = continuing_hook("object", "data"),
    # predict() calls it too, when it is not told how many trees to use.
    gbm.perf = hook(after = function(value, frame, seen) {
      fit <- model_of(frame$object)
      if (frame$method == "test" && !is.null(fit$watched)) {
        offer_boosted(mark_of(frame), list(frame$object))
        emit_trial(fit, fit$watched, "deviance", frame$object$valid.error[value], NA)
      }
    })
  )
}

# For the blind rerun. A model keeps what all its trees predict, and the watched rows come last.
offer_boosted <- function(mark, models) {
  mark$fold_predictions <- function(fold, held) {
    rows_at(models[[fold]]$fit, NROW(models[[fold]]$fit) - held$rows + seq_len(held$rows))
  }
}

note_gbm <- function(model, frame, mark, design) {
  ranks <- identical(model$distribution$name, "pairwise")
  rest <- seq_len(design$rows)[-seq_len(model$nTrain)]
  # A ranking model sorts its rows by group first.
  if (ranks && length(rest)) {
    design$unknown <- "the argument `train.fraction`"
  }
  draws <- own_draws("gbm", mark, model)
  if (!is.null(mark$folds) && !ranks) {
    offer_boosted(mark, mark$fold_models)
    note_numbered_folds("gbm", design, mark$folds, "deviance", list(model$cv.fitted), draws = draws)
  }
  fit <- note_called_fit(model, "gbm", only_rows(design, seq_len(model$nTrain)), frame, draws)
  if (length(rest) && !ranks) {
    fit$watched <- take_design(design, rest, NULL)[c("rows", "outcome", "features", "given")]
    remember_model(model, fit)
    offer_boosted(mark, list(model))
    emit_trial(fit, fit$watched, "deviance", utils::tail(model$valid.error, 1L), 1L)
  }
}
