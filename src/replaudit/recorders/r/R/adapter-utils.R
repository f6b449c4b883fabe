# utils: delimited files, data() and the ends of a vector.

utils_hooks <- function() {
  ends <- function(positions) {
    hook(needs = "x", when = is_tagged("x"), after = function(value, frame, x) {
      set_tag(value, take_rows(tag_of(x), positions(row_count(x), row_count(value))))
    })
  }
  c(
    each(c("getS3method", "methods"), without_masks),
    each(c("head.default", "head.matrix", "head.array"), ends(function(n, kept) seq_len(kept))),
    each(
      c("tail.default", "tail.matrix", "tail.array"),
      ends(function(n, kept) n - kept + seq_len(kept))
    ),
    list(
      read.table = reader_hook("file", list(skip = 0, header = TRUE), with_tabs),
      write.table = writer_hook("x", "file"),
      stack.data.frame = hook(after = function(value, frame, seen) {
        set_tag(value$values, end_to_end(columns_of(frame$x)))
      }),
      data = hook(after = note_data, sealed = TRUE)
    )
  )
}

note_data <- function(value, frame, seen) {
  if (!is.character(value)) {
    return()
  }
  for (name in value) {
    x <- get0(name, frame$envir, inherits = FALSE)
    has <- function(path) {
      index <- file.path(path, "Meta", "data.rds")
      file.exists(index) && name %in% sub(" .*", "", as.matrix(readRDS(index))[, 1L])
    }
    path <- Find(has, dirname(frame$paths))
    if (!is.null(path)) note_bundled(x, basename(path), name)
  }
  rebind_shuffled(value, list(frame$envir))
}
