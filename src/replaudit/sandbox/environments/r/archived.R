# Prints each file that CRAN's Meta/archive.rds lists, with its day. Runs in the sandbox, on base R.

archive <- readRDS(commandArgs(trailingOnly = TRUE))
files <- unlist(lapply(archive, attr, "row.names"), use.names = FALSE)
seconds <- unlist(lapply(archive, .subset2, "mtime"), use.names = FALSE)
writeLines(c("", paste(files, format(.POSIXct(as.numeric(seconds), "UTC"), "%Y-%m-%d"))))
