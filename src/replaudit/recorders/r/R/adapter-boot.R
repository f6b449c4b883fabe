# boot, on which car::Boot() is built too.

boot_hooks <- function() {
  list(
    boot = hook(before = follow_replicates),
    cv.glm = grouped_hook(
      hook(note_cross_validation, needs = c("data", "K", "glmfit", "cost"), sealed = "fully"),
      function(frame) {
        folds <- argument("K", frame) %||% nrow(frame$data)
        has_many_groups(folds) && !state$pinning && !is_given("cost", frame)
      }
    )
  )
}

# boot() draws all its indices first, and then runs the replicates through lapply(). A local
# lapply() makes each replicate a pass, with the draw that belongs to it.
follow_replicates <- function(frame) {
  mark <- mark_of(frame)
  mark$callback <- TRUE
  frame$lapply <- function(replicates, run) {
    each_pass(length(replicates), function(pass) {
      if (!is_between_untraced_calls()) {
        mark$pass_draw <- guarded(emit_draw("boot", replicate_picks(frame, pass)))
      }
      run(replicates[[pass]])
    })
  }
}

# With a parallel back end, each replicate takes its pass and its draw along to its worker.
share_replicates <- function(name) {
  function(frame, caller) {
    if (!identical(mark_of(caller)$name, "boot")) {
      return()
    }
    task <- function(pass) {
      listener <- .AutoloadEnv$.replicate
      if (is.function(listener)) listener(run, pass, id) else run(pass)
    }
    parts <- list(run = frame[[name]], id = guarded(emit("loop")))
    environment(task) <- list2env(parts, parent = baseenv())
    frame[[name]] <- task
  }
}

run_replicate <- function(run, pass, id) {
  loop <- list2env(list(id = id, pass = pass), new_loop())
  mark <- mark_loop(sys.nframe(), loop)
  mark$callback <- TRUE
  mark$pass_draw <- guarded(emit_draw("boot", replicate_picks(environment(run), pass)))
  run(pass)
}

replicate_picks <- function(frame, pass) {
  indices <- get0("i", frame, inherits = FALSE)
  if (is.matrix(indices)) resample_of(indices[pass, ], frame$n, frame$sim != "permutation")
}

note_cross_validation <- function(value, frame, seen) {
  data <- frame$glmfit$model
  if (is.null(data) || nrow(data) != length(frame$s)) {
    return(emit_gap("The folds of cv.glm() could not be matched to the model's rows."))
  }
  draws <- if (frame$K < frame$n) emit_draw("cv.glm")
  metric <- if (is_given("cost", frame)) "cost" else "mse"
  note_numbered_folds("glm", frame_design(data), frame$s, metric, draws = draws, search = NULL)
}
