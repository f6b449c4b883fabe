# Model frames and model matrices, which give a fit's or a prediction's true rows.

collect_model_frame <- function(frame) {
  mark <- mark_of(frame)
  mark$collects <- TRUE
  mark
}

# A hook whose `after(value, frame, data)` gets the model frame that the function made, if any.
model_frame_hook <- function(after, ...) {
  hook(before = collect_model_frame, ..., after = function(value, frame, mark) {
    mark$collects <- NULL
    after(value, frame, mark$model_frame)
  })
}

is_model_na_action <- function(caller) {
  if (!identical(parent.env(caller), environment(stats::na.omit))) {
    return(FALSE)
  }
  mark <- find_mark("name")
  identical(mark$name, "model.frame.default") &&
    identical(caller, sys.frame(mark$depth + 2L)) &&
    !is.null(frame_collector(mark))
}

# The hooked function that waits for the model frame that is being made under `mark`.
frame_collector <- function(mark) {
  if (is.null(mark$collector)) {
    owner <- find_mark("collects")
    wanting <- is.null(owner$model_frame) ||
      identical(owner$collects, "outcome") && !has_response(owner$model_frame)
    waits <- !is.null(owner) && wanting && !is_in_argument(owner, mark$depth)
    mark$collector <- list(if (waits) owner)
  }
  mark$collector[[1L]]
}

# `variables` are the formula's columns before `subset` and the dropping of missing values.
note_model_frame <- function(value, frame, seen) {
  data <- argument("data", frame)
  mark <- mark_of(frame)
  owner <- frame_collector(mark)
  collected <- !is.null(owner)
  if (collected) {
    owner$model_frame <- value
  }
  variables <- frame$variables
  if (!length(variables) || !exists("extras", frame, inherits = FALSE)) {
    return()
  }
  if (!collected) {
    if (!outside_models(frame, mark$caller)) {
      return()
    }
    watch_unknown_model(value, mark$depth)
  }
  # A predict() method may have rebuilt its data by now, and then its argument has the rows.
  predicting <- collected && startsWith(owner$name, "predict")
  if (is.data.frame(data) && !predicting && length(untagged_leaves(variables))) {
    recover_unnamed(data)
  }
  n <- row_count(variables[[1L]])
  names(variables) <- frame$varnames
  codes <- as.list(frame$vars)[-1L]
  delayedAssign("scope", model_scope(data, frame$env))
  for (k in seq_along(variables)) {
    if (is.call(codes[[k]])) traced_value(variables[[k]], codes[[k]], scope)
  }
  lineages <- column_tags(variables)
  if (!predicting && !all(vapply(lineages, is_traced, NA))) {
    source_variables(variables, codes, scope, n)
    lineages <- column_tags(variables)
  }
  for (k in seq_along(lineages)) {
    guess <- lineages[[k]]$guess
    if (length(guess$strands)) lineages[[k]] <- as_inferred(guess)
  }
  positions <- positions_in(n, frame$subset, as.character(frame$rownames))
  omitted <- attr(value, "na.action")
  if (length(omitted)) {
    positions <- positions[-omitted]
  }
  if (length(positions) != nrow(value)) {
    return(mark_lost(columns_of(value), "the na.action of a model", lineages))
  }
  if (!identical(positions, seq_len(n))) {
    lineages <- lapply(lineages, taker(positions, index_draws(frame$subset)))
  }
  if (predicting) owner$features <- lineages else set_column_tags(value, lineages)
  if ("weights" %in% names(frame$extras)) {
    tag_untagged(value[["(weights)"]], draws_only(tag_of(frame$extras[["weights"]])$draws))
  }
}

# The vectors behind `log(y) ~ x` get the ids, so that a later `log(y)` has them too.
source_variables <- function(variables, codes, scope, n) {
  as_table <- function(columns) structure(columns, class = "data.frame", row.names = c(NA, -n))
  inputs <- lapply(codes, function(code) {
    Filter(function(x) is_column(x) && row_count(x) == n, inputs_of(code, scope, 0L))
  })
  vectors <- unlist(inputs, recursive = FALSE)
  if (length(vectors)) {
    ensure_source(as_table(vectors[!duplicated(names(vectors))]), "formula")
  }
  for (k in seq_along(variables)) {
    if (!is_traced(tag_of(variables[[k]]))) {
      set_tag(variables[[k]], as_inferred(merge_lineages(lapply(inputs[[k]], tag_of))))
    }
  }
  ensure_source(as_table(variables), "formula")
}

model_scope <- function(data, env) {
  if (is.environment(data)) {
    return(data)
  }
  columns <- if (is.list(data)) columns_of(data) else list()
  list2env(columns[nzchar(names(columns))], parent = env %||% globalenv())
}

note_model_matrix <- function(value, frame, mark) {
  data <- mark$model_frame %||% frame$data
  factors <- attr(frame$t, "factors")
  if (!length(factors) || nrow(data) != nrow(value)) {
    return()
  }
  lineages <- column_tags(data)
  terms <- lapply(seq_len(ncol(factors)), function(k) {
    merge_lineages(lineages[rownames(factors)[factors[, k] > 0L]])
  })
  set_tag(value, side_by_side(c(list(NULL), terms)[attr(value, "assign") + 1L]))
}
