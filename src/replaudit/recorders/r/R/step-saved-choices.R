# A choice of columns that passes through a file, as a list of names does from script to script.
# Choices and summaries also have a record that the Python recorder reads and writes.

choice_path <- function(path) {
  folder <- normalizePath(dirname(path), "/", mustWork = FALSE)
  side_path(digest_text(file.path(folder, basename(path))), "choice")
}

# Keeps the choices behind the variables that the statement which writes `path` names.
save_choices <- function(path, summaries = NULL) {
  mark <- current_mark()
  if (is.null(mark)) {
    return()
  }
  expect_basis(path)
  named <- if (state$weighing) named_evidence(mark$statement$code, mark$env)
  # A table of data bears the marks of its own choices.
  chosen <- compact(lapply(named, function(known) if (!isTRUE(known$data)) known$chosen))
  record <- choice_path(path)
  share_steps(path, list(chosen = pool_evidence(unlist(chosen)), summary = summaries))
  seen <- compact(lapply(named, `[[`, "seen"))
  if (length(chosen) || length(seen)) {
    saveRDS(list(chosen = chosen, seen = seen), record, compress = FALSE)
  } else {
    unlink(record)
  }
}

saved_choices <- function(path) if (file.exists(choice_path(path))) readRDS(choice_path(path))

# The statement that reads the file depends on them.
restore_choices <- function(path) {
  yield_basis(saved_basis(path))
  saved <- saved_choices(path)
  for (step in c(unlist(saved$chosen), shared_steps(path)$chosen)) {
    note_evidence(step, "chosen")
  }
  for (step in unlist(saved$seen)) {
    note_evidence(step)
  }
}

shared_path <- function(path, extension) {
  trace_path("files", "steps", paste0(relative_path(path), ".", extension))
}

share_steps <- function(path, by_role) {
  by_role <- lapply(by_role, Filter, f = function(step) is.null(step$groups))
  steps <- unlist(by_role, use.names = FALSE)
  if (!length(steps)) {
    return(unlink(shared_path(path, "steps")))
  }
  line <- function(step, role) {
    fields <- c(role, as.integer(isTRUE(step$across)), step$name, step$place$file, step$place$line)
    paste(encode_names(c(fields, length(step$rows), step$columns)), collapse = "\t")
  }
  dir.create(dirname(shared_path(path, "steps")), showWarnings = FALSE, recursive = TRUE)
  writeBin(as.integer(unlist(lapply(steps, `[[`, "rows"))), shared_path(path, "rows"), 4L, "little")
  lines <- unlist(Map(line, steps, rep(names(by_role), lengths(by_role))))
  writeLines(c("R", lines), shared_path(path, "steps"))
}

# The steps behind a file that Python wrote, by their role.
shared_steps <- function(path) {
  record <- shared_path(path, "steps")
  lines <- if (file.exists(record)) readLines(record)
  if (length(lines) < 2L || lines[1L] != "Python") {
    return(NULL)
  }
  records <- lapply(strsplit(lines[-1L], "\t", fixed = TRUE), decode_names)
  counts <- as.integer(vapply(records, `[`, "", 6L))
  rows <- readBin(shared_path(path, "rows"), "integer", sum(counts), endian = "little")
  step <- function(fields, rows) {
    seen <- list(strands = list(new_strand(rows, fields[-(1:6)])))
    place <- list(file = fields[4L], line = as.integer(fields[5L]))
    new_step(fields[3L], list(seen), fields[2L] == "1", place = place)
  }
  steps <- Map(step, records, split(rows, rep(seq_along(counts), counts)))
  split(unname(steps), vapply(records, `[`, "", 1L))
}

# load() assigns to the variables' own names.
restore_named_choices <- function(objects, path) {
  saved <- saved_choices(path)
  for (name in intersect(c(names(saved$chosen), names(saved$seen)), names(objects))) {
    state$weighing <- TRUE
    evidence <- compact(lapply(saved, `[[`, name))
    state$evidence[[name]] <- c(evidence, list(name = name, value = objects[[name]]))
  }
}
