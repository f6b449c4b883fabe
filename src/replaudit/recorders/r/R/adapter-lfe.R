# lfe. A formula's parts are the features, the fixed effects, the instruments and the clusters.

lfe_hooks <- function() {
  understands <- c(frame_arguments, "clustervar", "contrasts", "bootcluster")
  list(felm = model_hook(note_felm, "weights", TRUE, "fully", understands))
}

# Its model frame has the variables of all parts, and leaves out the weights.
note_felm <- function(model, frame, mark) {
  data <- mark$model_frame
  columns <- columns_of(data)
  clusters <- setdiff(names(model$clustervar), felm_variables(model))
  features <- columns[!names(columns) %in% c(model$lhs, clusters)]
  for (outcome in model$lhs) {
    design <- if (identical(nrow(data), as.integer(model$N)) && outcome %in% names(columns)) {
      values <- c(columns[outcome], features)
      design(columns[[outcome]], features, names(features), values)
    }
    # It keeps the roots of the weights, with a tiny number for zero.
    design <- with_weights(design, round(model[["weights"]]^2, 100L))
    summary <- function(model, fit) {
      emit_summary(model, fit, function(model, estimates) felm_summary(model, outcome), outcome)
      emit_felm_errors(model, fit, outcome)
    }
    settings <- c(outcome, call_settings(frame))
    fit <- note_fit(model, "felm", design, settings, NULL, summary = summary)
    if (length(model$lhs) == 1L) tag_model_fields(model, fit)
  }
}

felm_variables <- function(model) {
  parts <- attr(Formula::as.Formula(model$formula), "rhs")
  unlist(lapply(parts[seq_along(parts) != 4L], all.vars))
}

# A fit holds its plain, its robust and any clustered errors, under these prefixes.
felm_prefixes <- c(plain = "", robust = "r", clustered = "c")

felm_errors <- function(model, outcome, kind) {
  parts <- model$STATS[[outcome]] %||% model
  clustered <- kind == "clustered"
  list(
    terms = rownames(model$beta),
    estimates = model$beta[, outcome],
    errors = parts[[paste0(felm_prefixes[[kind]], "se")]],
    p = parts[[paste0(felm_prefixes[[kind]], "pval")]],
    freedom = (if (clustered) model[["df"]]) %||% model$df.residual,
    kind = kind,
    clusters = if (clustered) names(model$clustervar)
  )
}

felm_summary <- function(model, outcome) {
  robust <- isTRUE(getOption("lfe.robust"))
  kind <- if (length(model$clustervar)) "clustered" else if (robust) "robust" else "plain"
  squares <- sum(((model[["weights"]] %||% 1) * model$residuals[, outcome])^2)
  freedom <- model$N - model$p
  unexplained <- squares / model$TSS[[outcome]]
  constant <- length(model$fe) > 0L || isTRUE(model$hasicpt > 0)
  statistics <- list(
    observations = model$N,
    r2 = 1 - unexplained,
    `adjusted r2` = 1 - unexplained * (model$N - constant) / freedom,
    `within r2` = if (length(model$fe)) 1 - squares / model$P.TSS[[outcome]],
    `residual standard error` = sqrt(squares / freedom),
    `residual df` = freedom
  )
  c(felm_errors(model, outcome, kind), list(statistics = statistics))
}

# A study may take any of them without another call, as with `m$rse`.
emit_felm_errors <- function(model, fit, outcome) {
  log <- error_log(fit)
  for (kind in if (length(log$sets) == 1L) names(felm_prefixes)) {
    log_errors(log, "felm", felm_errors(model, outcome, kind))
  }
}
