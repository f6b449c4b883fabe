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
  passed <- if (!direct) passed_basis(running_call(mark$depth)) %||% state$received$passed
  for (name in setdiff(names(formals(f)), names(scope$bases))) {
    scope$bases[[name]] <- if (direct) argument_basis(name, env, caller) else passed
  }
  list_bearers()
  scope$leave <- function() {
    # If the function is followed late, an eval() in its frame may get the on.exit() instead.
    if (sys.nframe() > mark$depth + 1L) {
      mark$followed <- NULL
    } else if (!is.null(scope_of(env))) {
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
  note_last_assignment(body, scope$env)
  returned <- Filter(function(x) length(x) > 1L, written_calls(body, "return"))
  results <- lapply(c(list(body), returned), basis_of, list(env = scope$env))
  basis <- fitted_basis(merge_bases(c(results, list(scope$returned))), value)
  if (encloses(value, scope$env)) keep_scope(scope) else close_scope(scope$env)
  keep_task_result(basis, depth)
  # A call that yielded a basis last time must not keep it.
  if (length(basis) || !is.null(find_mark("statement", depth)$statement$yields)) {
    yield_basis(basis, value, depth, always = TRUE)
  }
}

# No sibling statement follows it, as it gives the function's value.
note_last_assignment <- function(body, env) {
  last <- if (call_name(body) == "{") body[[length(body)]] else body
  if (!is.null(assigned_name(last)) && (is.call(last[[2L]]) || call_name(last) == "<<-")) {
    if (concerns_choices(last)) note_assigned_basis(assigned_name(last), last, env)
  }
}

encloses <- function(value, env) {
  is_own <- function(x) identical(if (is.function(x)) environment(x) else x, env)
  parts <- if (typeof(value) == "list") first(columns_of(value), most_parts) else list(value)
  any(vapply(parts, is_own, NA))
}

# A closure has the values that its maker was given, whatever becomes of the caller's variables.
keep_scope <- function(scope) {
  scope$bases <- compact(sapply(names(scope$bases), variable_basis, scope$env, simplify = FALSE))
  if (length(scope$bases)) list_bearers() else close_scope(scope$env)
}

# A function of the study's yields the basis of those entries of a list that it used.
of_own_call <- function(code, at) {
  bases <- lapply(as.list(code), basis_of, at)
  merge_bases(lapply(bases, function(basis) {
    if (is.null(basis$entries)) {
      basis[!has_choice(basis["parts"]) | names(basis) %in% c("keys", "sorting")]
    }
  }))
}

is_followed_call <- function(name, at) {
  f <- if (state$choosing && nzchar(name) && !isTRUE(at$changed)) settled_variable(name, at$env)
  typeof(f) == "closure" && !is.null(gethash(state$plain_bodies, body(f)))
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
