# readr.

readr_hooks <- function() {
  readers <- c("read_csv", "read_csv2", "read_tsv", "read_delim", "read_table")
  c(
    each(readers, reader_hook("file", list(skip = 0, col_names = TRUE))),
    each(c("write_delim", "write_excel_csv", "write_excel_csv2"), writer_hook("x", "file")),
    list(
      read_rds = hook(after = function(value, frame, seen) load_objects(list(value), frame$file)),
      write_rds = hook(after = function(value, frame, seen) save_objects(list(frame$x), frame$file))
    )
  )
}
