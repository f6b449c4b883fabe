# The safety net: a value that has no lineage, though the code that made it used traced values,
# gets its ids back from its values, or is marked as lost.

# The innermost call of `code` that the recorder does not follow.
unfollowed_call <- function(code) {
  names <- if (is.call(code)) called_names(code)
  names <- names[!names %in% c(names(state$masks), plain_calls, "")]
  if (length(names)) paste0(names[1L], "()") else first(deparse(code, 60L), 1L)
}

plain_calls <- c("(", "{", "$", "[[", "<-", "%>%", "if", "::", "with", ":", "list")

# The lineage of `value`, which `code` gave in `env`.
traced_value <- function(value, code, env) {
  if (state$in_place && is.symbol(code)) {
    trace_query_columns(value, as.character(code), env)
  }
  if (is.list(value) && is.call(code) && is.data.frame(value) && !is_path(code)) {
    if (length(untagged_leaves(value))) recover_value(value, code, env)
  }
  lineage <- tag_of(value)
  if (!is.null(lineage) || !is_column(value) || length(value) < 2L) {
    return(lineage)
  }
  if (is.symbol(code)) {
    recover_variable(value, code, env)
  } else if (is.call(code) && !is_path(code)) {
    recover_value(value, code, env)
  }
  tag_of(value)
}

is_path <- function(code) {
  is.symbol(code) || call_name(code) %in% c("$", "[[") && is_path(code[[2L]])
}

# An assigned variable has been through the net. An argument has not, and nor has a column of the
# table that with() or a dplyr verb was handed.
recover_variable <- function(value, code, env) {
  if (identical(env, globalenv())) {
    return()
  }
  name <- as.character(code)
  depth <- Position(function(frame) identical(frame, env), sys.frames())
  if (!is.na(depth) && name %in% names(formals(sys.function(depth)))) {
    supplied <- do.call(substitute, list(code, env))
    parent <- sys.parents()[depth]
    if (is.language(supplied) && parent < depth) {
      traced_value(value, supplied, sys.frame(parent))
    }
    return()
  }
  mark <- current_mark()
  if (is.null(mark) || identical(env, mark$env) || !is_study(env) || startsWith(name, ".")) {
    return()
  }
  if (is_open_argument(name, mark$env)) {
    return()
  }
  named <- peek_variable(name, mark$env)
  if (identical(named, value)) {
    return(set_tag(value, tag_of(named)))
  }
  recover_value(value, evaluated_part(mark$statement$code), mark$env)
}

# A table that is used without being assigned, as in lm(y ~ x, unknown(d)), has not been through
# the net.
recover_unnamed <- function(table) {
  mark <- current_mark()
  if (is.null(mark) || !length(untagged_leaves(table))) {
    return()
  }
  if (state$in_place) {
    trace_query_columns(table, ".SD", find_mark("query")$frame$SDenv %||% emptyenv())
  }
  code <- evaluated_part(mark$statement$code)
  named <- utils::hashtab("address")
  for (column in untagged_leaves(inputs_of(code, mark$env), 3L)) {
    sethash(named, column, TRUE)
  }
  if (all(vapply(untagged_leaves(table), function(x) is.null(gethash(named, x)), NA))) {
    recover_value(table, code, mark$env)
  }
}

recover_value <- function(value, code, env) {
  inputs <- inputs_of(code, env)
  leaves <- traced_leaves(inputs, 4L)
  lineages <- lapply(leaves, function(leaf) gethash(state$tags, leaf))
  traced <- vapply(lineages, is_traced, NA)
  mark <- current_mark()
  draws <- latest_draws(mark$draws, all_draws(lineages[!traced]))
  forecast <- isTRUE(mark$predicted) && any(c("predict", "fitted") %in% all.names(code))
  if (length(mark$arrived) && is_column(value)) {
    pooled <- recover_pooled(value, mark$arrived)
    if (!is.null(pooled)) {
      return(set_tag(value, pooled))
    }
    forecast <- TRUE
  }
  if (!is.data.frame(value)) {
    forecast <- forecast || may_predict(inputs, lineages[traced])
  }
  if (is.data.frame(value) && !forecast) {
    mark_possible_predictions(value, inputs, lineages[traced], code)
  }
  if (!any(traced) && !forecast) {
    # Rows that were drawn around summaries depend on those, as do the axes of a covariance.
    steps <- if (length(draws) || any(mixing_calls %in% all.names(code))) all_steps(lineages)
    return(tag_untagged(value, with_steps(draws_only(draws), steps)))
  }
  doubtful <- forecast || is.data.frame(value) && may_predict(inputs, lineages[traced])
  if (!doubtful) {
    recover_tables(value, inputs, code, draws)
  } else if (is.data.frame(value)) {
    lapply(Filter(is.data.frame, inputs), recover_table, result = value, draws = draws)
  }
  lost <- lost_lineage(unfollowed_call(code), lineages[traced])
  lost$draws <- latest_draws(lost$draws, draws)
  lost$forecast <- lost$forecast || forecast
  if (lost$forecast && is_column(value)) {
    compared <- is.logical(value) || any(c("==", "!=", "xor", "-", "&") %in% all.names(code))
    formed <- any(vapply(lineages, is_error, NA))
    if (formed || compared && any(vapply(lineages, has_data, NA))) lost$mixed <- TRUE
  }
  # Nothing says that a wholly new table has its input's rows in their places.
  rebuilt <- is.data.frame(value) && !length(traced_leaves(value))
  columns <- untagged_leaves(value)
  for (column in columns) {
    lineage <- recover_column(column, leaves[traced], lost, call_name(code), draws)
    if (rebuilt || doubtful) {
      lineage$guess <- NULL
    }
    lineage <- with_unknown_step(lineage, column, leaves[traced | length(columns) == 1L], code)
    set_tag(column, without_guessed_columns(lineage, inputs))
  }
}

# An unknown function may be predicting if it is given a model, or two different sets of rows.
may_predict <- function(inputs, lineages) {
  if (length(fits_among(inputs))) {
    return(TRUE)
  }
  strands <- merge_lineages(lapply(first(lineages, 64L), function(x) {
    list(strands = first(x$strands, 1L))
  }))
  length(inputs) > 1L && length(strands$strands) > 1L
}

untagged_leaves <- function(x, depth = 2L) {
  if (!is.list(x)) {
    return(if (is_column(x) && length(x) > 1L && is.null(gethash(state$tags, x))) list(x))
  }
  if (depth == 0L || is.object(x) && !is.data.frame(x) && depth < 2L) {
    return(NULL)
  }
  parts <- first(columns_of(x), 2000L)
  parts <- parts[!lengths(lapply(parts, gethash, h = state$tags))]
  unlist(lapply(parts, untagged_leaves, depth - 1L), recursive = FALSE)
}

tag_untagged <- function(value, lineage) {
  if (!is.null(lineage)) {
    for (column in untagged_leaves(value)) {
      set_tag(column, lineage)
    }
  }
}
