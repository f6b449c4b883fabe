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
  fit$age <- state$observations
  # A small part will do as the key, and does not keep the whole model alive.
  keys <- model_keys(model)
  sethash(state$models, keys[[1L]], fit)
  state$held <- state$held + 10 * fit$rows
}

# What a model is fitted to. `values` are the columns that go into its digest.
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
  design(columns[[1L]], columns[used], attr(terms, "term.labels"), columns, terms)
}

matrix_design <- function(x, y, weights = NULL) {
  ensure_source(x, "x")
  ensure_source(y, "y")
  design(y, list(x), colnames(x), c(list(y), columns_of(x), list(weights)))
}

given_design <- function(x, y, frame) {
  given <- lapply(c(x, y), traced_argument, frame)
  if (length(compact(given)) < 2L) {
    return(NULL)
  }
  weights <- if (is.symbol(argument_code("weights", frame))) argument("weights", frame)
  matrix_design(given[[1L]], given[[2L]], weights)
}

take_design <- function(design, positions, draws) {
  take <- taker(positions, draws)
  design[c("outcome", "features")] <- lapply(design[c("outcome", "features")], take)
  design$rows <- length(positions)
  design$values <- NULL
  if (!is.null(design$given)) {
    design$given$rows <- design$given$rows[positions] %||% positions
  }
  design
}

# A `final` fit repeats the last one of a search at its place.
emit_fit <- function(name, design, settings = NULL, draws = NULL, search = NULL, final = FALSE) {
  chosen <- choice_ids(design$features, design$outcome)
  design$features <- settled(design$features, design$outcome, chosen)
  digest <- if (!is.null(design$values) && is.null(state$taint)) fit_digest(design)
  response <- if (!is.null(design$formula)) design$formula[[2L]]
  settings <- recall(
    list("settings", name, response, design$terms, settings),
    digest_text(c(name, if (!is.null(response)) deparse(response), design$terms, settings))
  )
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
      search = search
    )
  )
  sample_fit(id, paste(name, search, final), design, place)
  if (is.null(search)) {
    note_model_evidence(name, design, place)
  }
  outcome <- settled(design$outcome)
  fit <- list(id = id, name = name, settings = settings, outcome = outcome)
  c(fit, design[c("rows", "features")])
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
  digest <- digest_rows(design$values, design$rows)
  # The first fit of each pass, as a pass may make several that differ.
  if (length(seen) == loop$pass - 1L && loop$pass <= events_per_place) {
    loop$seen[[key]] <- c(seen, digest)
  }
  digest
}

# The options in a model's call, with the values of those that are named by a variable.
call_settings <- function(frame) {
  mark <- mark_of(frame)
  call <- match.call(sys.function(mark$depth), sys.call(mark$depth), envir = mark$caller)
  options <- as.list(call)[-1L]
  options <- options[
    !names(options) %in% c("formula", "form", "data", "x", "y", "subset", "weights")
  ]
  vapply(
    seq_along(options),
    function(k) {
      code <- options[[k]]
      if (!is.language(code) && length(code) > 8L) {
        return(names(options)[k])
      }
      values <- lapply(all.vars(code), function(name) {
        value <- if (!is_open_argument(name, mark$caller)) peek_variable(name, mark$caller)
        if (is.atomic(value) && length(value) <= 8L) value
      })
      text <- if (is.symbol(code)) as.character(code) else deparse(code, nlines = 4L)
      paste(c(names(options)[k], text, unlist(values)), collapse = " ")
    },
    ""
  )
}

# A hook for a fitting function. It takes a formula, unless `x` and `y` name its data. `fields`
# gives the kind of prediction in each part of the model, and `also` records anything more.
# `name` may be a function of the model.
fit_hook <- function(name, x = NULL, y = NULL, fields = NULL, also = NULL, sealed = TRUE) {
  note <- function(model, frame, mark) {
    design <- if (!is.null(x)) given_design(x, y, frame)
    data <- mark$model_frame
    if (is.null(design) && isTRUE(attr(attr(data, "terms"), "response") == 1L)) {
      design <- frame_design(data)
    }
    if (is.null(design) || is.data.frame(model)) {
      return()
    }
    if (is.function(name)) {
      name <- name(model)
    }
    design$omitted <- attr(data, "na.action")
    draws <- own_draws(name, mark)
    searched <- if (!is.null(also)) also(model, frame, design, draws)
    fit <- note_fit(model, name, design, call_settings(frame), draws, fields[["*"]] %||% "fitted")
    for (part in searched) {
      remember_model(part, fit)
    }
    if (is.list(model)) tag_model_fields(model, fit, fields)
  }
  model_hook(note, c(x, y, "weights"), if (is.null(x)) TRUE, sealed)
}

usual_fields <- list(fitted.values = "fitted", linear.predictors = "fitted", residuals = "residual")

tag_model_fields <- function(model, fit, fields) {
  fields <- c(fields, usual_fields)
  for (name in unique(names(fields)[names(fields) %in% names(model)])) {
    part <- .subset2(model, name)
    if (row_count(part) != fit$rows || !is_column(part)) {
      next
    }
    # Most of these are never used, so their event waits for the first use.
    set_tag(part, list(pending = pending_prediction(fit, fields[[name]]), forecast = TRUE))
  }
  outcome <- .subset2(model, "y")
  if (row_count(outcome) == fit$rows && is.null(tag_of(outcome))) {
    set_tag(outcome, fit$outcome)
  }
  set_tag(.subset2(model, "coefficients"), list(fit = fit$id))
}

# Records the folds of a library's cross-validation, from the rows that it says it used.
note_folds <- function(
  name,
  design,
  train,
  test,
  metric,
  values = NULL,
  draws = NULL,
  replace = FALSE,
  search = TRUE
) {
  each_pass(length(train), function(k) {
    picked <- if (length(draws)) emit_draw(name, resample_of(train[[k]], design$rows, replace))
    fit <- emit_fit(name, take_design(design, train[[k]], picked), search = search)
    held <- take_design(design, test[[k]], picked)
    predictions <- emit_prediction(fit$id, held$rows, held$features, "new")
    roles <- list(predictions = predictions, labels = held$outcome)
    emit_score(metric, values[k], NULL, held$rows, roles, search = search)
    predictions
  })
}

fold_rows <- function(folds) {
  test <- unname(split(seq_along(folds), folds))
  list(test = test, train = lapply(test, function(rows) seq_along(folds)[-rows]))
}
