# Data that a script makes itself, which a blind rerun must shuffle before anything has used them.
#
# A table that becomes a source as it is assigned is shuffled there and then. A vector becomes one
# in the middle of the call that uses it, which is too late. So the first run pins the variables
# that held it, and the rerun shuffles those before that statement begins.

# Many sources have one name, as the training and the test set from one function do.
made_variant <- function() {
  mark <- current_mark()
  if (!is.null(mark$pin)) {
    mark$made <- (mark$made %||% 0L) + 1L
    digest_text(c(Sys.getenv("REPLAUDIT_RUN"), state$scope, mark$pin, mark$made))
  }
}

holders_key <- function(mark) paste("holders", mark$pin)

pin_holders <- function(columns, names, variant) {
  addresses <- utils::hashtab("address")
  Map(sethash, list(addresses), columns, names)
  for (mark in Filter(function(mark) !is.null(mark$pin), find_marks("statement"))) {
    code <- mark$statement$code
    paths <- c(lapply(all.vars(code), as.symbol), Filter(is_path, dollar_calls(code)))
    held <- lapply(paths, function(path) gethash(addresses, held_value(path, mark$env)))
    found <- lengths(held) > 0L & !duplicated(held)
    if (any(found)) {
      holders <- list(variant = variant, paths = paths[found], names = held[found])
      key <- holders_key(mark)
      return(assign(key, c(state$pins[[key]], list(holders)), state$pins))
    }
  }
}

# An argument is left alone, as looking at it may run its code.
held_value <- function(path, env) {
  name <- all.vars(path)[1L]
  home <- home_of(name, env)
  if (!is.null(home) && name != "..." && is_settled(name, home)) value_of(path, list(env = env))
}

shuffle_holders <- function(mark) {
  for (holders in state$pins[[holders_key(mark)]]) {
    order <- Find(function(order) identical(order$variant, holders$variant), state$plan)
    columns <- if (!is.null(order)) lapply(holders$paths, held_value, mark$env)
    if (length(columns) && all(vapply(columns, NROW, 0L) >= max(order$rows, order$donors))) {
      state$shuffled_ahead <- shuffled_columns(columns, holders$names, order)
      replace_originals()
    }
  }
}

# The columns of a new source with the shuffled ones in their places, if that can still be done.
shuffled_source <- function(columns, names, order, unused) {
  if (unused) {
    return(shuffled_columns(columns, names, order))
  }
  wanted <- columns[vapply(names, function(own) any(own %in% order$columns), NA)]
  is_ready <- function(x) any(vapply(state$shuffled_ahead, identical, NA, x))
  if (length(wanted) && all(vapply(wanted, is_ready, NA))) columns
}

# A vector is often kept beside the table that holds it. An original that is out of reach loses its
# rows, so that nothing which uses it can be taken for the same fit or score as in the first run.
replace_originals <- function() {
  if (is.null(state$shuffled)) {
    return()
  }
  utils::maphash(state$shuffled, function(original, copy) {
    set_tag(copy, tag_of(copy) %||% tag_of(original))
    set_tag(original, lost_lineage("outcomes that were not shuffled"))
  })
  homes <- lapply(find_marks("statement"), `[[`, "env")
  rebind_shuffled(NULL, unique(c(homes, globalenv())))
}
