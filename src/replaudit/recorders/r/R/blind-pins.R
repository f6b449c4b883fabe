# Pins are values that a first run saves and a blind rerun takes, so that only the outcomes differ.
#
# A pin's key is the path of statements and passes that led to it. A plain count would hand one
# fold's random state to another, once a loop in an earlier fold ran longer. Each script and each
# task of a worker has a file of pins, since which process runs a task is left to chance.

pin_limits <- list(visits = 32L, tasks = 256L, callers = 5000L, bytes = 2^26)

begin_pins <- function(arguments) {
  state$pins_folder <- Sys.getenv("REPLAUDIT_PINS")
  if (state$blind) {
    state$plan <- read_plan(Sys.getenv("REPLAUDIT_PLAN"))
  }
  open_pins(list(name = if (!state$worker) digest_text(arguments)))
  watch_packages(stratifiers())
  watch_packages(fold_watchers())
}

# With no `name`, nothing is pinned. `seed` is the last one that the study set.
open_pins <- function(scope) {
  state$visits <- new.env(parent = emptyenv())
  state$pin_room <- pin_limits$bytes
  state$last_pin <- NULL
  state$scope <- scope$name
  state$seed <- scope$seed
  saved <- state$blind && file.exists(pins_path())
  state$pins <- if (saved) readRDS(pins_path()) else new.env(parent = emptyenv())
}

pins_path <- function() {
  file.path(state$pins_folder, paste0(Sys.getenv("REPLAUDIT_RUN"), "-", state$scope, ".rds"))
}

save_pins <- function() {
  if (state$pinning && !state$blind && length(state$pins)) {
    saveRDS(state$pins, pins_path(), compress = FALSE)
  }
}

count_visit <- function(key, visits = state$visits) visits[[key]] <- (visits[[key]] %||% 0) + 1

# A function's statements are counted apart for each chain of callers, as its scores are.
visits_under <- function(mark) {
  if (is.null(mark$visits)) {
    return(state$visits)
  }
  visits <- mark$visits
  key <- paste("under", mark$statement$id)
  if (is.null(visits[[key]]) && count_visit("callers") <= pin_limits$callers) {
    visits[[key]] <- new.env(parent = emptyenv())
  }
  visits[[key]] %||% state$visits
}

# NULL once the running statement has asked for `most` pins of this kind.
pin_key <- function(kind, most = pin_limits$visits) {
  if (is.null(state$scope) || count_visit(kind, visits_under(current_mark())) > most) {
    return(NULL)
  }
  statements <- lapply(find_marks("statement"), function(mark) mark$statement$id)
  passes <- lapply(find_marks("loop"), function(mark) mark$loop$pass)
  path <- paste(c(kind, first(statements, 16L), first(passes, 16L)), collapse = " ")
  paste(path, count_visit(paste("path", path)))
}

# The first run's value, if it has the same size. A seed that the study has set otherwise, as from
# the clock or from a score, is the study's own doing and is left to show.
pinned <- function(key, value) {
  if (is.null(key)) {
    return(value)
  }
  if (state$blind) {
    pin <- state$pins[[key]]
    usable <- !is.null(pin) && identical(pin$seed, state$seed) && NROW(pin$value) == NROW(value)
    return(if (usable && !identical(pin$value, value)) pin$value else value)
  }
  # Most statements draw nothing. An environment that they share is saved only once.
  pin <- state$last_pin
  if (is.null(pin) || !identical(pin$value, value) || !identical(pin$seed, state$seed)) {
    state$pin_room <- state$pin_room - as.double(utils::object.size(value))
    pin <- state$last_pin <- list2env(list(value = value, seed = state$seed), parent = emptyenv())
  }
  if (state$pin_room > 0) assign(key, pin, state$pins)
  value
}

pin_random_state <- function(kind) {
  key <- if (state$pinning) pin_key(kind)
  if (!is.null(key)) {
    # R would take its entropy at the first draw, which may be out of sight in compiled code.
    if (is.null(random_state())) set.seed(NULL)
    list2env(list(.Random.seed = pinned(key, random_state())), globalenv())
  }
  invisible(key)
}

# This runs before every statement, so a hot one must get past it quickly.
pin_statement <- function(mark) {
  mark$sampled_data <- mark$pin <- mark$made <- NULL
  if (is.null(mark$visits)) {
    mark$visits <- visits_under(find_mark("statement", mark$depth))
  }
  id <- mark$statement$id
  if (!is.null(id) && count_visit(id, mark$visits) <= pin_limits$visits) {
    guarded({
      mark$pin <- pin_random_state("statement")
      if (state$blind) shuffle_holders(mark)
    })
  }
}

# The scope of the next task that is handed to a worker.
task_scope <- function() {
  key <- if (state$pinning) pin_key("task", pin_limits$tasks)
  list(name = if (!is.null(key)) digest_text(c(state$scope, key)), seed = state$seed)
}
