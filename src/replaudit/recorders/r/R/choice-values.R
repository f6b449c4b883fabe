# The numbers that were compared, and the ratings behind each.

# These change nothing, so code that has only them can be run again to see its value.
repeatable_calls <- c(
  c("$", "@", "[", "[[", "(", "+", "-", "*", "/", ":", "c", "abs", "sqrt", "round"),
  c("unlist", "as.numeric", "rowMeans", "colMeans", "length", "nrow", "seq_along", "seq_len"),
  c("paste", "paste0", "sprintf")
)

# The value that `code` had, or NULL if that cannot be known without side effects.
value_of <- function(code, at) {
  if (!is.language(code) || isTRUE(at$changed)) {
    return(if (!is.language(code)) code)
  }
  if (is.symbol(code)) {
    name <- as.character(code)
    data <- if (nzchar(name) && !is.null(at$data)) value_of(at$data, at[c("env", "changed")])
    if (is.list(data) && name %in% names(data)) {
      return(.subset2(data, name))
    }
    # A column of a table that is out of sight may be named like a variable.
    hidden <- is.null(data) && !is.null(at$data) && name %in% names(at$table$parts)
    return(if (nzchar(name) && !hidden && !name %in% at$changed) settled_variable(name, at$env))
  }
  name <- call_name(code)
  if (!name %in% repeatable_calls) {
    numbers <- if (grepl("^[lsv]apply$|^map", name)) gethash(state$yields, code)$numbers
    return(if (!anyNA(numbers)) numbers)
  }
  given <- arguments_of(code)
  valued <- nzchar(as.character(given)) & (seq_along(given) == 1L | !name %in% c("$", "@"))
  given[valued] <- lapply(given[valued], value_of, at)
  if (!any(vapply(given[valued], function(x) is.null(x) || is.language(x), NA))) {
    tryCatch(do.call(name, given, envir = baseenv()), error = function(e) NULL)
  }
}

# The ratings that a number was made of. Tables of results are built in too many ways to follow each
# cell, but a rating's digits are seldom another's.
number_names <- function(numbers) sprintf("%.12g", numbers[is.finite(numbers)])

remember_number <- function(numbers, keys) {
  for (name in if (length(keys) && length(numbers)) number_names(unclass(numbers))) {
    state$numbers[[name]] <- latest_keys(unique(c(state$numbers[[name]], keys)))
  }
}

# Those of `ratings` that are behind each finite one of `values`. NULL unless that is known of all.
ratings_behind <- function(values, ratings) {
  if (!is.numeric(values) || length(values) > most_ratings || !any(is.finite(values))) {
    return(NULL)
  }
  known <- mget(number_names(unclass(values)), state$numbers, ifnotfound = list(NULL))
  keys <- unlist(known, use.names = FALSE)
  owners <- rep(seq_along(known), lengths(known))[keys %in% ratings]
  keys <- keys[keys %in% ratings]
  if (length(unique(owners)) < length(known)) {
    return(NULL)
  }
  # Accuracies on other rows may be equal by chance, but hardly all of them.
  places <- key_places(keys)
  complete <- vapply(split(owners, places), function(x) length(unique(x)) == length(known), NA)
  kept <- !any(complete) | places %in% names(complete)[complete]
  unname(split(keys[kept], owners[kept]))
}

key_places <- function(keys) vapply(keys, function(key) gethash(state$keyed, key)$place %||% "", "")

# How many numbers one measure gave.
points_of <- function(key) gethash(state$keyed, key)$points
