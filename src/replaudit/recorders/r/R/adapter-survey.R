# survey. A design holds its table, and each model is first fitted to all its rows with its weights.

survey_hooks <- function() {
  understands <- c(frame_arguments, "design", "start")
  fits <- c("svyglm", "svycoxph", "svyolr", "svyivreg")
  each(fits, model_hook(note_survey_fit, NULL, "outcome", "fully", understands))
}

note_survey_fit <- function(model, frame, mark) {
  if (is.object(model) && has_response(mark$model_frame)) {
    # Some of them apply the weights after the frame is made.
    summary <- function(model, fit) {
      fit$weighted <- if (isTRUE(fit$weighted)) TRUE
      emit_summary(model, fit, survey_summary)
    }
    design <- collected_design(mark$model_frame, model)
    fit <- note_fit(model, mark$name, design, call_settings(frame), NULL, summary = summary)
    tag_model_fields(model, fit)
  }
}

# Its likelihoods are no true ones, and take another fit.
survey_summary <- function(model, estimates) {
  freedom <- if (inherits(model, c("svyglm", "svyivreg"))) model$df.residual
  list(
    terms = names(estimates),
    estimates = estimates,
    errors = sqrt(diag(stats::vcov(model))),
    freedom = if (isTRUE(freedom <= 0)) NA_real_ else freedom,
    kind = "design",
    statistics = list(deviance = model[["deviance"]], `null deviance` = model[["null.deviance"]])
  )
}
