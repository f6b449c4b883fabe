# Columns that are chosen by correlations, tests or a model's coefficients.
#
# Names, formulas and the columns that a narrower table shares with a wider one can bear no mark of
# their own. So a choice is followed from variable to variable, by the names in each statement.
# Evidence is a list of steps: `seen` ones, `fitted` ones whose model has not been looked into, and
# `chosen` ones, by whose results something has been picked.

choosing_calls <- c(
  setdiff(comparisons, "=="),
  "order",
  "sort",
  "rank",
  "which.max",
  "which.min",
  "arrange",
  "top_n",
  "slice_max",
  "slice_min",
  "setorder",
  "findCorrelation",
  "@" # A sparse matrix's slots list a lasso's non-zero terms.
)

inspecting_calls <- c(
  "coef",
  "coefficients",
  "summary",
  "tidy",
  "anova",
  "drop1",
  "beta",
  "AIC",
  "BIC",
  "aic",
  "extractAIC",
  "logLik",
  "deviance",
  "glance",
  "confint",
  "importance",
  "varImp"
)

# A model passes on the choice of its terms only through these.
term_calls <- c("formula", "terms", "update", "call", "coef", "predictors", "optVariables")

note_evidence <- function(step, kind = "seen") {
  if (is.null(step)) {
    return()
  }
  state$weighing <- TRUE
  for (mark in find_marks("statement")) {
    steps <- c(mark$evidence[[kind]], step)
    mark$evidence[[kind]] <- if (length(steps) > most_steps) pool_evidence(steps) else steps
  }
}

# Steps of one place on the same rows are one step, and only the latest rows of a place are kept.
pool_evidence <- function(steps) {
  steps <- unique(as.list(steps))
  if (length(steps) < 2L) {
    return(if (length(steps)) steps)
  }
  keys <- vapply(steps, function(x) place_key(x$place), "")
  pooled <- lapply(unname(split(steps, keys)), function(same) {
    last <- same[[length(same)]]
    pooled_step(Filter(function(x) identical(x$rows, last$rows), same))
  })
  latest_steps(pooled)
}

note_model_evidence <- function(name, design, place) {
  lineages <- list(design$outcome, design$features)
  step <- if (has_rows(design$features)) new_step(name, lineages, TRUE, place = place)
  if (!is.null(step) && length(step$columns) >= 64L) {
    step$wide <- TRUE
  }
  note_evidence(step, "fitted")
}

# The evidence of the variables that `code` names, each with its `value`.
named_evidence <- function(code, env) {
  named <- list()
  for (name in recall_of_code("variables", code, variable_names(code))) {
    known <- if (nzchar(name)) state$evidence[[name]]
    if (is.null(known) || is_open_argument(name, env)) {
      next
    }
    if (identical(peek_variable(name, env), known$value)) {
      named[[name]] <- used_evidence(known, name, code)
    }
  }
  if (!length(named) || any(term_calls %in% all.names(code)) || is_model_frame(code, env)) {
    return(named)
  }
  lapply(named, function(known) if (is.null(model_of(known$value))) known else known["fitted"])
}

# `m$model` and `model.frame(m)` hold just the columns that the model kept.
is_model_frame <- function(code, env) {
  if (!is.call(code) || length(code) < 2L || !call_name(code) %in% c("$", "model.frame")) {
    return(FALSE)
  }
  owner <- code[[2L]]
  forms <- list(call("$", owner, quote(model)), call("model.frame", owner))
  is.symbol(owner) &&
    any(vapply(forms, identical, NA, code)) &&
    !is.null(model_of(settled_variable(as.character(owner), env)))
}

# data.table writes `..keep` for the variable `keep`. The body of a function has its own statements.
variable_names <- function(code) {
  if (is.symbol(code)) {
    return(sub("^[.][.]", "", as.character(code)))
  }
  if (!is.call(code) || call_name(code) %in% c("function", "length", "nrow", "ncol")) {
    return(NULL)
  }
  parts <- as.list(code)[if (call_name(code) %in% c("$", "@")) 2L else -1L]
  unlist(lapply(parts[vapply(parts, is.language, NA)], variable_names))
}

# The names in `code`, and in the study's functions that it names.
names_reached <- function(code) {
  names <- all.names(code, unique = TRUE)
  own <- mget(names, globalenv(), ifnotfound = list(NULL))
  own <- own[vapply(own, is.function, NA)]
  c(names, unlist(lapply(own, function(f) if (is_studys_function(f)) all.names(plain_body(f)))))
}

# A quick test, as it runs after every assignment.
may_hold_evidence <- function(name, value, code) {
  if (is.function(value)) {
    return(FALSE)
  }
  names <- c(name, recall_of_code("names", code, sub("^[.][.]", "", all.vars(code))))
  any(names %in% names(state$evidence)) ||
    !is.null(current_mark()$evidence) ||
    is.character(value) && !is.null(latest_choosing_test())
}

note_choice <- function(name, value, code, env) {
  mark <- current_mark()
  named <- named_evidence(code[[3L]], env)
  if (is.call(code[[2L]])) {
    named <- c(named, named_evidence(code[[2L]], env), list(state$evidence[[name]]))
  }
  sources <- c(named, list(mark$evidence, if (is.character(value)) latest_choosing_test()))
  evidence <- gathered_evidence(sources)
  if (length(unlist(evidence))) {
    chose <- length(evidence$chosen) > 0L
    names <- without_name_tests(names_reached(code), code, evidence)
    evidence <- advance_evidence(evidence, value, names)
    if ((chose || length(unlist(evidence))) && is_rows_of_data(value, evidence)) {
      tables <- gathered_evidence(Filter(function(known) isTRUE(known$data), named))
      narrowed <- any(c("bake", "juice") %in% all.names(code)) ||
        is.symbol(code[[2L]]) && is_model_frame(code[[3L]], env) ||
        !is.call(code[[2L]]) && is_narrowed(name, value, code[[3L]], env, evidence)
      evidence <- list(chosen = if (narrowed) evidence$chosen else tables$chosen)
      evidence$data <- if (length(evidence$chosen)) TRUE
    }
  }
  if (length(unlist(evidence))) {
    assigned <- if (is.call(code[[2L]])) code else code[[3L]]
    unchosen <- if (length(evidence$chosen)) unchosen_columns(value, assigned, env, name)
    state$evidence[[name]] <- c(evidence, list(name = name, value = value, unchosen = unchosen))
  } else if (!is.null(state$evidence[[name]])) {
    rm(list = name, envir = state$evidence)
  }
}

gathered_evidence <- function(sources) {
  fields <- all_fields(sources)
  gather <- function(kind) unlist(fields[names(fields) == kind], use.names = FALSE)
  list(seen = gather("seen"), fitted = gather("fitted"), chosen = gather("chosen"))
}

advance_evidence <- function(evidence, value, names) {
  if (!is.null(model_of(value))) {
    return(lapply(evidence[c("fitted", "chosen")], pool_evidence))
  }
  if (any(inspecting_calls %in% names)) {
    evidence$seen <- c(evidence$seen, evidence$fitted)
  }
  if (!is.list(value) || is.data.frame(value)) {
    evidence$fitted <- NULL
  }
  if (any(choosing_calls %in% names)) {
    evidence$chosen <- c(evidence$chosen, evidence$seen)
  }
  # Numbers are the evidence itself, or estimates. Only their order and their names choose.
  if (is.double(value) && is.null(dim(value)) && is.null(names(value)) && any(value %% 1 != 0)) {
    evidence$chosen <- NULL
  }
  lapply(compact(evidence), pool_evidence)
}

# A table of results has rows too, but they are none of those that the evidence saw.
is_rows_of_data <- function(value, evidence) {
  if (!is.data.frame(value) && !is_column(value)) {
    return(FALSE)
  }
  # A test of each column gives one row, under the columns' own names.
  if (is.data.frame(value) && row_count(value) == 1L && length(current_mark()$evidence$seen)) {
    return(FALSE)
  }
  lineages <- lapply(first(columns_of(value), 4L), function(x) gethash(state$tags, x))
  columns <- unlist(lapply(unlist(evidence), `[[`, "columns"))
  any(unlist(lapply(lineages, predicted_strands))) ||
    any(source_columns(lineages) %in% columns) ||
    is.data.frame(value) && any(names(value) %in% columns) ||
    row_count(value) > length(unique(columns)) + 1L && any(vapply(lineages, has_rows, NA))
}

# A table that replaces its own input is held against the columns that the evidence saw.
is_narrowed <- function(target, value, code, env, evidence) {
  width <- function(name) {
    if (name == target) {
      return(max(0, lengths(lapply(evidence$chosen, `[[`, "columns"))))
    }
    x <- if (nzchar(name)) settled_variable(name, env)
    if (is.data.frame(x) || is_column(x)) NCOL(x) else 0
  }
  NCOL(value) < max(0, vapply(unique(variable_names(code)), width, 0))
}

# In `if (p < 0.05) keep <- c(keep, name)`, the test chooses the name.
note_choosing_test <- function(code, env) {
  loop <- innermost_loop()
  if (is.null(loop)) {
    return()
  }
  sources <- c(named_evidence(code, env), list(current_mark()$evidence))
  evidence <- gathered_evidence(sources)[c("seen", "fitted")]
  if (length(unlist(evidence))) {
    chosen <- advance_evidence(evidence, NULL, all.names(code))$chosen
    loop$verdict <- list(pass = loop$pass, chosen = chosen)
  }
}

latest_choosing_test <- function() {
  loop <- innermost_loop()
  if (isTRUE(loop$verdict$pass == loop$pass)) loop$verdict["chosen"]
}

# The choices that the running statements name, and that had a say on the lineage's columns.
choice_ids <- function(lineage, outcome = NULL) {
  if (!length(state$evidence) || !has_rows(lineage)) {
    return(NULL)
  }
  steps <- lapply(find_marks("statement"), function(mark) {
    code <- evaluated_part(mark$statement$code)
    named <- named_evidence(code, mark$env)
    indices <- recall_of_code("indices", code, choosing_indices(code))
    if (!length(named) && !length(indices)) {
      return(NULL)
    }
    indexing <- named[names(named) %in% unlist(lapply(indices, all.vars))]
    tested <- if (length(indices) && identical(mark, current_mark())) mark$evidence$seen
    c(lapply(named, `[[`, "chosen"), lapply(indexing, `[[`, "seen"), tested)
  })
  steps <- pool_evidence(unlist(steps))
  if (!length(steps)) {
    return(NULL)
  }
  columns <- source_columns(list(lineage))
  steps <- Filter(function(step) isTRUE(step$wide) || any(columns %in% step$columns), steps)
  vapply(steps, choice_id, 0L, source_columns(list(outcome)))
}

# As in `lm(y ~ x[, p < 0.05])`.
choosing_indices <- function(code) {
  calls <- if (is.call(code)) c(calls_named(code, "["), calls_named(code, "[["))
  indices <- Filter(is.call, lapply(calls, function(call) as.list(call)[length(call)][[1L]]))
  Filter(function(index) any(choosing_calls %in% all.names(index)), indices)
}

# An event lists few columns, and the outcome must be among them.
choice_id <- function(step, outcome = NULL) {
  step$columns <- union(intersect(outcome, step$columns), step$columns)
  step$choice <- step$choice %||% emit_step(step, "select")
}

# A hook for a search such as step(), which gives the last of the fits that it made.
stepwise_hook <- function(name) {
  hook(keeps = "object", after = function(model, frame, seen) {
    fit <- model_of(model)
    start <- model_of(argument("object", frame))
    if (is.null(fit$outcome)) {
      return()
    }
    step <- new_step(name, list(fit$outcome, fit$features, start$features), TRUE)
    note_evidence(step, "chosen")
    emit_subsets(step, list(source_columns(list(fit$features))))
    data <- .subset2(model, "model")
    chosen <- if (is.data.frame(data)) frame_design(data) else list(rows = fit$rows)
    chosen$left_out <- fit$left_out
    chosen$outcome <- fit$outcome
    chosen$features <- with_learned(fit$features, if (!is.null(step)) choice_id(step))
    fit[c("id", "features")] <- emit_fit(fit$name, chosen, name, final = TRUE)[c("id", "features")]
    fit$capsule <- capsule_search(fit, start, frame)
    # With no term dropped, the result shares its parts with the model that the search began from.
    if (identical(start$id, model_of(model)$id)) {
      return(sethash(state$models, model, fit))
    }
    remember_model(model, fit)
    tag_model_fields(model, fit)
  })
}

# A hook for a test of two variables.
test_hook <- function(name, arguments = c("x", "y")) {
  model_frame_hook(when = from_study, keeps = arguments, function(value, frame, data) {
    given <- data %||% compact(lapply(arguments, traced_argument, frame))
    note_comparison(column_tags(given))
    note_test(name, columns_of(given))
  })
}

# `t.test(x[y == 1], x[y == 0])` saw the rows of both sides, and the column that parted them.
note_test <- function(name, values) {
  values <- Filter(function(x) is.data.frame(x) || is_column(x), values)
  lineages <- lapply(values[order(vapply(values, NCOL, 0))], function(x) side_by_side(parts_of(x)))
  tabled <- all_steps(Filter(is_reduction, lineages))
  for (step in tabled) {
    note_evidence(changed_step(step, name = name, across = TRUE))
  }
  lineages <- Filter(has_rows, lineages)
  if (!length(lineages) || is_inside_model()) {
    return()
  }
  conditions <- compact(lapply(lineages, `[[`, "condition"))
  step <- new_step(name, c(conditions, lineages), across = TRUE)
  if (!is.null(step)) {
    if (length(conditions) == 2L) {
      step$rows <- sort(union(step$rows, conditions[[2L]]$strands[[1L]]$rows))
    }
    # apply() hands over columns with no lineage.
    step$wide <- length(lineages) < length(values)
  }
  note_evidence(step)
}
