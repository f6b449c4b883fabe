# Packages whose models need no more than one entry.

other_models <- function() {
  mixed <- function(name) fit_hook(name, sealed = "fully")
  adapted <- list(
    MASS = c(
      discriminant_entries("lda"),
      discriminant_entries("qda"),
      list(polr = fit_hook("polr"), glm.nb = fit_hook("glm.nb"), rlm.formula = fit_hook("rlm"))
    ),
    mgcv = list(gam = fit_hook("gam")),
    quantreg = list(rq = fit_hook("rq")),
    lme4 = sapply(c("lmer", "glmer", "glmer.nb"), mixed, simplify = FALSE),
    lmerTest = list(lmer = mixed("lmer")),
    class = list(
      knn = hook(note_neighbours, keeps = c("train", "test", "cl"), sealed = TRUE),
      knn.cv = hook(note_other_neighbours, keeps = c("train", "cl"), sealed = TRUE)
    ),
    nnet = list(
      multinom = fit_hook("multinom"),
      nnet.formula = fit_hook("nnet"),
      nnet.default = fit_hook("nnet", "x", "y")
    )
  )
  c(adapted, untraceable_models())
}

# With `CV = TRUE` these give each row's prediction by a fit to the other rows.
discriminant_entries <- function(name) {
  fields <- each(c("class", "posterior"), "out-of-bag")
  of_table <- model_hook(keeps = c("x", "grouping"), function(model, frame, mark) {
    design <- given_design("x", "grouping", frame)
    # `subset` or `na.action` has dropped rows.
    if (!identical(design$rows, model[["N"]] %||% length(model[["class"]]))) {
      design <- NULL
    }
    fit <- note_fit(model, name, design, call_settings(frame), NULL)
    if (!is.null(fit)) tag_model_fields(model, fit, fields)
  })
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
  set_tag(value, lineage)
}

note_other_neighbours <- function(value, frame, seen) {
  fit <- emit_fit("knn", given_design("train", "cl", frame), call_settings(frame))
  set_tag(value, own_prediction(fit, "out-of-bag", length(value)))
}
