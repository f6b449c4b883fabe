# glmnet.

glmnet_hooks <- function() {
  # It passes over `subset`, and the others are about columns or the penalty.
  understands <- c(
    c("offset", "subset", "lambda", "penalty.factor", "exclude", "lower.limits", "upper.limits"),
    c("gamma", "foldid")
  )
  list(
    glmnet = fit_hook("glmnet", "x", "y", understands = understands),
    cv.glmnet = model_hook(note_penalty_search, c("x", "y", "weights"), understands = understands),
    coef.glmnet = weights_hook("object", "lasso"),
    assess.glmnet = assessing_hook(),
    confusion.glmnet = assessing_hook(),
    roc.glmnet = assessing_hook()
  )
}

note_penalty_search <- function(model, frame, mark) {
  design <- given_design("x", "y", frame)
  draws <- own_draws("glmnet", mark)
  metric <- names(model$name)
  note_numbered_folds("glmnet", design, frame$foldid, metric, list(model$fit.preval), draws = draws)
  draws <- draws %||% tag_of(frame$foldid)$draws
  remember_model(model$glmnet.fit, note_fit(model, "glmnet", design, call_settings(frame), draws))
}

# These take a model and features, or else predictions.
assessing_hook <- function() {
  hook(when = from_study, keeps = c("object", "newy"), after = function(value, frame, seen) {
    labels <- traced_argument("newy", frame)
    ensure_source(labels, "newy")
    predictions <- mark_of(frame)$prediction %||% tag_of(traced_argument("object", frame))
    emit_measure(mark_of(frame)$name, NULL, row_count(labels), predictions, lineage_of(labels))
  })
}
