# Tells the sandbox which line is running, and how long the recorder has taken.
#
# Base R has no threads, and its profiler belongs to the study. So each statement tells its line as
# it begins, unless it has just done so. A slow statement thus always tells, and a hot one seldom.

seconds_between_notes <- 1

watch_whereabouts <- function() {
  folder <- Sys.getenv("REPLAUDIT_WHEREABOUTS")
  if (nzchar(folder)) {
    name <- sprintf("%.0f-%d", .Internal(Sys.time()) * 1000, Sys.getpid())
    state$whereabouts <- file.path(folder, name)
    file.create(state$whereabouts, showWarnings = FALSE)
  }
}

# Without a statement, this says that the process has ended.
note_whereabouts <- function(statement) {
  state$note_due <- .Internal(Sys.time()) + seconds_between_notes
  milliseconds <- max(0, state$tracing * 1000)
  note <- sprintf("%.0f 0 \n", milliseconds)
  if (!is.null(statement)) {
    statement$note_due <- state$note_due
    note <- sprintf("%.0f %d %s\n", milliseconds, statement$first, statement$script$file)
  }
  if (!is.null(state$whereabouts) && is_main_process()) {
    busy <- state$busy
    state$busy <- TRUE
    on.exit(state$busy <- busy)
    tryCatch(overwrite_note(note), warning = identity, error = identity)
  }
}

# The file is not emptied first, as the sandbox may read it at any moment.
overwrite_note <- function(note) {
  connection <- file(state$whereabouts, "r+b")
  on.exit(close.connection(connection))
  writeBin(charToRaw(note), connection)
}

# A function of the study's may have returned since the last note, so the running statement is told.
note_running_statement <- function() {
  statement <- current_mark()$statement
  if (!is.null(statement)) note_whereabouts(statement)
}
