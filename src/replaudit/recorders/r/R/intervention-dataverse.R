# Dataverse exports a table as a tab-separated .tab, in place of the file that the authors read.

dataverse_originals <- "[.](csv|tsv|dta|sav|por|xlsx?|rdata|rda)$"
labelled_originals <- "[.](dta|sav|por|rdata|rda)$"

is_tab <- function(path) grepl("[.]tab$", path, ignore.case = TRUE)

# The file to read, where the .tab `found` stands for `asked`.
stand_in_tab <- function(asked, found) {
  if (grepl(labelled_originals, asked, ignore.case = TRUE)) {
    message <- sprintf(
      "Dataverse's %s has no value labels, so results that use them may differ. %s",
      relative_path(found), "For an exact rerun, download the data in their original format."
    )
    emit_once("intervention", message, "labels", list(unlabelled = TRUE))
  }
  requoted(found)
}

# Dataverse puts a backslash before a quote in a text, where R's readers expect a second quote.
requoted <- function(path) {
  lines <- readLines(path, warn = FALSE)
  escaped <- grep("\\", lines, fixed = TRUE, useBytes = TRUE)
  if (!length(escaped)) {
    return(path)
  }
  fields <- strsplit(paste0(lines[escaped], "\t"), "\t", fixed = TRUE, useBytes = TRUE)
  lines[escaped] <- vapply(fields, function(own) paste(unescaped(own), collapse = "\t"), "")
  copy <- file.path(tempdir(), file_key(path), basename(path))
  dir.create(dirname(copy), showWarnings = FALSE)
  writeLines(lines, copy, useBytes = TRUE)
  state$originals[[normalizePath(copy, "/")]] <- normalizePath(path, "/")
  copy
}

unescaped <- function(fields) {
  quoted <- grepl("^\"(?:[^\"\\\\]++|\\\\.)*+\"$", fields, perl = TRUE, useBytes = TRUE)
  # A backslash that is text is set aside, so that it escapes nothing.
  meanings <- c(
    "\\\\" = "\1", "\\\"" = "\"\"", "\\t" = "\t", "\\n" = "\n", "\\r" = "\r", "\1" = "\\"
  )
  texts <- fields[quoted]
  for (escape in names(meanings)) {
    texts <- gsub(escape, meanings[[escape]], texts, fixed = TRUE, useBytes = TRUE)
  }
  replace(fields, quoted, texts)
}

read_tab <- function(path) utils::read.delim(path, check.names = FALSE)

as_frame <- function(frame, path) answer(read_tab(path))

as_tibble <- function(frame, path) answer(asNamespace("tibble")$as_tibble(read_tab(path)))

as_tsv <- function(frame, path) {
  options <- c("col_names", "col_types", "na", "skip", "n_max", "show_col_types")
  given <- mget(Filter(function(name) is_given(name, frame), options), frame)
  answer(do.call(asNamespace("readr")$read_tsv, c(path, given)))
}

# The .tab has lost the object's name, and the file's is the likeliest.
as_loaded <- function(frame, path) {
  name <- tools::file_path_sans_ext(basename(path))
  assign(name, read_tab(path), frame$envir)
  answer(invisible(name))
}

with_tabs <- function(frame, path) list2env(list(sep = "\t", dec = ".", quote = "\""), frame)
