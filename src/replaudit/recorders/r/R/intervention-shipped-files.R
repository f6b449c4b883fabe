# A file that came with the study stands, if the statement that would rebuild it fails or is stale.

# An empty stream takes up to this many bytes when it is compressed.
empty_file_bytes <- 32
# A table with no rows takes at most this share of the bytes that it took with them.
shrunk_share <- 0.1
listing_calls <- c("list.files", "list.dirs", "dir", "Sys.glob", "dir_ls")

run_began <- function() as.numeric(Sys.getenv("REPLAUDIT_BEGAN", as.numeric(Sys.time())))

is_shipped <- function(path) {
  changed <- as.numeric(file.mtime(path))
  is_file(path) && is_inside(normalizePath(path, "/")) &&
    (changed < state$began || changed > as.numeric(Sys.time()) + 1)
}

note_input <- function(path) state$inputs[[normalizePath(path, "/", mustWork = FALSE)]] <- TRUE

# Of a file that is updated in place, nothing says whether it was shipped before or after that.
is_as_shipped <- function(path) {
  is_shipped(path) && is.null(state$inputs[[normalizePath(path, "/")]])
}

# Called before a file is opened for writing, when nobody knows yet how the statement will end.
back_up <- function(path) {
  if (!is.character(path) || length(path) != 1L || !is_mappable(path) || !file.exists(path)) {
    return()
  }
  guarded(if (is_main_process() && is_as_shipped(path)) {
    path <- normalizePath(path, "/")
    copy <- state$backups[[path]] %||% tempfile()
    if (file.copy(path, copy, overwrite = TRUE, copy.date = TRUE)) state$backups[[path]] <- copy
  })
}

# A sound statement that failed may have written some files whole, and those are kept.
settle_backups <- function(script, code, finished) {
  # After a failure, the workspace lacks what the failed statement would have put there.
  is_partial <- state$failed && any(c("save.image", "ls") %in% all.names(code))
  backups <- state$backups
  state$backups <- list()
  for (path in names(backups)) {
    emptied <- !finished && !isTRUE(file.size(path) > empty_file_bytes)
    if (emptied || is_partial || !is.null(state$taint)) {
      restore_shipped_file(path, backups[[path]])
    } else if (is_shrunk(path, backups[[path]])) {
      script$shrunk[[path]] <- list(copy = backups[[path]], place = statement_place(state$printing))
      next
    }
    unlink(backups[[path]])
  }
}

restore_shipped_file <- function(path, copy, ...) {
  unlink(c(if (is_file(path)) side_path(file_key(path), c("tsv", "rds", "stale")), path))
  file.copy(copy, path, copy.date = TRUE)
  emit_kept(path, ...)
}

is_shrunk <- function(path, copy) isTRUE(file.size(path) <= shrunk_share * file.size(copy))

# A script that looked for files and read none had nothing to rebuild from. This waits for the
# script's end, as a file may be begun with its header alone.
settle_shrunk <- function(script) {
  in_vain <- any(listing_calls %in% script$calls$name) && length(state$inputs) == script$inputs
  for (path in names(script$shrunk)) {
    held <- script$shrunk[[path]]
    if (in_vain && is_shrunk(path, held$copy)) restore_shipped_file(path, held$copy, held$place)
    unlink(held$copy)
  }
  script$shrunk <- NULL
}

emit_kept <- function(path, place = statement_place(state$printing)) {
  fields <- list(path = relative_path(path), key = file_key(path))
  emit("kept", fields, place = place)
}
