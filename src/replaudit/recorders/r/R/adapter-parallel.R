# parallel, on which foreach's and future's back ends are built too, and other processes.
#
# A forked worker has the recorder, but what it sends back has no lineage. A cluster's worker and a
# program that the study starts have no recorder.

parallel_hooks <- function() {
  list(
    sendCall = hook(when = sends_work, before = function(frame) {
      emit_gap("This code ran on a cluster's workers, where fits and scores are not traced.")
    }),
    sendMaster = hook(needs = "what", when = outside_models, before = function(frame) {
      lineages <- lapply(traced_leaves(frame$what), function(x) gethash(state$tags, x))
      scorable <- function(lineage) has_predictions(lineage) && is.null(lineage$pending)
      if (any(vapply(lineages, scorable, NA))) {
        emit_gap("A forked worker returned predictions, and their rows were lost on the way.")
      }
    })
  )
}

cluster_setup_calls <- c(
  "makeCluster",
  "makePSOCKcluster",
  "makeForkCluster",
  "clusterExport",
  "clusterSetRNGStream",
  "registerDoParallel",
  "plan"
)

sends_work <- function(frame, caller) {
  running <- vapply(sys.calls(), call_name, "")
  if (any(running %in% cluster_setup_calls) || !outside_models(frame, caller)) {
    return(FALSE)
  }
  depth <- match("clusterEvalQ", running)
  if (is.na(depth)) {
    return(TRUE)
  }
  code <- substitute(expr, sys.frame(depth))
  is.call(code) && !all(called_names(code) %in% c("{", "library", "require", "suppressMessages"))
}

command_hook <- function(name) {
  hook(when = from_study, keeps = name, after = function(value, frame, seen) {
    if (any(grepl("\\b(Rscript|R CMD|R$|python|stata|matlab|julia)", argument(name, frame)))) {
      emit_gap("This starts another program, whose fits and scores are not traced.")
    }
  })
}
