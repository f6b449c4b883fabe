# Where the study is: its statement, its callers and its loops.
#
# A mark belongs to a frame, and counts for as long as that frame lives. So an error or an early
# return needs no cleaning up. `state$top` is the latest mark, and each has the one `below` it.

new_mark <- function(depth) {
  below <- state$top
  while (!is.null(below) && (below$depth >= depth || !is_live(below))) {
    below <- below$below
  }
  mark <- new.env(FALSE, emptyenv())
  mark$frame <- sys.frame(depth)
  mark$depth <- depth
  mark$below <- below
  state$top <- mark
}

is_live <- function(mark) identical(mark$frame, sys.frame(mark$depth))

# The live mark of frame number `depth`.
mark_at <- function(depth) {
  mark <- state$top
  while (!is.null(mark) && mark$depth > depth) {
    mark <- mark$below
  }
  if (!is.null(mark) && mark$depth == depth && is_live(mark)) mark
}

# Makes frame number `depth` one run of a loop.
mark_loop <- function(depth, loop) {
  mark <- new_mark(depth)
  mark$loop <- loop
  mark
}

# The innermost live mark that has `field`.
find_mark <- function(field, below = sys.nframe()) {
  mark <- state$top
  while (!is.null(mark)) {
    if (!is.null(mark[[field]]) && mark$depth < below && is_live(mark)) {
      return(mark)
    }
    mark <- mark$below
  }
  NULL
}

# All of them, innermost first.
find_marks <- function(field) {
  found <- list()
  mark <- find_mark(field)
  while (!is.null(mark)) {
    if (!is.null(mark[[field]])) {
      found[[length(found) + 1L]] <- mark
    }
    mark <- mark$below
  }
  found
}

current_mark <- function() find_mark("statement")

innermost_loop <- function() find_mark("loop")$loop

new_loop <- function() {
  list2env(list(pass = 0L, seen = list(), age = state$observations), parent = emptyenv())
}

# Called before each of the study's statements.
begin_statement <- function(statement, env, depth) {
  if (state$writing) {
    end_plain_write()
  }
  if (.Internal(Sys.time()) > (statement$note_due %||% Inf)) {
    note_whereabouts(statement)
  }
  mark <- mark_at(depth) %||% new_mark(depth)
  mark$statement <- statement
  mark$env <- env
  mark$draws <- mark$callbacks <- mark$predicted <- mark$originals <- mark$shared <- NULL
  mark$arrived <- mark$evidence <- mark$scores <- mark$plain_write <- mark$yielded <- NULL
  mark$task_bases <- mark$runs <- NULL
  state$tracing <- state$tracing + statement_seconds
  mark$callback <- TRUE
  if (state$pinning) {
    pin_statement(mark)
  }
  mark
}

# A study's function that a library calls is the body of a loop, as in sapply() or optim().
begin_function <- function(statement, env, depth, caller) {
  outer <- find_mark("callback", depth)
  mark <- new_mark(depth)
  task <- !is.null(outer$shared) && !is_main_process()
  called_back <- !is.null(outer) && !is_study(caller)
  if (task || called_back && !is.null(outer$statement)) {
    mark$loop <- outer$callbacks[[statement$id]] %||% new_loop()
    if (task) {
      join_loop(mark$loop, outer$shared)
    }
    mark$loop$pass <- mark$loop$pass + 1L
    outer$callbacks[[statement$id]] <- mark$loop
  }
  begin_statement(statement, env, depth)
  if (called_back) {
    sweep_if_due()
  }
  mark
}

running_functions <- function() vapply(sys.calls(), call_name, "")

# The line of the innermost running call that is written in the statement.
line_of <- function(mark, upto) {
  statement <- mark$statement
  if (statement$first == statement$last || upto <= mark$depth) {
    return(statement$first)
  }
  if (is.null(statement$calls)) {
    tokens <- statement$script$calls
    inside <- tokens$line >= statement$first & tokens$line <= statement$last
    statement$calls <- lapply(tokens, `[`, inside)
  }
  parents <- sys.parents()
  for (depth in upto:(mark$depth + 1L)) {
    call <- sys.call(depth)
    lines <- statement$calls$line[statement$calls$name == call_name(call)]
    if (length(lines) && parents[depth] < depth && !is_study(sys.frame(parents[depth]))) {
      next
    }
    if (length(lines) == 1L) {
      return(lines)
    }
    if (length(lines)) {
      same <- vapply(calls_named(statement$code, call_name(call)), identical, NA, call)
      return(lines[min(match(TRUE, same, 1L), length(lines))])
    }
  }
  statement$first
}

current_place <- function() {
  places <- list()
  env <- NULL
  upto <- sys.nframe()
  for (mark in find_marks("statement")) {
    script <- mark$statement$script
    if (!identical(mark$env, env) || script$file != places[[length(places)]][[1L]]) {
      places[[length(places) + 1L]] <- list(script$file, line_of(mark, upto))
    }
    # The call that builds a pipeline is the same for all its targets, and tells none apart.
    if (isTRUE(script$is_target)) break
    env <- mark$env
    upto <- mark$depth
  }
  if (!length(places)) {
    return(list())
  }
  list(file = places[[1L]][[1L]], line = places[[1L]][[2L]], callers = first(places[-1L], 8L))
}

statement_place <- function(statement) list(file = statement$script$file, line = statement$first)

place_key <- function(place) paste(unlist(place), collapse = " ")

current_passes <- function(place) {
  passes <- state$outer_passes %||% list()
  for (mark in rev(find_marks("loop"))) {
    loop <- mark$loop
    pass <- if (is.null(loop$counter)) loop$pass else loop$counter()
    if (!isTRUE(pass > 0L)) {
      next
    }
    if (is.null(loop$id)) {
      start <- mark$start %||% find_mark("statement", mark$depth)$statement
      if (!is.null(start)) {
        place <- statement_place(start)
      }
      loop$id <- write_event("loop", claim_ids(1L), c(place, list(passes = passes)))
    }
    passes[[length(passes) + 1L]] <- c(loop$id, pass)
  }
  passes
}

# Runs `body(pass)` as a loop of a library's own.
each_pass <- function(count, body) {
  mark <- mark_loop(sys.nframe(), new_loop())
  mark$callback <- TRUE
  lapply(seq_len(count), function(pass) {
    mark$loop$pass <- pass
    body(pass)
  })
}
