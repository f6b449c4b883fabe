# What knitr and rmarkdown know while they render a document, for code that asks them.

# pandoc's name for a format, by a pattern for its name in the header. Any other format is HTML.
pandoc_formats <- c(
  beamer = "beamer",
  docx = "word|docx|officedown::",
  pptx = "powerpoint|pptx",
  gfm = "github_document|^gfm",
  markdown_strict = "md_document",
  odt = "odt",
  typst = "typst",
  html = "html|distill::",
  latex = "pdf|latex|rticles::|tufte_(handout|book)|_article$"
)

header_lines <- function(path) {
  lines <- read_code(path)
  first(lines, c(grep("^(---|[.]{3})\\s*$", lines)[-1L], 0L)[1L])
}

# The first format under `output:` or `format:`, which is the one that is rendered.
format_named <- function(lines) {
  lines <- grep("^\\s*(#|$)", lines, value = TRUE, invert = TRUE)
  at <- grep("^(output|format)\\s*:", lines)[1L]
  texts <- c(sub("^\\w+\\s*:", "", lines[at]), lines[at + 1L])
  names <- regmatches(texts, regexpr("[[:alpha:]][[:alnum:]._-]*(::[[:alnum:]._]+)?", texts))
  if (!is.na(at) && length(names)) names[1L]
}

document_format <- function(path) {
  beside <- function(name) {
    file <- file.path(c(dirname(path), state$root), name)
    if (any(file.exists(file))) read_code(file[file.exists(file)][1L])
  }
  format_named(header_lines(path)) %||%
    if (is_quarto(path)) {
      format_named(beside("_quarto.yml"))
    } else {
      format_named(c("output:", beside("_output.yml")))
    }
}

is_quarto <- function(path) grepl("[.]qmd$", path, ignore.case = TRUE)

# `format` is the one that the caller of render() asked for.
knit_settings <- function(path, format = NULL) {
  settings <- list(output.dir = dirname(path))
  if (grepl("[.]rnw$", path, ignore.case = TRUE)) {
    return(c(settings, out.format = "latex"))
  }
  format <- format %||% document_format(path) %||% "html_document"
  fitting <- vapply(pandoc_formats, grepl, NA, format)
  c(settings, compact(list(
    out.format = "markdown",
    rmarkdown.pandoc.to = c(names(pandoc_formats)[fitting], "html")[1L],
    rmarkdown.pandoc.from = "markdown+autolink_bare_uris+tex_math_single_backslash",
    rmarkdown.version = 2L,
    rmarkdown.runtime = "static",
    rmarkdown.df_print = "default",
    bookdown.internal.label = if (grepl("^(bookdown|papaja)::", format)) TRUE,
    quarto.version = if (is_quarto(path)) 1
  )))
}

# Makes `path` the document that is being knitted, and gives a function that undoes that.
enter_knitting <- function(path, format = NULL) {
  before <- state$knitting
  show_knitting(list(path = path, settings = knit_settings(path, format)))
  function() show_knitting(before)
}

show_knitting <- function(knitting) {
  state$unset <- lapply(state$knitting$settings, function(value) NULL)
  state$knitting <- knitting
  options(knitr.in.progress = if (!is.null(knitting)) TRUE)
  state$spares$knitr$opts_knit$set(c(state$unset, knitting$settings))
  if (isNamespaceLoaded("knitr")) tell_knitr()
  if (isNamespaceLoaded("rmarkdown")) tell_rmarkdown()
}

tell_knitr <- function(...) {
  knitr <- asNamespace("knitr")
  settings <- state$knitting$settings
  knitr$opts_knit$set(c(state$unset[setdiff(names(state$unset), names(settings))], settings))
  knitr$opts_current$restore(if (length(settings)) knitr$opts_chunk$get() else list())
}

tell_rmarkdown <- function(...) {
  path <- state$knitting$path
  rmarkdown <- asNamespace("rmarkdown")
  header <- tryCatch(if (length(path)) rmarkdown$yaml_front_matter(path), error = function(e) NULL)
  for (env in c(rmarkdown, attached_copy("rmarkdown"))) rebind("metadata", as.list(header), env)
}

watch_knitting <- function() {
  setHook(packageEvent("knitr", "onLoad"), function(...) guarded(tell_knitr()))
  setHook(packageEvent("rmarkdown", "onLoad"), function(...) guarded(tell_rmarkdown()))
  watch_package("knitr", list(knit = prologue(begin_knit)))
  watch_package("xfun", list(cache_rds = prologue(function(frame, caller) frame$rerun <- TRUE)))
  patch("base", "lazyLoad", hook(when = is_chunk_cache, after = note_chunk_cache))
}

# Only a whole document is run in knitr's place. Text is knitted, and code extracted, by knitr.
begin_knit <- function(frame, caller) {
  if (!isTRUE(frame$tangle) && is.null(frame$text)) {
    answer(render_document(frame$input, envir = frame$envir))
  }
}

is_chunk_cache <- function(frame, caller) {
  grepl("_[0-9a-f]{32}$", frame$filebase[1L]) && is_shipped(paste0(frame$filebase[1L], ".rdb"))
}

# Chunks always run again. But a document may load their cache itself, and what it then prints was
# not computed, unless a statement assigns it afresh.
note_chunk_cache <- function(value, frame, seen) {
  what <- "a result that was loaded from knitr's shipped cache, and not computed again,"
  names <- names(readRDS(paste0(frame$filebase, ".rdx"))$variables)
  state$stale[names[!startsWith(names, ".")]] <- list(lost_lineage(what)$lost)
  message <- "This loads results from knitr's shipped cache. They do not count as rerun."
  emit_once("gap", message)
}

# `read_chunk()` names stretches of a script, which run where a document has a chunk of that label.
read_chunks <- function(path, lines = NULL, labels = NULL, from = NULL, to = NULL, ...) {
  script <- if (missing(path)) {
    load_script(file.path(state$root, current_place()$file), lines = lines)
  } else {
    load_script(input_path(path))
  }
  lines <- lines %||% read_code(input_path(path))
  number <- function(at) if (is.character(at)) vapply(at, function(x) grep(x, lines)[1L], 0) else at
  if (is.null(labels)) {
    marker <- "^(#|--)+\\s*(@knitr|----+)(.*?)-*\\s*$"
    from <- grep(marker, lines)
    labels <- gsub("^[\"' ]+|[\"' ]+$", "", sub(",.*", "", sub(marker, "\\3", lines[from])))
  }
  from <- number(from %||% 1L)
  to <- number(to) %||% c(from[-1L] - 1L, length(lines))
  for (k in which(nzchar(labels))) {
    state$read_chunks[[labels[k]]] <- list(script = script, from = from[k], to = to[k])
  }
  invisible()
}

run_read_chunk <- function(label) {
  chunk <- state$read_chunks[[label]]
  script <- chunk$script
  starts <- vapply(script$statements, `[[`, 0, "first")
  for (k in which(starts >= chunk$from & starts <= chunk$to)) {
    if (k > 1L && is.null(script$inputs)) guarded(note_entry(script))
    attempt_statement(script, k, parent.frame(), printing = TRUE)
  }
}
