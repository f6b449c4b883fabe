# caret's train(). Its resampling is recorded from the indices that it returns, whichever workers
# ran it.

training_hook <- function(design_of, keeps = NULL, collects = NULL) {
  note <- function(model, frame, mark) {
    design <- design_of(model, frame, mark)
    if (!is.null(design)) note_training(model, frame, mark, design)
  }
  # The last of these go on to the model, and change none of its rows.
  understands <- c(
    c(if (isTRUE(collects)) frame_arguments, "tuneGrid", "contrasts"),
    c("strata", "sampsize", "offset", "penalty.factor", "var.monotone", "start")
  )
  model_hook(note, c(keeps, "weights", "trControl"), collects, "fully", understands)
}

training_entries <- function() {
  # train() seeds each fit itself, so only the fit shows whether its model draws.
  fitting <- hook(before = function(frame) random_state(), after = function(value, frame, before) {
    mark <- find_mark("fitting")
    if (!is.null(mark)) mark$model_drew <- has_drawn(before)
  })
  list(
    train.formula = training_hook(function(model, ...) called_design(...), collects = TRUE),
    train.default = training_hook(function(model, ...) called_design(..., "x", "y"), c("x", "y")),
    train.recipe = training_hook(keeps = c("x", "data"), function(model, frame, mark) {
      design <- recipe_design(model$recipe, argument("data", frame))
      design$values <- NULL
      design
    }),
    createModel = fitting,
    rec_model = fitting
  )
}

undrawn_methods <- c("LOOCV", "timeslice", "none", "oob")

note_training <- function(model, frame, mark, design) {
  name <- sprintf("train(%s)", model$method)
  control <- model$control
  # Many of its methods pass over weights.
  if (!"wts" %in% all.names(body(model$modelInfo$fit))) {
    design$left_out <- NULL
  }
  asked <- passed_argument("trControl", frame)
  drawn <- is.null(asked$index) && !control$method %in% undrawn_methods
  random <- isTRUE(mark$model_drew) &&
    !is.list(asked$seeds) &&
    (!is.null(control$sampling) || is_random_model(model$finalModel))
  mark$began <- mark$random
  draws <- if (drawn || random) own_draws(name, mark)
  candidates <- max(NROW(model$results), 1L)
  if (!control$method %in% c("none", "oob") && length(control$index) == length(control$indexOut)) {
    predictions <- note_folds(
      name,
      design,
      control$index,
      control$indexOut,
      model$metric,
      model$resample[[model$metric]][match(names(control$index), model$resample$Resample)],
      if (drawn) draws,
      replace = grepl("boot", control$method),
      search = candidates
    )
    tag_saved_predictions(model$pred, control, design, predictions)
  }
  final <- control$indexFinal %||% seq_len(design$rows)
  draws <- if (random || candidates > 1L) draws
  fit <- note_fit(model, name, only_rows(design, final), call_settings(frame), draws)
  # `sampling` and a recipe's steps may change the final model's rows out of sight.
  hidden <- !is.null(control$sampling) || length(model$recipe$steps)
  own <- if (hidden) "unknown" else own_kind(model$finalModel)
  remember_engine(model$finalModel, kept_design(fit, final), own)
}

# With `savePredictions`, each row of `saved` is one held-out row of one resample.
tag_saved_predictions <- function(saved, control, design, predictions) {
  if (!is.data.frame(saved) || is.null(saved$rowIndex)) {
    return()
  }
  sizes <- lengths(control$indexOut)
  rows <- unlist(control$indexOut)
  positions <- match(saved$rowIndex, rows)
  if (!is.null(saved$Resample)) {
    positions <- match(
      paste(saved$Resample, saved$rowIndex),
      paste(rep(names(control$index), sizes), rows)
    )
  }
  lineage <- take_rows(concatenate(predictions, sizes), positions)
  for (name in intersect(c("pred", levels(saved$obs)), names(saved))) {
    set_tag(saved[[name]], lineage)
  }
  set_tag(saved$obs, take_rows(design$outcome, saved$rowIndex))
}
