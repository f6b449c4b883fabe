# The rest of a pass in which a wire was tripped. It is traced, a statement at a time.

# Plain code has come to a branch that no watched pass took. `arm` is its place in the `if`.
run_wired <- function(number, arm, valued, ...) {
  env <- parent.frame()
  code <- state$numbered[[number]]
  if (length(state$released)) {
    tripped <- state$released
    end_stretches(tripped = TRUE)
    state$tripped <- list(runs = tripped, frames = list())
    for (run in tripped) {
      run$plan_before <- run$plan
      run$plan <- NULL
      run$due <- run$passes
    }
  }
  guarded(adopt_frame(env, paste(number, arm)))
  made <- instrument(code, gethash(state$statements, code), valued)
  taken <- call("{", statement_call(code), made[[arm]])
  .Internal(delayedAssign("rest", taken, env, environment()))
  rest
}

# A statement that follows such a branch. If a `value` is given, it is that of an assignment's right
# side. The dots hold a `break`, for which the compiler then keeps its loop within reach.
run_traced <- function(number, valued, ..., value) {
  env <- parent.frame()
  code <- written <- state$numbered[[number]]
  guarded(adopt_frame(env, as.character(number)))
  if (!missing(value)) {
    code[[3L]] <- call("quote", guarded(tripped_value(value, written), value))
  } else if (call_name(code) == "for" && isTRUE(switches$within)) {
    switches$within <- FALSE
    code[[3L]] <- call("quote", remaining_items(code, env))
  }
  made <- instrument(code, gethash(state$statements, written), valued)
  taken <- call("{", statement_call(written), made)
  .Internal(delayedAssign("rest", taken, env, environment()))
  rest
}

statement_call <- function(code) {
  listener_call(".statement", statement_key(gethash(state$statements, code)))
}

# Of an inner loop whose sequence can be worked out again, from its present pass on.
remaining_items <- function(loop, env) {
  items <- eval(loop[[3L]], env)
  items[match(env[[as.character(loop[[2L]])]], items):length(items)]
}

# After a wire, the variables that the pass has made in `env` so far get their tags too.
adopt_frame <- function(env, key) {
  if (position_of(env, state$tripped$frames)) {
    return()
  }
  state$tripped$frames <- c(state$tripped$frames, env)
  for (run in state$tripped$runs) {
    settled <- run$plan_before$settled[[key]]
    for (name in names(settled)) {
      site <- run$watch$sites[[as.character(settled[[name]])]]
      x <- settled_variable(name, env)
      if (!is.null(site) && !site$is_passing) {
        adopt_value(x, site, env, run)
      } else if (name %in% run$watch$with_rows && !identical(env, run$env) && length(x) > 1L) {
        lose_all(x, list(has_predictions = name %in% run$watch$with_models), run)
      }
    }
  }
}

adopt_value <- function(x, site, env, run) {
  if (site$kind != "whole" || !length(site$sightings)) {
    return()
  }
  values <- lapply(site$probes, function(probe) list(probe_value(probe, env)))
  patterns <- site_patterns(site$sightings, site, run)
  log <- list(patterns = patterns, probes = site$probes, values = values, lost = lost_in(run), run = run, name = site$name)
  # A running total has been settled as a constant.
  if (all(vapply(patterns, function(pattern) pattern$is_explained && !pattern$is_carried, NA))) {
    tag_piece(x, log, 1L)
  } else if (length(x) > 1L) {
    lose_all(x, site, run)
  }
}

# The right side of an assignment, in which a wire was tripped. A part of it was not traced.
tripped_value <- function(value, code) {
  for (run in state$tripped$runs) {
    site <- run$watch$sites[[as.character(number_of(code))]]
    if (isTRUE(site$has_rows) && !call_name(code[[3L]]) %in% c("if", "switch", "{")) {
      value <- if (is_shared(value)) c(value) else value
      lose_all(value, site, run)
    }
  }
  value
}
