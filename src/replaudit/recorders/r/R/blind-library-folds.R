# The predictions behind the scores that a library makes while it fits.
#
# A watcher leaves a function `predicted(fold, held)` on the mark of the library's call, which gives
# them for the design `held`. Of a search it gives those of a candidate that is fixed beforehand,
# because the winner rightly depends on the outcomes of all folds.

saved_folds <- 3L

fold_watchers <- function() {
  resampling <- c("nominalTrainWorkflow", "looTrainWorkflow", "train_rec", "loo_train_rec")
  list(
    caret = each(resampling, hook(keep_caret_folds, ask_for_caret_folds)),
    tune = list(tune_grid_workflow = hook(keep_tune_folds, ask_for_tune_folds)),
    boot = list(cv.glm = prologue(watch_costs)),
    glmnet = list(cv.glmnet.raw = predicts_later(glmnet_fold)),
    xgboost = list(xgb.cv = predicts_later(boosted_fold), xgb.train = predicts_later(watched_set))
  )
}

# The `resampler`'s own offer displaces any that the model of one of its folds has made.
offer_folds <- function(predicted, resampler = FALSE) {
  mark <- find_mark("sealed")
  if (!is.null(mark) && (resampler || is.null(mark$fold_predictions))) {
    mark$fold_predictions <- predicted
  }
  NULL
}

sample_trial <- function(id, metric, held, lineage, search) {
  mark <- if (state$pinning && !is.null(held$given)) find_mark("fold_predictions")
  if (is.null(mark)) {
    return()
  }
  loop <- find_mark("loop")
  fold <- if (isTRUE(loop$depth > mark$depth)) loop$loop$pass else 1L
  # Without them the score is only undecided.
  values <- if (fold <= saved_folds) {
    tryCatch(mark$fold_predictions(fold, held), error = function(e) NULL)
  }
  if (row_count(values) != held$rows) {
    return()
  }
  # Those of a search are not the ones that reached its score.
  if (is.null(search) || isTRUE(search == 1L)) {
    capsule_score(id, metric, held$rows, values, held_rows(held$given$outcome, held))
  } else {
    save_predicted(lineage, columns_of(values))
  }
}

held_rows <- function(x, held) rows_at(x, held$given$rows %||% TRUE)

# `ask(frame, fold, held)` may use the variables that the library's function left behind.
predicts_later <- function(ask) {
  prologue(function(frame, caller) offer_folds(function(fold, held) ask(frame, fold, held)))
}

held_features <- function(held) held_rows(held$given$features[[1L]], held)

# The common path of penalties starts from all outcomes, and each fold's own does not.
glmnet_fold <- function(frame, fold, held) {
  model <- frame$outlist[[fold]]
  offset <- if (model$offset) held_rows(frame$offset, held)
  links <- stats::predict(model, held_features(held), s = min(model$lambda), newoffset = offset)
  matrix(links, held$rows)
}

boosted_fold <- function(frame, fold, held) {
  part <- frame$bst_folds[[fold]]
  rounds <- if (!is.null(frame$early_stopping_rounds)) c(1L, 2L)
  stats::predict(part$bst, (part$evals %||% part$watchlist)$test, iterationrange = rounds)
}

watched_set <- function(frame, fold, held) stats::predict(frame$bst, held_features(held))

# cv.glm() takes the cost of the whole fit, and then for each fold that of its rows and of all rows.
watch_costs <- function(frame, caller) {
  cost <- frame$cost
  seen <- list()
  frame$cost <- function(y, predictions) {
    if (length(seen) < 2L * saved_folds) seen[[length(seen) + 1L]] <<- predictions
    cost(y, predictions)
  }
  offer_folds(function(fold, held) seen[[2L * fold]])
}

# The first candidate's predictions at the `held` rows, from a table that lists its `rows`.
first_candidate <- function(columns, rows, held) {
  at <- match(held$given$rows, rows)
  if (!anyNA(at)) list2DF(lapply(columns, `[`, at))
}

# Gives whether the study asked for the predictions itself.
ask_for_caret_folds <- function(frame) {
  training <- find_mark("fitting")
  # caret makes some of its grids from all outcomes.
  if (!is.null(training) && is.null(call_arguments(training)$tuneGrid)) {
    frame$info <- pinned(pin_key("grid"), frame$info)
  }
  asked <- frame$ctrl$savePredictions != "none" || frame$ctrl$method == "LOOCV"
  if (!asked) {
    frame$ctrl$savePredictions <- "all"
  }
  asked
}

keep_caret_folds <- function(value, frame, asked) {
  offer_folds(resampler = TRUE, function(fold, held) {
    saved <- value$predictions
    if (!is.null(saved$Resample)) {
      saved <- saved[saved$Resample == names(frame$ctrl$index)[fold], ]
    }
    first_candidate(saved[intersect(c("pred", frame$lev), names(saved))], saved$rowIndex, held)
  })
  if (isFALSE(asked)) answer_with(frame, replace(value, "predictions", list(NULL)))
}

ask_for_tune_folds <- function(frame) {
  asked <- frame$control$save_pred
  frame$control$save_pred <- TRUE
  asked
}

keep_tune_folds <- function(value, frame, asked) {
  offer_folds(resampler = TRUE, function(fold, held) {
    saved <- .subset2(value, ".predictions")[[fold]]
    first_candidate(saved[startsWith(names(saved), ".pred")], saved$.row, held)
  })
  if (isFALSE(asked)) {
    plain <- unclass(value)
    plain$.predictions <- NULL
    answer_with(frame, `oldClass<-`(plain, oldClass(value)))
  }
}
