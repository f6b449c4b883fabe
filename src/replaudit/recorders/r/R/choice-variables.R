# The bases of the study's variables, through assignments, tests and loops.
#
# A scope holds those of one environment. `state$bearers` names the variables of all scopes, so that
# a statement which has none of them, and has yielded nothing, is passed over at once.

most_scopes <- 32L
# Closures and environments outlive the call that made them, so the latest are kept too.
lasting_scopes <- 16L

reset_bases <- function() {
  state$rated <- state$choosing <- state$leaving <- FALSE
  state$choosers <- names(choosing_rules())
  state$changes <- 0L
  state$scopes <- list()
  state$bearers <- standing_bearers()
  state$basis_rules <- list2env(basis_rules())
  state$numbers <- new.env(parent = emptyenv())
  state$keyed <- utils::hashtab("identical")
  state$yields <- utils::hashtab("address")
  state$passed <- utils::hashtab("address")
}

# These may give a basis although they are no variables.
standing_bearers <- function() c(names(model_statistics), "get", "mget", "eval")

may_have_basis <- function(statement) {
  if (is.null(statement)) {
    return(FALSE)
  }
  if (!identical(statement$checked, state$changes)) {
    statement$checked <- state$changes
    statement$names <- statement$names %||% all.names(statement$code, unique = TRUE)
    statement$bears <- any(match(statement$names, state$bearers, 0L))
  }
  statement$bears || !is.null(statement$yields)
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
    ended <- !vapply(state$scopes, is_running, NA)
    state$scopes <- state$scopes[!ended | cumsum(ended) <= lasting_scopes]
  }
  scope <- list2env(list(env = env, bases = list()), parent = emptyenv())
  state$scopes <- c(scope, state$scopes)
  scope
}

close_scope <- function(env) {
  state$scopes <- Filter(function(scope) !identical(scope$env, env), state$scopes)
  list_bearers()
}

list_bearers <- function() {
  held <- lapply(state$scopes, function(scope) names(scope$bases))
  state$bearers <- c(standing_bearers(), unlist(held), names(state$received$named))
  state$changes <- state$changes + 1L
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
  if (!name %in% state$bearers) {
    return(NULL)
  }
  home <- home_of(name, env)
  basis <- scope_of(home)$bases[[name]] %||% received_basis(name, home)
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
  if (call_name(code[[3L]]) == "list" && is.symbol(code[[2L]]) && !isTRUE(changed)) {
    at$listed <- list(code = code[[3L]], value = settled_variable(name, env))
  }
  basis <- join_bases(basis_of(code[[3L]], at), verdict_on(code, env))
  ratings <- if (is.call(code[[2L]]) && !isTRUE(changed)) ratings_in(basis)
  stored <- if (length(ratings)) value_of(code[[2L]], list(env = env))
  if (is.numeric(stored) && length(stored) == 1L) {
    remember_number(stored, ratings)
  }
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
    is_entry <- !adds && call_name(target) %in% c("[", "[[")
    entered <- if (is_entry) with_entry(old, basis, target, value, at)
    return(set_basis(name, home, fitted_basis(entered %||% join_bases(old, basis), value)))
  }
  if (is.list(value) && !is.matrix(value)) {
    basis <- fitted_basis(basis, .subset2(value, part))
  }
  if (adds || call_name(target) == "[") {
    basis <- join_bases(old$parts[[part]], basis)
  }
  # Other variables may hold the same environment.
  if (is.environment(value)) {
    set_basis(part, value, basis)
  }
  set_basis(name, home, fitted_basis(with_part(old, part, basis), value))
}

all_assignments <- function(code) {
  found <- unlist(lapply(c("<-", "=", "<<-"), written_calls, code = code))
  Filter(function(assignment) !is.null(assigned_name(assignment)), found)
}

# The `assignments` depend on a test, also if it keeps them from running.
impose_verdict <- function(verdict, assignments, at) {
  scope <- scope_of(at$env) %||% if (length(verdict)) open_scope(at$env)
  if (is.null(scope$verdicts) && is.null(verdict)) {
    return()
  }
  scope$verdicts <- scope$verdicts %||% utils::hashtab("address")
  for (code in assignments) {
    # An assignment may lie under several tests, each with its latest verdict.
    tests <- as.list(gethash(scope$verdicts, code))
    tests[[at$test]] <- verdict
    sethash(scope$verdicts, code, tests)
    if (length(verdict)) store_basis(assigned_name(code), code, verdict, at, adds = TRUE)
  }
}

verdict_on <- function(assignment, env) {
  verdicts <- scope_of(env)$verdicts
  if (!is.null(verdicts)) merge_bases(gethash(verdicts, assignment))
}

test_name <- function(code) recall(list("test", code[[2L]]), deparse1(code[[2L]]))

# The test of the `if` in `code` has sent the study to its part number `taken`.
note_branch <- function(code, taken, env, changed = NULL) {
  at <- list(env = env, changed = changed, refuted = if (taken == 4L) code[[2L]])
  names <- all.names(code)
  verdict <- new_basis(without_ratings(basis_of(code[[2L]], at))$keys)
  at$test <- test_name(code)
  impose_verdict(verdict, all_assignments(code), at)
  if (is.null(verdict)) {
    return()
  }
  if ("return" %in% names) {
    scope <- scope_of(env)
    scope$returned <- join_bases(scope$returned, verdict)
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
    impose_verdict(verdict, all_assignments(code), c(at, test = test_name(code)))
  }
}
