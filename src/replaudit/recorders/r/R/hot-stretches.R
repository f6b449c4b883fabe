# The switch between traced code and code that runs as it was written.

# Plain code holds this environment, and calls the functions in it.
#   held     tracing has been taken up again in the middle of plain code
#   stop     a loop over a range pauses at this item
#   arm      the branch that was taken last
switches <- new.env(parent = emptyenv())

reset_stretches <- function() {
  state$plain <- FALSE
  state$released <- state$numbered <- list()
  state$functions <- new.env(parent = emptyenv())
  state$code_numbers <- utils::hashtab("address")
  state$let_go <- utils::hashtab("address")
  list2env(
    list(
      held = TRUE,
      traced = run_traced,
      wired = run_wired,
      first_tag = first_tag,
      held_id = held_id
    ),
    switches
  )
}

# Plain code names the study's code by number, since the compiler merges equal constants.
number_of <- function(code) {
  if (is.null(gethash(state$code_numbers, code))) {
    state$numbered[[length(state$numbered) + 1L]] <- code
    sethash(state$code_numbers, code, length(state$numbered))
  }
  gethash(state$code_numbers, code)
}

begin_stretch <- function(run, callee = NULL) {
  if (state$writing) {
    end_plain_write()
  }
  run$stretch <- list(from = run$passes, before = remember_variables(run), swapped = list())
  open_logs(run)
  if (!length(state$released)) {
    lift_masks()
    standing <- list(.entered = enter_while_released, .statement = resume_tracing)
    list2env(c(standing, .passed = run_inline_pass), .AutoloadEnv)
  }
  state$released <- c(state$released, run)
  run$stretch$swapped <- lapply(c(run$plan$callees, compact(list(callee))), swap_in)
  switches$held <- FALSE
}

# Ends all stretches. The pass that is running, if it was `tripped`, goes on traced.
end_stretches <- function(tripped = FALSE) {
  runs <- state$released
  if (!length(runs)) {
    return(invisible())
  }
  state$released <- list()
  state$plain <- FALSE
  switches$held <- TRUE
  switches$stop <- -Inf
  restore_masks()
  for (run in rev(runs)) {
    lapply(run$stretch$swapped, swap_back)
    guarded(end_stretch(run, tripped))
    run$stretch <- NULL
  }
}

end_stretch <- function(run, tripped) {
  run$passes <- run$count()
  count <- max(run$passes - run$stretch$from - tripped, 0)
  if (run$is_own_loop) {
    run$loop$pass <- as.integer(run$passes)
  }
  run$untraced <- run$untraced + count
  run$timed <- run$passes - tripped
  for (mark in if (isTRUE(run$measures)) find_marks("statement")) {
    mark$scores <- (mark$scores %||% 0L) + count
  }
  # The numbers that an apply call has gathered are no longer all known.
  for (call in run$outer$yielded) {
    sethash(state$yields, call, list(basis = yield_of(call), numbers = NA))
  }
  settle_variables(run, tripped)
  run$reading <- account_reading()
}

# A library's function has displaced the exit handler that would have ended the stretch.
resume_tracing <- function(key) {
  if (!state$plain && !state$busy) {
    end_stretches()
    begin_statement(state$scripts[[key]], parent.frame(), sys.nframe() - 1L)
  }
}

# The binding may be an argument's promise, which an import keeps as it is.
swap_in <- function(callee) {
  if (identical(get0(callee$name, callee$home, inherits = FALSE), callee$f)) {
    callee$kept <- if (is_study(callee$home)) share_bindings(callee$name, callee$home)
    rebind(callee$name, callee$plain, callee$home)
    callee
  }
}

swap_back <- function(callee) {
  name <- callee$name
  if (is.null(callee) || !identical(get0(name, callee$home, inherits = FALSE), callee$plain)) {
    return()
  }
  if (is.null(callee$kept)) {
    return(rebind(name, callee$f, callee$home))
  }
  while_unlocked(name, callee$home, share_bindings(name, callee$kept, callee$home))
}

# The function that is running in `frame` gives the value of `code`, and not that of its own body.
divert <- function(code, frame) {
  .Internal(delayedAssign(".diverted", code, frame, .AutoloadEnv))
  TRUE
}

# Failures are set against the fits of the traced passes, so as small a share of them is recorded.
is_sampled_failure <- function() {
  if (!state$plain) {
    return(TRUE)
  }
  run <- state$released[[1L]]
  share <- (run$stretch$from - run$untraced) / max(run$total, run$count(), na.rm = TRUE)
  before <- run$failures %||% 0
  run$failures <- before + share
  floor(run$failures) > floor(before)
}
