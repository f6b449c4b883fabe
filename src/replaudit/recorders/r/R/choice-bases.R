# A basis says which ratings a value was computed from, and which choices it rests on.
#
# R shares small numbers, strings and the elements of lists, so an address cannot bear a basis. A
# variable does. A basis is NULL, or a list that may have:
#   keys     ids of events, each folded with its kind into one number. They hold for the whole value
#   parts    a basis for each column or element that has one of its own, by name
#   columns  the names of all the value's columns or elements, in order
#   entries  the bases of elements that have no names, by position. `keys` has all theirs too
#   sealed   its parts count only where they are named, as the columns of a table of data do
#   sorting  the ratings that put it in order. They choose once an end is taken

key_kinds <- c("chosen", "score", "p-value", "criterion", "coefficient")

most_ratings <- 2000L
most_choices <- 64L
most_parts <- 64L

# A choice's key is negative, as that is quickly told.
as_keys <- function(ids, kind) if (kind == "chosen") -1 * ids else 8 * ids + match(kind, key_kinds)

key_ids <- function(keys, kind) {
  if (kind == "chosen") {
    return(as.integer(-1 * keys[keys < 0]))
  }
  as.integer(keys[keys > 0 & keys %% 8 == match(kind, key_kinds)] %/% 8)
}

is_choice <- function(keys) keys < 0

new_basis <- function(keys) if (length(keys)) list(keys = keys)

all_keys <- function(basis) {
  if (is.null(basis$parts) || isTRUE(basis$sealed)) {
    return(basis$keys)
  }
  unique(c(basis$keys, unlist(lapply(basis$parts, all_keys), use.names = FALSE)))
}

ratings_in <- function(basis) {
  keys <- all_keys(basis)
  keys[!is_choice(keys)]
}

# What is left of a basis in a position, a name or a truth value.
without_ratings <- function(basis) {
  keys <- all_keys(basis)
  left <- new_basis(keys[is_choice(keys)])
  left$sorting <- basis$sorting
  left
}

merge_bases <- function(bases) {
  bases <- bases[lengths(bases) > 0L]
  if (length(bases) < 2L) {
    return(if (length(bases)) bases[[1L]])
  }
  fields <- all_fields(bases)
  is_keys <- names(fields) == "keys"
  merged <- new_basis(latest_keys(unique(unlist(fields[is_keys], use.names = FALSE))))
  if (all(is_keys)) {
    return(merged)
  }
  field <- function(name) lapply(unname(bases), `[[`, name)
  merged$sorting <- Find(length, field("sorting"), right = TRUE)
  parted <- bases[lengths(field("parts")) > 0L]
  if (length(parted)) {
    parts <- unlist(field("parts"), recursive = FALSE)
    merged$parts <- if (anyDuplicated(names(parts))) {
      lapply(split(parts, names(parts)), merge_bases)
    } else {
      parts
    }
    merged$columns <- Find(length, field("columns"))
    merged$sealed <- if (all(vapply(parted, function(x) isTRUE(x$sealed), NA))) TRUE
  }
  merged
}

join_bases <- function(...) merge_bases(list(...))

# A running best makes a choice in each pass, of which the latest speaks for the others.
latest_keys <- function(keys) {
  if (length(keys) <= most_ratings && sum(is_choice(keys)) <= most_choices) {
    return(keys)
  }
  choices <- keys[is_choice(keys)]
  ratings <- keys[!is_choice(keys)]
  if (length(choices) > most_choices) {
    choices <- sort(choices, decreasing = TRUE)
    choices <- choices[!duplicated(key_places(choices), fromLast = TRUE)]
  }
  if (length(ratings) > most_ratings) {
    ratings <- ratings[-seq_len(length(ratings) - most_ratings)]
  }
  c(choices, ratings)
}

# The basis of the columns or elements that have some `names`.
part_of <- function(basis, names) {
  if (is.null(basis$parts) || !length(names)) {
    return(basis)
  }
  whole <- basis[names(basis) %in% c("keys", "sorting")]
  found <- basis$parts[names(basis$parts) %in% names]
  if (length(found) > 1L) {
    return(c(whole, list(parts = found)))
  }
  if (length(found) || isTRUE(basis$sealed) || any(names %in% basis$columns)) {
    return(merge_bases(c(list(whole), found)))
  }
  # In a list of records, the name is that of a field of each.
  nested <- vapply(basis$parts, function(part) any(names %in% names(part$parts)), NA)
  if (any(nested)) merge_bases(c(list(whole), lapply(basis$parts, part_of, names))) else basis
}

with_part <- function(basis, name, part) {
  parts <- as.list(basis$parts)
  parts[[name]] <- part
  basis$parts <- if (length(parts)) parts
  if (length(basis$columns)) {
    basis$columns <- union(basis$columns, name)
  }
  basis
}

column_names <- function(value) if (is.matrix(value)) dimnames(value)[[2L]] else names(value)

# Holds the parts that the code promised against the `value` that it gave.
fitted_basis <- function(basis, value) {
  if (is.null(basis)) {
    return(NULL)
  }
  is_model <- !is.null(model_of(value))
  if (is_model || is.atomic(value) && any(predicted_strands(gethash(state$tags, value)))) {
    basis$keys <- basis$keys[is_choice(basis$keys)]
  }
  if (length(basis$parts)) {
    basis <- with_present_parts(basis, value, is_model)
  }
  if (is.numeric(value) && length(value) == 1L) {
    remember_number(value, ratings_in(basis))
  }
  if (length(basis$keys) || length(basis$parts) || length(basis$sorting)) basis
}

smallest_data <- 10L

with_present_parts <- function(basis, value, is_model) {
  columns <- column_names(value)
  present <- names(basis$parts) %in% c(columns, if (is.matrix(value)) dimnames(value)[[1L]])
  is_table <- is.data.frame(value)
  if (is.list(value) && !is.object(value) && !all(present) && length(present) <= most_parts) {
    basis$columns <- NULL
    return(basis)
  }
  present <- present & length(present) <= most_parts
  gone <- list(parts = basis$parts[!present], sealed = basis$sealed)
  gone <- if (is_model) without_ratings(gone) else new_basis(all_keys(gone))
  new <- setdiff(columns, c(basis$columns, names(basis$parts)))
  basis$parts <- if (any(present)) basis$parts[present]
  # What is gone from a table was dropped, or else renamed or summed up into its new columns.
  if (is_table && length(new) + sum(present) <= most_parts && length(present) <= most_parts) {
    basis$parts <- c(basis$parts, if (length(gone)) each(new, gone))
  } else {
    basis$keys <- unique(c(basis$keys, gone$keys))
  }
  basis$columns <- if (any(names(basis$parts) %in% columns)) columns
  if (is_table) {
    basis$sealed <- NULL
    basis$sealed <- if (row_count(value) >= smallest_data && !length(ratings_in(basis))) TRUE
  }
  basis
}
