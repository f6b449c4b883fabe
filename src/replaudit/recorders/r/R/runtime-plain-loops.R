# A loop that touches nothing traced runs as it was written: without the masks, and with the
# study's functions as they were written too.

# What such a loop may call, beside the study's functions and generators of one number.
plain_functions <- function() {
  c(
    c("{", "(", "<-", "<<-", "=", "if", "for", "while", "repeat", "break", "next", "return"),
    c("!", "&&", "||", ":", "[", "[[", "c", "length", "seq_len", "seq_along", "numeric", "cat"),
    c("min", "max", "sum", "prod", "any", "all", "gamma", "lgamma", "choose", "factorial"),
    operators,
    recycling_functions,
    elementwise_functions,
    outer(c("d", "p", "q"), substring(generators, 2L), paste0)
  )
}

# The names in some code. `calls` is NULL if it draws more than one number at a time.
code_outline <- function(code) {
  recall(list("outline", code), {
    calls <- called_names(code)
    draws <- unlist(lapply(intersect(calls, generators), calls_named, code = code))
    list(
      calls = if (all(vapply(draws, is_lone_draw, NA), nzchar(calls))) calls,
      plain = calls %in% c(plain_functions(), generators),
      variables = all.vars(code)
    )
  })
}

is_lone_draw <- function(call) {
  given <- as.list(call)[-1L]
  size <- if ("n" %in% names(given)) given["n"] else given[!nzchar(names(given) %||% "")][1L]
  is_one(size[[1L]])
}

# The functions to swap while `code` runs plainly, added to those `found`. NULL if it cannot.
plain_callees <- function(code, env, found = list(), arguments = NULL) {
  outline <- code_outline(code)
  variables <- outline$variables[!outline$variables %in% arguments]
  if (is.null(outline$calls) || any(outline$calls %in% arguments)) {
    return(NULL)
  }
  for (k in seq_along(outline$calls)) {
    found <- with_callee(found, outline$calls[k], env, outline$plain[k])
    if (is.null(found)) return(NULL)
  }
  for (name in variables) {
    if (is_open_argument(name, env) || !is_plain_value(peek_variable(name, env))) return(NULL)
  }
  found
}

with_callee <- function(found, name, env, plain) {
  f <- if (!is_open_argument(name, env)) get0(name, env, "function")
  own <- is_studys_function(f)
  if (is.null(f) || !own && !plain) {
    return(NULL)
  }
  if (!own && is.null(gethash(state$unpatched, f))) {
    return(found)
  }
  while (!is.function(get0(name, env, inherits = FALSE))) {
    env <- parent.env(env)
  }
  callee <- list(name = name, home = env, f = f)
  if (any(vapply(found, identical, NA, callee))) {
    return(found)
  }
  found <- c(found, list(callee))
  if (!own) {
    return(found)
  }
  defaults <- formals(f)[nzchar(as.character(formals(f)))]
  code <- as.call(c(quote(c), defaults, plain_body(f)))
  plain_callees(code, environment(f), found, names(formals(f)))
}

# One of the study's functions would be copied while it is swapped.
is_plain_value <- function(value) {
  lineage <- gethash(state$tags, value)
  (is.null(lineage) || is_reduction(lineage)) &&
    !is.list(value) &&
    !is.environment(value) &&
    !is_studys_function(value)
}

# Gives the code to run. R compiles a loop by itself only at the top level.
begin_plain_loop <- function(code, env, callees) {
  state$summaries <- held_steps(code_outline(code)$variables, env)
  lift_masks()
  state$swapped <- lapply(callees, keep_binding)
  for (callee in callees) {
    if (is_studys_function(callee$f)) {
      rebind(callee$name, as_written(callee$f), callee$home)
    } else if (!callee$name %in% generators) {
      unhook(callee)
    }
  }
  # Only in an argument does a compiled return() leave the study's function.
  if (identical(env, globalenv())) code else byte_compiled(bquote(base::identity(.(code))), env)
}

byte_compiled <- function(code, env) {
  recall(list("compiled", code), compiler::compile(code, env, list(suppressAll = TRUE)))
}

as_written <- function(f) {
  eval(byte_compiled(call("function", formals(f), plain_body(f)), environment(f)), environment(f))
}

unhook <- function(callee) rebind(callee$name, gethash(state$unpatched, callee$f), callee$home)

# In a plain loop a generator's hook sees the first draw, and no other.
unhook_generator <- function(name) {
  for (callee in state$swapped) {
    if (callee$name == name && !is_studys_function(callee$f)) unhook(callee)
  }
}

# The binding may be an argument's promise, which an import keeps as it is.
keep_binding <- function(callee) {
  callee$kept <- share_bindings(callee$name, callee$home)
  callee
}

end_plain_loop <- function(code, env) {
  drew <- FALSE
  for (callee in state$swapped) {
    while_unlocked(callee$name, callee$home, share_bindings(callee$name, callee$kept, callee$home))
    drew <- drew || callee$name %in% generators
  }
  state$swapped <- NULL
  restore_masks()
  if (drew) {
    guarded(for (name in recall(list("drawn", code), drawn_variables(code))) {
      tag_untagged(peek_variable(name, env), draws_only(current_mark()$draws))
    })
  }
  if (length(state$summaries)) {
    guarded(pass_on_steps(state$summaries, code, env))
  }
  if (concerns_choices(code[[length(code)]])) {
    guarded(note_plain_loop_bases(code, env))
  }
}

# The variables that `code` makes anew from its draws.
drawn_variables <- function(code) {
  assignments <- Filter(function(assignment) is.symbol(assignment[[2L]]), assignments_in(code))
  inputs <- lapply(assignments, function(assignment) names_reached(assignment[[3L]]))
  drawn <- NULL
  repeat {
    uses <- vapply(inputs, function(names) any(names %in% c(generators, drawn)), NA)
    made <- unique(vapply(assignments[uses], assigned_name, ""))
    if (length(made) == length(drawn)) {
      return(made)
    }
    drawn <- made
  }
}
