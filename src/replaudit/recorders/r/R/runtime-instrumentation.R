# Adds sibling statements to the study's blocks: one that says where it is, and one after an
# assignment. Calls are never rewritten, since models keep and print them.

# These evaluate their arguments as ordinary code.
transparent_calls <- c(
  "try",
  "tryCatch",
  "suppressWarnings",
  "suppressMessages",
  "system.time",
  "local",
  "invisible",
  "withCallingHandlers",
  "capture.output",
  "switch"
)

# A function that is saved, or sent to a worker, must still run where there is no recorder.
listener_call <- function(what, ...) {
  listener <- call("$", quote(.AutoloadEnv), as.symbol(what))
  call("if", call("is.function", listener), as.call(list(listener, ...)))
}

# As `listener_call()`, for a listener that is shown a value and gives it back.
through_listener <- function(what, code, ...) {
  listener <- call("$", quote(.AutoloadEnv), as.symbol(what))
  passing <- if (...length()) quote(function(value, ...) value) else quote(identity)
  as.call(list(call("if", call("is.function", listener), listener, passing), code, ...))
}

statement_key <- function(statement) {
  state$scripts[[statement$id]] <- statement
  statement$id
}

# Code that the recorder fails to instrument runs as it was written.
instrument_safely <- function(code, ...) shielded(instrument(code, ...), code)

# `valued` says that the code's value may be used, and so must stay the last thing evaluated.
instrument <- function(code, statement, valued, top = FALSE) {
  name <- call_name(code)
  if (name == "{") {
    parts <- lapply(seq_along(code)[-1L], function(k) {
      own <- if (is.call(code[[k]])) gethash(state$statements, code[[k]])
      if (is.null(own)) {
        return(list(code[[k]]))
      }
      last <- valued && k == length(code)
      list(listener_call(".statement", statement_key(own)), instrument(code[[k]], own, last))
    })
    return(as.call(c(code[[1L]], unlist(parts, recursive = FALSE))))
  }
  written <- code
  if (name %in% c("return", "next")) {
    code <- with_skip_points(code, written)
  } else if (name == "if") {
    if (is_comparing(code[[2L]])) {
      # `if (p == y) hits <- hits + 1` is a score, a row at a time.
      code[[2L]] <- instrument_test(code[[2L]])
    }
    for (k in setdiff(inner_calls(code), 2L)) {
      code[[k]] <- instrument(code[[k]], statement, valued)
    }
    code <- with_skip_points(with_branch_points(code, written), written)
  } else if (name == "on.exit" && !valued) {
    code <- call("{", code, listener_call(".exiting"))
  } else if (is_showing(code) || is_changing(code)) {
    code <- through_listener(".finished", code)
  } else if (name %in% c("%dopar%", "%dorng%", "%dofuture%")) {
    body <- instrument(code[[3L]], statement, valued = TRUE)
    code[[3L]] <- call("{", listener_call(".iterated", statement_key(statement)), body)
  } else if (name == "%do%" && is.call(code[[3L]])) {
    made <- gethash(state$instrumented, code[[3L]]) %||% register_pass(code[[3L]], NULL, statement)
    passed <- listener_call(".passed", statement_key(statement), made$key)
    code[[3L]] <- as.call(c(as.list(passed), made$block))
  } else if (name %in% transparent_calls) {
    for (k in setdiff(inner_calls(code), 1L)) {
      code[[k]] <- instrument(code[[k]], statement, TRUE)
    }
    if (name == "switch") code <- with_branch_points(code, written)
  } else if (!is.null(assigned_name(code))) {
    code <- instrument_assignment(code, statement, valued, top)
  }
  code
}

# What an `if` assigns, and where it jumps to, may rest on a choice in its test.
with_branch_points <- function(made, code) {
  decides <- call_name(code) == "if" && any(c("<-", "=", "<<-", jumps) %in% all.names(code))
  for (k in arms_of(code)) {
    taken <- if (k <= length(made)) made[[k]] else quote(invisible())
    made[[k]] <- call("{", listener_call(".branched", call("quote", code), k, decides), taken)
  }
  made
}

# `&&` is not masked, so its sides are shown one by one too.
instrument_test <- function(code) {
  if (call_name(code) == "&&" && all(vapply(as.list(code)[-1L], is_comparing, NA))) {
    return(call("&&", instrument_test(code[[2L]]), instrument_test(code[[3L]])))
  }
  through_listener(".tested", code)
}

is_comparing <- function(code) any(comparisons %in% all.names(code))

instrument_assignment <- function(code, statement, valued, top) {
  target <- assigned_name(code)
  whole <- !is.call(code[[2L]]) && call_name(code) != "<<-"
  paths <- replaced_paths(code)
  cell <- !valued && is_cell_write(code)
  before <- if (cell) {
    listener_call(".aiming", target, all.vars(code[[2L]])[-1L])
  } else if (length(paths)) {
    listener_call(".replacing", paths)
  }
  if (needs_overwritten(code[[3L]], target)) {
    before <- c(before, listener_call(".overwriting", target, length(paths) > 0L))
  }
  after <- listener_call(".assigned", target, call("quote", code))
  if (valued) {
    result <- if (whole) {
      call("invisible", as.symbol(target))
    } else if (top) {
      quote(invisible())
    }
    after <- if (!is.null(result)) list(after, result)
  }
  written <- code
  if (is.call(code[[3L]])) {
    code[[3L]] <- instrument(code[[3L]], statement, valued = TRUE)
  }
  if (!top && (is.call(code[[2L]]) || is_growth(written))) {
    code[[3L]] <- through_listener(".stored", code[[3L]], call("quote", written))
  }
  if (cell) {
    code[[3L]] <- through_listener(".written", code[[3L]])
  }
  as.call(c(quote(`{`), before, code, after))
}

listeners <- function() {
  list(
    .statement = function(key) {
      .spare <- NULL
      .Internal(.addCondHands("error", rescuers, baseenv(), NULL, TRUE))
      statement <- state$scripts[[key]]
      if (!is.null(statement)) begin_statement(statement, parent.frame(), sys.nframe() - 1L)
    },
    .entered = function(id, key) {
      .spare <- FALSE
      .Internal(.addCondHands("error", rescuers, baseenv(), NULL, TRUE))
      statement <- state$scripts[[id]]
      !is.null(statement) &&
        enter_function(statement, key, parent.frame(), sys.nframe() - 1L, parent.frame(2L))
    },
    .passed = run_inline_pass,
    .branched = function(code, taken, decides) {
      .spare <- NULL
      .Internal(.addCondHands("error", rescuers, baseenv(), NULL, TRUE))
      runs <- watching_runs()
      if (length(runs)) {
        watch_arm(code, taken, runs)
      }
      if (decides && concerns_choices(code)) {
        env <- parent.frame()
        guarded(note_branch(code, taken, env))
      }
    },
    .stored = function(value, code) {
      .spare <- value
      .Internal(.addCondHands("error", rescuers, baseenv(), NULL, TRUE))
      runs <- watching_runs()
      if (length(runs)) {
        env <- parent.frame()
        guarded(watch_store(code, value, env, runs))
      }
      value
    },
    .exiting = function() {
      .spare <- NULL
      .Internal(.addCondHands("error", rescuers, baseenv(), NULL, TRUE))
      await_return(parent.frame())
    },
    .finished = function(value) {
      state$written_paths <- NULL
      result <- withVisible(value)
      .spare <- value
      .Internal(.addCondHands("error", rescuers, baseenv(), NULL, TRUE))
      if (concerns_choices(substitute(value)) || inherits(value, testing_classes)) {
        env <- parent.frame()
        guarded(note_finished(substitute(value), env, value))
      }
      if (result$visible) value else invisible(value)
    },
    .turned = note_skip_point,
    .replicate = run_replicate,
    .iterated = function(key) {
      .spare <- NULL
      .Internal(.addCondHands("error", rescuers, baseenv(), NULL, TRUE))
      statement <- state$scripts[[key]]
      if (!is.null(statement)) {
        begin_function(statement, parent.frame(), sys.nframe() - 1L, .BaseNamespaceEnv)
      }
    },
    .assigned = function(name, code) {
      .spare <- NULL
      .Internal(.addCondHands("error", rescuers, baseenv(), NULL, TRUE))
      if (state$writing) {
        end_plain_write()
      }
      env <- parent.frame()
      if (state$pinning && is_sampling(env, env)) {
        guarded(pin_assignment(code, env))
      }
      value <- get0(name, if (identical(code[[1L]], quote(`<<-`))) enclosing(env) else env)
      whole <- !is.call(code[[2L]])
      if (is.list(value) || whole && length(value) > 1L && !is.environment(value)) {
        guarded(note_assignment(name, value, code, env))
      }
      if (state$weighing && may_hold_evidence(name, value, code)) {
        guarded(note_choice(name, value, code, env))
      }
      if (concerns_choices(code)) {
        guarded(note_assigned_basis(name, code, env))
      }
      runs <- if (whole) watching_runs()
      if (length(runs)) guarded(watch_store(code, value, env, runs, is_done = TRUE))
    },
    .replacing = function(paths) {
      .spare <- NULL
      .Internal(.addCondHands("error", rescuers, baseenv(), NULL, TRUE))
      if (state$held > 0) keep_originals(paths, parent.frame())
    },
    .aiming = function(name, indices) {
      .spare <- NULL
      .Internal(.addCondHands("error", rescuers, baseenv(), NULL, TRUE))
      prepare_cell_write(name, indices, parent.frame())
    },
    .written = function(value) {
      .spare <- value
      .Internal(.addCondHands("error", rescuers, baseenv(), NULL, TRUE))
      begin_plain_write(is.atomic(value) && is.null(gethash(state$tags, value)))
      value
    },
    .overwriting = function(name, partly = FALSE) {
      .spare <- NULL
      .Internal(.addCondHands("error", rescuers, baseenv(), NULL, TRUE))
      if (state$held > 0) keep_overwritten(name, parent.frame(), partly)
    },
    .tested = function(value) {
      .spare <- value
      .Internal(.addCondHands("error", rescuers, baseenv(), NULL, TRUE))
      if (!is.null(gethash(state$tags, value))) {
        env <- parent.frame()
        guarded(note_counted_test(value, substitute(value), env))
      }
      if (state$weighing && may_hold_evidence("", value, substitute(value))) {
        env <- parent.frame()
        guarded(note_choosing_test(substitute(value), env))
      }
      value
    }
  )
}

enclosing <- function(env) if (identical(env, globalenv())) env else parent.env(env)
