# Models that have no adapter.

# A library made a model frame that no hook asked for. If a function that the study called then
# returns something that can predict, that is a fit to the frame's rows.
watch_unknown_model <- function(data, depth) {
  statement <- current_mark()
  if (is.null(statement) || !has_response(data)) {
    return()
  }
  for (k in library_calls(statement$depth, depth)) {
    # The study's own code may make one on the way to an argument.
    if (is_in_argument(list(depth = k), depth)) {
      next
    }
    frame <- sys.frame(k)
    watch <- Find(function(watch) identical(watch$frame, frame), statement$watches)
    if (is.null(watch)) {
      watch <- list2env(c(list(frame = frame, depth = k, data = data), chance_so_far()))
      watch$others <- guess_arguments(frame, k, data)
      statement$watches <- c(Filter(function(other) other$depth < k, statement$watches), watch)
      do.call(on.exit, list(as.call(list(leave_unknown_model, watch)), TRUE), envir = frame)
    }
    # It may be fitting to some of its rows and holding out others.
    watch$sizes <- union(watch$sizes, nrow(data))
  }
}

# Whatever is drawn after this, and before the function returns, is its own.
chance_so_far <- function() list(random = random_state(), draws = current_mark()$draws)

# By R's conventions these group the rows that are fitted, or start the search for the estimates.
conventional_arguments <- c(
  c("offset", "cluster", "clusters", "id", "strata", "group", "groups", "index", "time", "waves"),
  c("fixed_effects", "blocks", "start", "etastart", "mustart", "lambda", "knots")
)

# The table that the frame came from is understood, and `subset` and `weights` if it took them in.
guess_arguments <- function(frame, depth, data) {
  framing <- find_mark("name")$frame
  understood <- c(
    conventional_arguments,
    "data",
    if (!is.null(framing$subset)) "subset",
    if ("(weights)" %in% names(data)) "weights"
  )
  caller <- do.call(parent.frame, list(), envir = frame)
  other_arguments(frame, depth, caller, understood)
}

# Where no argument is named `data`, the first table is.
without_data <- function(values, depth) {
  at <- Position(function(x) is.data.frame(x) || is.list(x) && has_traced_leaf(x), values)
  named <- "data" %in% c(names(formals(sys.function(depth))), names(sys.call(depth)))
  if (is.na(at) || named) values else values[-at]
}

# The frames between two depths whose functions are a library's, and were called by the study.
library_calls <- function(from, to) {
  Filter(
    function(k) {
      home <- environment(sys.function(k))
      foreign <- !is.null(home) && !is_study(home) && isNamespace(topenv(home))
      foreign &&
        !isBaseNamespace(topenv(home)) &&
        !startsWith(call_name(sys.call(k)), "model.frame") &&
        is_study(do.call(parent.frame, list(), envir = sys.frame(k)))
    },
    seq.int(from + 1L, length.out = max(to - from - 1L, 0L))
  )
}

leave_unknown_model <- function(watch) {
  model <- returnValue(NULL)
  if (is.object(model)) guarded(note_unknown_model(model, watch))
  watch$frame <- watch$data <- watch$others <- NULL
}

# It can predict, or the script may do that by hand with its coefficients.
is_unknown_model <- function(x) {
  if (!is.object(x) || is.atomic(x) || is.data.frame(x) || inherits(x, transformers)) {
    return(FALSE)
  }
  !is.null(predict_method(x)) || may_predict_by_hand() && !is.null(s3_method("coef", x))
}

may_predict_by_hand <- function() script_calls("%*%") || "%*%" %in% state$names

note_unknown_model <- function(model, watch) {
  if (!is.null(model_of(model)) || !is_unknown_model(model)) {
    return()
  }
  watch$quiet <- is.null(predict_method(model))
  others <- without_data(other_values(watch$others), watch$depth)
  note_unknown_fit(model, collected_design(watch$data, model), others, watch)
}

# `others` are the arguments that have no part in the design. One of them may be a table of rows to
# predict for. A `quiet` watch may be of something that is never used as a model.
note_unknown_fit <- function(model, design, others, watch) {
  name <- if (is.object(model) && !is.atomic(model)) class(model)[1L]
  name <- name %||% call_name(sys.call(watch$depth))
  at <- first(which(is_test_data(others)), 1L)
  test <- if (length(at)) others[[at]]
  # Given their outcomes too, it may stop by those rows.
  if (row_count(test) %in% vapply(named_predictions(model), row_count, 0L) && length(at)) {
    others <- others[-at]
  }
  design$unknown <- unknown_argument(others, design)
  uneven <- is.null(design$unknown) && !all(watch$sizes %in% c(nrow(watch$data), row_count(test)))
  if (isTRUE(watch$quiet) && (uneven || !has_known_rows(design))) {
    return(remember_unfollowed(model, design$unknown %||% paste("a model of class", name), design))
  }
  call <- as.list(sys.call(watch$depth))[-1L]
  options <- Filter(function(code) is.language(code) || length(code) == 1L, call)
  caller <- do.call(parent.frame, list(), envir = watch$frame)
  settings <- c(names(options), vapply(options, setting_text, "", caller))
  # Without drawing, it cannot have left rows out of a bag.
  own <- if (has_drawn(watch$random) || !is.null(test)) own_kind(model) else "fitted"
  earlier <- c(watch$draws, design$outcome$draws, design$features$draws)
  draws <- setdiff(current_mark()$draws, earlier)
  draws <- c(draws, own_draws(name, watch))
  fit <- note_fit(model, name, if (!uneven) design, settings, draws, own, emit_estimates)
  if (is.null(fit)) {
    return()
  }
  if (!is.null(test)) {
    note_tested_model(model, fit, test)
  } else if (own != "unknown") {
    tag_model_fields(model, fit)
  }
  note_validated_predictions(model, fit)
  lose_own_predictions(model, fit$rows, name)
}

# A model that has cross-validated itself may keep each row's prediction by the other folds.
note_validated_predictions <- function(model, fit) {
  validation <- if (is.list(model)) .subset2(model, "validation")
  predictions <- if (is.list(validation)) .subset2(validation, "pred")
  if (row_count(predictions) == fit$rows) {
    fit$own <- "out-of-bag"
    set_tag(predictions, list(pending = list(fit = fit, kind = "out-of-bag"), forecast = TRUE))
  }
}

# Such a model may give the same predictions again, when it is asked for its fitted values.
note_tested_model <- function(model, fit, test) {
  if (note_found_predictions(model, fit, test)) {
    lineages <- lapply(named_predictions(model), tag_of)
    fit$tested <- Find(has_predictions, lineages)
    remember_model(model, fit)
  }
}

# Any other predictions that a model holds for its own rows may be fitted or cross-validated.
lose_own_predictions <- function(model, n, name) {
  parts <- if (is.list(model)) columns_of(model)
  parts <- parts[grepl("pred($|[^o]|ict(ed|ion))|fitted|result|hat", names(parts))]
  for (part in Filter(function(x) row_count(x) == n, untagged_leaves(parts))) {
    set_tag(part, lost_forecast(paste("a model of class", name)))
  }
}

has_known_rows <- function(design) {
  is.null(design$unknown) && has_rows(design$outcome) && is.null(design$outcome$lost)
}

# A model whose rows are not known has no event. It is a gap only once it predicts.
remember_unfollowed <- function(model, what, design) {
  remember_model(model, list(rows = design$rows, unknown = what, unfollowed = TRUE))
  lose_own_predictions(model, design$rows, class(model)[1L])
  NULL
}

# The library's function on whose behalf the running fit is made, as a unit-root test makes a
# regression.
fitting_library <- function() {
  fitting <- find_mark("fitting")
  statement <- current_mark()
  if (is.null(fitting) || is.null(statement) || is_study(fitting$caller)) {
    return(NULL)
  }
  is_own_end <- function(k) {
    generic <- "UseMethod" %in% all.names(body(sys.function(k)))
    home <- getNamespaceName(topenv(environment(sys.function(k))))
    !generic && !home %in% c(showing_packages, "parallel")
  }
  depth <- Find(is_own_end, library_calls(statement$depth, fitting$depth))
  if (!is.null(depth)) paste0(call_name(sys.call(depth)), "()")
}

# The one model that a library's wrapper holds.
wrapped_fit <- function(model) {
  if (is.list(model) && !is_studys_function(predict_method(model))) {
    fits <- compact(lapply(first(columns_of(model), 100L), model_of))
    if (length(fits) == 1L && is.null(fits[[1L]]$series)) replace(fits[[1L]], "own", "unknown")
  }
}

# The functions by which a study starts on a model whose rows leave R's sight.
untraceable_models <- function() {
  networks <- c("keras_model_sequential", "keras_model", "load_model", "load_model_hdf5")
  entries <- list(
    torch = c("nn_module", "nn_sequential", "optim_adam", "optim_sgd", "torch_load"),
    luz = "setup",
    keras = networks,
    keras3 = networks,
    h2o = c("h2o.init", "h2o.connect", "as.h2o"),
    rstan = c("stan", "stan_model"),
    cmdstanr = "cmdstan_model",
    brms = "brm",
    rjags = "jags.model",
    lightgbm = c("lightgbm", "lgb.train", "lgb.cv"),
    catboost = c("catboost.train", "catboost.cv"),
    mlr3 = c("lrn", "lrns"),
    sparklyr = "spark_connect"
  )
  Map(function(package, names) each(names, untraceable_hook(package)), names(entries), entries)
}

untraceable_hook <- function(package) {
  message <- sprintf("Models of %s are not traced, so their rows were not checked.", package)
  hook(when = from_study, before = function(frame) emit_gap(message))
}
