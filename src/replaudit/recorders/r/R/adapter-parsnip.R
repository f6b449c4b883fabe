# parsnip. Its fit speaks for its engine's, whose data it has recoded.

parsnip_hooks <- function() {
  list(
    fit.model_spec = tidy_fit_hook(c("formula", "data"), function(model, frame) {
      formula_design(argument("formula", frame), argument("data", frame))
    }),
    fit_xy.model_spec = tidy_fit_hook(c("x", "y"), function(model, frame) {
      y <- traced_argument("y", frame)
      matrix_design(traced_argument("x", frame), if (is.data.frame(y)) y[[1L]] else y)
    }),
    augment.model_fit = augment_hook()
  )
}

tidy_fit_hook <- function(keeps, design_of) {
  note <- function(model, frame, mark) {
    design <- with_weights(design_of(model, frame), argument("case_weights", frame), "case_weights")
    note_tidy_fit(model, design, mark)
  }
  model_hook(note, c(keeps, "case_weights"), sealed = "fully", understands = "object")
}

parsnip_fit <- function(model) if (inherits(model, "workflow")) model$fit$fit else model

note_tidy_fit <- function(model, design, mark) {
  inner <- parsnip_fit(model)
  engine <- inner$fit
  # The engine counts its incomplete rows in what a recipe has left.
  if (!inherits(model, "workflow") || identical(nrow(model$pre$mold$outcomes), design$rows)) {
    design <- complete_design(design, engine)
  }
  name <- class(inner$spec)[1L]
  draws <- own_draws(name, mark, if (!has_random_step(model)) engine)
  summary <- function(model, fit) emit_summary(engine, fit)
  design <- with_engine_arguments(design, inner$spec)
  fit <- note_fit(model, name, design, spec_settings(inner$spec), draws, own_kind(engine), summary)
  if (!is.null(fit)) {
    remember_model(inner, fit)
    remember_engine(engine, fit)
  }
  fit
}

has_random_step <- function(workflow) {
  steps <- if (inherits(workflow, "workflow")) workflow$pre$actions$recipe$recipe$steps
  any(vapply(steps, function(step) any(startsWith(names(step), "seed")), NA))
}

# What set_engine() hands on to the engine is not understood, but for these.
engine_settings <- c("strata", "penalty.factor", "path_values", "monotone_constraints", "offset")

with_engine_arguments <- function(design, spec) {
  if (!is.null(design)) {
    options <- spec$eng_args[!names(spec$eng_args) %in% engine_settings]
    values <- lapply(options, function(x) argument_value(function() rlang::eval_tidy(x), NULL))
    design$unknown <- unknown_argument(values, design)
  }
  design
}

# A specification holds each setting as code, with the environment in which to find its variables.
spec_settings <- function(spec) {
  options <- compact(c(spec$args, spec$eng_args))
  texts <- vapply(options, function(option) {
    env <- attr(option, ".Environment")
    setting_text(if (is.null(env)) option else unclass(option)[[2L]], env)
  }, "")
  c(spec$engine, names(options), texts)
}

augment_hook <- function() {
  hook(keeps = c("x", "new_data"), sealed = "fully", after = function(value, frame, seen) {
    model <- argument("x", frame)
    data <- argument("new_data", frame)
    n <- nrow(value)
    lineage <- emit_prediction(model_of(model)$id, n, predict_features(data, NULL, n), "new")
    save_prediction(lineage, model_of(model), list(data = data, augments = TRUE))
    added <- setdiff(names(value), names(data))
    for (name in added[startsWith(added, ".pred")]) {
      set_tag(.subset2(value, name), lineage)
    }
    outcome <- intersect(parsnip_fit(model)$preproc$y_var, names(data))
    if (".resid" %in% added && length(outcome) == 1L) {
      set_errors(.subset2(value, ".resid"), list(lineage, tag_of(.subset2(data, outcome))))
    }
  })
}
