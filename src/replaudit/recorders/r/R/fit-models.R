# Fits, and the models that they give.

# Changing a model, as `m$call <- x` does, copies it and leaves these parts where they are.
model_parts <- c("coefficients", "frame", "forest", "beta", "wts", "SV", "scaling", "tables")

model_keys <- function(model) {
  parts <- if (is.list(model)) .subset(model, model_parts[model_parts %in% names(model)])
  c(parts[lengths(parts) > 0L], list(model))
}

model_of <- function(model) {
  if (!is.object(model) || is.data.frame(model) || is.atomic(model)) {
    return(NULL)
  }
  for (key in c(list(model), model_keys(model))) {
    known <- gethash(state$models, key)
    if (!is.null(known)) return(known)
  }
  NULL
}

remember_model <- function(model, fit) {
  if (is.null(fit)) {
    return()
  }
  fit$age <- state$observations
  # A small part will do as the key, and does not keep the whole model alive. But a model that was
  # given a new series shares those parts with the earlier one.
  keys <- if (is.null(fit$series)) model_keys(model) else list(model)
  sethash(state$models, keys[[1L]], fit)
  state$held <- state$held + 10 * fit$rows
}

# What a model is fitted to. `values` are the outcome and the features, for its digest and replays.
design <- function(outcome, features, terms, values, formula = NULL) {
  list(
    rows = row_count(outcome),
    outcome = merge_lineages(list(lineage_of(outcome))),
    features = joint_lineage(features),
    terms = terms,
    values = values,
    given = list(outcome = outcome, features = features),
    formula = formula
  )
}

frame_design <- function(frame) {
  terms <- attr(frame, "terms")
  columns <- columns_of(frame)
  factors <- attr(terms, "factors")
  used <- if (length(factors)) which(rowSums(factors) > 0L)
  values <- columns[names(columns) != "(weights)"]
  whole <- design(columns[[1L]], columns[used], attr(terms, "term.labels"), values, terms)
  whole$omitted <- attr(frame, "na.action")
  with_weights(whole, columns[["(weights)"]])
}

matrix_design <- function(x, y, weights = NULL) {
  ensure_source(x, "x")
  ensure_source(y, "y")
  with_weights(design(y, list(x), colnames(x), c(list(y), columns_of(x))), weights)
}

given_design <- function(x, y, frame, weights = "weights") {
  given <- lapply(c(x, y), traced_argument, frame)
  if (length(compact(given)) < 2L) {
    return(NULL)
  }
  matrix_design(given[[1L]], given[[2L]], argument(weights, frame))
}

take_design <- function(design, positions, draws) {
  take <- taker(positions, draws)
  design[c("outcome", "features")] <- lapply(design[c("outcome", "features")], take)
  design$rows <- length(positions)
  design$values <- design$weights <- NULL
  design$left_out <- design$left_out[positions]
  if (!is.null(design$given)) {
    design$given$rows <- design$given$rows[positions] %||% positions
  }
  design
}

# A `final` fit repeats the last one of a search at its place.
emit_fit <- function(name, design, settings = NULL, draws = NULL, search = NULL, final = FALSE) {
  whole <- understood_design(design)
  chosen <- choice_ids(whole$features, whole$outcome)
  whole$features <- with_step_ids(whole$features, whole$outcome, chosen)
  design <- fitted_design(whole)
  digest <- if (!is.null(design$values) && is.null(state$taint)) fit_digest(design)
  response <- if (!is.null(design$formula)) design$formula[[2L]]
  settings <- recall(
    list("settings", name, response, design$terms, settings),
    digest_text(c(name, if (!is.null(response)) deparse(response), design$terms, settings))
  )
  state$rated <- TRUE
  place <- current_place()
  id <- emit(
    "fit",
    place = place,
    list(
      model = name,
      rows = design$rows,
      outcome = lineage_json(design$outcome),
      features = lineage_json(design$features),
      terms = as_array(first(design$terms, 64L)),
      settings = settings,
      digest = digest,
      draws = as_array(draws),
      search = search,
      chosen = running_choices(design$terms),
      weightless = design$weightless,
      order = as_array(design$arima_order)
    )
  )
  note_run_rows(design$outcome, predicts = FALSE)
  sample_fit(id, paste(name, search, final), design, place)
  if (is.null(search)) {
    note_model_evidence(name, design, place)
    note_regression(design)
  }
  fit <- list(id = id, name = name, settings = settings, outcome = with_step_ids(whole$outcome))
  c(fit, whole[names(whole) %in% c("rows", "features", "left_out", "unknown")])
}

# Digests tell whether a loop's fits differ. Once that is known, only a loop around it needs more.
fit_digest <- function(design) {
  loops <- find_marks("loop")
  if (!length(loops)) {
    return(NULL)
  }
  loop <- loops[[1L]]$loop
  key <- paste("fit", current_mark()$statement$id)
  seen <- loop$seen[[key]]
  varies <- length(unique(seen)) > 1L && loop$pass > events_per_place
  if (varies && length(loops) == 1L && !length(state$outer_passes)) {
    return(NULL)
  }
  digest <- digest_rows(c(design$values, design$weights), design$rows)
  # The first fit of each pass, as a pass may make several that differ.
  if (length(seen) == loop$pass - 1L && loop$pass <= events_per_place) {
    loop$seen[[key]] <- c(seen, digest)
  }
  digest
}

# The options in a model's call, with the values of those that are named by a variable.
call_settings <- function(frame) {
  mark <- mark_of(frame)
  options <- call_arguments(mark, c("formula", "form", "data", "x", "y", "subset", "weights"))
  options[!vapply(options, is.language, NA) & lengths(options) > 8L] <- ""
  paste(names(options), vapply(options, setting_text, "", mark$caller))
}

# A setting's code, with the values of the short variables that it names in `env`.
setting_text <- function(code, env) {
  values <- lapply(if (!is.null(env)) all.vars(code), function(name) {
    value <- settled_variable(name, env)
    if (is.atomic(value) && length(value) <= 8L) value
  })
  text <- if (is.symbol(code)) as.character(code) else deparse(code, nlines = 4L)
  paste(c(text, unlist(values)), collapse = " ")
}

# The arguments that a model frame takes in.
frame_arguments <- c("data", "subset", "weights", "offset")

# The design of a function that takes a formula, unless `x` and `y` name its data.
called_design <- function(frame, mark, x = NULL, y = NULL) {
  design <- if (!is.null(x)) given_design(x, y, frame)
  design %||% if (has_response(mark$model_frame)) frame_design(mark$model_frame)
}

has_response <- function(model_frame) isTRUE(attr(attr(model_frame, "terms"), "response") == 1L)

# A hook for a fitting function. `fields` gives the kind of prediction in parts of the model, and
# `also(model, frame, fit)` records anything more. It `understands` the arguments named, beside its
# data and weights.
fit_hook <- function(
  name,
  x = NULL,
  y = NULL,
  fields = NULL,
  also = NULL,
  sealed = TRUE,
  understands = NULL
) {
  note <- function(model, frame, mark) {
    design <- called_design(frame, mark, x, y)
    if (is.null(design) || is.data.frame(model)) {
      return()
    }
    # A binomial row with no trials has no weight either.
    design <- with_weights(design, if (is.list(model)) .subset2(model, "prior.weights"), "trials")
    fit <- note_called_fit(model, name, design, frame, own_draws(name, mark, model), fields)
    if (!is.null(also)) also(model, frame, fit)
  }
  framed <- if (is.null(x)) TRUE
  keeps <- c(x, y, "weights", if (!is.null(also)) understands)
  model_hook(note, keeps, framed, sealed, c(understands, if (is.null(x)) frame_arguments))
}

# A hook for a function that prunes or grows the model in `name`, unless it is given other `data`.
continuing_hook <- function(name, data = NULL) {
  hook(
    needs = name,
    sealed = TRUE,
    before = function(frame) if (is.null(data) || !is_given(data, frame)) model_of(frame[[name]]),
    after = function(value, frame, fit) if (!is.null(fit)) remember_engine(value, fit)
  )
}
