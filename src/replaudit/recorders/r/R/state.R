# What the recorder remembers, and the guard that keeps its faults away from the study.

state <- new.env(parent = emptyenv())

gethash <- utils::gethash
sethash <- utils::sethash

`%||%` <- function(x, y) if (is.null(x)) y else x

reset_state <- function() {
  state$busy <- FALSE
  state$observations <- 0
  state$tags <- utils::hashtab("address")
  state$models <- utils::hashtab("address")
  state$statements <- utils::hashtab("address")
  state$instrumented <- utils::hashtab("address")
  state$plain_bodies <- utils::hashtab("address")
  state$held <- 0
  state$allowance <- sweep_allowance
  state$marks <- list()
  state$masks <- list()
  state$bundled <- list()
  state$scripts <- list()
  state$reported <- new.env(parent = emptyenv())
  state$evidence <- new.env(parent = emptyenv())
  state$weighing <- FALSE
  state$seeded <- FALSE
  state$failed <- FALSE
  state$worker <- FALSE
  state$stale <- list()
  state$aliases <- list()
  state$twins <- utils::hashtab("identical")
  state$lifted <- FALSE
  state$warned <- FALSE
  state$in_place <- FALSE
  state$capsules <- nzchar(Sys.getenv("REPLAUDIT_CAPSULES"))
  state$capsule_room <- 2^29
}

# Compiling the recorder takes seconds, which only a long run earns back.
observations_before_compiling <- 20000

# Evaluates the recorder's own work. Hooks are off meanwhile, and an error becomes a gap.
guarded <- function(work, otherwise = NULL) {
  if (state$busy) {
    return(otherwise)
  }
  state$busy <- TRUE
  state$observations <- state$observations + 1
  level <- .Internal(enableJIT(if (state$observations < observations_before_compiling) 0L else -1L))
  on.exit({
    .Internal(enableJIT(level))
    state$busy <- FALSE
  })
  tryCatch(
    withCallingHandlers(work, warning = function(w) tryInvokeRestart("muffleWarning")),
    error = function(e) {
      cause <- sprintf("%s, in %s", conditionMessage(e), deparse(conditionCall(e), nlines = 1L))
      try(emit_gap(paste("The R recorder failed here:", cause)), silent = TRUE)
      otherwise
    }
  )
}

first <- function(x, n) if (length(x) > n) x[seq_len(n)] else x

compact <- function(x) x[!vapply(x, is.null, NA)]

is_study <- function(env) identical(topenv(env, NULL), globalenv())

# The function's name in `f(x)` and `package::f(x)`, else "".
call_name <- function(call) {
  if (!is.call(call)) {
    return("")
  }
  callee <- call[[1L]]
  if (is.call(callee) && call_name(callee) %in% c("::", ":::")) {
    callee <- callee[[3L]]
  }
  if (is.symbol(callee)) as.character(callee) else ""
}

# The positions of the parts of a call that are calls themselves.
inner_calls <- function(call) which(vapply(as.list(call), is.call, NA))
