# Which of the branches that no watched pass took must be traced when they are taken.

needs_wire <- function(code, k, at, valued) {
  watch <- at$run$watch
  if (k > length(code)) {
    # A variable keeps the value of an earlier pass.
    return(at$own && any(assigned_names(code[[3L]], whole = TRUE) %in% watch$with_rows))
  }
  arm <- code[[k]]
  names <- all.names(arm)
  if (!at$own && !identical(at$body, at$run$code)) {
    return(calls_out(arm) || "<<-" %in% names || reads_anew(arm, at))
  }
  touches <- calls_out(arm) || any(vapply(all.vars(arm), is_followed, NA, at$run))
  assigned <- assigned_names(arm)
  if (!any(names(at$settled) %in% watch$with_models)) {
    gives <- valued && !call_name(arm) %in% c("stop", "cat", "message", "warning")
    return(touches || gives || any(c("<-", "=", "<<-", jumps) %in% names))
  }
  # The rest of the pass may need a model or predictions that were not traced.
  picks <- any(assigned %in% unlist(lapply(indices_in(at$run$code), all.vars)))
  if ((touches || picks) && any(all.vars(code[[2L]]) %in% at$plan$changing)) {
    at$plan$objection <- "a branch that has not been taken"
  }
  touches || any(jumps %in% names) || concerns_choices(code) && length(assigned) > 0L
}

# Whether it calls a function that may do more than compute.
calls_out <- function(arm) {
  computes <- function(name) {
    f <- get0(name, globalenv(), "function")
    home <- if (typeof(f) == "closure") environmentName(topenv(environment(f)))
    exists(name, baseenv()) &&
      name != "sample" ||
      name %in% c("flush.console", "setTxtProgressBar", unlist(computing_functions)) ||
      isTRUE(home %in% computing_packages)
  }
  is.call(arm) && !all(vapply(setdiff(called_names(arm), ""), computes, NA))
}

is_followed <- function(name, run) {
  value <- settled_variable(name, run$env)
  name %in%
    c(run$watch$with_rows, run$watch$with_models) ||
    !is.null(model_of(value)) ||
    holds_rows(parts_in(if (is.data.frame(value)) first_columns(value) else value))
}

indices_in <- function(code) {
  subscripts <- if (is.call(code)) c(calls_named(code, "["), calls_named(code, "[["))
  lapply(Filter(function(x) length(x) > 2L, subscripts), `[`, c(1L, 3L))
}

# A helper's branch that takes the same rows as the rest of the helper changes no pattern.
reads_anew <- function(arm, at) {
  is_only_there <- function(own, all) {
    vapply(own, function(x) sum(own %in% list(x)) >= sum(all %in% list(x)), NA)
  }
  variables <- function(code) all.vars(code, unique = FALSE)
  free <- setdiff(variables(arm)[is_only_there(variables(arm), variables(at$body))], at$formals)
  any(is_only_there(indices_in(arm), indices_in(at$body))) ||
    any(vapply(free, is_followed, NA, at$run))
}
