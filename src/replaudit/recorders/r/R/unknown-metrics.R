# Metrics that have no adapter. A library's function that the script names is watched, and is a
# metric if it makes a few numbers of predictions and labels.

most_metric_numbers <- 32L

# Code that only calls these can be evaluated, should the function have left it alone.
harmless_calls <- c(
  "(",
  "$",
  "[",
  "[[",
  "-",
  ":",
  "c",
  "predict",
  "fitted",
  "exp",
  "ifelse",
  "factor",
  "as.factor",
  "as.numeric",
  "as.integer",
  "as.vector",
  "==",
  "<",
  "<=",
  ">",
  ">="
)

# `names` are those of a statement, in their order.
watch_for_metrics <- function(names) {
  for (at in which(names == "::")) {
    watch_qualified_metric(names[at + 1L], names[at + 2L])
  }
  for (package in intersect(.packages(), loadedNamespaces())) {
    watch_metrics(package, names)
  }
}

watch_qualified_metric <- function(package, name) {
  if (anyNA(c(package, name)) || isNamespaceLoaded(package)) {
    return(if (!is.na(name)) watch_metrics(package, name))
  }
  setHook(packageEvent(package, "onLoad"), function(...) guarded(watch_metrics(package, name)))
}

own_packages <- c("base", "stats", "utils", "graphics", "grDevices", "methods", "datasets")

watch_metrics <- function(package, names) {
  if (package %in% own_packages) {
    return()
  }
  namespace <- asNamespace(package)
  named <- intersect(names, getNamespaceExports(package))
  for (metric in named) {
    for (name in paste0(metric, c("", ".default", ".numeric", ".factor"))) {
      watch_metric(namespace, name, metric)
    }
  }
}

watch_metric <- function(namespace, name, metric) {
  f <- get0(name, namespace, inherits = FALSE)
  if (typeof(f) != "closure" || !identical(environment(f), namespace) || is_hooked(f)) {
    return()
  }
  sides <- first(names(formals(f)), 2L)
  if (length(sides) == 2L && !any(startsWith(sides, "."))) {
    patch(getNamespaceName(namespace), name, unknown_metric_hook(metric, sides))
  }
}

unknown_metric_hook <- function(metric, sides) {
  force(metric)
  hook(
    keeps = sides,
    when = function(frame, caller) utils::numhash(state$models) > 0L && is_study(caller),
    before = function(frame) current_mark()$scores %||% 0L,
    after = function(value, frame, scores) {
      if (is_few_numbers(value) && identical(current_mark()$scores %||% 0L, scores)) {
        note_unknown_metric(metric, value, lapply(sides, harmless_argument, frame))
      }
    }
  )
}

is_few_numbers <- function(value) {
  parts <- if (is.list(value)) columns_of(value) else list(value)
  any(vapply(parts, is.numeric, NA)) && sum(lengths(parts)) <= most_metric_numbers
}

harmless_argument <- function(name, frame) {
  code <- argument_code(name, frame)
  if (is.symbol(code) || is.call(code) && all(called_names(code) %in% harmless_calls)) {
    tryCatch(traced_argument(name, frame), error = function(e) NULL)
  }
}

note_unknown_metric <- function(metric, value, sides) {
  lineages <- lapply(sides, function(x) if (is_column(x)) tag_of(x))
  forecast <- vapply(lineages, is_forecast, NA)
  if (!all(vapply(lineages, has_rows, NA)) || sum(forecast) != 1L) {
    return()
  }
  rows <- vapply(sides, row_count, 0L)
  if (is_label(lineages[!forecast][[1L]]) && rows[1L] == rows[2L] && rows[1L] > NROW(value)) {
    predictions <- sides[forecast][[1L]]
    score_metric(metric, value, predictions, sides[!forecast][[1L]], unfamiliar = TRUE)
  }
}
