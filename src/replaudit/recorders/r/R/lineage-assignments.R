# What an assignment tells: the net sees its value, and a selection of rows gets a name.

# After `d <- unknown(d)` or `d$x <- unknown(d$x)`, the net needs the `d` that went in.
needs_overwritten <- function(code, name) {
  name %in% row_variables(code) && !all(called_names(code) %in% c(names(state$masks), "(", "$"))
}

# Of the values that are `partly` replaced, only tables go through the net.
keep_overwritten <- function(name, env, partly) {
  mark <- current_mark()
  if (!is.null(mark) && exists(name, env)) {
    if (partly && !is.data.frame(settled_variable(name, env))) {
      return()
    }
    mark$former <- share_bindings(name, env, new.env(parent = env))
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

note_assignment <- function(name, value, code, env) {
  env <- former_scope(name, env)
  if (!is.null(model_of(value))) {
    return(invisible())
  }
  # An argument has not been through the net yet.
  if (is.call(code[[2L]]) && is.symbol(code[[3L]]) && is.data.frame(value)) {
    traced_value(peek_variable(as.character(code[[3L]]), env), code[[3L]], env)
  }
  if (!is.call(code[[2L]]) || !is.data.frame(value) || !settles_narrowly(name, value, code, env)) {
    settle_assigned(name, value, code, env)
  }
  if (!is.call(code[[2L]])) name_selection(value, name)
}

settle_assigned <- function(name, value, code, env) {
  # After `x$a <- v` the rest of `x` is as it was, and only a table's new column needs rows.
  if ((!is.call(code[[2L]]) || is.data.frame(value)) && length(untagged_leaves(value))) {
    recover_value(value, code[[3L]], env)
  }
  if (is.data.frame(value)) {
    ensure_source(value, name, unused = TRUE)
    replace_originals()
  }
}

narrowest_wide_table <- 32L
columns_at_an_end <- 2L

# A table of the columns `at`, and of those at both ends, which show whose rows it holds.
narrowed <- function(table, at) {
  ends <- seq_len(min(columns_at_an_end, length(table)))
  columns <- .subset(table, unique(c(ends, at, length(table) + 1L - rev(ends))))
  as_table(columns, nrow(table))
}

as_table <- function(columns, n) structure(columns, class = "data.frame", row.names = c(NA, -n))

has_settled_rows <- function(k, table) {
  lineage <- tag_of(.subset2(table, k))
  has_rows(lineage) && is.null(lineage$guess)
}

# Whether it was enough to look at the columns that an assignment changed in a wide table.
settles_narrowly <- function(name, table, code, env) {
  replaced <- state$replaced
  state$replaced <- NULL
  target <- code[[2L]]
  while (is.call(target[[2L]])) {
    target <- target[[2L]]
  }
  at <- if (call_name(target) == "$") {
    match(as.character(target[[3L]]), names(table), 0L)
  } else if (identical(replaced$table, table)) {
    replaced$at
  }
  is_settled <- function(k) has_settled_rows(k, table)
  if (length(table) < narrowest_wide_table || !length(at) || !is_settled(1L) || any(at == 0L)) {
    return(FALSE)
  }
  all(vapply(at, is_settled, NA)) || {
    settle_assigned(name, narrowed(table, at), code, env)
    all(vapply(at, is_settled, NA))
  }
}

name_selection <- function(value, name) {
  if (!is.data.frame(value) && !is_column(value)) {
    return(invisible())
  }
  lineages <- column_tags(value)
  if (is.null(Find(function(lineage) isTRUE(lineage$selected) && has_rows(lineage), lineages))) {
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
