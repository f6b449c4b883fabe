# Why a run may have to stay traced.

# Each test is given a run, and the code of its passes and of the functions that they call.
objections <- list(
  "code that must be seen" = function(run, units) {
    any(unlist(lapply(units, called_names)) %in% unreadable_calls)
  },
  "results that the library goes on with" = function(run, units) {
    result <- run$watch$sites$result
    !is.null(result) && is_handed_on(result, run) && result$size > 1L && !result$is_same
  },
  "items that are predictions" = function(run, units) {
    is.atomic(run$items) && length(run$items) && has_rows(first_tag(run$env[[run$variable]]))
  },
  "a score that is added up row by row" = function(run, units) {
    isTRUE(run$scores_rows) && is.null(run$predicts)
  },
  "fitted rows that draw nearer to the predicted ones" = function(run, units) {
    is_drifting(run$watch)
  },
  "another function in each pass" = function(run, units) run$scored > 0 && picks_functions(run),
  "other features in each pass" = function(run, units) {
    builds <- c("reformulate", "as.formula", "formula", "update")
    is_built <- !is.numeric(run$items) && any(unlist(lapply(units, called_names)) %in% builds)
    is_listed <- is.list(run$items) && is.language(run$items[[1L]])
    !is.null(run$predicts) &&
      (isTRUE(run$terms_differ) || length(run$items) && is_built || is_listed)
  },
  "a key that leaves no row out" = function(run, units) !is.null(run$predicts) && misses_a_key(run),
  "a step for each column, or a store into no cell" = function(run, units) {
    any(unlist(eapply(run$watch$sites, is_half_seen)))
  },
  "a handler that has not run" = function(run, units) {
    attempts <- unlist(lapply(units, calls_named, "tryCatch"))
    any(vapply(
      unlist(lapply(attempts, function(x) as.list(x)[-1L])),
      is_unwatched_handler,
      NA,
      run
    ))
  }
)

# As in `d[[k]][is.na(d[[k]])] <- mean(d[[k]], na.rm = TRUE)`, where few columns have holes.
is_half_seen <- function(site) {
  parts <- unlist(lapply(site$sightings, `[[`, "parts"), FALSE)
  has_steps <- length(all_steps(lapply(parts, `[[`, "lineage"))) > 0L
  is_empty <- all(vapply(parts, `[[`, 0, "n") == 0)
  by_column <- is.language(site$columns$code) && is.data.frame(probed(site$container, site$home))
  site$kind == "cells" && has_steps && (is_empty || by_column && !site$has_rows)
}

# As in `d[d$id != i, ]`, with an `i` that no row has.
misses_a_key <- function(run) {
  misses <- function(test) {
    is_item <- vapply(as.list(test)[-1L], identical, NA, as.symbol(run$variable))
    keys <- if (sum(is_item) == 1L && is_pure(test)) probed(test[[1L + which(!is_item)]], run$env)
    length(keys) > 1L && !all(run$items %in% keys)
  }
  is.atomic(run$items) && length(run$items) && any(vapply(calls_named(run$code, "!="), misses, NA))
}

# It cannot be wired, as the code that failed has run untraced by then.
is_unwatched_handler <- function(code, run) {
  body <- if (call_name(code) == "function") code[[3L]]
  is.call(body) &&
    is.null(run$watch$functions[[function_key(body) %||% "none"]]) &&
    (calls_out(body) && has_modelling_names(all.names(body)) || reads_rows(body, run))
}

reads_rows <- function(code, run) {
  stores <- all_assignments(code)
  values <- if (length(stores)) lapply(stores, `[[`, 3L) else list(code)
  is_quiet <- any(c("cat", "message", "warning", "print") %in% all.names(code))
  !is_quiet && any(vapply(unlist(lapply(values, all.vars)), is_followed, NA, run))
}

picks_functions <- function(run) {
  picked <- function(code) {
    call_name(code[[1L]]) == "[[" || any(vapply(as.list(code)[inner_calls(code)], picked, NA))
  }
  is.call(run$code) && (picked(run$code) || any(c(run$variable, "get") %in% called_names(run$code)))
}
