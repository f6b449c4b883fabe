# randomForest. Without new data it gives out-of-bag predictions.

random_forest_hooks <- function(package = "randomForest") {
  # It refuses weights of zero, and without a formula it passes over `subset`.
  understands <- c("xtest", "ytest", "strata", "sampsize", "subset")
  forest <- function(...) {
    fit_hook("randomForest", ..., also = note_forest_test, understands = understands)
  }
  roughfix <- hook(when = from_study, keeps = "object", after = function(value, frame, seen) {
    if (!is_inside_model()) {
      x <- traced_argument("object", frame)
      learned <- emit_learned("na.roughfix", lineage_of(x))
      apply_learned(value, x, learned)
    }
  })
  list(
    randomForest.formula = forest(),
    randomForest.default = forest("x", "y"),
    print.randomForest = forest_printing_hook(),
    importance.randomForest = weights_hook("x", "importance"),
    rfcv = model_hook(note_forest_folds, c("trainx", "trainy"), understands = understands),
    na.roughfix.data.frame = roughfix,
    na.roughfix.default = roughfix,
    rfImpute.formula = model_frame_hook(note_imputed, sealed = TRUE),
    rfImpute.default = hook(keeps = c("x", "y"), sealed = TRUE, function(value, frame, seen) {
      note_imputed(value, frame, lapply(c("y", "x"), traced_argument, frame))
    })
  )
}

# A forest predicts for `xtest` as it grows, and scores them if it has `ytest`.
note_forest_test <- function(model, frame, fit) {
  note_quoted_error(model, fit)
  test <- model[["test"]]
  if (is.null(test)) {
    return()
  }
  n <- length(test$predicted)
  data <- passed_argument("xtest", frame)
  predictions <- emit_prediction(fit$id, n, predict_features(data, NULL, n), "new")
  save_prediction(predictions, fit, list(data = data))
  for (part in test[c("predicted", "votes")]) {
    set_tag(part, predictions)
  }
  labels <- passed_argument("ytest", frame)
  if (!is.null(labels)) {
    metric <- if (is.null(test$mse)) "error rate" else "mse"
    value <- (test$mse %||% test$err.rate[, 1L])[model$ntree]
    score_metric(metric, value, list(test$predicted, labels), is.null(test$mse))
  }
}

# rfcv() compares counts of features, which it chooses within each fold.
note_forest_folds <- function(value, frame, mark) {
  design <- given_design("trainx", "trainy", frame)
  metric <- if (frame$classRF) "error rate" else "mse"
  draws <- own_draws("rfcv", mark)
  note_numbered_folds("randomForest", design, frame$idx, metric, value$predicted, draws = draws)
}

# The result has the outcome first, and then the features.
note_imputed <- function(value, frame, given) {
  given <- columns_of(given)
  lineages <- unlist(lapply(unname(given), parts_of), recursive = FALSE)
  if (length(lineages) != NCOL(value)) {
    return()
  }
  id <- emit_learned("rfImpute", merge_lineages(lineages), across = TRUE)
  columns <- plain_columns(given, Inf)
  capsule <- step_capsule(frame, list2DF(columns), list(x = -1L, y = 1L))
  if (!is.null(capsule)) {
    capsule$name <- "rfImpute.default"
    capsule$options[c("data", "subset")] <- NULL
    save_capsule(id, capsule)
  }
  missing <- vapply(columns, anyNA, NA)
  lineages[missing] <- lapply(lineages[missing], with_learned, id)
  set_column_lineages(value, lineages)
}
