# parallel, on which foreach's and future's back ends are built too, and other processes.

parallel_hooks <- function() {
  patch("base", "unserialize", function(code) as.call(list(unpack_message, code)))
  sending <- prologue(function(frame, caller) {
    if (is.list(frame$data)) frame$data <- pack_message(frame$data)
  })
  c(
    each(c("sendData.SOCKnode", "sendData.SOCK0node"), sending),
    list(
      sendMaster = prologue(function(frame, caller) {
        if (inherits(frame$what, "try-error")) note_lost_results()
        if (!is.raw(frame$what)) frame$what <- pack_message(frame$what, boxed = TRUE)
      }),
      mclapply = prologue(share_replicates("FUN")),
      parLapply = prologue(share_replicates("fun")),
      mcparallel = hook(before = function(frame) state$forked_at <- current_place()),
      mcfork = hook(begin_forked_task, function(frame) {
        share_loop()
        task_scope()
      })
    )
  )
}

begin_forked_task <- function(process, frame, scope) {
  if (state$pinning && inherits(process, "masterProcess")) open_pins(scope)
}

# mclapply() only warns when all the results of a core are lost.
note_lost_results <- function() {
  guarded(emit_gap("A worker failed here and the study went on without its results."))
}

# A job that is forked and never collected is killed with the script.
note_uncollected <- function() {
  is_parent <- Sys.getpid() == state$main_pid && !is.null(state$forked_at)
  if (is_parent && length(asNamespace("parallel")$children())) {
    message <- "The work that is started here had not ended when the script did. Wait for it."
    emit("gap", list(message = message), place = state$forked_at)
  }
}

# future would take the masks for the study's own functions, and send them to its workers.
future_hooks <- function() {
  list(getGlobalsAndPackages = without_masks)
}

# It searches each function that is sent for the variables that it needs. The recorder adds none.
globals_hooks <- function() {
  list(findGlobals = prologue(function(frame, caller) {
    f <- as_written(frame$expr)
    if (is.function(f)) frame$expr <- f
  }))
}

# An Rscript that is named by its path passes the shims on PATH by, so it is given the launcher.
launch_command <- function(frame, caller) {
  command <- frame$command
  if (!is.character(command) || length(command) != 1L) {
    return()
  }
  command <- frame$command <- with_unmounted(command)
  if (is_given("args", frame)) frame$args <- with_unmounted(frame$args)
  shimmed <- nzchar(Sys.getenv("REPLAUDIT_LAUNCH_R")) && !grepl("workRSOCK", command, fixed = TRUE)
  start <- if (shimmed) "/" else "(^|[/ ;&'\"])"
  own <- !shimmed || grepl(R.home(), command, fixed = TRUE)
  launcher <- shQuote(state$launcher)
  if (own && is_given("args", frame) && basename(command) == "Rscript") {
    options <- sum(cumprod(grepl("^--\\S+$", frame$args)))
    if (options < length(frame$args)) frame$args <- append(frame$args, launcher, options)
  } else if (own) {
    pattern <- paste0(start, "Rscript['\"]?( +--\\S+)*(?= +[^- ]| +-e)")
    found <- gregexpr(pattern, command, perl = TRUE)
    regmatches(frame$command, found) <- lapply(regmatches(command, found), paste, launcher)
  }
  if (is_study(caller) && grepl("\\b(R CMD|R$|R -|stata|matlab|julia)", command)) {
    guarded(emit_gap("This starts another program, whose fits and scores are not traced."))
  }
}
