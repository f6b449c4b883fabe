# Usage: Rscript launch.R SCRIPT [ARG...]
#        Rscript launch.R -e EXPR [-e EXPR...] [ARG...]
#
# The recorder is sourced, so that nothing has to be installed in the study's R. As in a package,
# base comes first in its scope, so neither the study nor the masks can get in its way.
local(
  {
    launcher <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE)[1L])
    folder <- dirname(gsub("~+~", " ", launcher, fixed = TRUE))
    recorder <- new.env(parent = .BaseNamespaceEnv, size = 8191L)
    source(file.path(folder, "R", "runtime-loading.R"), recorder, keep.source = FALSE)
    recorder$load_recorder(recorder, file.path(folder, "R"))
    recorder$state$launcher <- normalizePath(file.path(folder, "launch.R"))
    if (nzchar(Sys.getenv("REPLAUDIT_REPLAY"))) recorder$serve_replays else recorder$record
  },
  new.env(parent = baseenv())
)(commandArgs(trailingOnly = TRUE))
