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
  if (is.null(statement)) {
    return(eval(code, env))
  }
  made <- gethash(state$instrumented, body) %||%
    guarded({
      text <- deparse(eval(code, env))
      extent <- c(1L, 1L, length(text), nchar(text[length(text)], "bytes"))
      block <- instrument(body, statement, valued = TRUE)
      statements <- if (call_name(block) == "{") as.list(block)[-1L] else list(block)
      sethash(
        state$instrumented,
        body,
        list(
          body = as.call(c(quote(`{`), notice(".entered", statement_key(statement)), statements)),
          shown = srcref(srcfilecopy("", text), extent)
        )
      )
    })
  if (is.null(made)) {
    return(eval(code, env))
  }
  sethash(state$plain_bodies, made$body, body)
  eval(as.call(list(code[[1L]], code[[2L]], made$body, made$shown)), env)
}

loop_mask <- function(keyword) {
  primitive <- .Primitive(keyword)
  function(...) {
    code <- sys.call()
    env <- parent.frame()
    last <- length(code)
    statement <- if (is.call(code[[last]])) gethash(state$statements, code[[last]])
    if (!is.null(statement) && !state$lifted && guarded(is_untraced_loop(code, env), FALSE)) {
      lift_masks()
      on.exit(restore_masks())
    } else {
      code[[1L]] <- primitive
      if (!is.null(statement)) code <- counted_loop(code, statement, sys.nframe())
    }
    # As a promise the loop runs in the study's frame, where return() still means the same.
    do.call(delayedAssign, list("loop", code, env, environment()))
    invisible(loop)
  }
}

counted_loop <- function(code, statement, depth) {
  loop <- new_loop()
  loop$keyword <- TRUE
  set_mark(depth, loop = loop, start = find_mark("statement", depth)$statement)
  last <- length(code)
  body <- code[[last]]
  block <- gethash(state$instrumented, body)
  if (is.null(block)) {
    block <- instrument(call("{", body), statement, valued = FALSE)
    sethash(state$instrumented, body, block)
  }
  next_pass <- function() {
    loop$pass <- loop$pass + 1L
    sweep_if_due()
  }
  code[[last]] <- call("{", as.call(list(next_pass)), block)
  code
}

# What a loop may call and still run without the recorder.
arithmetic_calls <- c(
  "{",
  "(",
  "<-",
  "=",
  "if",
  "for",
  "while",
  "repeat",
  "break",
  "next",
  "return",
  "+",
  "-",
  "*",
  "/",
  "^",
  "%%",
  "%/%",
  "==",
  "!=",
  "<",
  ">",
  "<=",
  ">=",
  "!",
  "&",
  "|",
  "&&",
  "||",
  ":",
  "[",
  "[[",
  "c",
  "length",
  "seq_len",
  "seq_along",
  "sqrt",
  "exp",
  "log",
  "abs",
  "sin",
  "cos",
  "min",
  "max",
  "sum",
  "floor",
  "ceiling",
  "round",
  "is.na",
  "as.integer",
  "as.numeric",
  "numeric",
  "cat"
)

is_untraced_loop <- function(code, env, depth = 3L) {
  for (name in called_names(code)) {
    if (!nzchar(name) || is_open_argument(name, env)) {
      return(FALSE)
    }
    found <- get0(name, env, mode = "function")
    if (is.null(found)) {
      return(FALSE)
    }
    if (is.primitive(found) || !is_study(environment(found))) {
      if (!name %in% arithmetic_calls) return(FALSE)
    } else {
      plain <- gethash(state$plain_bodies, body(found)) %||% body(found)
      defaults <- as.call(c(quote(c), Filter(is.call, formals(found)), plain))
      if (depth == 0L || !is_untraced_loop(defaults, environment(found), depth - 1L)) return(FALSE)
    }
  }
  for (name in all.vars(code)) {
    # Looking at an argument that is a call would evaluate it ahead of its time.
    if (is_open_argument(name, env)) {
      return(FALSE)
    }
    value <- peek_variable(name, env)
    lineage <- gethash(state$tags, value)
    if (is.list(value) || is.environment(value) || !is.null(lineage) && !is_reduction(lineage)) {
      return(FALSE)
    }
  }
  TRUE
}

is_open_argument <- function(name, env) {
  if (identical(env, globalenv())) {
    return(FALSE)
  }
  code <- do.call(substitute, list(as.symbol(name), env))
  is.call(code)
}

called_names <- function(code) {
  unique(c(call_name(code), unlist(lapply(inner_calls(code), function(k) called_names(code[[k]])))))
}
