# Models that have no adapter.

# A library made a model frame that no hook asked for. If a function that the study called then
# returns something that can predict, that is a fit to the frame's rows.
watch_unknown_model <- function(data, depth) {
  statement <- current_mark()
  if (is.null(statement) || !has_response(data)) {
    return()
  }
  for (k in library_calls(statement$depth, depth)) {
    frame <- sys.frame(k)
    watch <- Find(function(watch) identical(watch$frame, frame), statement$watches)
    if (is.null(watch)) {
      watch <- list2env(list(frame = frame, depth = k, data = data, random = random_state()))
      watch$others <- guess_arguments(frame, k, data)
      statement$watches <- c(Filter(function(other) other$depth < k, statement$watches), watch)
      do.call(on.exit, list(as.call(list(leave_unknown_model, watch)), TRUE), envir = frame)
    }
    # It may be fitting to some of its rows and holding out others.
    if (nrow(data) != nrow(watch$data)) watch$uneven <- TRUE
  }
}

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
without_data <- function(values, frame) {
  at <- Position(function(x) is.data.frame(x) || is.list(x) && has_traced_leaf(x), values)
  if (is.na(at) || is_given("data", frame)) values else values[-at]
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

note_unknown_model <- function(model, watch) {
  if (is.atomic(model) || is.data.frame(model) || inherits(model, transformers)) {
    return()
  }
  if (!is.null(model_of(model)) || is.null(predict_method(model))) {
    return()
  }
  name <- class(model)[1L]
  design <- collected_design(watch$data, model)
  design$unknown <- unknown_argument(without_data(other_values(watch$others), watch$frame), design)
  if (is.null(design$unknown) && !is.null(watch$uneven)) {
    design <- NULL
  }
  call <- as.list(sys.call(watch$depth))[-1L]
  options <- Filter(function(code) is.language(code) || length(code) == 1L, call)
  settings <- c(names(options), vapply(options, function(code) deparse(code, nlines = 1L), ""))
  own <- own_kind(model)
  fit <- note_fit(model, name, design, settings, own_draws(name, watch), own, emit_estimates)
  if (own != "unknown") tag_model_fields(model, fit)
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
