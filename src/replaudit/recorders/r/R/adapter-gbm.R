# gbm. It fits to its first `nTrain` rows.

gbm_hooks <- function() {
  list(
    gbm = model_hook(collects = TRUE, function(model, frame, mark) {
      note_gbm(model, frame, mark, frame_design(mark$model_frame))
    }),
    gbm.fit = model_hook(keeps = c("x", "y"), function(model, frame, mark) {
      note_gbm(model, frame, mark, given_design("x", "y", frame))
    }),
    gbmCrossVal = hook(after = function(value, frame, seen) {
      mark <- find_mark("fitting")
      mark$folds <- frame$cv.group
    }),
    # A worker's fit of one fold is recorded with the whole.
    gbmDoFold = hook(sealed = "fully")
  )
}

note_gbm <- function(model, frame, mark, whole) {
  ranks <- identical(model$distribution$name, "pairwise")
  # A ranking model sorts its rows by group first.
  design <- if (!ranks || model$nTrain == whole$rows) kept_design(whole, seq_len(model$nTrain))
  design$omitted <- NULL
  draws <- own_draws("gbm", mark)
  if (!is.null(mark$folds) && !ranks) {
    folds <- fold_rows(mark$folds)
    predictions <- note_folds("gbm", design, folds$train, folds$test, "deviance", draws = draws)
    if (row_count(model$cv.fitted) == design$rows) {
      set_tag(model$cv.fitted, out_of_fold(predictions, folds$test, design$rows))
    }
  }
  fit <- note_fit(model, "gbm", design, call_settings(frame), draws)
  if (!is.null(fit)) tag_model_fields(model, fit, list(fit = "fitted"))
}
