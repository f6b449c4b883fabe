# Fits of libraries that make no model frame of their own rows.

# A hook for a fitting function whose `note(value, frame, mark)` records the fit. Beside those that
# it `keeps`, it `understands` some arguments: it follows them, or knows that they change no rows.
# It `collects` the first model frame that the function makes, or the first with an "outcome".
model_hook <- function(note, keeps = NULL, collects = NULL, sealed = TRUE, understands = NULL) {
  after <- function(value, frame, mark) {
    mark$noting <- TRUE
    note(value, frame, mark)
  }
  hook(after, keeps = keeps, sealed = sealed, before = function(frame) {
    mark <- mark_of(frame)
    mark$collects <- collects
    mark$fitting <- TRUE
    pin_random_state("fit")
    mark$random <- random_state()
    mark$others <- other_arguments(frame, mark$depth, mark$caller, c(keeps, understands))
    mark
  })
}

# The draws that a fit made, if they can have changed the `model`.
own_draws <- function(name, mark, model = NULL) {
  mark$began <- mark$random
  if (has_drawn(mark$random) && is_random_model(model)) emit_draw(name)
}

# Compiled code starts the generator even if it draws nothing, and leaves it at its first position.
has_drawn <- function(before) {
  now <- random_state()
  !identical(before, now) && !(is.null(before) && identical(now[2L], 624L))
}

# `own` is the kind of the model's predictions for its own rows.
note_fit <- function(model, name, design, settings, draws, own = "fitted", summary = emit_summary) {
  if (is.null(design)) {
    emit_gap(sprintf("The rows of this %s fit are not known.", name))
    return(NULL)
  }
  library <- if (!has_known_rows(design)) fitting_library()
  if (!is.null(library)) {
    return(remember_unfollowed(model, library, design))
  }
  fit <- emit_fit(name, design, settings, draws)
  if (is.null(state$taint)) {
    summary(model, c(fit, list(weighted = is_weighted(design))))
  }
  fit$capsule <- if (is.null(fit$unknown)) capsule_fit(fit, fitted_design(design), model)
  fit$own <- own
  fit$omitted <- design$omitted
  remember_model(model, fit)
  fit
}

# As `note_fit()`, for the model of the hooked call in `frame`. `fields` gives the kind of
# prediction in more parts of the model.
note_called_fit <- function(model, name, design, frame, draws = NULL, fields = NULL) {
  force(draws)
  own <- model_kind(model)$own %||% "fitted"
  fit <- note_fit(model, name, design, call_settings(frame), draws, own)
  tag_model_fields(model, fit, fields)
  fit
}

# A design keeps each vector of weights under its `role`. All of them go into its digest, and a
# replay passes on those of the role "weights". A row of weight zero is `left_out`: it is not in the
# fit, though it gets a fitted value.
with_weights <- function(design, weights, role = "weights") {
  if (is.null(design) || !is.atomic(weights) || length(weights) != design$rows) {
    return(design)
  }
  design$weights <- replace(as.list(design$weights), role, list(weights))
  zero <- unclass(weights) %in% 0
  design$drawn_weights <- design$drawn_weights %||%
    if (!all(tag_of(weights)$draws %in% c(design$outcome$draws, design$features$draws))) TRUE
  if (any(zero) && is.null(design$drawn_weights)) {
    design$weightless <- sum(zero)
  }
  leave_out(design, zero)
}

leave_out <- function(design, rows) {
  if (any(rows)) {
    design$left_out <- rows | design$left_out %||% FALSE
  }
  design
}

only_rows <- function(design, positions) {
  if (!is.null(design)) leave_out(design, !seq_len(design$rows) %in% positions)
}

fitted_design <- function(design) {
  if (any(design$left_out)) kept_design(design, which(!design$left_out)) else design
}

# As `take_design()`, for the rows that a fit kept.
kept_design <- function(design, positions) {
  if (is.null(design) || identical(as.integer(positions), seq_len(design$rows))) {
    return(design)
  }
  kept <- take_design(design, positions, NULL)
  for (field in intersect(c("values", "weights"), names(design))) {
    kept[[field]] <- lapply(design[[field]], function(x) {
      if (row_count(x) == design$rows) rows_at(x, positions)
    })
  }
  kept$omitted <- if (!is.unsorted(positions, strictly = TRUE)) seq_len(design$rows)[-positions]
  kept
}

rows_at <- function(x, at) if (length(dim(x)) == 2L) x[at, , drop = FALSE] else x[at]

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
  if (is.null(design$omitted)) complete_design(design, model) else design
}

# A term made of these and operators alone keeps each row in its place. Any other may be a lag.
rowwise_terms <- c(
  c("I", "c", "cbind", "log", "log1p", "log2", "log10", "exp", "sqrt", "abs", "asinh", "ifelse"),
  c("factor", "as.factor", "ordered", "relevel", "as.numeric", "as.integer", "cut", "scale"),
  c("round", "pmin", "pmax", "is.na", "poly", "ns", "bs", "s", "offset", "Surv", "strata"),
  c("(", ":", "!", "%in%", "i", "sunab", "::", "rcs", "pol", "lsp", "strat")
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
  known <- path || !is.call(code) || all(called_names(code) %in% c(operators, rowwise_terms))
  lineage <- if (known) merge_lineages(lineages) else lost_lineage(unfollowed_call(code), lineages)
  list(columns = columns, lineage = lineage)
}

matrix_columns <- function(x) {
  columns <- lapply(seq_len(ncol(x)), function(k) x[, k])
  list2DF(stats::setNames(Map(with_tag, columns, parts_of(x)), colnames(x)))
}

# The design of a fit to a table. `outcomes` and `features` are names or code.
table_design <- function(data, outcomes, features, env = emptyenv(), terms = NULL, formula = NULL) {
  if (is.matrix(data)) {
    data <- matrix_columns(data)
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
