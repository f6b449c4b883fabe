# Packages whose models need no more than one entry.

# An estimator that iterates to the one best answer, wherever it starts.
estimator_hook <- function(name, understands = NULL, ...) {
  fit_hook(name, understands = c("start", "etastart", "mustart", "contrasts", understands), ...)
}

other_models <- function() {
  mixed <- function(name) estimator_hook(name, sealed = "fully")
  neighbours <- hook(note_neighbours, keeps = c("train", "test", "cl"), sealed = TRUE)
  adapted <- list(
    MASS = c(
      discriminant_entries("lda"),
      discriminant_entries("qda"),
      sapply(c("polr", "glm.nb"), estimator_hook, simplify = FALSE),
      list(rlm.formula = estimator_hook("rlm", "init"), stepAIC = stepwise_hook("stepAIC"))
    ),
    car = list(powerTransform.default = power_hook("powerTransform", "object")),
    mgcv = list(gam = estimator_hook("gam", c("knots", "sp", "paraPen", "H", "in.out"))),
    AER = list(ivreg = estimator_hook("ivreg", "instruments")),
    ivreg = list(ivreg = estimator_hook("ivreg", "instruments")),
    quantreg = list(rq = estimator_hook("rq", "tau")),
    lme4 = sapply(c("lmer", "glmer", "glmer.nb"), mixed, simplify = FALSE),
    lmerTest = list(lmer = mixed("lmer")),
    class = list(
      knn = neighbours,
      knn1 = neighbours,
      knn.cv = hook(note_other_neighbours, keeps = c("train", "cl"), sealed = TRUE)
    ),
    nnet = list(
      class.ind = rowwise_hook("cl"),
      multinom = estimator_hook("multinom"),
      nnet.formula = fit_hook("nnet", understands = "mask"),
      nnet.default = fit_hook("nnet", "x", "y", understands = c("mask", "subset"))
    )
  )
  c(adapted, untraceable_models())
}

# With `CV = TRUE` these give each row's prediction by a fit to the other rows.
discriminant_entries <- function(name) {
  fields <- each(c("class", "posterior"), "out-of-bag")
  note <- function(model, frame, mark) {
    # The method for tables takes the classes in its `...`.
    y <- passed_argument("grouping", frame) %||% traced_dots(frame, mark$caller)[[1L]]
    design <- matrix_design(traced_argument("x", frame), y)
    design <- kept_design(design, positions_in(design$rows, passed_argument("subset", frame)))
    # `na.action` has dropped rows.
    if (!identical(design$rows, model[["N"]] %||% length(model[["class"]]))) {
      design <- NULL
    }
    note_called_fit(model, name, design, frame, fields = fields)
  }
  of_table <- model_hook(note, c("x", "grouping"), understands = c("subset", ""))
  c(
    each(paste0(name, ".formula"), fit_hook(name, fields = fields)),
    each(paste0(name, c(".data.frame", ".matrix")), of_table)
  )
}

# knn() fits and predicts in one call.
note_neighbours <- function(value, frame, seen) {
  design <- given_design("train", "cl", frame)
  fit <- emit_fit("knn", design, call_settings(frame))
  test <- traced_argument("test", frame)
  features <- predict_features(test, NULL, length(value))
  lineage <- emit_prediction(fit$id, length(value), features, "new")
  capsule_neighbours(fit, lineage, frame, design, test)
  lapply(prediction_parts(value), set_tag, lineage)
}

note_other_neighbours <- function(value, frame, seen) {
  fit <- emit_fit("knn", given_design("train", "cl", frame), call_settings(frame))
  lapply(prediction_parts(value), set_tag, own_prediction(fit, "out-of-bag", length(value)))
}
