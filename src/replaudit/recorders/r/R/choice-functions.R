# Bases pass into the study's functions with their arguments, and out with their results.

# On entry to a function of the study's, which is written in `statement`.
note_entry_basis <- function(statement) {
  mark <- state$top
  if (may_have_basis(statement) || may_have_basis(find_mark("statement", mark$depth)$statement)) {
    guarded(follow_function(mark))
  }
}

# Gives a running function's arguments their bases, and its caller that of its result.
follow_function <- function(mark) {
  env <- mark$env
  if (!is.null(mark$followed) || !identical(env, mark$frame)) {
    return()
  }
  mark$followed <- TRUE
  f <- sys.function(mark$depth)
  if (!is_studys_function(f) || !identical(parent.env(env), environment(f))) {
    return()
  }
  scope <- scope_of(env) %||% open_scope(env)
  caller <- caller_of(env)
  direct <- is_study(caller) &&
    !identical(sys.function(mark$depth - 1L), do.call) &&
    !"." %in% all.names(sys.call(mark$depth)[2L])
  passed <- if (!direct) passed_basis(running_call(mark$depth))
  for (name in setdiff(names(formals(f)), names(scope$bases))) {
    scope$bases[[name]] <- if (direct) argument_basis(name, env, caller) else passed
  }
  list_bearers()
  scope$leave <- function() {
    if (!is.null(scope_of(env))) {
      guarded(leave_function(scope, plain_body(f), mark$depth, returnValue()))
    }
  }
  await_return(env)
}

# Also after the function's own on.exit(), which may have displaced this.
await_return <- function(env) {
  leave <- scope_of(env)$leave
  if (!is.null(leave)) do.call(on.exit, list(as.call(list(leave)), TRUE), envir = env)
}

# What a library or a pipe passes to the study's function comes from the `running` call's arguments.
# This gives a function that gives the basis, as an argument may not have run yet.
passed_basis <- function(running) {
  if (is.null(running)) {
    return(NULL)
  }
  code <- last_step(pipe_into(running) %||% running$call)
  function() {
    basis <- of_arguments(code, where_running(running))
    basis[!names(basis) %in% c("sorting", if (is.null(basis$sealed)) "columns")]
  }
}

# As `passed_basis()`, for an argument that the study wrote itself.
argument_basis <- function(name, env, caller) {
  codes <- list(do.call(substitute, list(as.symbol(name), env)))
  if (name == "...") {
    # These are copies, and only the call itself has the code as it was written.
    dots <- dot_codes(env)
    written <- arguments_of(do.call(sys.call, list(), envir = env))
    is_dot <- function(code) identical(code, quote(...)) || any(vapply(dots, identical, NA, code))
    codes <- written[vapply(written, is_dot, NA)]
  }
  if (any(vapply(codes, is.language, NA)) && !identical(caller, env)) {
    function() merge_bases(lapply(codes, basis_of, list(env = caller)))
  }
}

leave_function <- function(scope, body, depth, value) {
  returned <- Filter(function(x) length(x) > 1L, written_calls(body, "return"))
  results <- lapply(c(list(body), returned), basis_of, list(env = scope$env))
  basis <- fitted_basis(merge_bases(c(results, list(scope$returned))), value)
  close_scope(scope$env)
  # A call that yielded a basis last time must not keep it.
  if (length(basis) || !is.null(find_mark("statement", depth)$statement$yields)) {
    yield_basis(basis, value, depth, always = TRUE)
  }
}

# dplyr runs a copy of its arguments' code, so a function that is written there has no sibling
# statements. Its calls have yielded all the same, and it is walked as a whole.
of_function <- function(code, at) {
  body <- code[[3L]]
  if (!is.call(body) || !is.null(gethash(state$instrumented, body))) {
    return(NULL)
  }
  assignments <- Filter(function(x) call_name(x) != "<<-", all_assignments(body))
  locals <- c(names(code[[2L]]), vapply(assignments, assigned_name, ""))
  at <- list(env = list2env(each(setdiff(locals, "..."), NULL), parent = at$env), changed = TRUE)
  on.exit(close_scope(at$env))
  for (assignment in assignments) {
    note_assigned_basis(assigned_name(assignment), assignment, at$env, changed = TRUE)
  }
  basis_of(body, at)
}
