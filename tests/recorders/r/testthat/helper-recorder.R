# Sourced as launch.R does it, so that the tests need no installed package.
for (file in list.files(Sys.getenv("RECORDER_SOURCES"), full.names = TRUE)) {
  sys.source(file, environment())
}
reset_state()

rows_of <- function(lineage) lapply(lineage$strands, `[[`, "rows")
