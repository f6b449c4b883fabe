# estimatr. It draws at random only to name its temporary variables.

estimatr_hooks <- function() {
  understands <- c(frame_arguments, "clusters", "fixed_effects", "covariates", "blocks")
  fits <- c("lm_robust", "iv_robust", "lm_lin", "difference_in_means")
  c(
    each(fits, model_hook(note_robust_fit, collects = "outcome", understands = understands)),
    # starprep() calls this for each of its models.
    list(commarobust = hook(keeps = "model", after = function(value, frame, seen) {
      emit_errors(argument("model", frame), "commarobust", function(own) {
        replace(estimatr_summary(value, value$coefficients), "statistics", NULL)
      })
    }))
  )
}

note_robust_fit <- function(model, frame, mark) {
  design <- called_design(frame, mark)
  effects <- mark$model_frame[["(fixed_effects)"]]
  if (!is.null(design) && !is.null(effects)) {
    design$terms <- c(design$terms, colnames(effects))
  }
  model$clusters <- cluster_names(call_arguments(mark)$clusters)
  note_called_fit(model, mark$name, design, frame)
}

estimatr_summary <- function(model, estimates) {
  clustered <- isTRUE(model$clustered) || !is.null(model$nclusters)
  plain <- identical(model$se_type, "classical")
  list(
    terms = model$term,
    estimates = estimates,
    errors = model$std.error,
    freedom = model$df,
    kind = if (clustered) "clustered" else if (plain) "plain" else "robust",
    clusters = model[["clusters"]],
    statistics = list(
      observations = model$nobs,
      r2 = model[["r.squared"]],
      `adjusted r2` = model[["adj.r.squared"]],
      `within r2` = model[["proj_r.squared"]],
      `residual standard error` = sqrt(model$res_var %||% NA),
      `f statistic` = model[["fstatistic"]][1L],
      `residual df` = model[["df.residual"]]
    )
  )
}
