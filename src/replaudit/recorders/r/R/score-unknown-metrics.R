# Metrics that have no adapter. A library's function that the script names is watched, and is a
# metric if it sums up predictions and labels. It may also turn out to fit or to apply a model.

most_metric_numbers <- 32L

# Code that only calls these can be evaluated, should the function have left it alone.
is_harmless <- function(code) {
  pure <- recall("pure", c(setdiff(names(base_masks()), "jitter"), rowwise_calls, harmless_calls))
  is.symbol(code) || is.call(code) && all(called_names(code) %in% pure)
}

harmless_calls <- c("(", "$", ":", "predict", "fitted", "plogis", "qlogis", "relevel", "with")

# `names` are those of a statement, in their order.
watch_for_metrics <- function(names) {
  state$watches <- (state$watches %||% 0L) + 1L
  for (at in which(names %in% c("::", ":::"))) {
    watch_qualified_metric(names[at + 1L], names[at + 2L])
  }
  methods <- grep(method_names, names, value = TRUE)
  for (package in intersect(.packages(), loadedNamespaces())) {
    if (length(methods)) watch_named_methods(package, methods)
    watch_metrics(package, names)
  }
  for (name in if (has_models()) intersect(own_metrics, state$names)) {
    watch_methods(environment(get(name, asNamespace("stats"))), name)
  }
}

densities <- c("dbinom", "dnorm", "dpois")
own_metrics <- c(densities, "rowsum", "all.equal", "cov", "ftable", "mcnemar.test", "ks.test")

watch_qualified_metric <- function(package, name) {
  watch <- function() {
    watch_named_methods(package, name)
    watch_metrics(package, name)
  }
  if (anyNA(c(package, name)) || isNamespaceLoaded(package)) {
    return(if (!is.na(name)) watch())
  }
  setHook(packageEvent(package, "onLoad"), function(...) guarded(watch()))
}

own_packages <- c("base", "stats", "utils", "graphics", "grDevices", "methods", "datasets")

# These only draw, print or move what they are given.
showing_packages <- c(
  c("ggplot2", "lattice", "grid", "plotly", "knitr", "xtable", "glue"),
  c("magrittr", "rlang", "tibble", "dplyr", "tidyr", "purrr", "data.table", "foreach", "future")
)

watch_metrics <- function(package, names) {
  if (package %in% c(own_packages, showing_packages)) {
    return()
  }
  namespace <- asNamespace(package)
  named <- intersect(names, getNamespaceExports(package))
  for (metric in named[!grepl("plot|^gg|^geom_|write|save", named, ignore.case = TRUE)]) {
    watch_methods(namespace, metric)
  }
}

watch_methods <- function(namespace, metric) {
  methods <- c("", ".default", ".numeric", ".factor", ".formula", ".data.frame", ".matrix")
  lapply(paste0(metric, methods), watch_metric, namespace, metric)
}

# A package may make S4 generics of these, which then hide those of stats.
model_generics <- c("predict", "fitted", "residuals", "coef")

watch_metric <- function(name, namespace, metric) {
  f <- get0(name, namespace, inherits = FALSE)
  if (typeof(f) != "closure" || is_hooked(f)) {
    return()
  }
  if (isS4(f) && name %in% model_generics) {
    return(patch(getNamespaceName(namespace), name, stats_hooks()[[name]]))
  }
  if (!identical(environment(f), namespace) && !inherits(f, "standardGeneric")) {
    return()
  }
  arguments <- setdiff(names(formals(f)), "...")
  # A generic leaves the work to its methods, which may have adapters.
  if (length(arguments) > 1L || length(arguments) && !"UseMethod" %in% all.names(body(f))) {
    patch(getNamespaceName(namespace), name, unknown_metric_hook(metric, arguments))
  }
}

# A function that a statement has called this often with no predictions is let alone until the next.
most_idle_calls <- 50L

unknown_metric_hook <- function(metric, arguments) {
  force(metric)
  idle <- 0L
  since <- NULL
  hook(
    keeps = arguments,
    when = function(frame, caller) {
      if (!identical(since, state$watches)) {
        since <<- state$watches
        idle <<- 0L
      }
      idle < most_idle_calls && is_study(caller)
    },
    before = function(frame) {
      c(list(scores = current_mark()$scores %||% 0L, time = proc.time()[[3L]]), chance_so_far())
    },
    after = function(value, frame, seen) {
      modelled <- note_unknown_call(value, frame, metric, seen[c("random", "draws")])
      if (!modelled) {
        note_unknown_summary(value, frame, metric, seen)
        note_fixed_rule(value, frame, seen)
      }
      if (modelled || !has_models()) {
        idle <<- if (modelled) 0L else idle + 1L
        return()
      }
      scores <- seen$scores
      unscored <- identical(current_mark()$scores %||% 0L, scores)
      plain <- unscored && is.null(model_of(value)) && !inherits(value, c("gg", "trellis"))
      given <- if (plain) given_columns(arguments, frame, is_few_numbers(value))
      idle <<- if (has_predictions(joint_lineage(as.list(given)))) 0L else idle + 1L
      note_unknown_metric(metric, value, given)
      if (plain && identical(current_mark()$scores %||% 0L, scores)) {
        note_unopened(arguments, frame, given)
      }
    }
  )
}

# The vectors that a function was given, and those columns of its table that the call names. One
# that `sums_up` a table of predictions, and is told of no labels, may find them by itself.
given_columns <- function(arguments, frame, sums_up) {
  arguments <- arguments[arguments %in% names(mark_of(frame)$arguments$promises)]
  codes <- c(
    lapply(arguments, argument_code, frame),
    if (exists("...", frame, inherits = FALSE)) dot_codes(frame)
  )
  words <- unlist(lapply(codes, words_in))
  tables <- lapply(intersect(arguments, table_arguments), harmless_argument, frame, TRUE)
  table <- Find(is.data.frame, tables)
  named <- intersect(words, names(table))
  # A column's bare name must not be looked up as a variable.
  plain <- Filter(function(name) !any(all.vars(argument_code(name, frame)) %in% named), arguments)
  values <- lapply(plain, harmless_argument, frame)
  if (is.null(table)) {
    formulas <- Filter(function(code) call_name(code) == "~", codes)
    sides <- unlist(lapply(formulas, function(code) as.list(code)[-1L]))
    caller <- mark_of(frame)$caller
    values <- c(values, lapply(Filter(is_path, sides), eval_quietly, caller))
  }
  given <- Filter(is_column, c(values, if (length(named)) columns_of(table)[named]))
  # One column may be summed up alone. Several that hold predictions are the chances of classes.
  lineages <- Filter(has_rows, lapply(given, tag_of))
  if (sums_up && length(lineages) != 1L && all(vapply(lineages, is_forecast, NA))) {
    whole <- Find(is.data.frame, c(tables, values))
    if (has_predictions(lineage_of(whole))) given <- Filter(is_column, columns_of(whole))
  }
  given
}

# An argument that cannot be looked at still shows what went into it.
note_unopened <- function(arguments, frame, given) {
  mark <- mark_of(frame)
  codes <- lapply(intersect(arguments, names(mark$arguments$promises)), argument_code, frame)
  closed <- Filter(function(code) is.call(code) && !is_harmless(code), codes)
  closed <- Filter(function(code) !call_name(code) %in% c("function", "{", "~"), closed)
  if (length(closed)) {
    inputs <- unlist(lapply(closed, inputs_of, mark$caller, 0L), recursive = FALSE)
    # A whole table or model does not say which of its parts were used.
    leaves <- traced_leaves(Filter(function(x) is_column(x) || !is.object(x), inputs), 2L)
    note_meeting(c(lapply(c(given, leaves), tag_of), list(mark$prediction)))
  }
}

words_in <- function(code) {
  if (is.call(code)) {
    if (call_name(code) != "levels") unlist(lapply(as.list(code)[-1L], words_in))
  } else if (is.symbol(code) || is.character(code)) {
    as.character(code)
  }
}

table_arguments <- c("data", "dat", ".data", "df", ".df", "DATA", "d", "x")

eval_quietly <- function(code, env) tryCatch(eval(code, env), error = function(e) NULL)

is_few_numbers <- function(value) {
  parts <- columns_of(value)
  any(vapply(parts, is.numeric, NA)) && sum(lengths(parts)) <= most_metric_numbers
}

# A function that takes its data first has evaluated them, however they are written.
harmless_argument <- function(name, frame, table = FALSE) {
  code <- argument_code(name, frame)
  used <- table && nchar(name) > 1L && name == mark_of(frame)$arguments$names[1L]
  if (used || is_harmless(code)) {
    tryCatch(traced_argument(name, frame), error = function(e) NULL)
  }
}

note_unknown_metric <- function(metric, value, sides) {
  sides <- Filter(function(x) is_traced(tag_of(x)) && !is_compared(tag_of(x)), sides)
  lineages <- lapply(sides, tag_of)
  rows <- unique(vapply(sides, row_count, 0L))
  if (length(sides) < 2L || length(rows) > 1L || is.data.frame(value) && nrow(value) >= rows) {
    return()
  }
  forecast <- vapply(lineages, is_forecast, NA)
  pair <- length(sides) == 2L && sum(forecast) == 1L && all(vapply(lineages, has_rows, NA))
  if (NROW(value) == rows) {
    note_comparison(lineages)
    if (pair && metric %in% densities) {
      set_tag(value, as_compared(merge_lineages(lineages)))
    }
  } else if (pair && is_few_numbers(value)) {
    score_metric(metric, value, sides[order(!forecast)], reduction = "numbers")
  } else {
    note_comparison(lineages, "summary", metric)
  }
}
