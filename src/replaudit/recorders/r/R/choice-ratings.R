# Where ratings come from: measures and libraries' searches. Each is yielded to the call in the
# study's code that made it.

# The innermost running call that is written in one of the study's statements, with that statement's
# mark and the number of its own frame.
running_call <- function(from = sys.nframe()) {
  marks <- find_marks("statement")
  parents <- sys.parents()
  for (depth in rev(seq_len(from))) {
    if (parents[depth] < depth && !is_study(sys.frame(parents[depth]))) {
      next
    }
    call <- sys.call(depth)
    name <- call_name(call)
    # An argument runs inside the function that it was given to.
    for (mark in marks) {
      written <- if (mark$depth < depth) written_as(call, name, mark$statement$code)
      if (!is.null(written)) return(list(call = written, mark = mark, depth = depth))
    }
  }
  NULL
}

written_as <- function(call, name, code) {
  calls <- written_calls(code, name)
  # A pipe adds an argument.
  unpiped <- if (length(calls) && length(call) > 1L && identical(call[[2L]], quote(.))) call[-2L]
  Find(function(written) identical(written, call) || identical(written, unpiped), calls)
}

yield_of <- function(code) gethash(state$yields, code)$basis

yield_basis <- function(basis, value = NULL, from = sys.nframe(), always = FALSE) {
  running <- if (always || length(basis)) running_call(from)
  if (is.null(running)) {
    return()
  }
  state$rated <- TRUE
  mark <- running$mark
  numbers <- if (is.numeric(value) && length(value) == 1L) as.vector(value) else NA
  # An apply call gathers what each of its passes gives.
  if (any(vapply(mark$yielded, identical, NA, running$call))) {
    earlier <- gethash(state$yields, running$call)
    basis <- if (identical(earlier$basis, basis)) basis else join_bases(earlier$basis, basis)
    numbers <- if (length(earlier$numbers) < most_ratings) c(earlier$numbers, numbers) else NA
  } else {
    mark$yielded <- c(mark$yielded, list(running$call))
  }
  sethash(state$yields, running$call, list(basis = basis, numbers = numbers))
  if (is.null(basis)) {
    return()
  }
  statement <- gethash(state$statements, running$call)
  while (!is.null(statement) && is.null(statement$yields)) {
    statement$yields <- TRUE
    statement <- statement$parent
  }
  for (inner in find_marks("statement")) {
    if (inner$depth < from) follow_function(inner)
  }
}

curve_functions <- "^(roc|multiclass.roc|pr[._]curve)"

# Notes a `measure`. Those that a library makes wait until its hook is over.
note_rating <- function(id, name, value, rows, searched) {
  key <- as_keys(id, "score")
  points <- if (isTRUE(grepl(curve_functions, name))) rows else if (is.numeric(value)) length(value)
  rating <- list(key = key, place = current_mark()$statement$id, points = points)
  if (is.numeric(value) && length(value) <= most_ratings) {
    value <- as.double(unclass(value))
    # These forms of a score are often stored before any variable has held them.
    forms <- if (length(value) == 1L) c(sqrt(abs(value)), 1 - value, 100 * value)
    rating$numbers <- c(value, forms)
  }
  remember_rating(rating)
  state$last_rating <- key
  if (!is_main_process()) {
    state$unsent_ratings <- c(state$unsent_ratings, list(rating))
  }
  if (state$leaving) {
    state$measured <- c(state$measured, key)
    state$searched <- c(state$searched, if (searched) id)
  } else {
    yield_basis(new_basis(key))
  }
}

remember_rating <- function(rating) {
  sethash(state$keyed, rating$key, rating[c("place", "points")])
  remember_number(rating$numbers, rating$key)
}

# In `if (p == y) hits <- hits + 1`, the counter holds the scores of the test's rows.
note_counted_test <- function(value, test, env) {
  state$last_rating <- NULL
  note_decision(value)
  note_coding_test(value, test, env)
  code <- current_mark()$statement$code
  if (is.null(state$last_rating) || is.null(code)) {
    return()
  }
  at <- list(env = env, changed = TRUE)
  for (counter in recall(list("counters", code, test), counters_under(test, code))) {
    store_basis(assigned_name(counter), counter, new_basis(state$last_rating), at, adds = TRUE)
  }
}

counters_under <- function(test, code) {
  has_test <- function(x) any(vapply(c(x[[2L]], as.list(x[[2L]])), identical, NA, test))
  branches <- Filter(has_test, written_calls(code, "if"))
  Filter(adds_to_itself, unlist(lapply(branches, all_assignments)))
}

# A library chose a setting by how well the model `fit` suits its own rows. The setting is its
# result, or else in the `fields` of that.
note_criterion_search <- function(fit, fields = NULL) {
  id <- write_choice(list(how = "search", among = as_array(fit$id), by = "criterion"))
  basis <- new_basis(as_keys(id, "chosen"))
  yield_basis(if (is.null(fields)) basis else list(parts = each(fields, basis), sealed = TRUE))
}

# The parts of a model, or of the result of a search, that hold its scores.
score_fields <- c(
  c("test", "results", "resample", "cvm", "evaluation_log", "best_score", "valid.error"),
  c("cv.error", "performances", "best.performance", "error.cv", "tot.accuracy", "tot.MSE")
)

# A hooked function has given `value`, and made measures on the way.
settle_measured <- function(value) {
  basis <- new_basis(state$measured)
  searched <- state$searched
  state$measured <- state$searched <- NULL
  if (length(searched) || !is.null(model_of(value))) {
    basis <- list(parts = each(score_fields, basis), sealed = TRUE)
  }
  if (length(searched)) {
    among <- as_array(utils::tail(searched, most_ratings))
    basis$keys <- as_keys(write_choice(list(how = "search", among = among, by = "score")), "chosen")
  }
  yield_basis(basis)
}
