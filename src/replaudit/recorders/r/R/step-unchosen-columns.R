# Names that stand in a table beside their ratings, and were not picked or ordered by those.

# The text columns of `table` that `code` took over as they were, from where nothing was chosen.
# Stars that are put beside them choose none of them.
unchosen_columns <- function(table, code, env, target) {
  ordering <- setdiff(choosing_calls, comparisons)
  if (!is.data.frame(table) || any(ordering %in% names_reached(code))) {
    return(NULL)
  }
  earlier <- lapply(setdiff(variable_names(code), ""), function(name) {
    known <- state$evidence[[name]]
    # The target already has its new value.
    visible <- name != target && !is_open_argument(name, env)
    value <- if (visible) peek_variable(name, env) else known$value
    columns <- if (is.data.frame(value)) columns_of(value) else list(value)
    Filter(is.character, if (length(known$chosen)) columns[known$unchosen] else columns)
  })
  earlier <- lapply(unlist(earlier, recursive = FALSE), unname)
  names(Filter(function(x) any(vapply(earlier, identical, NA, unname(x))), columns_of(table)))
}

# The evidence that `code` takes from the variable `name`.
used_evidence <- function(known, name, code) {
  used <- if (length(known$unchosen)) names(used_part(known$value, name, code))
  if (length(used) && all(used %in% known$unchosen)) {
    known$chosen <- NULL
  }
  known
}

# `name != "age"` compares no rating.
without_name_tests <- function(names, code, evidence) {
  tests <- if ("!=" %in% names && is.call(code)) calls_named(code, "!=")
  if (!length(tests)) {
    return(names)
  }
  rated <- c("(Intercept)", unlist(lapply(unlist(evidence), `[[`, "columns")))
  is_name <- function(side) is.character(side) && side %in% rated
  by_name <- vapply(tests, function(test) any(vapply(as.list(test), is_name, NA)), NA)
  if (all(by_name)) names[-which(names == "!=")[1L]] else names
}
