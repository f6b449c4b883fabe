# What the recorder remembers, and the guard that keeps its faults away from the study.

state <- new.env(parent = emptyenv(), size = 251L)

gethash <- utils::gethash
sethash <- utils::sethash

# The recorder's own calls of these need not pass the hooks that they get.
file <- base::file
tryCatch <- base::tryCatch # nolint: object_name_linter.
lapply <- base::lapply
vapply <- base::vapply
formals <- base::formals

# Those of base R look into classes, which takes many times as long as the work.
union <- function(x, y) unique(c(as.vector(x), as.vector(y)))
intersect <- function(x, y) unique(c(as.vector(x)[match(x, y, 0L) > 0L], as.vector(y)[0L]))
setdiff <- function(x, y) unique(as.vector(x)[match(x, y, 0L) == 0L])

`%||%` <- function(x, y) if (is.null(x)) y else x

code_tables <- c("instrumented", "plain_bodies", "blocks")

reset_state <- function() {
  state$busy <- FALSE
  state$observations <- state$tracing <- state$note_due <- 0
  for (name in c("tags", "models", "statements", "unpatched", code_tables)) {
    state[[name]] <- utils::hashtab("address")
  }
  state$held <- state$kept <- state$slack <- 0
  state$top <- NULL
  state$recalled <- utils::hashtab("identical")
  state$recollections <- 0L
  state$masks <- list()
  state$bundled <- list()
  state$scripts <- list()
  state$reported <- new.env(parent = emptyenv())
  state$evidence <- new.env(parent = emptyenv())
  state$weighing <- FALSE
  reset_bases()
  reset_stretches()
  open_budget()
  state$seeded <- FALSE
  state$has_drawn <- FALSE
  state$failed <- state$caught <- state$entered <- FALSE
  state$turns <- new.env(parent = emptyenv())
  state$turn_keys <- utils::hashtab("address")
  state$worker <- FALSE
  state$stale <- state$backups <- state$originals <- state$written <- list()
  state$inputs <- new.env(parent = emptyenv())
  state$began <- run_began()
  state$aliases <- list()
  state$twins <- utils::hashtab("identical")
  state$lifts <- 0L
  state$writing <- FALSE
  state$warned <- FALSE
  state$in_place <- FALSE
  state$capsules <- nzchar(Sys.getenv("REPLAUDIT_CAPSULES"))
  state$capsule_room <- 2^29
  state$pinning <- nzchar(Sys.getenv("REPLAUDIT_PINS"))
  state$blind <- nzchar(Sys.getenv("REPLAUDIT_PLAN"))
  state$saves_scores <- state$capsules || state$pinning
}

# A recorder that was not compiled ahead is left to R's JIT, but only a long run earns that back.
observations_before_compiling <- 3000

# Evaluates the recorder's own work. Hooks are off meanwhile, and an error becomes a gap.
guarded <- function(work, otherwise = NULL) {
  if (state$busy) {
    return(otherwise)
  }
  state$busy <- TRUE
  state$observations <- state$observations + 1
  began <- .Internal(Sys.time())
  on.exit({
    state$busy <- FALSE
    now <- .Internal(Sys.time())
    state$tracing <- state$tracing + (now - began)
    if (now > state$note_due) note_running_statement()
  })
  if (state$observations < observations_before_compiling) {
    level <- .Internal(enableJIT(0L))
    on.exit(.Internal(enableJIT(level)), add = TRUE)
  }
  tryCatch(
    withCallingHandlers(work, warning = function(w) tryInvokeRestart("muffleWarning")),
    error = function(e) {
      try(emit_fault(e), silent = TRUE)
      otherwise
    }
  )
}

# As `guarded()`, for work that has guarded parts of its own. It must force none of the study's
# arguments, whose errors are the study's.
shielded <- function(work, otherwise) {
  tryCatch(work, error = function(e) {
    if (inherits(e, "studys_error")) stop(e)
    guarded(emit_fault(e))
    otherwise
  })
}

emit_fault <- function(error) {
  call <- deparse(conditionCall(error), nlines = 1L)
  emit_gap(sprintf("The R recorder failed here: %s, in %s", conditionMessage(error), call))
}

most_recollections <- 5000L

# `value`, which must follow from `key` alone. A loop that asks again does not pay again.
recall <- function(key, value) {
  known <- gethash(state$recalled, key, state)
  if (!is.environment(known)) {
    return(known)
  }
  state$recollections <- state$recollections + 1L
  if (state$recollections %% most_recollections == 0L) {
    utils::clrhash(state$recalled)
  }
  sethash(state$recalled, key, value)
  value
}

first <- function(x, n) if (length(x) > n) x[seq_len(n)] else x

compact <- function(x) {
  for (part in x) {
    if (is.null(part)) return(x[!vapply(x, is.null, NA)])
  }
  x
}

# The place of `x` among a few `values`, or 0.
position_of <- function(x, values) {
  for (k in seq_along(values)) {
    if (identical(x, values[[k]])) return(k)
  }
  0L
}

is_main_process <- function() !state$worker && Sys.getpid() == state$main_pid

is_study <- function(env) identical(topenv(env, NULL), globalenv())

is_recorders <- function(env) identical(topenv(env, NULL), .AutoloadEnv$.recorder)

is_studys_function <- function(f) typeof(f) == "closure" && is_study(environment(f))

# A mask also passes for a function of the study's.
is_written_by_study <- function(f) is_studys_function(f) && !is_mask(f)
