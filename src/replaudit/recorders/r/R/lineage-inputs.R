# The values that some code used, as far as its text tells.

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
  "start",
  "end",
  "tsp",
  "frequency",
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

# The names of the variables whose rows may reach the value of `code`.
row_variables <- function(code) recall_of_code("mentioned", code, find_row_variables(code))

find_row_variables <- function(code) {
  if (is.symbol(code)) {
    name <- as.character(code)
    return(name[nzchar(name) && name != "..."])
  }
  name <- call_name(code)
  embraced <- name == "{" && length(code) == 2L && call_name(code[[2L]]) == "{"
  if (!is.call(code) || name %in% summary_calls || name %in% quoting_calls || embraced) {
    return(NULL)
  }
  parts <- as.list(code)[-1L]
  if (name %in% c("$", "@")) {
    parts <- parts[1L]
  }
  if (name == "function") {
    return(setdiff(row_variables(code[[3L]]), names(code[[2L]])))
  }
  unique(unlist(lapply(unname(parts[vapply(parts, is.language, NA)]), row_variables)))
}

# The values that `code` used. Of a table that it only used as `d$x`, `d[[k]]`, `d[k]` or `d[, k]`,
# that is those columns.
inputs_of <- function(code, env, depth = 2L) {
  inputs <- list()
  for (name in row_variables(code)) {
    value <- peek_variable(name, env)
    if (is.list(value)) {
      value <- used_part(value, name, code, env)
    }
    if (is.list(value) || is_column(value)) inputs[[name]] <- value
  }
  if (depth == 0L || !is.call(code)) {
    return(inputs)
  }
  names <- all.names(code, unique = TRUE)
  for (name in names[!names %in% c(names(inputs), names(state$masks), "")]) {
    callee <- get0(name, globalenv(), mode = "function", inherits = FALSE)
    if (!is_studys_function(callee)) {
      next
    }
    inner <- call("function", formals(callee), body(callee))
    inputs <- c(inputs, inputs_of(inner, environment(callee), depth - 1L))
  }
  inputs
}

used_part <- function(value, name, code, env = NULL) {
  uses <- if (is.call(code)) unlist(lapply(c("$", "[[", "["), calls_named, code = code))
  uses <- Filter(function(use) identical(use[[2L]], as.symbol(name)), uses)
  fields <- lapply(uses, used_field, value, code, env)
  only_parts <- sum(lengths(fields) > 0L) >= sum(all.names(code) == name) &&
    all(unlist(fields) %in% names(value))
  if (!only_parts) {
    return(value)
  }
  part <- .subset(value, unique(unlist(fields)))
  takes_table <- vapply(uses, function(use) call_name(use) == "[" && length(use) == 3L, NA)
  if (any(takes_table, lengths(fields) > 1L)) as_table(part, nrow(value)) else part
}

used_field <- function(use, value, code, env) {
  key <- as.list(use)[length(use)]
  if (call_name(use) == "$") {
    return(as.character(key[[1L]]))
  }
  whole_rows <- if (call_name(use) == "[[") {
    length(use) == 3L
  } else {
    !inherits(value, "data.table") &&
      (length(use) == 3L || length(use) == 4L && !nzchar(deparse(use[[3L]], nlines = 1L)))
  }
  # A function or a loop in the code may give the key other values.
  if (!is.data.frame(value) || !whole_rows || any(c("function", "for") %in% all.names(code))) {
    return(NULL)
  }
  if (!identical(as.character(key), "")) keyed_columns(plain_key(key[[1L]], env), value)
}

# A variable, a constant, or constants that are put together by c() and `:`.
plain_key <- function(code, env) {
  if (is.symbol(code)) {
    return(if (!is.null(env)) settled_variable(as.character(code), env))
  }
  if (all(all.names(code) %in% c("c", ":"))) eval(code, baseenv())
}

keyed_columns <- function(key, table) {
  if (is.character(key) && is.null(dim(key))) {
    key
  } else if (is.numeric(key) && is.null(dim(key)) && isTRUE(all(key > 0))) {
    names(table)[key]
  }
}

dollar_calls <- function(code) if (is.call(code)) calls_named(code, "$")
