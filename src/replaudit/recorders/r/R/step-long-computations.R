# Summaries that go into a computation which is not followed step by step: a plain loop, or a long
# one such as a sampler. When it is over, the variables that it made from them get their steps.

most_scalar_uses <- 200L

is_long_computation <- function(operands) {
  steps <- all_steps(lapply(compact(operands), tag_of))
  for (step in steps) {
    step$uses <- (step$uses %||% 0L) + 1L
  }
  worn <- length(steps) && all(vapply(steps, `[[`, 0L, "uses") > most_scalar_uses)
  if (worn) {
    defer_steps_to_statement_end()
  }
  worn
}

# Notes which variables held the worn steps, until the top-level statement is over.
defer_steps_to_statement_end <- function() {
  marks <- find_marks("statement")
  top <- Find(function(mark) identical(sys.function(mark$depth), run_statement), marks)
  if (is.null(top)) {
    return()
  }
  code <- top$statement$code
  if (is.null(top$worn)) {
    top$worn <- list()
    restore <- function() guarded(pass_on_steps(top$worn, code, globalenv()))
    do.call(on.exit, list(as.call(list(restore)), TRUE), envir = top$frame)
  }
  held <- held_steps(unlist(lapply(marks, function(x) all.vars(x$statement$code))), globalenv())
  top$worn[names(held)] <- held
}

# The steps of those of some variables that hold summaries.
held_steps <- function(names, env) {
  compact(lapply(stats::setNames(nm = unique(names)), function(name) {
    lineage <- gethash(state$tags, settled_variable(name, env))
    if (is_reduction(lineage)) lineage$steps
  }))
}

pass_on_steps <- function(held, code, env) {
  assignments <- if (length(held)) assignments_in(code)
  # A later line of a loop feeds an earlier one in the next pass.
  for (assignment in rep(assignments, 2L)) {
    steps <- unlist(held[intersect(names_reached(assignment[[3L]]), names(held))], FALSE, FALSE)
    name <- assigned_name(assignment)
    if (length(steps) && !is.null(name)) held[[name]] <- latest_steps(held[[name]], steps)
  }
  for (name in names(held)) {
    for (step in held[[name]]) {
      step$uses <- NULL
    }
    value <- peek_variable(name, env)
    if (is.double(value) && !is_traced(tag_of(value))) {
      set_tag(value, with_steps(tag_of(value), held[[name]]))
    }
  }
}
