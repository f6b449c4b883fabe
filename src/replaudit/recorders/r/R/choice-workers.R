# Bases travel to a socket worker with each task, and back from any worker with its result.

# Libraries export variables in too many ways to follow, so the bases go by the variables' names.
task_bases <- function() {
  mark <- current_mark()
  if (is.null(mark) || !state$choosing && !(state$rated && may_have_basis(mark$statement))) {
    return(NULL)
  }
  passed <- passed_basis(running_call())
  mark$task_bases <- mark$task_bases %||% named_bases(mark$statement$code, mark$env)
  list(named = mark$task_bases, passed = if (!is.null(passed)) passed())
}

named_bases <- function(code, env) {
  own <- c("...", vapply(all_assignments(code), assigned_name, ""))
  bases <- sapply(setdiff(state$bearers, own), variable_basis, env, simplify = FALSE)
  for (loop in written_calls(code, "foreach")) {
    given <- arguments_of(loop)
    bases[names(given)] <- lapply(given, basis_of, list(env = env))
  }
  compact(bases)
}

receive_bases <- function(bases) {
  state$received <- bases
  # The code that arrives is a copy of the script's, so a call is known only by its content.
  state$yields <- utils::hashtab("identical")
  if (!is.null(bases)) {
    state$rated <- state$choosing <- TRUE
  }
  list_bearers()
}

# The variables of a function that runs in the worker were not exported.
received_basis <- function(name, home) {
  basis <- state$received$named[[name]]
  is_local <- function(k) identical(sys.frame(k), home) && is_studys_function(sys.function(k))
  if (length(basis) && !is.null(home) && !any(vapply(seq_len(sys.nframe()), is_local, NA))) basis
}

# A function that a task called at `depth` has returned.
keep_task_result <- function(basis, depth) {
  if (!is_main_process() && has_choice(basis) && !is.null(find_mark("callback", depth)$shared)) {
    state$unsent_basis <- join_bases(state$unsent_basis, basis)
  }
}

# What a worker has measured or returned since its last message is behind that message.
take_unsent <- function() {
  on.exit(state$unsent_ratings <- state$unsent_basis <- NULL)
  list(ratings = state$unsent_ratings, basis = state$unsent_basis)
}

receive_result <- function(sent) {
  lapply(sent$ratings, remember_rating)
  state$choosing <- state$choosing || !is.null(sent$basis)
  yield_basis(join_bases(new_basis(unlist(lapply(sent$ratings, `[[`, "key"))), sent$basis))
}
