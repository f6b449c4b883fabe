# for, while and repeat, run in stretches. Each is a loop of R's own over the passes that are left,
# which pauses when the next pass belongs to another stretch.

loop_mask <- function(keyword) {
  force(keyword)
  function(...) {
    code <- sys.call()
    env <- parent.frame()
    body <- code[[length(code)]]
    statement <- if (is.call(body)) gethash(state$statements, body)
    run <- if (!is.null(statement)) begin_loop(code, keyword, statement, sys.nframe(), env)
    if (is.null(run)) {
      code[[1L]] <- .Primitive(keyword)
      .Internal(delayedAssign("loop", code, env, environment()))
      return(invisible(loop))
    }
    # As promises, these run in the study's frame, where return() still means the same.
    if (keyword == "for") {
      .Internal(delayedAssign("items", run$head, env, environment()))
      take_items(run, items)
    }
    on.exit(if (run$passes >= run$first_due) leave_loop(run))
    code <- traced_stretch(run)
    while (!is.null(code)) {
      .Internal(delayedAssign("loop", code, env, environment()))
      loop
      code <- next_stretch(run)
    }
    invisible()
  }
}

begin_loop <- function(code, keyword, statement, depth, env) {
  .spare <- NULL
  .Internal(.addCondHands("error", rescuers, baseenv(), NULL, TRUE))
  loop <- new_loop()
  loop$keyword <- TRUE
  loop$code <- code
  loop$env <- env
  last <- length(code)
  run <- new_run(code[[last]], env, loop)
  run$is_outermost <- is.null(innermost_loop())
  mark <- mark_loop(depth, loop)
  mark$start <- find_mark("statement", depth)$statement
  mark$run <- run
  run$statement <- mark$start %||% statement
  run$keyword <- keyword
  run$first_due <- run$due
  run$is_own_loop <- run$is_in_place <- TRUE
  run$mark <- mark
  run$plain_loop <- function(body, at) plain_loop(run, body, at)
  run$block <- gethash(state$blocks, run$code) %||%
    sethash(state$blocks, run$code, instrument_safely(call("{", run$code), statement, FALSE))
  if (keyword == "for") {
    run$variable <- as.character(code[[2L]])
    run$watched <- if (has_models()) watch_loop_variable(code, env)
  }
  head <- function(value) {
    .spare <- value
    .Internal(.addCondHands("error", rescuers, baseenv(), NULL, TRUE))
    if (state$rated && may_have_basis(statement)) {
      guarded(note_loop_head(code, env))
    }
    value
  }
  run$head <- if (last > 2L) {
    as.call(list(head, (run$watched$code %||% code)[[last - 1L]]))
  } else {
    TRUE
  }
  run
}

take_items <- function(run, items) {
  run$items <- items
  if (is.atomic(items) || is.list(items) && !is.pairlist(items)) {
    run$total <- length(if (is.object(items)) unclass(items) else items)
  } else {
    run$due <- Inf
  }
}

# The items from pass `from` to pass `to`. A range is not spelled out.
items_between <- function(run, from, to) {
  items <- run$items
  if (from == 1 && !isTRUE(to < run$total)) {
    return(items)
  }
  if (is_range(run$loop$code[[3L]]) && is.integer(items)) {
    return(items[from]:items[to])
  }
  .subset(if (is.factor(items)) as.character(items) else items, from:to)
}

traced_stretch <- function(run) {
  loop <- run$loop
  pauses <- function() {
    run$passes >= run$due && !is.null(run$last <- guarded(pace(run))) && (run$paused <- TRUE)
  }
  next_pass <- function() {
    .spare <- NULL
    .Internal(.addCondHands("error", rescuers, baseenv(), NULL, TRUE))
    loop$pass <- as.integer(run$passes <- run$passes + 1)
    if (!is.null(run$watched)) {
      run$watched$tag(loop$pass)
    }
    long <- run$is_outermost && loop$pass > events_per_place
    if (run$is_outermost && !is.null(run$watch)) {
      sweep_if_due(watched_allowance)
    }
    sweep_if_due(if (long) long_loop_allowance else sweep_allowance)
  }
  # After a stretch comes a check, whatever the budget says.
  run$due <- max(run$due, run$passes + 1)
  run$paused <- FALSE
  pause <- as.call(list(pauses))
  body <- call("{", as.call(list(next_pass)), run$block)
  if (run$keyword != "for") {
    return(as.call(list(.Primitive("while"), call("if", pause, FALSE, run$head), body)))
  }
  items <- call("quote", items_between(run, run$passes + 1, run$total))
  as.call(list(
    .Primitive("for"),
    as.symbol(run$variable),
    items,
    call("if", pause, quote(break), body)
  ))
}

# The code of the next stretch, or NULL if the loop is over.
next_stretch <- function(run) {
  if (is.null(run$count)) {
    if (!run$paused) {
      return(NULL)
    }
    return(guarded(untraced_stretch(run)) %||% traced_stretch(run))
  }
  paused <- run$is_bare || run$paused
  was_tripped <- is.null(run$stretch)
  end_stretches()
  if (was_tripped) {
    run$passes <- run$count()
  }
  run$count <- NULL
  if (paused) traced_stretch(run)
}

untraced_stretch <- function(run) {
  plan <- run$plan
  from <- passes <- run$passes
  last <- run$last
  run$paused <- FALSE
  run$is_bare <- plan$kind == "bare"
  run$count <- function() passes
  own <- function(name) paste(name, number_of(run$code))
  switches[[own("pause")]] <- function() run$paused <- TRUE
  switches[[own("pauses")]] <- function() {
    if (passes >= last || is.null(run$stretch)) {
      return(run$paused <- TRUE)
    }
    passes <<- passes + 1
    FALSE
  }
  if (run$keyword == "for") {
    switches$items <- items_between(run, from + 1, last + !run$is_bare)
  }
  if (plan$kind == "bare") {
    run$count <- function() last
  } else if (plan$kind == "range") {
    switches$stop <- run$items[last + 1]
    run$count <- function() run$env[[run$variable]] - run$items[1L] + 1 - run$paused
  }
  run$mark$statement <- run$statement
  begin_stretch(run)
  state$plain <- TRUE
  plan$loop
}

# A pass of a quick loop takes less time than a call, so it is asked as little as will do:
#   bare     nothing, as it can neither trip nor break
#   range    whether its item is the one at which to pause
#   open     whether it has tripped, as it needs neither checks nor a count
#   counted  whether to pause, by a function that counts the passes
plain_loop <- function(run, body, at) {
  plan <- at$plan
  names <- all.names(run$code)
  is_logged <- any(vapply(as.list(run$watch$sites), `[[`, NA, "is_logged"))
  head <- run$loop$code[[length(run$loop$code) - 1L]]
  is_rising <- is_range(head) && is.integer(run$items) && run$items[1L] < run$items[2L]
  plan$kind <- if (run$scored > 0 || run$keyword != "for" && is_logged) {
    "counted"
  } else if (run$keyword != "for") {
    "open"
  } else if (!may_trip(body, at) && !"break" %in% names) {
    "bare"
  } else if (is_rising && !run$variable %in% assigned_names(run$code)) {
    "range"
  } else {
    "counted"
  }
  own <- function(name) as.call(list(call("[[", switches, paste(name, number_of(run$code)))))
  pauses <- switch(
    plan$kind,
    range = call(
      "&&",
      call(">=", as.symbol(run$variable), call("$", switches, quote(stop))),
      own("pause")
    ),
    open = call("&&", is_held(), own("pause")),
    counted = own("pauses")
  )
  code <- if (run$keyword == "for") {
    body <- if (is.null(pauses)) body else call("if", pauses, quote(break), body)
    call("for", as.symbol(run$variable), call("$", switches, quote(items)), body)
  } else {
    call("while", call("if", pauses, FALSE, if (run$keyword == "while") head else TRUE), body)
  }
  # Only in an argument does a compiled return() leave the study's function.
  call(
    "{",
    byte_compiled(if ("return" %in% names) bquote(base::identity(.(code))) else code, run$env)
  )
}

leave_loop <- function(run) {
  .spare <- NULL
  .Internal(.addCondHands("error", rescuers, baseenv(), NULL, TRUE))
  if (!is.null(run$stretch)) {
    end_stretches()
  }
  book_since(run$reading)
  if (length(run$draws)) {
    guarded(tag_drawn_variables(run$code, run$env, run$draws))
  }
  if (!is.null(run$watch) || run$untraced > 0) guarded(end_run(run))
}
