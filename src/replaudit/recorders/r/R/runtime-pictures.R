# Which statement saved each picture, and which chunk of a document drew each plot.

chunk_plots <- ".chunk-plots"

# Devices open their files in C. Each function is given with the argument that names the file.
watch_pictures <- function() {
  saves <- function(name) hook(function(value, frame, seen) note_picture(frame[[name]]))
  bitmaps <- c("png", "jpeg", "tiff", "bmp")
  watch_package("grDevices", c(
    each(c(bitmaps, "svg", "cairo_pdf", "cairo_ps"), saves("filename")),
    each(c("pdf", "postscript"), saves("file"))
  ))
  watch_package("ragg", each(c("agg_png", "agg_jpeg", "agg_tiff"), saves("filename")))
  watch_package("svglite", list(svglite = saves("filename")))
  watch_package("Cairo", list(Cairo = saves("file")))
  watch_package("tikzDevice", list(tikz = saves("file")))
}

# No rows leave by a picture, so a loop that saves some may still be let go.
note_picture <- function(path) {
  if (!is.character(path) || length(path) != 1L || path %in% c("", "Rplots.pdf")) {
    return()
  }
  path <- file.path(normalizePath(dirname(path), "/", mustWork = FALSE), basename(path))
  if (is_inside(path)) {
    write_event("write", claim_ids(1L), c(current_place(), list(path = relative_path(path))))
  }
}

# knitr gives each chunk a device of its own. So does this, in place of the one for Rplots.pdf.
follow_chunks <- function(statement) {
  file <- statement$script$file
  if (!isTRUE(grepl("[.][rq]md$", file, ignore.case = TRUE))) {
    return()
  }
  if (!identical(state$knitted$file, file)) {
    lines <- readLines(file.path(state$root, file), warn = FALSE)
    has <- function(pattern) grepl(pattern, lines, useBytes = TRUE)
    fences <- if (!any(has("global[.]device"))) which(has("^[\t >]*```+ *[{]"))
    if (is.null(state$knitted)) options(device = chunk_device)
    state$knitted <- list(file = file, lines = lines, fences = fences)
  }
  fence <- max(0L, state$knitted$fences[state$knitted$fences <= statement$first])
  chunk <- list(file = file, fence = fence)
  if (!identical(chunk, state$chunk)) {
    state$chunk <- chunk
    if (close_chunk_device()) open_chunk_device()
  }
}

chunk_device <- function(...) guarded(open_chunk_device(), grDevices::pdf(NULL))

open_chunk_device <- function() {
  fence <- state$chunk$fence
  folder <- file.path(state$root, chunk_plots, state$chunk$file)
  dir.create(folder, showWarnings = FALSE, recursive = TRUE)
  grDevices::pdf(
    file.path(gsub("%", "%%", folder, fixed = TRUE), paste0(fence, "-%d.pdf")),
    width = chunk_inches(fence, "width", 7), height = chunk_inches(fence, "height", 5),
    onefile = FALSE
  )
  state$chunk_page <- file.path(folder, paste0(fence, "-1.pdf"))
}

chunk_inches <- function(fence, side, otherwise) {
  lines <- state$knitted$lines[fence + 0:20]
  header <- lines[cumsum(!grepl("^#[|]", lines, useBytes = TRUE)) == 1L]
  pattern <- paste0(".*fig[.-]", side, " *[=:] *([1-9][0-9]?([.][0-9]+)?)([ ,}].*)?$")
  given <- sub(pattern, "\\1", grep(pattern, header, value = TRUE, useBytes = TRUE))
  as.numeric(c(given, otherwise)[1L])
}

# Says whether it did. While the study has a device of its own open, all stay as they are.
close_chunk_device <- function() {
  open <- grDevices::dev.list()
  path <- if (length(open) == 1L) attr(get(".Devices", baseenv())[[open]], "filepath")
  if (!isTRUE(grepl(chunk_plots, path, fixed = TRUE))) {
    return(FALSE)
  }
  grDevices::dev.off()
  page <- state$chunk_page
  if (length(grepRaw("/Count 0 ", readBin(page, "raw", 2^13), fixed = TRUE))) unlink(page)
  TRUE
}
