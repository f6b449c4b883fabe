# Packages that read Stata, SPSS, SAS, Excel and Arrow files.

format_packages <- function() {
  haven_readers <- c("read_dta", "read_stata", "read_sav", "read_spss", "read_por", "read_xpt")
  foreign_readers <- c("read.dta", "read.spss", "read.xport", "read.dbf", "read.arff")
  excel_readers <- c("read_excel", "read_xls", "read_xlsx")
  arrow_readers <- c("read_parquet", "read_feather", "read_ipc_file", "read_csv_arrow")
  zappers <- paste0("zap_", c("labels", "label", "formats", "missing", "empty", "widths"))
  sheet <- list(sheet = 1, range = "", skip = 0, col_names = TRUE)
  workbook <- list(sheet = 1, startRow = 1, colNames = TRUE, rows = "")
  list(
    haven = c(
      each(haven_readers, reader_hook("file", list(skip = 0), as_tibble)),
      each(c(zappers, "labelled"), relabelling_hook()),
      each(c("as_factor.haven_labelled", "as_factor.data.frame"), relabelling_hook()),
      each(c("write_dta", "write_sav"), writer_hook("data", "path")),
      list(read_sas = reader_hook("data_file", list(skip = 0)))
    ),
    foreign = c(
      each(foreign_readers, reader_hook("file", tabbed = as_frame)),
      list(write.dta = writer_hook("dataframe", "file"))
    ),
    readstata13 = list(
      read.dta13 = reader_hook("file", list(select.rows = ""), as_frame),
      save.dta13 = writer_hook("data", "file")
    ),
    readxl = each(excel_readers, reader_hook("path", sheet, as_tibble)),
    openxlsx = list(
      read.xlsx = reader_hook("xlsxFile", workbook, as_frame),
      write.xlsx = writer_hook("x", "file")
    ),
    writexl = list(write_xlsx = writer_hook("x", "path")),
    rio = list(
      import = reader_hook("file", list(which = 1), as_frame),
      export = writer_hook("x", "file")
    ),
    arrow = c(
      each(arrow_readers, reader_hook("file", list(skip = 0))),
      each(c("write_parquet", "write_feather"), writer_hook("x", "sink"))
    )
  )
}

# For a function that changes the labels of a column, or of each column of a table.
relabelling_hook <- function() {
  hook(needs = "x", before = function(frame) column_tags(frame$x), function(value, frame, tags) {
    if (length(columns_of(value)) == length(tags)) set_column_tags(value, tags)
  })
}
