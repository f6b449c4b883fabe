# Standard errors that are worked out for a model after its fit, and the kind of any errors.

most_error_sets <- 24L

# These classes have the errors of the textbook formula, unless they hold a `naive.var` as well. Of
# any other class the kind is not known, unless its summary tells.
plain_classes <- c("lm", "aov", "glm", "negbin", "polr", "multinom", "nls", "coxph", "survreg")

own_error_kind <- function(model) {
  if (!class(model)[1L] %in% c(plain_classes, "ivreg", "plm")) {
    return(NULL)
  }
  if (!is.null(model[["naive.var"]])) {
    grouped <- any(c("cluster", "id") %in% names(model$call)) ||
      "cluster" %in% all.names(model$call$formula)
    return(if (grouped) "clustered" else "robust")
  }
  scaled <- is.list(model[["family"]]) && startsWith(model$family$family, "quasi")
  if (!scaled && !inherits(model, "rivreg")) "plain"
}

# Weights that are all equal leave it open whether a fit should be called weighted.
is_weighted <- function(design) {
  varies <- vapply(compact(design$weights), function(w) min(unclass(w)) < max(unclass(w)), NA)
  if (isTRUE(any(varies, design$left_out))) TRUE else if (is.null(design$weights$weights)) FALSE
}

# The sets of errors that were recorded for a fit. Only a fit with a `value` event has such a log.
error_log <- function(fit) if (!is.null(fit$id)) state$reported[[paste("errors", fit$id)]]

keep_error_log <- function(fit, log) state$reported[[paste("errors", fit$id)]] <- log

# `find(own)` gives the errors as a summary does, and may take parts from the fit's `own`. It is not
# called for a fit that has no summary, so a long loop pays little.
emit_errors <- function(model, name, find) {
  log <- error_log(model_of(model))
  if (!is.null(log) && length(log$sets) < most_error_sets && is.null(state$taint)) {
    tryCatch(log_errors(log, name, find(log$sets[[1L]])), error = function(e) NULL)
  }
}

log_errors <- function(log, name, found) {
  if (!length(found$errors) || length(found$errors) != length(found$estimates)) {
    return()
  }
  found$p <- wald_columns(found)$`p-value`
  same <- Filter(function(set) are_alike(set$errors, found$errors), log$sets)
  is_repeat <- function(set) are_alike(set$p, found$p) && identical(set$kind, found$kind)
  if (is.null(found$kind)) {
    found[c("kind", "clusters")] <- inherited_kind(same, log$sets, found)[c("kind", "clusters")]
  }
  if (is.null(Find(is_repeat, same))) {
    log$sets <- c(log$sets, list(found))
    emit("errors", c(list(fit = log$fit, `function` = name), summary_fields(found)))
  }
}

are_alike <- function(x, y) length(x) == length(y) && all(abs(x - y) <= 1e-9 * abs(x), na.rm = TRUE)

# A study may multiply corrected errors by a factor for its degrees of freedom. A factor on plain
# errors may be a correction for clusters, and so changes their kind.
inherited_kind <- function(same, sets, found) {
  is_multiple <- function(set) {
    n <- length(found$errors)
    !identical(set$kind, "plain") && n > 1L && length(set$errors) == n &&
      isTRUE(diff(range(found$errors / set$errors)) < 1e-9)
  }
  if (length(same)) same[[length(same)]] else Find(is_multiple, sets, right = TRUE) %||% list()
}

# The errors in a covariance matrix, which may leave out terms or have more than the fit. Tests
# of clustered or resampled errors have no agreed degrees of freedom, and so no p-values here.
matrix_errors <- function(covariance, own, kind, clusters = NULL, freedom = NULL) {
  errors <- sqrt(diag(as.matrix(covariance), names = FALSE))
  terms <- rownames(covariance) %||% own$terms
  at <- if (identical(terms, own$terms)) seq_along(terms) else match(own$terms, terms)
  known <- !is.na(at) & length(terms) == length(errors)
  if (is.null(freedom) && isTRUE(kind %in% c("clustered", "bootstrap"))) {
    freedom <- NA_real_
  }
  list(
    terms = own$terms[known],
    estimates = own$estimates[known],
    errors = errors[at[known]],
    freedom = freedom %||% own$freedom[if (length(own$freedom) > 1L) known else 1L],
    kind = kind,
    clusters = clusters
  )
}

# A hook for a function that gives the covariance matrix of its argument `model`. `describe(frame)`
# gives its `kind` and `clusters`.
covariance_hook <- function(model, describe, sealed = TRUE, keeps = NULL) {
  hook(keeps = c(model, keeps), sealed = sealed, after = function(value, frame, seen) {
    emit_errors(argument(model, frame), generic_name(frame), function(own) {
      how <- describe(frame)
      if (!is.null(how)) matrix_errors(value, own, how$kind, how$clusters)
    })
  })
}

of_kind <- function(kind) function(frame) list(kind = kind)

# A table's first columns, as all packages lay them out.
table_errors <- function(table, freedom) {
  list(terms = rownames(table), estimates = table[, 1L], errors = table[, 2L], freedom = freedom)
}

# The names in the code that gave the clusters: `~ firm + year`, `d$firm` or `d[, "firm"]`.
cluster_names <- function(code) {
  if (is.character(code) || is.symbol(code)) {
    first(as.character(code), 4L)
  } else if (call_name(code) %in% c("$", "[[", "[")) {
    last <- code[[length(code)]]
    if (call_name(code) == "$" || !is.symbol(last)) cluster_names(last)
  } else if (is.call(code)) {
    unlist(lapply(as.list(code)[-1L], cluster_names), use.names = FALSE)
  }
}
