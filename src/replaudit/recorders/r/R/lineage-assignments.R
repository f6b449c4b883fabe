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
  # After `x$a <- v` the rest of `x` is as it was, and only a table's new column needs rows.
  if ((!is.call(code[[2L]]) || is.data.frame(value)) && length(untagged_leaves(value))) {
    recover_value(value, code[[3L]], env)
  }
  if (is.data.frame(value)) {
    ensure_source(value, name, unused = TRUE)
    replace_originals()
  }
  if (!is.call(code[[2L]])) name_selection(value, name)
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
