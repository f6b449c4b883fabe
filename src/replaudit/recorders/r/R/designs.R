# Fits of libraries that make no model frame of their own rows.

# A hook for a fitting function whose `note(value, frame, mark)` records the fit.
model_hook <- function(note, keeps = NULL, collects = NULL, sealed = TRUE) {
  hook(note, keeps = keeps, sealed = sealed, before = function(frame) {
    mark <- mark_of(frame)
    mark$collects <- collects
    mark$fitting <- TRUE
    mark$random <- random_state()
    mark
  })
}

own_draws <- function(name, mark, resample = NULL) {
  mark$began <- mark$random
  if (!identical(mark$random, random_state())) emit_draw(name, resample)
}

# `own` is the kind of the model's predictions for its own rows.
note_fit <- function(model, name, design, settings, draws, own = "fitted", summary = emit_summary) {
  if (is.null(design)) {
    emit_gap(sprintf("The rows of this %s fit are not known.", name))
    return(NULL)
  }
  fit <- emit_fit(name, design, settings, draws)
  if (is.null(state$taint)) {
    summary(model, fit)
  }
  fit$capsule <- capsule_fit(fit, design, model)
  fit$own <- own
  fit$omitted <- design$omitted
  remember_model(model, fit)
  fit
}

# Scores a fit on the rows of another design, and gives the predictions' lineage.
note_trial <- function(fit, design, metric, value = NULL, search = NULL) {
  predictions <- emit_prediction(fit$id, design$rows, design$features, "new")
  roles <- list(predictions = predictions, labels = design$outcome)
  emit_score(metric, value, NULL, design$rows, roles, search = search)
  predictions
}

# The lineage of a vector of `n` predictions that was filled fold by fold.
out_of_fold <- function(predictions, test, n) {
  take_rows(concatenate(predictions, lengths(test)), match(seq_len(n), unlist(test)))
}

# As `take_design()`, for the rows that a fit kept.
kept_design <- function(design, positions) {
  if (is.null(design) || identical(as.integer(positions), seq_len(design$rows))) {
    return(design)
  }
  kept <- take_design(design, positions, NULL)
  kept$values <- lapply(design$values, function(x) {
    if (row_count(x) != design$rows) {
      NULL
    } else if (length(dim(x)) == 2L) {
      x[positions, , drop = FALSE]
    } else {
      x[positions]
    }
  })
  kept$omitted <- if (!is.unsorted(positions, strictly = TRUE)) seq_len(design$rows)[-positions]
  kept
}

# For a model that dropped its incomplete rows itself.
complete_design <- function(design, model) {
  omitted <- if (is.list(model)) .subset2(model, "na.action")
  if (is.null(design) || !inherits(omitted, c("omit", "exclude")) || !length(omitted)) {
    return(design)
  }
  kept_design(design, seq_len(design$rows)[-omitted])
}

# For a model whose frame was collected.
collected_design <- function(data, model) {
  design <- frame_design(data)
  design$omitted <- attr(data, "na.action")
  if (is.null(design$omitted)) complete_design(design, model) else design
}

# A term made of these alone keeps each row in its place. Any other may be a lag.
rowwise_terms <- c(
  c("(", "+", "-", "*", "/", "^", ":", "==", "!=", "<", ">", "<=", ">=", "&", "|", "!", "%in%"),
  c("I", "c", "cbind", "log", "log1p", "log2", "log10", "exp", "sqrt", "abs", "asinh", "ifelse"),
  c("factor", "as.factor", "ordered", "relevel", "as.numeric", "as.integer", "cut", "scale"),
  c("round", "pmin", "pmax", "is.na", "poly", "ns", "bs", "s", "offset", "Surv", "strata"),
  c("i", "sunab")
)

# The columns behind a formula's variable, found without running it again, and their lineage.
term_columns <- function(code, scope, n) {
  path <- is.call(code) && is_path(code) && call_name(code) == "$"
  columns <- if (path) {
    stats::setNames(list(eval(code, scope)), deparse1(code))
  } else {
    inputs_of(code, scope, 0L)
  }
  columns <- Filter(function(x) is_column(x) && row_count(x) == n, columns)
  lineages <- lapply(columns, tag_of)
  known <- path || !is.call(code) || all(called_names(code) %in% rowwise_terms)
  lineage <- if (known) merge_lineages(lineages) else lost_lineage(culprit(code), lineages)
  list(columns = columns, lineage = lineage)
}

# The design of a fit to a table. `outcomes` and `features` are names or code.
table_design <- function(data, outcomes, features, env = emptyenv(), terms = NULL, formula = NULL) {
  if (is.matrix(data)) {
    columns <- lapply(seq_len(ncol(data)), function(k) data[, k])
    data <- list2DF(stats::setNames(Map(with_tag, columns, parts_of(data)), colnames(data)))
  }
  if (!is.data.frame(data)) {
    return(NULL)
  }
  ensure_source(data, "data")
  scope <- model_scope(data, env)
  sides <- lapply(list(outcomes, features), function(codes) {
    if (is.character(codes)) {
      codes <- lapply(codes, as.symbol)
    }
    found <- lapply(unname(codes), term_columns, scope, nrow(data))
    columns <- unlist(lapply(found, `[[`, "columns"), recursive = FALSE)
    list(
      columns = columns[!duplicated(names(columns))],
      lineage = merge_lineages(lapply(found, `[[`, "lineage"))
    )
  })
  y <- sides[[1L]]$columns
  x <- sides[[2L]]$columns
  if (!length(y)) {
    return(NULL)
  }
  whole <- design(y[[1L]], x, terms %||% names(x), c(y, x), formula)
  whole[c("outcome", "features")] <- lapply(sides, `[[`, "lineage")
  whole
}

# `more` is the code of features that stand outside the formula.
formula_design <- function(formula, data, env = environment(formula), more = NULL) {
  if (length(formula) != 3L || length(dim(data)) != 2L) {
    return(NULL)
  }
  names <- list2DF(each(colnames(data), logical()))
  terms <- stats::terms(formula, data = names)
  codes <- as.list(attr(terms, "variables"))[-1L]
  factors <- attr(terms, "factors")
  used <- if (length(factors)) setdiff(which(rowSums(factors) > 0L), 1L)
  labels <- c(attr(terms, "term.labels"), vapply(more, deparse1, ""))
  table_design(data, codes[1L], c(codes[used], more), env, labels, terms)
}
