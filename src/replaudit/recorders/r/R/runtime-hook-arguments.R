# The arguments of hooked functions. R evaluates them late, so the study's code runs in the middle
# of a library's, and the two must be told apart.

is_given <- function(name, frame) {
  exists(name, frame, inherits = FALSE) && !eval(call("missing", as.symbol(name)), frame)
}

# An import shares the promises of arguments, and forces none.
share_bindings <- function(names, from, to = new.env(parent = emptyenv())) {
  .Internal(importIntoEnv(to, names, from, names))
  to
}

# The function may assign to its arguments.
keep_arguments <- function(names, frame) {
  given <- names[vapply(names, is_given, NA, frame)]
  list(names = names, promises = share_bindings(given, frame))
}

argument <- function(name, frame) {
  kept <- mark_of(frame)$arguments
  if (name %in% kept$names) {
    kept$promises[[name]]
  } else if (is_given(name, frame)) {
    frame[[name]]
  }
}

argument_code <- function(name, frame) {
  kept <- mark_of(frame)$arguments
  do.call(substitute, list(as.symbol(name), if (name %in% kept$names) kept$promises else frame))
}

dot_codes <- function(frame) as.list(substitute(list(...), frame))[-1L]

# The code of the arguments of a hooked call, but for those named `except`.
call_arguments <- function(mark, except = NULL) {
  call <- match.call(sys.function(mark$depth), sys.call(mark$depth), envir = mark$caller)
  codes <- as.list(call)[-1L]
  codes[!names(codes) %in% except]
}

# An argument, after the safety net has seen it.
traced_argument <- function(name, frame) {
  value <- argument(name, frame)
  if (is_column(value)) {
    traced_value(value, argument_code(name, frame), mark_of(frame)$caller)
  }
  value
}

# Whether frame `depth` is a sealed function's own work. A "fully" sealed one also runs code that
# looks like the study's.
is_sealed_off <- function(caller, depth) {
  seal <- find_mark("sealed", depth)
  if (is.null(seal) || isTRUE(find_mark("statement", depth)$depth > seal$depth)) {
    return(FALSE)
  }
  (identical(seal$sealed, "fully") || !is_study(caller)) && !is_in_argument(seal, depth)
}

# Whether frame `depth` runs on behalf of an argument of the function that `mark` belongs to.
is_in_argument <- function(mark, depth = sys.nframe()) {
  parents <- sys.parents()
  inner <- seq.int(mark$depth + 1L, length.out = max(depth - mark$depth, 0L))
  # A frame is its own parent if its caller is no function, as in a pipe.
  for (k in inner[parents[inner] < mark$depth | parents[inner] == inner]) {
    frame <- sys.frame(k)
    if (exists(".Generic", frame, inherits = FALSE) || is.primitive(sys.function(k))) {
      next
    }
    if (is_study(do.call(parent.frame, list(), envir = frame)) && !is_built_call(k)) return(TRUE)
  }
  FALSE
}

# lm() builds a call of model.frame(), and evaluates it as if the study had.
is_built_call <- function(depth) {
  if (depth < 3L || !identical(sys.function(depth - 2L), eval)) {
    return(FALSE)
  }
  call <- sys.call(depth)
  if (!identical(sys.frame(depth - 2L)$expr, call)) {
    return(FALSE)
  }
  written <- lapply(find_marks("statement"), function(mark) {
    calls_named(mark$statement$code, call_name(call))
  })
  !any(vapply(unlist(written, recursive = FALSE), identical, NA, call))
}

# A model's own draws are recorded with its fit.
outside_models <- function(frame, caller) !is_sealed_off(caller, sys.nframe())

# Looking at an argument that is a call would evaluate it ahead of its time.
is_open_argument <- function(name, env) {
  !identical(env, globalenv()) && is.call(do.call(substitute, list(as.symbol(name), env)))
}

settled_variable <- function(name, env) if (!is_open_argument(name, env)) peek_variable(name, env)
