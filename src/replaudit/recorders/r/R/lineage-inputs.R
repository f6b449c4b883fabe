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

# The values that `code` used. Of a table that it only used as `d$x`, that is the one column.
inputs_of <- function(code, env, depth = 2L) {
  inputs <- list()
  for (name in row_variables(code)) {
    value <- peek_variable(name, env)
    if (is.list(value)) {
      value <- used_part(value, name, code)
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

used_part <- function(value, name, code) {
  uses <- Filter(function(use) identical(use[[2L]], as.symbol(name)), dollar_calls(code))
  fields <- vapply(uses, function(use) as.character(use[[3L]]), "")
  only_parts <- length(uses) >= sum(all.names(code) == name) && all(fields %in% names(value))
  if (only_parts) .subset(value, unique(fields)) else value
}

dollar_calls <- function(code) if (is.call(code)) calls_named(code, "$")
