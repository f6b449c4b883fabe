# R Markdown, Quarto, Sweave and notebooks, whose plain code is prepared before the run.

plain_code_of <- function(path) {
  folder <- Sys.getenv("REPLAUDIT_CODE")
  plain <- file.path(folder, relative_path(path))
  if (nzchar(folder) && utils::file_test("-f", plain)) plain
}

read_code <- function(path) {
  lines <- sub("^\ufeff", "", readLines(path, warn = FALSE), useBytes = TRUE)
  iconv(lines, if (all(validUTF8(lines))) "UTF-8" else "latin1", "UTF-8", sub = "byte")
}

# The `params` of a YAML header: `name: value`, or a name with a `value:` or a list below it.
header_params <- function(path) {
  lines <- header_lines(path)
  start <- match(TRUE, grepl("^params:\\s*$", lines))
  if (is.na(start)) {
    return(NULL)
  }
  lines <- lines[-seq_len(start)]
  lines <- first(lines, match(TRUE, grepl("^[^ \t#]", lines), length(lines) + 1L) - 1L)
  entry <- "^(\\s+)(?:([[:alnum:]_.]+):\\s*|- +)(.*)"
  entries <- Filter(length, regmatches(lines, regexec(entry, lines, perl = TRUE)))
  params <- list()
  listing <- FALSE
  for (entry in entries) {
    if (!nzchar(entry[3L])) {
      if (listing) params[[name]] <- c(params[[name]], yaml_value(entry[4L]))
      next
    }
    outer <- entry[2L] == entries[[1L]][2L]
    listing <- outer || entry[3L] == "value"
    if (outer) {
      name <- entry[3L]
    }
    if (listing && nzchar(entry[4L])) {
      params[[name]] <- yaml_value(entry[4L])
    }
  }
  params
}

yaml_value <- function(text) {
  if (grepl("^!(r|expr) ", text)) {
    return(str2lang(sub("^\\S+ ", "", text)))
  }
  if (grepl("^[\"']", text)) {
    return(sub("^([\"'])(.*)\\1.*", "\\2", text))
  }
  text <- trimws(sub("\\s#.*", "", text))
  if (startsWith(text, "[")) {
    return(unlist(lapply(trimws(strsplit(gsub("[][]", "", text), ",")[[1L]]), yaml_value)))
  }
  switch(tolower(text), true = , yes = TRUE, false = , no = FALSE,
    utils::type.convert(text, as.is = TRUE)
  )
}

# Gives a function to call at the document's end.
begin_document <- function(path, env, given = NULL, format = NULL) {
  # A script that first sources the rest of its session has plain code too.
  is_knitted <- grepl("[.](rmd|qmd|rnw)$", path, ignore.case = TRUE)
  # A document that was knitted by hand had knitr attached.
  list2env(state$spares$knitr, .AutoloadEnv)
  params <- lapply(guarded(header_params(path)), eval, env)
  params[names(given)] <- given
  if (length(params)) assign("params", params, env)
  leave <- if (is_knitted) guarded(enter_knitting(normalizePath(path, "/"), format))
  function() if (!is.null(leave)) guarded(leave())
}

render_document <- function(input, ..., params = NULL, envir = parent.frame()) {
  force(envir)
  path <- normalizePath(input_path(input), "/", mustWork = TRUE)
  if (is.null(plain_code_of(path)) && !grepl("[.][rR]$", path)) {
    intervene(sprintf("%s was not rendered, as no R code was found in it.", relative_path(path)))
    return(invisible(path))
  }
  intervene(sprintf("The code of %s was run without rendering it.", relative_path(path)))
  options <- dot_codes(environment())
  caller <- parent.frame()
  option <- function(name) eval(options[[name]], caller)
  format <- format_asked(options, caller)
  leave <- begin_document(path, envir, params %||% option("execute_params"), format)
  on.exit(leave())
  before <- setwd(option("knit_root_dir") %||% option("execute_dir") %||% dirname(path))
  on.exit(setwd(before), add = TRUE)
  run_script(load_script(path), envir)
  invisible(path)
}

# A call such as `pdf_document()` is only read, as it would look for pandoc.
format_asked <- function(options, caller) {
  unnamed <- options[!nzchar(names(options) %||% character(length(options)))]
  code <- options[["output_format"]] %||% if (length(unnamed)) unnamed[[1L]]
  is_named <- is.call(code) && any(vapply(pandoc_formats, grepl, NA, deparse(code[[1L]])[1L]))
  format <- if (is_named) deparse(code[[1L]]) else eval_quietly(code, caller)
  if (is.character(format) && length(format) && !format[1L] %in% c("all", "default")) format[1L]
}

# Stands before a chunk that has a condition. `last` is the chunk's last line.
chunk_runs <- function(condition, last) {
  script <- current_mark()$statement$script
  if (isFALSE(condition)) script$skipped_lines <- last
  invisible()
}

leave_document <- function(...) {
  marks <- find_marks("statement")
  outermost <- Position(function(mark) isTRUE(mark$runs_script), marks)
  guarded(note_skip("exit", remaining_stretches(marks[seq_len(outermost)])))
  marks[[outermost]]$statement$script$skipped_lines <- Inf
  invisible()
}

option_store <- function() {
  values <- list()
  list(
    set = function(...) {
      given <- if (is.null(...names()) && ...length() == 1L) ..1 else list(...)
      invisible(values <<- utils::modifyList(values, as.list(given)))
    },
    get = function(name, ...) if (missing(name)) values else values[[name]]
  )
}

# knitr would run the chunks that follow in `root.dir`.
follow_root_dir <- function(code, env) {
  if (is.call(code) && "root.dir" %in% names(code) && "opts_knit" %in% all.names(code[[1L]])) {
    folder <- eval(code[[1L]][[2L]], env)$get("root.dir")
    if (is.character(folder)) setwd(folder)
  }
}
