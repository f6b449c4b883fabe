# Says which scripts began, and which of the study's lines were passed over without a failure.
#
# A stretch is a file with a first and a last line. A last line of 0 is the end of a script.

skips_counted <- 8L
foreach_calls <- c("%do%", "%dopar%", "%dorng%", "%dofuture%")
# These catch errors on the study's behalf, as in `possibly()` or `.errorhandling = "remove"`.
catching_packages <- c("foreach", "purrr", "plyr")

note_entry <- function(script) {
  main <- !state$entered && is_main_process()
  state$entered <- TRUE
  script$inputs <- length(state$inputs)
  write_event("enter", claim_ids(1L), list(file = script$file, line = 1L, main = main))
  begin_costs(script)
}

# A place that is passed often is written each time that its count doubles.
note_skip <- function(cause, stretches, fields = NULL, place = current_place()) {
  key <- paste(c(cause, unlist(stretches)), collapse = " ")
  times <- (state$reported[[key]] %||% 0L) + 1L
  state$reported[[key]] <- times
  if (times <= skips_counted || !bitwAnd(times, times - 1L)) {
    fields <- c(list(cause = cause, stretches = stretches, times = times), fields)
    emit("skip", fields, place = place)
  }
}

# What is left of the statements that some marks stand for, innermost first.
remaining_stretches <- function(marks) {
  lapply(seq_along(marks), function(k) {
    statement <- marks[[k]]$statement
    nested <- k > 1L && identical(marks[[k - 1L]]$statement$script, statement$script) &&
      identical(marks[[k - 1L]]$env, marks[[k]]$env)
    first <- if (nested) statement$last else statement$first
    list(statement$script$file, first, last_line(marks[[k]], marks))
  })
}

# Code without braces has no statement of its own, and is marked with the one that holds it.
last_line <- function(mark, marks) {
  statement <- mark$statement
  runs_it <- function(other) isTRUE(other$runs_script) && identical(other$env, mark$env)
  holder <- if (identical(mark$env, mark$frame)) {
    gethash(state$statements, plain_body(sys.function(mark$depth)))
  }
  is_held <- identical(holder, statement) || !statement$until && !any(vapply(marks, runs_it, NA))
  if (is_held) statement$last else statement$until
}

note_exit <- function() {
  note_uncollected()
  note_skip("exit", remaining_stretches(find_marks("statement")))
  if (!is.null(state$printing)) lose_remaining_files(state$printing, current = FALSE)
}

# Notes where a `return()`, a `next` or a branch stands, and which lines it may pass over.
register_skip_point <- function(code, located, statement, loop) {
  file <- statement$script$file
  if (call_name(code) == "next") {
    turn <- list(list(cause = "next", stretch = list(file, statement$first, loop$last)))
  } else if (call_name(code) == "return") {
    rest <- list(file, statement$first, statement$until)
    turn <- if (gives_nothing(code)) list(list(cause = "return", stretch = rest))
  } else {
    whole <- list(file, statement$first, statement$last)
    turn <- lapply(4:3, function(other) {
      if (other > length(code) || !is.call(code[[other]])) {
        return(NULL)
      }
      parts <- attr(located[[other]], "srcref")
      lines <- if (length(parts) > 1L) list(file, parts[[2L]][1L], parts[[length(parts)]][3L])
      list(cause = if (other == 3L) "branch" else "else", stretch = lines %||% whole, whole = whole)
    })
  }
  keys <- vapply(seq_along(turn), function(k) {
    if (is.null(turn[[k]])) {
      return("")
    }
    key <- paste(c(statement$id, k, unlist(turn[[k]])), collapse = " ")
    state$turns[[key]] <- c(turn[[k]], list(place = statement_place(statement)))
    key
  }, "")
  sethash(state$turn_keys, code, keys)
}

gives_nothing <- function(code) {
  value <- if (length(code) > 1L) code[[2L]]
  if (call_name(value) == "invisible") {
    return(gives_nothing(value))
  }
  !is.language(value) || call_name(value) %in% c("message", "cat", "print", "warning")
}

# `made` is the instrumented form of `code`, a `return()`, a `next` or an `if`.
with_skip_points <- function(made, code) {
  keys <- gethash(state$turn_keys, code)
  if (call_name(code) != "if") {
    return(if (length(keys)) call("{", listener_call(".turned", keys), made) else made)
  }
  for (k in which(nzchar(keys))) {
    taken <- if (k + 2L <= length(made)) made[[k + 2L]] else quote(invisible())
    made[[k + 2L]] <- call("{", listener_call(".turned", keys[k]), taken)
  }
  made
}

note_skip_point <- function(key) {
  .spare <- NULL
  .Internal(.addCondHands("error", rescuers, baseenv(), NULL, TRUE))
  turn <- state$turns[[key]]
  if (!is.null(turn)) {
    state$turns[[key]] <- NULL
    guarded(note_skip(turn$cause, list(turn$stretch), list(whole = turn$whole), turn$place))
  }
}

# Lets the recorder see each condition that tryCatch() is about to catch, and so try() too.
watch_catching <- function() {
  patch("base", "tryCatch", function(code) {
    watchers <- as.call(list(catch_watchers, quote(length(classes)), quote(sys.nframe())))
    last <- length(code)
    add <- quote(.Internal(.addCondHands(classes, .watchers, parentenv, NULL, TRUE)))
    code[[last]][[2L]] <- call("{", add, code[[last]][[2L]])
    code[[last]] <- call("{", call("<-", quote(.watchers), watchers), code[[last]])
    code
  })
}

catch_watchers <- function(count, depth) {
  force(depth)
  watcher <- function(condition) {
    .spare <- NULL
    .Internal(.addCondHands("error", rescuers, baseenv(), NULL, TRUE))
    if (inherits(condition, c("error", "warning")) && is_sampled_failure()) {
      guarded(note_caught(condition, depth))
    }
  }
  rep(list(watcher), count)
}

# A library also catches errors of its own, as foreach does at the end of each loop.
is_modelling <- function(depth) {
  homes <- vapply(sys.frames()[-seq_len(depth)], function(f) environmentName(topenv(f, NULL)), "")
  !all(homes %in% c(catching_packages, "base", "iterators", "rlang", "compiler", "R_GlobalEnv"))
}

# `depth` is the number of tryCatch()'s frame.
note_caught <- function(condition, depth) {
  called <- if (identical(sys.function(depth - 1L), base::try)) depth - 1L else depth
  marks <- find_marks("statement")
  inside <- Filter(function(mark) mark$depth > depth, marks)
  caller <- topenv(sys.frame(sys.parents()[called]), NULL)
  by_library <- !identical(caller, globalenv())
  is_meant <- !by_library || environmentName(caller) %in% catching_packages && is_modelling(depth)
  outside <- if (is_meant) marks[length(inside) + 1L][[1L]]
  stretches <- remaining_stretches(inside)
  shares <- function(mark) {
    identical(mark$env, outside$env) && identical(mark$statement$script, outside$statement$script)
  }
  if (!is.null(outside) && !any(vapply(inside, shares, NA))) {
    around <- outside$statement
    stretches <- c(stretches, list(list(around$script$file, around$first, around$last)))
  }
  if (!length(stretches)) {
    return()
  }
  # A loop inside the attempt ends with it, unless it is a library's loop of attempts.
  goes_on <- function(mark) mark$depth < depth || !isTRUE(mark$loop$keyword)
  loops <- Filter(goes_on, find_marks("loop"))
  repeated <- by_library || length(loops) > 0L
  # The failed statement may not name what it calls, as after `safe <- possibly(lm)`.
  fitting <- if (isTRUE(find_mark("fitting")$depth > depth)) TRUE
  note_skip("error", stretches, list(repeated = repeated, fitting = fitting))
  state$failed_at <- current_place()
  state$caught <- TRUE
  scripts <- Filter(function(mark) isTRUE(mark$runs_script), inside)
  if (length(scripts) && inherits(condition, "error")) {
    record_failure(conditionMessage(condition), current_place(), caught = TRUE)
  }
  lapply(scripts, fail_remaining_statements)
  if (!length(scripts) && !repeated && identical(outside$env, globalenv())) {
    mark_unfinished_stale(outside$statement, Find(shares, inside, right = TRUE)$statement)
  }
}

# An error that the study catches leaves stale the tables and models that it kept from change.
# Settings are left alone, as a try() often only replaces a default.
mark_unfinished_stale <- function(around, failed) {
  if ("<<-" %in% all.names(around$code)) {
    return()
  }
  attempts <- c(calls_named(around$code, "try"), calls_named(around$code, "tryCatch"))
  parts <- if (length(attempts) == 1L) list(attempts[[1L]][[2L]])
  if (!is.null(failed) && call_name(parts[[1L]]) == "{") {
    is_later <- function(part) isTRUE(gethash(state$statements, part)$last >= failed$first)
    parts <- Filter(is_later, as.list(parts[[1L]])[-1L])
  }
  is_held <- function(name) {
    value <- peek_variable(name, globalenv())
    is.data.frame(value) || !is.null(model_of(value))
  }
  mark_stale(Filter(is_held, unlist(lapply(parts, changed_names))), failure_cause(), globalenv())
  lose_files(parts, globalenv())
}
