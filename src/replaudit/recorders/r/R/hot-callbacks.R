# A function of the study's that a library calls back many times, as sapply() and optim() do.
#
# The masks stay away for a whole stretch, but the hooks are off only within each call. So whatever
# the library does between the calls is traced as ever.

# They keep each result, which must then have its lineage.
collecting_calls <- c("lapply", "vapply", "mapply", "apply", "call_with_cleanup", "loop_apply")

# Their functions evaluate the study's code between the calls, which needs the masks.
masking_packages <- c("dplyr", "data.table", "tidyr", "ggplot2")

# On entry to a function of the study's, in `frame` number `depth`. Says whether it is diverted.
enter_function <- function(statement, key, frame, depth, caller) {
  run <- if (!is_study(caller)) callback_run(key, statement, depth, parent.env(frame))
  if (is_released(run, depth)) {
    return(call_plainly(run, frame))
  }
  begin_pass(run, key, begin_function(statement, frame, depth, caller))
  if (!is.null(run$watch) || !is.null(run) && !isFALSE(run$collects)) {
    piece <- if (!is.null(run$watch) && length(run$variable) && isTRUE(run$collects)) {
      first_tag(frame[[run$variable]])
    }
    leave <- function() {
      switches$piece <- piece
      value <- returnValue(state)
      if (!identical(value, state)) note_result(run, value, frame)
    }
    do.call(on.exit, list(as.call(list(leave)), TRUE), envir = frame)
  }
  if (state$rated) {
    note_entry_basis(statement)
  }
  FALSE
}

begin_pass <- function(run, key, mark) {
  made <- state$functions[[key]]
  mark$body <- made$written
  if (!is.null(run)) {
    run$passes <- run$passes + 1
    run$loop <- mark$loop %||% run$outer$loop
    run$is_own_loop <- !is.null(mark$loop)
    mark$run <- run
  }
  if (!is.null(run$watch) && isFALSE(run$collects)) {
    sweep_if_due(watched_allowance)
  }
  for (watching in if (!is.null(made)) watching_runs()) {
    watching$watch$functions[[key]] <- c(made, home = parent.env(mark$env))
  }
}

# A function that was made in another process is not known by its `key`, and has no run.
callback_run <- function(key, statement, depth, env, is_in_place = FALSE) {
  made <- state$functions[[key]]
  outer <- find_mark("callback", depth)
  if (is.null(made) || is.null(outer) || !is.null(outer$shared)) {
    return(NULL)
  }
  if (is.null(outer$runs[[key]])) {
    run <- outer$runs[[key]] <- new_run(made$written, env, NULL)
    list2env(list(key = key, outer = outer, is_in_place = is_in_place), run)
    run$statement <- find_mark("statement")$statement %||% statement
    run$variable <- setdiff(names(made$formals)[1L], c("...", NA))
    # Its own exit handler would displace the recorder's.
    if (any(c("on.exit", "UseMethod", "NextMethod") %in% all.names(made$written))) run$due <- Inf
  }
  outer$runs[[key]]
}

is_between_untraced_calls <- function() {
  length(state$released) && state$released[[1L]]$passes < state$released[[1L]]$last
}

is_released <- function(run, depth) {
  !is.null(run) && run$passes >= run$due && guarded(release_callback(run, depth), FALSE)
}

release_callback <- function(run, depth) {
  if (identical(run$last, run$passes)) {
    list2env(list(last = 0, due = run$passes + 1), run)
    return(FALSE)
  }
  is_open <- !is.null(run$plan) && run$passes < run$last && is_live(run$host)
  if (!is_open) {
    find_host(run, depth)
    run$last <- pace(run) %||% 0
    run$due <- if (run$last > 0) run$passes else run$due
  }
  if (run$passes >= run$last || is.null(run$host)) {
    return(FALSE)
  }
  f <- sys.function(depth)
  is_direct <- plan_call(run, f)
  direct <- if (is_direct) {
    .Internal(bcClose(formals(f), as_byte_code(run$plan$call), environment(f)))
  }
  begin_stretch(
    run,
    if (is_direct) list(name = "FUN", home = run$host$frame, f = f, plain = direct)
  )
  TRUE
}

# Makes the code of an untraced call. lapply() and apply() count their calls and do nothing between
# them, so they can be handed that code as their function. This says whether they are.
plan_call <- function(run, f) {
  site <- run$watch$sites$result
  host <- run$host$frame
  is_direct <- identical(parent.env(host), .BaseNamespaceEnv) &&
    is_list_apply(host) &&
    identical(host$FUN, f)
  before <- if (is_direct) run$passes + 1 - host$i
  run$count <- function() if (is_direct) host$i + before else run$passes
  takes_piece <- any(vapply(site$probes[site$used], function(x) isTRUE(x$is_argument), NA))
  taking <- if (takes_piece) {
    call("$<-", switches, quote(piece), switch_call("first_tag", as.symbol(run$variable)))
  }
  logging <- if (is_kept(site)) switch_call(site$log_name, quote(returnValue()), site$logged_code)
  leaving <- if (!is_direct) {
    call("$<-", state, quote(plain), FALSE)
  } else if (is_kept(site) || run$scored > 0 || length(run$watch$variables)) {
    call(
      "if",
      call(">=", call("$", host, quote(i)), run$last - before),
      as.call(list(end_stretches))
    )
  }
  exit <- if (!is.null(leaving)) call("on.exit", as.call(c(quote(`{`), logging, leaving)))
  body <- run$plan$bodies[[run$key]]
  run$plan$call <- if (is.null(exit)) body else as.call(c(quote(`{`), exit, taking, list(body)))
  is_direct
}

# The host is the library's innermost frame that lasts from one call to the next.
find_host <- function(run, depth) {
  if (!is.null(run$host) && is_live(run$host)) {
    return()
  }
  run$host <- NULL
  inner <- seq.int(run$outer$depth + 1L, length.out = max(depth - run$outer$depth - 1L, 0L))
  frames <- lapply(inner, sys.frame)
  is_lasting <- function(k) {
    identical(frames[[k]], run$frames[k][[1L]]) &&
      typeof(sys.function(inner[k])) == "closure" &&
      !is_study(frames[[k]])
  }
  k <- Find(is_lasting, seq_along(inner), right = TRUE)
  run$frames <- if (is.null(k)) frames
  if (is.null(k)) {
    return()
  }
  frame <- frames[[k]]
  if (environmentName(topenv(frame, NULL)) %in% masking_packages) {
    run$refused <- "a verb that runs the study's code"
  }
  run$host <- list(frame = frame, depth = inner[k])
  called <- vapply(inner[seq_len(k)], function(depth) call_name(sys.call(depth)), "")
  run$collects <- is_list_apply(frame) || called[k] %in% collecting_calls || run$is_in_place
  if (run$is_own_loop) {
    run$loop$hands_on <- !run$collects
  }
  run$total <- count_of_calls(frame, called[k]) +
    if (is_list_apply(frame)) run$passes + 1 - frame$i else 0
  leave <- function() {
    end_stretches()
    guarded(end_run(run))
  }
  do.call(on.exit, list(as.call(list(leave)), TRUE, FALSE), envir = frame)
}

is_list_apply <- function(frame) all(c("X", "FUN", "i") %in% names(frame))

count_of_calls <- function(frame, name) {
  counts <- list(
    apply = quote(d2),
    mapply = quote(max(lengths(dots))),
    call_with_cleanup = quote(..4)
  )
  count <- probed(counts[[name]] %||% if (is_list_apply(frame)) quote(length(X)), frame)
  if (is.numeric(count) && length(count) == 1L) count else NA
}

# The sweep cannot see what the library has collected so far.
note_result <- function(run, value, frame) {
  .spare <- NULL
  .Internal(.addCondHands("error", rescuers, baseenv(), NULL, TRUE))
  if (!isFALSE(run$collects) && (is.list(value) || !is.null(gethash(state$tags, value)))) {
    run$traced_results[length(run$traced_results) + 1L] <- list(value)
  }
  if (!is.null(run$watch)) guarded(watch_result(run, value, frame))
}

watch_result <- function(run, value, frame) {
  if (is.null(run$watch) || is.null(run$host)) {
    return()
  }
  if (is.null(run$watch$sites$result)) {
    site <- blank_site(run$code, run$code, paste0("_", number_of(run$code)))
    run$watch$sites$result <- list2env(list(kind = "result", lasts = TRUE), site)
  }
  see_value(run$watch$sites$result, value, frame, run)
}

# The body of foreach runs in the study's own frame.
run_inline_pass <- function(id, key) {
  env <- parent.frame()
  depth <- sys.nframe()
  made <- state$functions[[key]]
  run <- Find(function(run) identical(run$key, key) && run$passes < run$last, state$released)
  code <- if (state$plain) state$released[[1L]]$plan$bodies[[key]] %||% made$written
  if (is.null(code) && is.null(run)) {
    begun <- begin_inline_pass(state$scripts[[id]], key, depth, env)
    run <- begun$run
    code <- if (!isTRUE(begun$is_released)) made$block
  }
  if (is.null(code)) {
    run$passes <- run$passes + 1
    code <- run$plan$bodies[[key]]
    site <- run$watch$sites$result
    code <- if (is_kept(site)) switch_call(site$log_name, code, site$logged_code) else code
    state$plain <- TRUE
    on.exit(state$plain <- FALSE)
  }
  .Internal(delayedAssign("value", code, env, environment()))
  force(value)
  if (!state$plain && !is.null(run)) {
    note_result(run, value, env)
  }
  value
}

begin_inline_pass <- function(statement, key, depth, env) {
  .spare <- NULL
  .Internal(.addCondHands("error", rescuers, baseenv(), NULL, TRUE))
  end_stretches()
  run <- callback_run(key, statement, depth, env, is_in_place = TRUE)
  released <- is_released(run, depth)
  if (!released) {
    begin_pass(run, key, begin_function(statement, env, depth, baseenv()))
  }
  list(run = run, is_released = released)
}

is_kept <- function(site) {
  !is.null(site) &&
    (site$is_logged || site$size > 1L && any(lengths(lapply(site$patterns, `[[`, "template"))))
}

# The listener for a function's entry, during a stretch.
enter_while_released <- function(id, key) {
  if (state$busy) {
    return(FALSE)
  }
  .spare <- FALSE
  .Internal(.addCondHands("error", rescuers, baseenv(), NULL, TRUE))
  for (run in state$released) {
    if (state$plain) {
      body <- run$plan$bodies[[key]]
      if (!is.null(body)) return(divert(body, parent.frame()))
    } else if (key == run$key && run$passes < run$last) {
      return(call_plainly(run, parent.frame()))
    }
  }
  if (state$plain) {
    guarded(note_unwatched(key))
    return(FALSE)
  }
  end_stretches()
  statement <- state$scripts[[id]]
  !is.null(statement) &&
    enter_function(statement, key, parent.frame(), sys.nframe() - 1L, parent.frame(2L))
}

# No branch led to it, as when it is picked from a list or handles an error.
note_unwatched <- function(key) {
  written <- state$functions[[key]]$written
  if (
    recall(list("calls out", key), calls_out(written) && has_modelling_names(all.names(written)))
  ) {
    emit_gap("A function that may fit or score first ran in an untraced pass of this loop.")
  }
}

call_plainly <- function(run, frame) {
  run$passes <- run$passes + 1
  state$plain <- TRUE
  divert(run$plan$call, frame)
}

settle_results <- function(site, log, run) {
  if (site$is_logged) {
    tag_pieces(log$kept, seq_len(log$count), log)
    run$results <- c(run$results, log$kept)
  } else {
    tag_alike(log$kept, site)
  }
}
