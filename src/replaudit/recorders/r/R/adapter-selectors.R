# Packages that rank or choose columns by the outcome. The models that they try are their own.

selector_packages <- function() {
  filters <- c("information.gain", "gain.ratio", "symmetrical.uncertainty", "chi.squared")
  list(
    Boruta = list(Boruta.default = column_judge_hook("Boruta", "chosen")),
    VSURF = list(VSURF.default = column_judge_hook("VSURF", "chosen")),
    leaps = list(
      regsubsets.default = column_judge_hook("regsubsets", "chosen"),
      regsubsets.formula = column_judge_hook("regsubsets", "chosen", NULL)
    ),
    FSelector = sapply(c(filters, "cfs", "relief"), simplify = FALSE, function(name) {
      column_judge_hook(name, "chosen", NULL)
    })
  )
}

# It takes a formula, unless `arguments` name its data.
column_judge_hook <- function(name, kind, arguments = c("x", "y")) {
  model_frame_hook(keeps = arguments, sealed = "fully", function(value, frame, data) {
    given <- if (is.null(arguments)) data else lapply(arguments, traced_argument, frame)
    lineages <- lapply(rev(columns_of(given)), function(x) side_by_side(parts_of(x)))
    lineages <- Filter(has_rows, lineages)
    step <- if (length(lineages)) new_step(name, lineages, across = TRUE)
    note_evidence(step, kind)
    note_subsets(step, value, if (is.null(arguments)) data else given[[1L]])
    if (is_unknown_model(value)) {
      design <- if (is.null(arguments)) frame_design(data) else given_design("x", "y", frame)
      note_fit(value, name, design, call_settings(frame), NULL, summary = emit_estimates)
    }
  })
}
