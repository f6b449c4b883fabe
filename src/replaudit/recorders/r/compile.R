# Usage: Rscript compile.R RECORDER_FOLDER TARGET_FOLDER
#
# Saves the recorder as byte code. launch.R loads it if REPLAUDIT_COMPILED_R names the target.
folders <- commandArgs(trailingOnly = TRUE)
source(file.path(folders[1L], "R", "runtime-loading.R"), keep.source = FALSE)
compile_recorder(file.path(folders[1L], "R"), folders[2L])
