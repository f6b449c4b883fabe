# The rest of a pass in which a wire was tripped. It is traced, a statement at a time.

# Plain code has come to a branch that no watched pass took. `arm` is its place in the `if`.
run_wired <- function(number, arm, valued, ...) {
  env <- parent.frame()
  code <- state$numbered[[number]]
  if (length(state$released)) {
    trip(code, env)
  }
  depth <- sys.nframe()
  guarded(resume_in(env, paste(number, arm), depth))
  made <- instrument(code, gethash(state$statements, code), valued)
  taken <- call("{", statement_call(code), made[[arm]])
  .Internal(delayedAssign("rest", taken, env, environment()))
  rest
}

trip <- function(code, env) {
  runs <- state$released
  end_stretches(tripped = TRUE)
  state$tripped <- list(runs = runs, frames = list())
  for (run in runs) {
    # What a helper's branch gives cannot be followed to the store, so it does not count as seen.
    run$is_astray <- !any(vapply(written_calls(run$code, call_name(code)), identical, NA, code))
    run$trips <- (run$trips %||% 0L) + 1L
    list2env(list(plan_before = run$plan, plan = NULL, due = run$passes), run)
    run$retry <- run$passes + if (run$is_astray) 2^run$trips else 0
    run$astray_pass <- if (run$is_astray) run$passes
  }
}

# A callback's pass began with no mark.
resume_in <- function(env, key, depth) {
  run <- state$tripped$runs[1L][[1L]]
  if (!is.null(run$key) && !is.null(run$watch) && !position_of(run, watching_runs())) {
    list2env(list(run = run, body = run$code), new_mark(depth))
    if (!run$is_in_place && !is_kept(run$watch$sites$result)) watch_unlogged_result(run, env)
  }
  adopt_frame(env, key)
}

# No result had rows so far, so none is logged. But that of the new branch may have some.
watch_unlogged_result <- function(run, env) {
  if (run$is_astray || identical(run$result_pass, run$passes)) {
    return()
  }
  run$result_pass <- run$passes
  leave <- function() {
    value <- returnValue(state)
    if (!identical(value, state)) note_result(run, value, env)
  }
  do.call(on.exit, list(as.call(list(leave)), TRUE), envir = env)
}

# A statement that follows such a branch. If a value is `given`, it is that of an assignment's right
# side. The dots hold a `break`, for which the compiler then keeps its loop within reach.
run_traced <- function(number, valued, ..., given) {
  env <- parent.frame()
  code <- written <- state$numbered[[number]]
  depth <- sys.nframe()
  guarded(resume_in(env, as.character(number), depth))
  if (!missing(given)) {
    code[[3L]] <- call("quote", guarded(tripped_value(given, written, env), given))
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
  log <- list(
    patterns = patterns,
    probes = site$probes,
    values = values,
    lost = lost_in(run),
    run = run,
    name = site$name
  )
  # A running total has been settled as a constant.
  if (all(vapply(patterns, function(pattern) pattern$is_explained && !pattern$is_carried, NA))) {
    tag_piece(x, log, 1L)
  } else if (length(x) > 1L) {
    lose_all(x, site, run)
  }
}

# The right side of an assignment, in which a wire was tripped.
tripped_value <- function(value, code, env) {
  for (run in state$tripped$runs) {
    value <- with_lost_rows(value, site_of(code, run), run)
  }
  watch_store(
    code,
    value,
    env,
    watching_runs(),
    is_done = is.symbol(code[[2L]]) && !is_growth(code)
  )
  value
}

# The result of a callback in which a wire was tripped.
tripped_result <- function(run) {
  function(value, entry) {
    force(value)
    env <- parent.frame()
    guarded({
      with_lost_rows(value, run$watch$sites$result, run)
      if (!run$is_astray) watch_result(run, value, env)
    })
    value
  }
}

# After a wire in a helper, the code around its call has run untraced.
with_lost_rows <- function(value, site, run) {
  if (isTRUE(site$has_rows) && run$is_astray) {
    value <- if (is_shared(value)) c(value) else value
    lose_all(value, site, run)
  }
  value
}
