# One run of hot code, and which of its passes are traced.
#
# The first passes are. Once the rest would cost too much, some more are watched. If a plan can then
# be made, untraced stretches follow, with a watched check after each.

watched_passes <- 8L
scoring_passes <- 100L
fitting_passes <- 12L
# Fewer passes must do once they have cost this many seconds.
dear_watch <- 0.1
dear_fitting <- 0.3
dear_scoring <- 1
ruinous_seconds <- 5
# A run whose values would be lost stays traced, if that costs this many seconds and its own time.
patience <- 1
checks <- 3L

scoring_events <- c("fit", "predict", "measure")

# `code` is that of one pass. `env` holds the variables that last from pass to pass.
new_run <- function(code, env, loop, total = NA) {
  fields <- list(code = code, env = env, loop = loop, total = total, reading = account_reading())
  fields$seed <- if (state$pinning) random_state()
  counts <- list(passes = 0, timed = 0, untraced = 0, cost = 0, retry = 0, scored = 0, events = 0)
  fields$is_unbearable <- FALSE
  list2env(
    c(fields, counts, list(terms = list()), due = 2, first_id = state$next_id),
    parent = emptyenv()
  )
}

# Before the next pass, if that is `due`. If a stretch may begin, this gives its last pass.
pace <- function(run) {
  count <- max(run$passes - run$timed, 1)
  spent <- book_since(run$reading)
  run$cost <- run$cost + spent[["cost"]]
  left <- if (isTRUE(run$total >= run$passes)) run$total - run$passes else 2 * run$passes
  ahead <- spent / count * left
  run$timed <- run$passes
  run$due <- run$passes + 1
  last <- NULL
  is_worth <- left > 2 && is_worth_letting_go(ahead[["cost"]], ahead[["own"]])
  if (!is.null(run$watch)) {
    watch_boundary(run)
    if ((is_worth || left > 2 && run$untraced > 0) && is_watched_enough(run)) {
      is_patient <- max(ahead[["cost"]], run$cost) < patience + ahead[["own"]]
      run$is_unbearable <- run$is_unbearable || is_unbearable(ahead[["cost"]], ahead[["own"]])
      last <- plan_stretch(run, is_patient && !run$is_unbearable)
    }
  } else if (is_worth && run$passes >= run$retry && is.null(run$refused)) {
    begin_watch(run)
  } else {
    run$due <- run$passes + min(run$passes, 16)
  }
  run$reading <- account_reading()
  last
}

is_watched_enough <- function(run) {
  watch <- run$watch
  traced <- run$passes - run$untraced
  is_dear <- run$cost - watch$cost > dear_watch && watch$passes >= 2L
  has_scored <- run$scored == 0 || run$scored >= needed_scoring_passes(run)
  if (state$pinning && traced <= pinned_passes(run)) {
    return(FALSE)
  }
  # Quick passes are watched for longer, as each branch that they miss needs a new plan.
  is_hurried <- run$is_again || is_allowance_nil()
  is_long <- run$cost - watch$cost > letting_go_seconds / 2
  is_ample <- watch$passes >= watched_passes && (is_long || is_hurried)
  run$passes >= run$retry && (run$untraced > 0 || has_scored && (is_ample || is_dear))
}

only_fits <- function(run) run$scored > 0 && is.null(run$predicts) && !isTRUE(run$measures)

# The passes of a bootstrap only fit, and a few of them show all that there is to see.
needed_scoring_passes <- function(run) {
  if (!is.na(state$allowance)) {
    return(scoring_passes)
  }
  is_long <- run$events >= scoring_passes / 2 || run$cost > ruinous_seconds
  if (run$cost > dear_scoring && is_long) {
    return(3L)
  }
  # A recheck repeats a short loop's own resamples, and must not hang on the machine's speed.
  is_short <- isTRUE(run$total <= scoring_passes)
  if (only_fits(run) && !is_short && run$cost > dear_fitting) fitting_passes else scoring_passes
}

# A blind rerun compares the first predictions, and pins the first draws of each statement. It must
# find those traced in both runs.
pinned_passes <- function(run) {
  if (only_fits(run) || run$scored == 0 && identical(run$seed, random_state())) {
    return(0L)
  }
  if (run$scored > 0 && run$cost < ruinous_seconds) scoring_passes else pin_limits$visits
}

plan_stretch <- function(run, is_patient) {
  # Whatever goes wrong here, to stay traced is right.
  run$refused <- run$refused %||% "the plan failed"
  plan <- if (run$refused == "the plan failed") new_plan(run)
  if (run$is_unbearable && !is.null(plan$objection) && !plan$must_be_seen) {
    overrule_objection(run, plan)
  }
  if (is.null(plan) || !is.null(plan$objection) || is_patient && plan$loses && !run$untraced) {
    run$refused <- if (is.null(plan)) run$refused
    run$retry <- 2 * run$passes
    return(end_watch(run))
  }
  run$refused <- NULL
  run$plan <- plan
  sethash(state$let_go, run$code, TRUE)
  next_check(run) - 1
}

overrule_objection <- function(run, plan) {
  plan$objection <- NULL
  place <- statement_place(run$statement)
  key <- paste("overruled", place_key(place))
  message <- "Only the first passes of this loop were checked, as tracing them all is too slow."
  if (is.null(state$reported[[key]])) {
    state$reported[[key]] <- emit("gap", list(message = message), place = place)
  }
}

next_check <- function(run) {
  if (!isTRUE(run$total > run$passes)) {
    return(16 * run$passes)
  }
  due <- c(floor(run$total * seq_len(checks) / (checks + 1L)), run$total)
  # A check is a whole traced pass, which may be dear.
  is_dear <- run$cost / (run$passes - run$untraced) > dear_watch / 2
  min(due[due > run$passes + 2 & !is_dear & !run$is_again], run$total)
}

# Called for each event, with its id. The runs around it learn what their passes do.
note_run_event <- function(event, id, fields) {
  scores <- any(event == scoring_events)
  is_made <- event == "source" && is_made(fields$kind)
  refuses <- !is_made && any(event == c("source", "write")) || !is.null(fields[["path"]])
  for (mark in if (scores || is_made || refuses || event == "draw") find_marks("run")) {
    run <- mark$run
    if (event == "draw") {
      run$draws <- latest_draws(run$draws, id)
    } else if (refuses) {
      # A log that each pass adds to is written down once.
      if (run$passes > 1) run$refused <- "it reads or writes files"
    } else if (is_made) {
      run$made <- c(first(run$made, 64L), id)
      run$made <- run$made[c(length(run$made), seq_len(length(run$made) - 1L))]
    } else {
      note_scoring(run, event, id, fields)
    }
  }
}

note_scoring <- function(run, event, id, fields) {
  kind <- paste(event, fields$file, fields$line)
  if (!any(run$kinds == kind)) {
    run$kinds <- c(run$kinds, kind)
    if (run$untraced > 0 || !is.null(run$stretch)) run$refused <- "its passes differ"
  }
  run$events <- run$events + 1
  if (!identical(run$scored_pass, run$passes)) {
    run$scored_pass <- run$passes
    run$scored <- run$scored + 1
  }
  if (event == "fit") {
    key <- paste(c(kind, unlist(fields$callers)), collapse = " ")
    run$terms[[key]] <- run$terms[[key]] %||% list(fields$terms)
    run$terms_differ <- isTRUE(run$terms_differ) || !identical(run$terms[[key]], list(fields$terms))
  } else if (event == "predict") {
    run$predicts <- c(id, first(run$predicts, 255L))
  } else if (event == "measure") {
    run$measures <- TRUE
    run$scores_rows <- isTRUE(run$scores_rows) || isTRUE(fields$rows == 1L)
  }
}

# Notes the rows that a pass has fitted, and how far from them it first `predicts`.
note_run_rows <- function(lineage, predicts) {
  rows <- if (has_rows(lineage) && !length(lineage$draws)) lineage$strands[[1L]]$rows
  for (run in if (length(rows)) watching_runs()) {
    watch <- run$watch
    if (!predicts) {
      watch$fitted <- range(rows)
    } else if (!is.null(watch$fitted) && !identical(watch$measured_pass, run$passes)) {
      watch$measured_pass <- run$passes
      distance <- max(min(rows) - watch$fitted[2L], watch$fitted[1L] - max(rows), 0L)
      watch$distances <- utils::tail(c(watch$distances, distance), 4L)
    }
  }
}

# A window that moves towards the test rows may overlap them between two checks.
is_drifting <- function(watch) length(watch$distances) > 2L && all(diff(watch$distances) < 0L)

# A callback's run may end more than once, as it is not known whether the library will call again.
end_run <- function(run) {
  if (run$untraced > 0) {
    lose_refuted(run)
  }
  if (run$untraced > 0 && run$scored > 0 && !is.null(run$loop$id)) {
    counts <- list(total = as.integer(run$passes), traced = as.integer(run$passes - run$untraced))
    place <- statement_place(run$statement)
    write_event("untraced", claim_ids(1L), c(place, list(loop = run$loop$id), counts))
  }
  end_watch(run)
}
