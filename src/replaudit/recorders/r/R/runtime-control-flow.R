# Masks for `function` and the loops. Bodies are instrumented only when they come to run, so a call
# that holds a function, as boot(d, function(d, i) ...) does, prints as it was written.

install_control <- function() {
  state$listeners <- listeners()
  list2env(state$listeners, .AutoloadEnv)
  set_mask("function", function(...) make_function(sys.call(), parent.frame()))
  for (keyword in c("for", "while", "repeat")) {
    set_mask(keyword, loop_mask(keyword))
  }
}

make_function <- function(code, env) {
  code[[1L]] <- .Primitive("function")
  body <- code[[3L]]
  statement <- if (is.call(body)) gethash(state$statements, body)
  made <- if (!is.null(statement)) {
    gethash(state$instrumented, body) %||% guarded({
      text <- deparse(eval(code, env))
      extent <- c(1L, 1L, length(text), nchar(text[length(text)], "bytes"))
      block <- instrument(body, statement, valued = TRUE)
      statements <- if (call_name(block) == "{") as.list(block)[-1L] else list(block)
      entry <- listener_call(".entered", statement_key(statement))
      shown <- srcref(srcfilecopy("", text), extent)
      made <- list(body = as.call(c(quote(`{`), entry, statements)), shown = shown)
      sethash(state$instrumented, body, made)
    })
  }
  if (is.null(made)) {
    return(eval(code, env))
  }
  sethash(state$plain_bodies, made$body, body)
  eval(as.call(list(code[[1L]], code[[2L]], made$body, made$shown)), env)
}

# The body of a study's function, as it was written.
plain_body <- function(f) gethash(state$plain_bodies, body(f)) %||% body(f)

loop_mask <- function(keyword) {
  primitive <- .Primitive(keyword)
  function(...) {
    code <- sys.call()
    env <- parent.frame()
    last <- length(code)
    statement <- if (is.call(code[[last]])) gethash(state$statements, code[[last]])
    callees <- if (!is.null(statement) && !state$lifted) guarded(plain_callees(code, env))
    written <- code
    if (!is.null(callees)) {
      on.exit(end_plain_loop(written, env))
      code <- guarded(begin_plain_loop(written, env, callees), written)
    } else {
      code[[1L]] <- primitive
      if (!is.null(statement)) code <- counted_loop(code, written, statement, sys.nframe(), env)
    }
    # As a promise the loop runs in the study's frame, where return() still means the same.
    .Internal(delayedAssign("loop", code, env, environment()))
    invisible(loop)
  }
}

counted_loop <- function(code, written, statement, depth, env) {
  loop <- new_loop()
  loop$keyword <- TRUE
  loop$code <- written
  outermost <- is.null(innermost_loop())
  mark <- mark_loop(depth, loop)
  mark$start <- find_mark("statement", depth)$statement
  last <- length(code)
  body <- code[[last]]
  block <- gethash(state$instrumented, body)
  if (is.null(block)) {
    block <- instrument(call("{", body), statement, valued = FALSE)
    sethash(state$instrumented, body, block)
  }
  watched <- if (last == 4L && has_models()) watch_loop_variable(code, env)
  code <- watched$code %||% code
  if (last > 2L) {
    head <- function(value) {
      force(value)
      if (state$rated && may_have_basis(statement)) guarded(note_loop_head(written, env))
      value
    }
    code[[last - 1L]] <- as.call(list(head, code[[last - 1L]]))
  }
  next_pass <- function() {
    loop$pass <- loop$pass + 1L
    if (!is.null(watched)) {
      watched$tag(loop$pass)
    }
    long <- outermost && loop$pass > events_per_place
    sweep_if_due(if (long) long_loop_allowance else sweep_allowance)
  }
  code[[last]] <- call("{", as.call(list(next_pass)), block)
  code
}
