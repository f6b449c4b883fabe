# caret. Its resampling is recorded from the indices that train() returns, whichever workers ran it.

caret_hooks <- function() {
  # caret's model code lives in the global environment, where it would pass for the study's.
  silence <- hook(before = function(frame) {
    mark <- mark_of(frame)
    mark$sealed <- "fully"
  })
  list(
    train.formula = fit_hook(training_name, also = note_training, sealed = "fully"),
    train.default = fit_hook(training_name, "x", "y", also = note_training, sealed = "fully"),
    predict.train = predict_method_hook(),
    predictionFunction = silence,
    probFunction = silence,
    createDataPartition = splitter_hook("createDataPartition", "y"),
    createFolds = splitter_hook("createFolds", "y"),
    createMultiFolds = splitter_hook("createMultiFolds", "y"),
    createResample = splitter_hook("createResample", "y", replace = TRUE),
    confusionMatrix.default = metric_hook("accuracy", "data", "reference", function(x) {
      x$overall[["Accuracy"]]
    }),
    postResample = metric_hook(function(x) tolower(names(x)[1L]), "pred", "obs", function(x) {
      x[[1L]]
    }),
    RMSE = metric_hook("rmse", "pred", "obs"),
    MAE = metric_hook("mae", "pred", "obs"),
    R2 = metric_hook("r2", "pred", "obs"),
    sensitivity.default = metric_hook("recall", "data", "reference"),
    specificity.default = metric_hook("specificity", "data", "reference")
  )
}

training_name <- function(model) sprintf("train(%s)", model$method)

note_training <- function(model, frame, design, draws) {
  control <- model$control
  if (!control$method %in% c("none", "oob") && length(control$index) == length(control$indexOut)) {
    values <- model$resample[[model$metric]][match(names(control$index), model$resample$Resample)]
    metric <- if (model$metric == "ROC") "auc" else tolower(model$metric)
    predictions <- note_folds(
      training_name(model),
      design,
      control$index,
      control$indexOut,
      metric,
      values,
      draws,
      replace = grepl("boot", control$method)
    )
    tag_saved_predictions(model$pred, control, design, predictions)
  }
  list(model$finalModel)
}

# With `savePredictions`, each row of `saved` is one held-out row of one resample.
tag_saved_predictions <- function(saved, control, design, predictions) {
  if (!is.data.frame(saved) || is.null(saved$rowIndex)) {
    return()
  }
  sizes <- lengths(control$indexOut)
  rows <- unlist(control$indexOut)
  positions <- match(saved$rowIndex, rows)
  if (!is.null(saved$Resample)) {
    positions <- match(
      paste(saved$Resample, saved$rowIndex),
      paste(rep(names(control$index), sizes), rows)
    )
  }
  lineage <- take_rows(concatenate(predictions, sizes), positions)
  for (name in intersect(c("pred", levels(saved$obs)), names(saved))) {
    set_tag(saved[[name]], lineage)
  }
  set_tag(saved$obs, take_rows(design$outcome, saved$rowIndex))
}
