# The numbers that a paper may quote from a fit. None of this may refit, draw or read the data.

summaries_per_place <- 100L
most_terms <- 500L

# A fault here loses no rows, so it is not a gap. `variant` tells the fits of one model apart.
emit_summary <- function(model, fit, summarise = known_summary, variant = NULL) {
  tryCatch(
    suppressMessages(summarise_fit(model, fit, summarise, variant)),
    error = function(e) NULL
  )
}

# An unknown model's methods may do any of those things.
emit_estimates <- function(model, fit) {
  estimates <- own_coefficients(model)
  if (!is.null(names(estimates))) {
    emit_summary(list(coefficients = estimates), fit, function(model, estimates) {
      sizes <- list(observations = fit$rows)
      list(terms = names(estimates), estimates = estimates, statistics = sizes)
    })
  }
}

# The parts in which models hold errors that their estimates do not determine.
error_parts <- c("se", "cse", "std.error", "var", "cov.unscaled")

summarise_fit <- function(model, fit, summarise, variant) {
  if (inherits(model, "train")) {
    model <- model$finalModel
  }
  mixed <- inherits(model, "merMod")
  if (!is.list(model) && !mixed || is_resampled(fit)) {
    return()
  }
  place <- current_place()
  key <- paste("value", place_key(place))
  seen <- state$reported[[key]]
  if (length(seen) >= summaries_per_place) {
    return()
  }
  estimates <- if (mixed) lme4::fixef(model) else stats::coef(model)
  if (!is.numeric(estimates)) {
    return()
  }
  numbers <- list(estimates, variant, if (!mixed) .subset(model, error_parts))
  twin <- Find(function(log) identical(log$numbers, numbers), seen)
  if (!is.null(twin)) {
    return(keep_error_log(fit, twin))
  }
  log <- list2env(list(fit = fit$id, numbers = numbers), parent = emptyenv())
  state$reported[[key]] <- c(seen, log)
  found <- summarise(model, estimates)
  found$kind <- found$kind %||% own_error_kind(model)
  found$p <- wald_columns(found)$`p-value`
  log$sets <- list(found)
  keep_error_log(fit, log)
  # A model that is not known may have taken weights in a way of its own.
  weighted <- if (isTRUE(fit$weighted) || !is.null(found$kind)) fit$weighted
  emit("value", c(list(fit = fit$id, weighted = weighted), summary_fields(found)), place = place)
}

summary_fields <- function(found) {
  list(
    terms = as_array(first(found$terms, most_terms)),
    columns = lapply(wald_columns(found), function(x) as_array(first(as.double(x), most_terms))),
    statistics = Filter(function(x) length(x) == 1L && is.finite(x), found$statistics),
    kind = found$kind,
    clusters = as_array(found$clusters)
  )
}

is_resampled <- function(fit) {
  outcome <- fit$outcome
  !is.null(innermost_loop()) &&
    length(outcome$draws) &&
    length(outcome$strands) &&
    anyDuplicated(outcome$strands[[1L]]$rows)
}

known_summary <- function(model, estimates) {
  if (inherits(model, "merMod")) {
    mixed_summary(model, estimates)
  } else if (inherits(model, "fixest")) {
    fixest_summary(model)
  } else if (inherits(model, "plm")) {
    panel_summary(model, estimates)
  } else if (inherits(model, c("lm_robust", "iv_robust", "difference_in_means"))) {
    estimatr_summary(model, estimates)
  } else if (inherits(model, "ivreg")) {
    instrumented_summary(model, estimates)
  } else if (inherits(model, "lm") && !inherits(model, c("mlm", "rlm"))) {
    linear_summary(model)
  } else {
    general_summary(model, estimates)
  }
}

# A linear mixed model has no agreed degrees of freedom, and so no p-values.
mixed_summary <- function(model, estimates) {
  list(
    terms = names(estimates),
    estimates = estimates,
    errors = sqrt(diag(as.matrix(stats::vcov(model, correlation = FALSE)))),
    freedom = if (inherits(model, "lmerMod")) NA_real_,
    statistics = c(list(observations = stats::nobs(model)), likelihood_statistics(model))
  )
}

instrumented_summary <- function(model, estimates) {
  weights <- model[["weights"]] %||% rep(1, length(model$residuals))
  outcome <- model$fitted.values + model$residuals
  constant <- attr(model$terms$regressors, "intercept")
  centre <- if (constant) stats::weighted.mean(outcome, weights) else 0
  unexplained <- sum(weights * model$residuals^2) / sum(weights * (outcome - centre)^2)
  estimates <- estimates[!is.na(estimates)]
  list(
    terms = names(estimates),
    estimates = estimates,
    errors = sqrt(diag(stats::vcov(model)))[names(estimates)],
    freedom = model$df.residual,
    statistics = list(
      observations = model$nobs,
      r2 = 1 - unexplained,
      `adjusted r2` = 1 - unexplained * (length(outcome) - constant) / model$df.residual,
      `residual standard error` = model$sigma,
      `residual df` = model$df.residual
    )
  )
}

linear_summary <- function(model) {
  general <- inherits(model, "glm")
  own <- if (!general) {
    # It would spell out the name of each row.
    names(model$fitted.values) <- NULL
    stats::summary.lm(model)
  } else {
    stats::summary.glm(model, dispersion = if (inherits(model, "negbin")) 1)
  }
  table <- own$coefficients
  statistics <- if (general) {
    list(
      deviance = own$deviance,
      `null deviance` = own$null.deviance,
      `pseudo r2` = if (model$family$family == "binomial") 1 - own$deviance / own$null.deviance
    )
  } else {
    list(
      r2 = own$r.squared,
      `adjusted r2` = own$adj.r.squared,
      `residual standard error` = own$sigma,
      `f statistic` = own$fstatistic[[1L]]
    )
  }
  sizes <- list(
    observations = stats::nobs(model),
    `residual df` = model$df.residual,
    `model df` = model$rank - attr(model$terms, "intercept")
  )
  list(
    terms = rownames(table),
    estimates = table[, 1L],
    errors = table[, 2L],
    freedom = if (colnames(table)[3L] == "t value") model$df.residual,
    statistics = c(statistics, sizes, likelihood_statistics(model))
  )
}

general_summary <- function(model, estimates) {
  terms <- names(estimates)
  if (is.matrix(estimates)) {
    terms <- t(outer(rownames(estimates), colnames(estimates), paste, sep = ":"))
    estimates <- t(estimates)
  }
  estimates <- c(estimates, model[["zeta"]])
  terms <- c(terms, names(model[["zeta"]]))
  # Without their Hessian, these would evaluate the study's call again.
  refits <- inherits(model, c("polr", "multinom")) && is.null(model[["Hessian"]])
  errors <- if (!refits) tryCatch(sqrt(diag(stats::vcov(model))), error = function(e) NULL)
  if (inherits(model, "survreg")) {
    errors <- first(errors, length(estimates))
  }
  list(
    terms = terms,
    estimates = estimates,
    errors = if (length(errors) == length(estimates)) errors,
    statistics = c(list(deviance = model[["deviance"]]), likelihood_statistics(model))
  )
}

likelihood_statistics <- function(model) {
  likelihood <- tryCatch(stats::logLik(model), error = function(e) NULL)
  if (!is.null(likelihood)) {
    list(
      `log likelihood` = as.double(likelihood),
      aic = stats::AIC(likelihood),
      bic = if (!is.null(attr(likelihood, "nobs"))) stats::BIC(likelihood)
    )
  }
}

wald_columns <- function(found) {
  freedom <- found$freedom %||% Inf
  ratio <- found$estimates / found$errors
  reach <- stats::qt(0.975, freedom) * found$errors
  columns <- list(
    estimate = found$estimates,
    `standard error` = found$errors,
    statistic = ratio,
    `p-value` = found[["p"]] %||% (2 * stats::pt(-abs(ratio), freedom)),
    lower = found$estimates - reach,
    upper = found$estimates + reach
  )
  if (all(is.na(freedom))) columns[1:3] else columns
}
