# What a recheck needs to fit, predict or learn again. docs/contributing/trace.md defines the files,
# and only replay-requests.R opens them.

capsule_limits <- list(bytes = 6e7, at_a_place = 24L, resamples = 200L, picks = 1e5)

# The result of `save` for the first of this variety at the place. It is not run for the others,
# nor for too many varieties. What cannot be saved leaves no capsule, and the recheck says so.
once_per_place <- function(what, variety, save) {
  key <- paste("capsule", what, place_key(current_place()))
  taken <- state$reported[[key]]
  variety <- paste(c("as", variety), collapse = " ")
  if (length(taken) < capsule_limits$at_a_place && !variety %in% names(taken)) {
    taken[variety] <- list(tryCatch(save, error = function(e) NULL))
    state$reported[[key]] <- taken
  }
  taken[[variety]]
}

# A capsule with `change` applied to each column of its data.
with_columns <- function(capsule, change) {
  fields <- intersect(c("features", "outcome", "data", "variables"), names(capsule))
  capsule[fields] <- rapply(capsule[fields], change, how = "replace")
  capsule
}

shared_reference <- function(x) {
  is_number <- typeof(x) %in% c("double", "integer", "logical") && !isS4(x)
  if (!is_number || length(unclass(x)) < sample_limits$shared) {
    return(x)
  }
  structure(share_column(x), class = "shared_column", type = typeof(x), own = attributes(x))
}

# A formula would take its whole frame along, so environments are left out.
save_capsule <- function(id, capsule) {
  if (is.null(id) || is.null(capsule)) {
    return(NULL)
  }
  size <- utils::object.size(capsule)
  if (size <= min(capsule_limits$bytes, state$capsule_room)) {
    capsule <- with_columns(capsule, shared_reference)
    append_to(paste0(id, ".capsule"), serialize(capsule, NULL, refhook = function(env) ""))
    state$capsule_room <- state$capsule_room - size
    id
  }
}

# Arguments are kept as code, with the variables that they name. None is evaluated again here.
named_values <- function(codes, env) {
  names <- unique(unlist(lapply(codes, all.vars)))
  values <- lapply(stats::setNames(nm = names), settled_variable, env)
  Filter(function(value) !is.null(value) && !is.function(value), values)
}

# The call of a hooked function, without the arguments named `data`.
call_capsule <- function(mark, data) {
  options <- call_arguments(mark, data)
  list(
    package = environmentName(topenv(environment(sys.function(mark$depth)))),
    name = mark$name,
    options = options,
    variables = named_values(options, mark$caller),
    attached = .packages()
  )
}

# Returns the id of the fit whose capsule stands for this one.
capsule_fit <- function(fit, design, model) {
  mark <- if (state$capsules) find_mark("fitting")
  if (!is.null(mark$name) && !is.null(design$values)) {
    once_per_place("fit", fit$settings, {
      capsule <- fit_capsule(mark, design, model)
      if (!is.null(capsule$terms$variables)) {
        read <- c(all.vars(capsule$terms$variables), names(design$values))
        state$reported[[paste("variables", fit$id)]] <- read
      }
      save_capsule(fit$id, capsule)
    })
  }
}

fit_capsule <- function(mark, design, model) {
  if (inherits(model, "workflow")) {
    return(workflow_capsule(mark, design$values, model))
  }
  arguments <- names(formals(sys.function(mark$depth)))
  roles <- if (mark$name == "xgb.train") {
    "data"
  } else if (is.null(design$formula)) {
    mark$arguments$names[1:2] %||% c("x", "y")
  } else {
    c(intersect(c("formula", "form"), arguments)[1L], "data")
  }
  stopifnot(all(roles %in% c(arguments, "data")))
  # Rows that are only watched are left out. A fit that stops early by them then fails.
  watched <- c("evals", "watchlist", "xtest", "ytest", "keep.forest")
  c(
    call_capsule(mark, c(roles, "subset", "weights", "offset", "na.action", watched)),
    fit_data(design, model),
    list(roles = roles, random = mark$began, coefficients = own_coefficients(model))
  )
}

# A workflow brings its own formula or recipe, and takes the columns under their own names.
workflow_capsule <- function(mark, columns, model) {
  c(
    call_capsule(mark, c("object", "data")),
    list(workflow = model, response = names(columns)[1L], random = mark$began),
    list(outcome = columns[[1L]], features = list2DF(columns[-1L]))
  )
}

# The result of step() is the model that it began from, and then the search.
capsule_search <- function(fit, start, frame) {
  if (!is.null(start$capsule)) {
    once_per_place("search", NULL, {
      stopifnot(start$capsule == start$id)
      save_capsule(fit$id, list(start = start$id, search = call_capsule(mark_of(frame), "object")))
    })
  }
}

fit_data <- function(design, model) {
  values <- design$values
  if (is.null(design$formula)) {
    x <- design$given$features[[1L]]
    x <- if (is.null(design$given$rows)) x else rows_at(x, design$given$rows)
    return(list(outcome = values[[1L]], features = x, weights = design$weights[["weights"]]))
  }
  # The terms of a model frame have lost what is special to the model, such as s(x) and (1 | g).
  written <- tryCatch(stats::formula(model), error = function(e) NULL)
  if (length(written) != 3L || "." %in% all.vars(written)) {
    written <- design$formula
  }
  list(
    formula = call("~", written[[2L]], written[[3L]]),
    terms = attributes(design$formula)[c("variables", "predvars")],
    response = names(values)[1L],
    outcome = values[[1L]],
    features = values[-1L][names(values)[-1L] != "(offset)"],
    weights = design$weights[["weights"]],
    offset = values[["(offset)"]]
  )
}

own_coefficients <- function(model) {
  found <- if (is.list(model)) .subset2(model, "coefficients")
  if (is.numeric(found) && is.null(dim(found))) found
}

# Each prediction of a saved fit counts, and those of its repeats count as one.
save_prediction <- function(lineage, fit, capsule) {
  if (!is.null(fit$capsule) && has_rows(lineage)) {
    id <- lineage$strands[[1L]]$via
    variety <- if (fit$capsule == fit$id) id else fit$capsule
    once_per_place("predict", variety, save_capsule(id, with_variables_of(fit$capsule, capsule)))
  }
}

# Of the table that a formula's model predicts for, a replay reads only the formula's variables.
with_variables_of <- function(fit, capsule) {
  read <- state$reported[[paste("variables", fit)]]
  data <- capsule$data
  if (is.data.frame(data) && any(names(data) %in% read)) {
    rows <- .set_row_names(.row_names_info(data, 2L))
    kept <- .subset(data, names(data) %in% read)
    capsule$data <- structure(kept, class = "data.frame", row.names = rows)
  }
  capsule
}

# knn() leaves no model, so its call waits for the rows to predict for.
capsule_neighbours <- function(fit, lineage, frame, design, test) {
  if (state$capsules) {
    roles <- c("train", "cl")
    fit$capsule <- once_per_place("fit", fit$settings, {
      call <- call_capsule(mark_of(frame), c(roles, "test"))
      save_capsule(fit$id, c(call, fit_data(design, NULL), list(roles = roles, waits = "test")))
    })
    save_prediction(lineage, fit, list(data = test))
  }
}

prediction_capsule <- function(frame, inputs) {
  mark <- mark_of(frame)
  options <- call_arguments(mark, c("object", "newdata", inputs$ignored))
  options <- options[!vapply(options, identical, NA, inputs$code)]
  data <- if (inherits(inputs$data, "xgb.DMatrix")) model_of(inputs$data)$x else inputs$data
  list(data = data, options = options, variables = named_values(options, mark$caller))
}

# A step of the hooked function whose frame this is. It is an imputer, unless it has a `model` that
# predict() applies. `arguments` gives, by name, the columns of `data` that each argument takes.
step_capsule <- function(frame, data, arguments, model = NULL) {
  made <- NULL
  if (state$capsules) {
    once_per_place("step", NULL, {
      made <- call_capsule(mark_of(frame), names(arguments))
      TRUE
    })
  }
  if (!is.null(made)) c(made, list(features = data, arguments = arguments, model = model))
}

capsule_score <- function(id, metric, rows, predictions, labels) {
  whole <- state$saves_scores && NCOL(labels) == 1L && row_count(predictions) == rows
  if (whole && rows <= sample_limits$rows) {
    once_per_place(paste("score", metric), id, {
      save_sample(id, plain_columns(list(labels = labels, predictions), most_classes + 1L))
    })
  }
}

# The first draws with replacement at a place go into one file, named for the first.
capsule_resample <- function(id, resample) {
  if (!state$capsules || is.null(innermost_loop())) {
    return()
  }
  key <- paste("resamples", Sys.getpid(), current_mark()$statement$id)
  seen <- state$reported[[key]] %||% c(id, 0L)
  if (seen[2L] < capsule_limits$resamples && isTRUE(resample$replace)) {
    state$reported[[key]] <- seen + 0:1
    picks <- as.integer(attr(resample, "picks")) - 1L
    if (length(picks) <= capsule_limits$picks) append_to(paste0(seen[1L], ".picks"), picks)
  }
}
