# readr.

readr_hooks <- function() {
  options <- list(skip = 0, col_names = TRUE)
  c(
    each(c("read_csv", "read_csv2", "read_delim"), reader_hook("file", options, as_tsv)),
    each(c("read_tsv", "read_table"), reader_hook("file", options)),
    each(c("write_delim", "write_excel_csv", "write_excel_csv2"), writer_hook("x", "file")),
    list(
      read_rds = hook(after = function(value, frame, seen) load_objects(list(value), frame$file)),
      write_rds = hook(after = function(value, frame, seen) save_objects(list(frame$x), frame$file))
    )
  )
}
