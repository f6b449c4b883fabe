# The safety net: a value that has no lineage, though the code that made it used traced values,
# gets its ids back from its values, or is marked as lost.

# Their results say nothing about any one row.
summary_calls <- c(
  "nrow",
  "ncol",
  "NROW",
  "NCOL",
  "length",
  "dim",
  "names",
  "colnames",
  "levels",
  "nlevels",
  "nobs",
  "seq_along",
  "seq_len",
  "seq",
  ":",
  "min",
  "max",
  "range",
  "mean",
  "median",
  "sd",
  "var",
  "sum",
  "quantile",
  "coef",
  "vcov",
  "class",
  "colMeans",
  "n",
  "sigma",
  "formula",
  "summary",
  "confint",
  "anova",
  "table",
  "hatvalues",
  "cooks.distance",
  "weights",
  "terms"
)

# Their arguments are not evaluated, and must not be.
quoting_calls <- c("::", ":::", "~", "quote", "substitute", "missing", "enquo", "ensym", "aes")

# They keep each row in its place, and take no part in scores, so seeing their call is enough.
rowwise_calls <- c(
  "poly",
  "ns",
  "bs",
  "s",
  "lo",
  "rcs",
  "Surv",
  "offset",
  "strata",
  "relevel",
  "reorder",
  "ave",
  "cumsum",
  "cumprod",
  "cummax",
  "cummin",
  "rank",
  "ntile",
  "percent_rank",
  "row_number",
  "min_rank"
)

# The names of the variables whose rows may reach the value of `code`.
mentioned <- function(code) {
  if (is.symbol(code)) {
    return(setdiff(as.character(code), c("", "...")))
  }
  name <- call_name(code)
  if (!is.call(code) || name %in% summary_calls) {
    return(NULL)
  }
  embraced <- name == "{" && length(code) == 2L && call_name(code[[2L]]) == "{"
  if (embraced || name %in% quoting_calls) {
    return(NULL)
  }
  parts <- as.list(code)[-1L]
  if (name %in% c("$", "@")) {
    parts <- parts[1L]
  }
  if (name == "function") {
    return(setdiff(mentioned(code[[3L]]), names(code[[2L]])))
  }
  unique(unlist(lapply(seq_along(parts), function(k) {
    if (is.call(parts[[k]]) || is.symbol(parts[[k]])) mentioned(parts[[k]])
  })))
}

# The values that `code` used. Of a table that it only used as `d$x`, that is the one column.
inputs_of <- function(code, env, depth = 2L) {
  inputs <- list()
  for (name in mentioned(code)) {
    value <- peek_variable(name, env)
    if (is.list(value)) {
      value <- used_part(value, name, code)
    }
    if (is.list(value) || is_column(value)) inputs[[name]] <- value
  }
  if (depth == 0L || !is.call(code)) {
    return(inputs)
  }
  for (name in setdiff(all.names(code), c(names(inputs), names(state$masks), ""))) {
    callee <- get0(name, globalenv(), mode = "function", inherits = FALSE)
    if (is.null(callee) || is.primitive(callee) || !is_study(environment(callee))) {
      next
    }
    inner <- call("function", formals(callee), body(callee))
    inputs <- c(inputs, inputs_of(inner, environment(callee), depth - 1L))
  }
  inputs
}

used_part <- function(value, name, code) {
  uses <- Filter(function(use) identical(use[[2L]], as.symbol(name)), dollar_calls(code))
  if (length(uses) < sum(all.names(code) == name)) {
    return(value)
  }
  fields <- vapply(uses, function(use) as.character(use[[3L]]), "")
  if (!all(fields %in% names(value))) {
    return(value)
  }
  .subset(value, unique(fields))
}

dollar_calls <- function(code) if (is.call(code)) calls_named(code, "$")

# The innermost call of `code` that the recorder does not follow.
culprit <- function(code) {
  names <- if (is.call(code)) setdiff(called_names(code), c(names(state$masks), plain_calls, ""))
  if (length(names)) paste0(names[1L], "()") else first(deparse(code, 60L), 1L)
}

plain_calls <- c("(", "{", "$", "[[", "<-", "%>%", "if", "::", "with", ":", "list")

# The lineage of `value`, which `code` gave in `env`.
traced_value <- function(value, code, env) {
  if (state$in_place && is.symbol(code)) {
    trace_query_columns(value, as.character(code), env)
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

evaluated_part <- function(code) if (is.null(assigned_name(code))) code else code[[3L]]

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

recover_value <- function(value, code, env, replaced = NULL) {
  inputs <- c(inputs_of(code, env), replaced)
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
  if (!any(traced) && !forecast) {
    return(tag_untagged(value, draws_only(draws)))
  }
  if (is.data.frame(value)) {
    for (input in inputs) {
      if (is.data.frame(input)) recover_table(value, input, draws)
    }
  }
  lost <- lost_lineage(culprit(code), lineages[traced])
  lost$draws <- latest_draws(lost$draws, draws)
  lost$forecast <- lost$forecast || forecast
  if (lost$forecast && is_column(value)) {
    compared <- is.logical(value) || any(names(meeting_forms) %in% all.names(code))
    formed <- length(unlist(lapply(lineages, `[[`, "form"))) > 0L
    if (formed || compared && any(vapply(lineages, has_data, NA))) lost$mixed <- TRUE
  }
  # Nothing says that a wholly new table has its input's rows in their places.
  rebuilt <- is.data.frame(value) && !length(traced_leaves(value))
  for (column in untagged_leaves(value)) {
    lineage <- recover_column(column, leaves[traced], lost, call_name(code), draws)
    if (rebuilt) {
      lineage$guess <- NULL
    }
    set_tag(column, without_guessed_columns(lineage, inputs))
  }
}

# An unknown function may be predicting if it is given a model, or two different sets of rows.
may_predict <- function(inputs, lineages) {
  if (any(vapply(inputs, function(x) !is.null(model_of(x)), NA))) {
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
  unlist(lapply(first(columns_of(x), 2000L), untagged_leaves, depth - 1L), recursive = FALSE)
}

tag_untagged <- function(value, lineage) {
  if (!is.null(lineage)) {
    for (column in untagged_leaves(value)) {
      set_tag(column, lineage)
    }
  }
}

# Whole numbers may be ranks, counts or positions that only look like the input's values.
is_distinctive <- function(x) {
  is.null(dim(x)) && (is.character(x) || is.double(x) && any(unclass(x) %% 1 != 0, na.rm = TRUE))
}

recover_column <- function(column, leaves, lost, callee, draws) {
  leaves <- first(leaves, 64L)
  # Repeats suggest a smoother or a filler, whose values only came from other rows.
  if (is_distinctive(column) && !anyDuplicated(column)) {
    holders <- Filter(
      function(x) is_distinctive(x) && column[1L] %in% x && all(column %in% x),
      leaves
    )
    if (length(holders) == 1L && !anyDuplicated(holders[[1L]])) {
      positions <- match(column, holders[[1L]])
      return(as_inferred(take_rows(tag_of(holders[[1L]]), positions, draws)))
    }
  }
  aligned <- Filter(function(leaf) row_count(leaf) == row_count(column), leaves)
  guess <- merge_lineages(c(lapply(aligned, tag_of), list(draws_only(draws))))
  if (!has_rows(guess) || !is.null(guess$lost)) {
    return(lost)
  }
  if (callee %in% rowwise_calls) {
    return(guess)
  }
  if (!lost$forecast && !any(vapply(aligned, is_reordering, NA, column))) {
    lost$guess <- guess
  }
  lost
}

is_reordering <- function(x, y) {
  if (isS4(x) || isS4(y) || length(x) != length(y) || mode(x) != mode(y)) {
    return(FALSE)
  }
  x <- as.vector(x)
  y <- as.vector(y)
  !identical(x, y) && identical(sort(x), sort(y))
}

# Finds the rows of `result` in `input`, if the columns that they share tell all its rows apart.
recover_table <- function(result, input, draws = NULL) {
  from <- Filter(function(x) is.null(dim(x)) && has_rows(tag_of(x)), columns_of(input))
  to <- columns_of(result)
  shared <- intersect(names(from), names(to))
  if (!length(untagged_leaves(to[shared]))) {
    return(invisible())
  }
  shared <- Filter(
    function(name) is.atomic(to[[name]]) && all(to[[name]] %in% from[[name]]),
    shared
  )
  if (length(shared) < 2L && !any(vapply(from[shared], is_distinctive, NA))) {
    return(invisible())
  }
  keys <- row_keys(from[shared])
  positions <- match(row_keys(to[shared]), keys)
  if (anyNA(positions) || any(keys[positions] %in% keys[duplicated(keys)])) {
    return(invisible())
  }
  take <- taker(positions, draws)
  for (name in shared) {
    if (is.null(tag_of(to[[name]]))) set_tag(to[[name]], as_inferred(take(tag_of(from[[name]]))))
  }
}

# After `d <- unknown(d)`, the net needs the `d` that went in.
needs_former <- function(code, name) {
  name %in% mentioned(code) && !all(called_names(code) %in% c(names(state$masks), "(", "$"))
}

# An import shares an argument's promise, and does not force it.
keep_former <- function(name, env) {
  mark <- current_mark()
  if (!is.null(mark) && exists(name, env)) {
    mark$former <- new.env(parent = env)
    .Internal(importIntoEnv(mark$former, name, env, name))
  }
}

# The variables as they were before the assignment to `name`.
former_scope <- function(name, env) {
  mark <- current_mark()
  former <- mark$former
  if (is.null(former) || !identical(parent.env(former), env) || !name %in% names(former)) {
    return(env)
  }
  mark$former <- NULL
  former
}

# The column that `d$x <- unknown(d$x)` replaced.
replaced_column <- function(code) {
  if (any(vapply(dollar_calls(code[[3L]]), identical, NA, code[[2L]]))) current_mark()$originals
}

note_assignment <- function(name, value, code, env) {
  env <- former_scope(name, env)
  if (!is.null(model_of(value))) {
    return(invisible())
  }
  if (length(untagged_leaves(value))) {
    # After `x$a <- v` the rest of `x` is as it was, and only a table's new column needs rows.
    if (!is.call(code[[2L]]) || is.data.frame(value)) {
      recover_value(value, code[[3L]], env, replaced_column(code))
    }
  }
  if (is.data.frame(value)) {
    ensure_source(value, name)
  }
  if (!is.call(code[[2L]])) name_selection(value, name)
}

name_selection <- function(value, name) {
  if (!is.data.frame(value) && !is_column(value)) {
    return(invisible())
  }
  lineages <- column_tags(value)
  picked <- vapply(lineages, function(lineage) isTRUE(lineage$selected) && has_rows(lineage), NA)
  if (!any(picked)) {
    return(invisible())
  }
  id <- emit_sparingly(
    "derive",
    name,
    list(name = name, data = lineage_json(merge_lineages(lineages)))
  )
  set_column_tags(
    value,
    lapply(lineages, function(lineage) {
      if (is.null(lineage)) {
        return(NULL)
      }
      lineage$selected <- NULL
      change_strands(lineage, via = id)
    })
  )
}
