# The numbers that a paper may quote from a fit. None of this may refit, draw or read the data.

summaries_per_place <- 100L
most_terms <- 500L

# A fault here loses no rows, so it is not a gap.
emit_summary <- function(model, fit, summarise = known_summary) {
  tryCatch(suppressMessages(summarise_fit(model, fit, summarise)), error = function(e) NULL)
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

summarise_fit <- function(model, fit, summarise) {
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
  if (!is.numeric(estimates) || any(vapply(seen, identical, NA, estimates))) {
    return()
  }
  state$reported[[key]] <- c(seen, list(estimates))
  found <- summarise(model, estimates)
  fields <- list(
    fit = fit$id,
    terms = as_array(first(found$terms, most_terms)),
    columns = lapply(wald_columns(found), function(x) as_array(first(as.double(x), most_terms))),
    statistics = Filter(function(x) length(x) == 1L && is.finite(x), found$statistics)
  )
  emit("value", fields, place = place)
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

# The table holds the standard errors that the call asked for, clustered or not.
fixest_summary <- function(model) {
  table <- model$coeftable
  tested <- colnames(table)[3L] == "t value"
  list(
    terms = rownames(table),
    estimates = table[, 1L],
    errors = table[, 2L],
    freedom = if (tested) fixest::degrees_freedom(model, "t"),
    statistics = c(list(observations = model$nobs), likelihood_statistics(model))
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
    `p-value` = 2 * stats::pt(-abs(ratio), freedom),
    lower = found$estimates - reach,
    upper = found$estimates + reach
  )
  if (is.na(freedom)) columns[1:3] else columns
}
