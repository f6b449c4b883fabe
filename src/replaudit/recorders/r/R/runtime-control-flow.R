# Masks for `function` and the loops. Bodies are instrumented only when they come to run, so a call
# that holds a function, as boot(d, function(d, i) ...) does, prints as it was written.

# An instrumented call nests about this many times as deep as a compiled one.
nesting_factor <- 4L

install_control <- function() {
  options(expressions = min(nesting_factor * getOption("expressions"), 5e5))
  state$listeners <- listeners()
  list2env(state$listeners, .AutoloadEnv)
  set_mask("function", function(...) make_function(sys.call(), parent.frame()))
  for (keyword in loop_keywords) {
    set_mask(keyword, loop_mask(keyword))
  }
}

make_function <- function(code, env) {
  code[[1L]] <- .Primitive("function")
  body <- code[[3L]]
  statement <- if (is.call(body)) gethash(state$statements, body)
  made <- if (!is.null(statement)) {
    gethash(state$instrumented, body) %||% instrument_function(code, statement, env)
  }
  if (is.null(made)) {
    return(eval(code, env))
  }
  eval(as.call(list(code[[1L]], code[[2L]], made$running, made$shown)), env)
}

instrument_function <- function(code, statement, env) {
  .spare <- NULL
  .Internal(.addCondHands("error", rescuers, baseenv(), NULL, TRUE))
  written <- code[[3L]]
  text <- deparse(eval(code, env))
  extent <- c(1L, 1L, length(text), nchar(text[length(text)], "bytes"))
  made <- register_pass(written, code[[2L]], statement)
  made$body <- divertible(statement, made$key, made$block)
  # R collects all its garbage each time that it fails to compile a function, so it must not try.
  made$running <- as_byte_code(made$body)
  sethash(state$plain_bodies, made$body, written)
  made$shown <- srcref(srcfilecopy("", text), extent)
  sethash(state$instrumented, written, made)
}

# The body of a function, or that of foreach, which has no `formals`.
register_pass <- function(written, formals, statement) {
  made <- list(written = written, formals = formals, key = paste(state$process, number_of(written)))
  made$block <- instrument_safely(written, statement, valued = TRUE)
  state$functions[[made$key]] <- made
  sethash(state$instrumented, written, made)
}

# The entry of a function may divert it to its plain form.
divertible <- function(statement, key, block) {
  entry <- listener_call(".entered", statement_key(statement), key)
  entered <- call("&&", entry[[2L]], entry[[3L]])
  # Compiled while the masks are away, it would leave them out for good. Not even cmpfun() compiles
  # a function that may call browser().
  call("{", quote(if (FALSE) browser()), call("if", entered, quote(.AutoloadEnv$.diverted), block))
}

# The body of a study's function, as it was written.
plain_body <- function(f) gethash(state$plain_bodies, body(f)) %||% body(f)
