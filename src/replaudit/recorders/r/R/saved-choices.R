# A choice of columns that passes through a file, as a list of names does from script to script.

choice_path <- function(path) {
  folder <- normalizePath(dirname(path), "/", mustWork = FALSE)
  side_path(digest_text(file.path(folder, basename(path))), "choice")
}

# Keeps the choices behind the variables that the statement which writes `path` names.
save_choices <- function(path) {
  mark <- current_mark()
  if (is.null(mark)) {
    return()
  }
  named <- if (state$weighing) named_evidence(mark$statement$code, mark$env)
  # A table of data bears the marks of its own choices.
  chosen <- compact(lapply(named, function(known) if (!isTRUE(known$data)) known$chosen))
  record <- choice_path(path)
  if (length(chosen)) {
    dir.create(dirname(record), showWarnings = FALSE)
    saveRDS(chosen, record, compress = FALSE)
  } else {
    unlink(record)
  }
}

saved_choices <- function(path) if (file.exists(choice_path(path))) readRDS(choice_path(path))

# The statement that reads the file depends on them.
restore_choices <- function(path) {
  for (step in unlist(saved_choices(path))) {
    note_evidence(step, "chosen")
  }
}

# load() assigns to the variables' own names.
restore_named_choices <- function(objects, path) {
  saved <- saved_choices(path)
  for (name in intersect(names(saved), names(objects))) {
    state$evidence[[name]] <- list(chosen = saved[[name]], name = name, value = objects[[name]])
  }
}
