# What is known of a model by its class, whether it stands alone or inside caret's or parsnip's.

# `own` is the kind of its predictions for its own rows, and `fields` are the parts that hold them.
# `random(model)` says whether the numbers that it drew can have changed it.
model_kinds <- local({
  kind <- function(own, fields = NULL, random = NULL) {
    list(own = own, fields = fields, random = random)
  }
  list(
    randomForest = kind("out-of-bag", c("predicted", "votes")),
    ranger = kind("out-of-bag", c("predictions", "chf", "survival")),
    classbagg = kind("out-of-bag"),
    regbagg = kind("out-of-bag"),
    survbagg = kind("out-of-bag"),
    gbm = kind("fitted", "fit", function(model) {
      !isTRUE(model$bag.fraction == 1) || isTRUE(model$cv.folds > 1)
    }),
    svm = kind("fitted", c("fitted", "decision.values"), function(model) {
      isTRUE(model$compprob) || !is.null(model$accuracies) || !is.null(model$MSE)
    }),
    # A tree draws only for the table of errors by which it may be pruned.
    rpart = kind("fitted", random = function(model) script_calls(c("prune", "prune.rpart"))),
    xgb.Booster = kind("unknown", random = function(model) {
      is_sampling_booster(booster_record(model, "params"))
    }),
    nnet = kind("fitted"),
    lda = kind("fitted"),
    qda = kind("fitted"),
    loess = kind("fitted"),
    lmerMod = kind("fitted"),
    glmerMod = kind("fitted")
  )
})

model_kind <- function(model) Find(length, model_kinds[class(model)])

# Another ensemble's predictions for its own rows may be out of bag.
own_kind <- function(model) {
  linear <- is.list(model) && length(.subset2(model, "coefficients"))
  model_kind(model)$own %||% if (linear) "fitted" else "unknown"
}

is_random_model <- function(model) {
  random <- model_kind(model)$random
  is.null(random) || random(model)
}

# Whether a script that is running calls one of some functions, here or later.
script_calls <- function(names) {
  calls <- lapply(find_marks("statement"), function(mark) mark$statement$script$calls$name)
  any(names %in% unlist(calls))
}

# The model inside a wrapper is the same fit, with its own kind of predictions for its own rows.
remember_engine <- function(engine, fit, own = own_kind(engine)) {
  if (!is.object(engine)) {
    return()
  }
  fit$own <- own
  remember_model(engine, fit)
  if (own != "unknown") tag_model_fields(engine, fit)
}

usual_fields <- list(fitted.values = "fitted", linear.predictors = "fitted", residuals = "residual")

# `fields` gives the kind of prediction in any more parts of the model.
tag_model_fields <- function(model, fit, fields = NULL) {
  if (is.null(fit) || !is.list(model)) {
    return()
  }
  kind <- model_kind(model)
  fields <- c(fields, each(kind$fields %||% character(), kind$own), usual_fields)
  for (name in unique(names(fields)[names(fields) %in% names(model)])) {
    part <- .subset2(model, name)
    if (row_count(part) != fit$rows || !is_column(part)) {
      next
    }
    # Most of these are never used, so their event waits for the first use.
    set_tag(part, list(pending = list(fit = fit, kind = fields[[name]]), forecast = TRUE))
  }
  outcome <- .subset2(model, "y")
  if (row_count(outcome) == fit$rows && is.null(tag_of(outcome))) {
    set_tag(outcome, fit$outcome)
  }
  for (name in c("coefficients", "wts")) {
    set_tag(.subset2(model, name), list(fit = fit$id))
  }
}
