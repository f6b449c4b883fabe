# Which statement printed each stretch of the log, and which one wrote each file.

watch_outputs <- function() {
  state$log_size <- log_size()
  state$unopened <- list()
  watch_package("base", each(c("file", "gzfile", "bzfile", "xzfile"), hook(note_connection)))
  watch_pictures()
}

log_size <- function() file.size("/dev/stdout")

# Called before each top-level statement, and at the end with none.
note_outputs <- function(statement = NULL) {
  size <- log_size()
  last <- state$printing
  if (isTRUE(size > state$log_size) && !is.null(last)) {
    note_compiled_draws(statement_place(last))
    fields <- c(statement_place(last), list(offset = verbatim(sprintf("%.0f", state$log_size))))
    write_event("print", claim_ids(1L), fields)
  }
  state$log_size <- size
  state$printing <- statement
  if (is.null(statement)) settle_unopened() else follow_chunks(statement)
}

note_connection <- function(connection, frame, seen) {
  about <- summary(connection)
  is_open <- about$opened == "opened"
  if (!nzchar(about$description) || !is_study_file(about$description)) {
    return()
  }
  if (is_open && about[["can write"]] == "yes") {
    save_choices(about$description)
    return(emit_write(about$description))
  }
  restore_choices(about$description)
  if (is_open) {
    return()
  }
  # What a connection without a mode is for shows only in the file.
  folder <- normalizePath(dirname(about$description), "/", mustWork = FALSE)
  path <- file.path(folder, basename(about$description))
  settle_unopened(intersect(path, names(state$unopened)))
  state$unopened[[path]] <- list(place = current_place(), time = file.mtime(path))
}

settle_unopened <- function(paths = names(state$unopened)) {
  for (path in paths) {
    noted <- state$unopened[[path]]
    if (!identical(noted$time, file.mtime(path))) emit_write(path, noted$place)
  }
}

emit_write <- function(path, place = current_place()) {
  inside <- is_inside(normalizePath(path, "/", mustWork = FALSE))
  key <- paste("write", path, place$file, place$line)
  if (inside && is.null(state$reported[[key]])) {
    note_compiled_draws(place)
    script <- state$printing$script$file %||% "none"
    state$written[[script]] <- c(state$written[[script]], normalizePath(path, "/", FALSE))
    state$reported[[key]] <- emit("write", list(path = relative_path(path)), place = place)
  }
}
