# The bases of the study's variables, through assignments, tests, loops and its own functions.
#
# A scope holds those of one environment. `state$bearers` names the variables of all scopes, so that
# a statement which has none of them, and has yielded nothing, is passed over at once.

most_scopes <- 32L

reset_bases <- function() {
  state$rated <- state$leaving <- FALSE
  state$scopes <- list()
  state$bearers <- names(model_statistics)
  state$basis_rules <- list2env(basis_rules())
  state$numbers <- new.env(parent = emptyenv())
  state$keyed <- utils::hashtab("identical")
  state$yields <- utils::hashtab("address")
  state$passed <- utils::hashtab("address")
  state$verdicts <- utils::hashtab("address")
}

may_have_basis <- function(statement) {
  if (is.null(statement)) {
    return(FALSE)
  }
  if (is.null(statement$names)) {
    statement$names <- all.names(statement$code, unique = TRUE)
  }
  !is.null(statement$yields) || any(match(statement$names, state$bearers, 0L))
}

concerns_choices <- function(code) state$rated && may_have_basis(gethash(state$statements, code))

scope_of <- function(env) {
  for (scope in state$scopes) {
    if (identical(scope$env, env)) return(scope)
  }
  NULL
}

open_scope <- function(env) {
  if (length(state$scopes) >= most_scopes) {
    running <- c(globalenv(), sys.frames())
    is_running <- function(scope) any(vapply(running, identical, NA, scope$env))
    state$scopes <- Filter(is_running, state$scopes)
  }
  scope <- list2env(list(env = env, bases = list()), parent = emptyenv())
  state$scopes <- c(scope, state$scopes)
  scope
}

list_bearers <- function() {
  held <- lapply(state$scopes, function(scope) names(scope$bases))
  state$bearers <- c(names(model_statistics), unlist(held))
}

home_of <- function(name, env) {
  while (!exists(name, env, inherits = FALSE)) {
    if (identical(env, globalenv()) || identical(env, emptyenv())) {
      return(NULL)
    }
    env <- parent.env(env)
  }
  env
}

variable_basis <- function(name, env) {
  basis <- if (name %in% state$bearers) scope_of(home_of(name, env))$bases[[name]]
  if (is.function(basis)) basis() else basis
}

set_basis <- function(name, env, basis) {
  scope <- scope_of(env) %||% if (length(basis) && !is.null(env)) open_scope(env)
  if (is.null(scope)) {
    return()
  }
  had <- !is.null(scope$bases[[name]])
  scope$bases[[name]] <- if (length(basis)) basis
  if (had != (length(basis) > 0L)) list_bearers()
}

# After the assignment `code` to the variable `name`.
note_assigned_basis <- function(name, code, env, changed = name) {
  at <- list(env = env, changed = changed)
  basis <- join_bases(basis_of(code[[3L]], at), gethash(state$verdicts, code))
  store_basis(name, code, basis, at)
}

store_basis <- function(name, code, basis, at, adds = FALSE) {
  home <- home_of(name, if (call_name(code) == "<<-") enclosing(at$env) else at$env)
  if (is.null(home)) {
    return()
  }
  value <- settled_variable(name, home)
  old <- if (adds || is.call(code[[2L]])) variable_basis(name, home)
  target <- code[[2L]]
  # Down to the first step from the variable, as `x$a` in `x$a[i] <- v`.
  while (is.call(target)) {
    indices <- if (call_name(target) %in% c("[", "[[")) arguments_of(target)[-1L]
    basis <- merge_bases(c(list(basis), lapply(lapply(indices, basis_of, at), without_ratings)))
    if (!is.call(target[[2L]])) {
      break
    }
    target <- target[[2L]]
    adds <- TRUE
  }
  part <- if (call_name(target) %in% c("$", "@")) {
    as.character(target[[3L]])
  } else if (is.call(target) && length(c(old, basis))) {
    intersect(indexed_names(indices, column_names(value), at), column_names(value))
  }
  if (length(part) != 1L) {
    return(set_basis(name, home, fitted_basis(join_bases(old, basis), value)))
  }
  if (is.list(value) && !is.matrix(value)) {
    basis <- fitted_basis(basis, .subset2(value, part))
  }
  if (adds || call_name(target) == "[") {
    basis <- join_bases(old$parts[[part]], basis)
  }
  set_basis(name, home, fitted_basis(with_part(old, part, basis), value))
}

all_assignments <- function(code) {
  found <- unlist(lapply(c("<-", "=", "<<-"), written_calls, code = code))
  Filter(function(assignment) !is.null(assigned_name(assignment)), found)
}

# The `assignments` depend on a test, also if it keeps them from running.
impose_verdict <- function(verdict, assignments, at) {
  for (code in assignments) {
    sethash(state$verdicts, code, verdict)
    store_basis(assigned_name(code), code, verdict, at, adds = TRUE)
  }
}

# The test of the `if` in `code` has sent the study to its part number `taken`.
note_branch <- function(code, taken, env, changed = NULL) {
  at <- list(env = env, changed = changed, refuted = if (taken == 4L) code[[2L]])
  names <- all.names(code)
  verdict <- new_basis(without_ratings(basis_of(code[[2L]], at))$keys)
  if (is.null(verdict)) {
    return()
  }
  impose_verdict(verdict, all_assignments(code), at)
  scope <- scope_of(env)
  if ("return" %in% names && !is.null(scope)) {
    scope$verdict <- verdict
  }
  loop <- innermost_loop()$code
  if ("next" %in% names) {
    line <- function(part) gethash(state$statements, part)$first
    later <- Filter(function(x) isTRUE(line(x) > line(code)), all_assignments(loop))
    impose_verdict(verdict, later, at)
  }
  if (taken <= length(code) && "break" %in% all.names(code[[taken]])) {
    note_stop(verdict, loop, at)
  }
}

# All that the loop has left behind is as it is because the loop stopped here.
note_stop <- function(verdict, loop, at) {
  compared <- unlist(lapply(verdict$keys, function(key) gethash(state$keyed, key)$among))
  at$written <- loop
  stop <- emit_choice("stop", unique(compared), at)
  counter <- if (length(loop) == 4L) list(call("<-", loop[[2L]], NULL))
  for (code in if (length(stop)) c(counter, all_assignments(loop))) {
    store_basis(assigned_name(code), code, stop, at, adds = TRUE)
  }
}

# The sequence of the `for` loop in `code`, or the test of the `while` loop, has run.
note_loop_head <- function(code, env, changed = NULL) {
  at <- list(env = env, changed = changed)
  if (call_name(code) == "for") {
    basis <- basis_of(code[[3L]], at)
    basis$sorting <- basis$columns <- NULL
    set_basis(as.character(code[[2L]]), env, basis)
  } else {
    verdict <- new_basis(without_ratings(basis_of(code[[2L]], at))$keys)
    if (length(verdict)) impose_verdict(verdict, all_assignments(code), at)
  }
}

# A plain loop ran unwatched. A later line feeds an earlier one, so it is gone through twice.
note_plain_loop_bases <- function(code, env) {
  for (round in 1:2) {
    for (loop in c(written_calls(code, "for"), written_calls(code, "while"))) {
      note_loop_head(loop, env, changed = TRUE)
    }
    for (assignment in all_assignments(code)) {
      note_assigned_basis(assigned_name(assignment), assignment, env, changed = TRUE)
    }
    for (branch in written_calls(code, "if")) {
      note_branch(branch, Inf, env, changed = TRUE)
      if ("break" %in% all.names(branch) && !ran_to_its_end(code, env)) {
        at <- list(env = env, changed = TRUE)
        note_stop(without_ratings(basis_of(branch[[2L]], at)), code, at)
      }
    }
  }
}

ran_to_its_end <- function(loop, env) {
  items <- if (call_name(loop) == "for") value_of(loop[[3L]], list(env = env))
  length(items) && identical(items[[length(items)]], value_of(loop[[2L]], list(env = env)))
}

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
  caller <- do.call(parent.frame, list(), envir = env)
  library_call <- if (!is_study(caller)) running_call(mark$depth - 1L)
  for (name in setdiff(names(formals(f)), names(scope$bases))) {
    scope$bases[[name]] <- argument_basis(name, env, caller, library_call)
  }
  list_bearers()
  leave <- function() guarded(leave_function(scope, plain_body(f), mark$depth, returnValue()))
  do.call(on.exit, list(as.call(list(leave)), TRUE), envir = env)
}

# A function that gives the basis, as an argument may not have run yet. What a library passes to the
# study's function comes from the arguments of the `library_call`.
argument_basis <- function(name, env, caller, library_call) {
  if (!is.null(library_call)) {
    return(function() {
      basis <- of_arguments(library_call$call, list(env = library_call$mark$env))
      basis[!names(basis) %in% c("sorting", if (is.null(basis$sealed)) "columns")]
    })
  }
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
  basis <- fitted_basis(merge_bases(c(results, list(scope$verdict))), value)
  state$scopes <- Filter(function(other) !identical(other, scope), state$scopes)
  list_bearers()
  yield_basis(basis, value, depth)
}
