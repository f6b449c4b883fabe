# Keeps going after a failed statement.

# Runs `work`, and says whether it came to its end. `report_failure()` leaves it early.
runs_to_end <- function(work) {
  withRestarts(
    {
      catch_overflow(force(work), stackOverflowError = function(e) {
        note_failure(simpleError(conditionMessage(e)), statement_place(state$printing))
        invokeRestart("next_statement")
      })
      TRUE
    },
    next_statement = function() FALSE
  )
}

# A full stack leaves a calling handler no room. Under another name, tryCatch() does not pass for
# the study's own.
catch_overflow <- tryCatch

# The outermost handler, so it sees only the errors that the study does not catch.
report_failure <- function(condition) {
  if (!is_fatal(sys.nframe())) {
    return()
  }
  end_stretches()
  condition <- as_studys_own(condition) %||% condition
  note_failure(condition)
  is_last <- is.null(findRestart("next_statement"))
  if (is_last || is_authors_stop() && !guarded(end_sourced_script(), FALSE)) {
    guarded(lose_remaining_files(state$printing))
    quit("no", 1L)
  }
  invokeRestart("next_statement")
}

# A guard ends only its own script, as those after it may do with the files that were shipped.
end_sourced_script <- function() {
  marks <- find_marks("statement")
  script <- marks[[1L]]$statement$script
  if (identical(script, marks[[length(marks)]]$statement$script)) {
    return(FALSE)
  }
  script$skipped_lines <- Inf
  fail_remaining_statements(marks[[1L]])
  TRUE
}

# The statements that a script does not get to count as failed.
fail_remaining_statements <- function(mark) {
  for (later in remaining_statements(mark$statement)) {
    settle_statement(later$script, later$code, mark$env, finished = FALSE)
  }
}

# message(e) and warning(e) signal an error and go on.
is_fatal <- function(depth) {
  signaller <- call_name(sys.call(depth - 1L))
  !signaller %in% c("signalCondition", "doWithOneRestart") ||
    "signal_abort" %in% running_functions() ||
    !startsWith(computeRestarts()[[1L]][[1L]], "muffle") && signaller != "signalCondition"
}

# A stop() or a false stopifnot() outside any function is the author's own decision to end.
is_authors_stop <- function() {
  names <- running_functions()
  callers <- lapply(sys.parents()[names %in% c("stop", "stopifnot")], sys.frame)
  "stop" %in% names && any(vapply(callers, identical, NA, globalenv()))
}

note_failure <- function(condition, place = current_place()) {
  message <- conditionMessage(condition)
  state$failed <- TRUE
  guarded(record_failure(message, place))
  call <- conditionCall(condition)
  start <- if (is.null(call)) "Error: " else sprintf("Error in %s : ", deparse(call, nlines = 1L))
  cat(start, message, "\n", sep = "", file = stderr())
}

record_failure <- function(message, place, caught = NULL) {
  state$failed_at <- place
  fields <- list(message = with_missing_file(message), stale = !is.null(state$taint))
  library <- if (involves_library(current_mark())) TRUE
  emit("failure", c(fields, list(caught = caught, library = library)), place = place)
}

# Whether the statement is inside a package's function, or works on a result such as a fit.
involves_library <- function(mark) {
  if (is.null(mark)) {
    return(FALSE)
  }
  homes <- Filter(isNamespace, lapply(sys.frames()[-seq_len(mark$depth)], topenv, NULL))
  own <- c("base", "compiler", "grid", "parallel", "tools", getOption("defaultPackages"))
  is_result <- function(name) {
    value <- peek_variable(name, globalenv())
    isS4(value) || is.object(value) && is.list(value) && !is.data.frame(value)
  }
  !all(vapply(homes, environmentName, "") %in% own) ||
    any(vapply(all.vars(mark$statement$code), is_result, NA))
}

# R names the file only in a warning.
with_missing_file <- function(message) {
  if (length(absent <- absent_path())) {
    return(sprintf("cannot open file '%s': %s", absent, message))
  }
  unnamed <- message == "cannot open the connection" && !is.null(state$missing_file)
  if (unnamed) sprintf("%s to '%s'", message, state$missing_file) else message
}

begin_quit <- function(frame, caller) {
  guarded(note_exit())
  if (state$failed && frame$status == 0L) frame$status <- 1L
  if (frame$status != 0L && is_child()) {
    if (!state$failed) note_failure(simpleError(sprintf("quit(status = %s)", frame$status)))
    message <- "This script failed, and the one that started it was left to go on."
    guarded(emit("intervention", list(message = message), place = state$failed_at))
    frame$status <- 0L
  }
}

# A parent would stop at a failed child, though the next may do with the files that were shipped.
is_child <- function() {
  !Sys.getenv("REPLAUDIT_SCRIPT") %in% c("", state$entry) && is_main_process()
}
