# The side table keeps its vectors alive, so what the study can no longer reach is dropped from it.

# These are counted in vector elements. A sweep is safest between the passes of a long loop that
# is inside no other, so it comes sooner there.
sweep_allowance <- 5e6
long_loop_allowance <- 1e6
# What watched passes leave would stay through the whole stretch, and slow R's own collector.
watched_allowance <- 2e5
entry_weight <- 200

recent_observations <- 200
latest_observations <- 5

sweep_if_due <- function(allowance = sweep_allowance) {
  if (state$held - state$kept > max(allowance, state$slack)) guarded(sweep_tags())
}

sweep_tags <- function() {
  found <- reachable_values()
  stays <- in_transit_test()
  tags <- utils::hashtab("address")
  models <- utils::hashtab("address")
  held <- 0
  utils::maphash(state$tags, function(x, lineage) {
    if (is.null(gethash(found, x)) && !stays(lineage$age, is_precious(lineage))) {
      return()
    }
    sethash(tags, x, lineage)
    held <<- held + length(x) + entry_weight
  })
  utils::maphash(state$models, function(key, fit) {
    if (!is.null(gethash(found, key)) || stays(fit$age, TRUE)) sethash(models, key, fit)
  })
  state$tags <- tags
  state$models <- models
  state$swept <- state$swept + state$held - held
  state$held <- state$kept <- held
  # A large workspace takes long to search, and is searched less often.
  state$slack <- max(held / 4, entry_weight * utils::numhash(found))
}

is_precious <- function(lineage) !is.null(lineage$bundle) || any(predicted_strands(lineage))

# In the middle of a statement, a value may be on its way to a call, or among the results that
# lapply() has so far. Gives the test of whether an entry could be such a one, and worth keeping.
in_transit_test <- function() {
  loops <- lapply(find_marks("loop"), `[[`, "loop")
  if (!length(loops)) {
    return(function(age, precious) FALSE)
  }
  began <- loops[[length(loops)]]$age
  collecting <- length(loops) > 1L || is.null(loops[[1L]]$keyword)
  recent <- if (is_between_passes(loops)) latest_observations else recent_observations
  function(age, precious) {
    age <= began || age > state$observations - recent || collecting && precious
  }
}

# Of loops that lie directly in one another, or of a library that keeps no results.
is_between_passes <- function(loops) {
  places <- unique(lapply(loops, `[[`, "env"))
  length(places) == 1L && !is.null(places[[1L]]) ||
    length(loops) == 1L && isTRUE(loops[[1L]]$hands_on)
}

reachable_values <- function() {
  found <- utils::hashtab("address")
  visit <- function(x, depth) {
    if (is.null(x) || !is.null(gethash(found, x))) {
      return()
    }
    sethash(found, x, TRUE)
    if (is.function(x)) {
      return(visit(environment(x), depth))
    }
    if (is.environment(x)) {
      x <- if (is_study(x)) settled_variables(x)
    }
    if (depth > 0L && is_lone_list(x)) {
      for (value in x) sethash(found, value, TRUE)
    } else if (is.list(x) && depth > 0L) {
      # A loop could not hold the empty symbol, which formals() and alist() give.
      lapply(columns_of(x), visit, depth - 1L)
    }
  }
  for (position in grep("^package:|^Autoloads$", search(), invert = TRUE)) {
    visit(settled_variables(as.environment(position)), 8L)
  }
  visit(state$bundled, 8L)
  # A ROCR prediction stands for the vectors that it was made from.
  utils::maphash(state$models, function(key, fit) {
    if (!is.null(gethash(found, key))) visit(fit$pairs, 2L)
  })
  for (mark in find_marks("statement")) {
    visit(mark$env, 8L)
  }
  for (run in unlist(lapply(find_marks("runs"), `[[`, "runs"))) {
    visit(run$traced_results, 8L)
  }
  found
}

settled_variables <- function(env) {
  names <- setdiff(ls(env, all.names = TRUE, sorted = FALSE), "...")
  lapply(names, function(name) {
    if (!bindingIsActive(name, env)) settled_variable(name, env)
  })
}
