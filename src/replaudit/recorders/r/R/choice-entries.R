# The entries of a short list or vector that have no names, as in c(best, 2), keep their own bases.
#
# Any call may reorder them. So their `marks`, which sum up the values, must still match before an
# entry is told from the others.

entry_marks <- function(value) {
  mark <- function(x) {
    paste(if (is.atomic(x) && length(x) <= 8L) x else model_of(x)$id, collapse = " ")
  }
  is_short <- (is.atomic(value) || is.list(value)) && length(value) <= most_parts
  if (is_short && !is.data.frame(value)) vapply(value, mark, "", USE.NAMES = FALSE)
}

has_choice <- function(basis) any(is_choice(all_keys(basis)))

# The basis of a `value` whose entries have some `bases`.
joined_entries <- function(bases, value) {
  basis <- merge_bases(bases)
  basis$entries <- NULL
  marks <- if (has_choice(basis)) entry_marks(value)
  is_known <- length(marks) == length(bases) && all(nzchar(marks) | !lengths(bases))
  if (length(marks) && is_known) {
    basis$entries <- list(bases = unname(bases), marks = marks)
  }
  basis
}

# After `x[[k]] <- v`, which has the `basis`. NULL unless that one entry is known.
with_entry <- function(old, basis, target, value, at) {
  if (length(target) != 3L || !has_choice(join_bases(old, basis))) {
    return(NULL)
  }
  appends <- identical(target[[3L]], bquote(length(.(target[[2L]])) + 1))
  k <- if (appends) length(value) else if (is.null(basis_of(target[[3L]], at))) {
    value_of(target[[3L]], at)
  }
  marks <- entry_marks(value)
  if (!is.numeric(k) || length(k) != 1L || !k %in% seq_along(marks)) {
    return(NULL)
  }
  same <- which(marks[seq_along(old$entries$marks)] == old$entries$marks)
  bases <- rep(list(old), length(marks))
  bases[same] <- old$entries$bases[same]
  bases[k] <- list(basis)
  joined_entries(lapply(bases, function(each) each[names(each) != "entries"]), value)
}

# The basis of what `indices` take from the value of the code `whole`.
taken_entries <- function(basis, whole, indices, at) {
  value <- value_of(whole, at)
  if (is.data.frame(value) && length(indices) == 2L) {
    column <- value_of(indices[[2L]], at)
    value <- if (length(column) == 1L) .subset(value, column)[1L][[1L]]
  } else if (length(indices) != 1L) {
    return(basis)
  }
  index <- index_value(indices[[1L]], at)
  if (!length(index) || !identical(entry_marks(value), basis$entries$marks)) {
    return(basis)
  }
  positions <- stats::setNames(seq_along(value), names(value))[index]
  if (anyNA(positions)) basis else merge_bases(basis$entries$bases[positions])
}

# A row of a table of results is often looked up by its label.
index_value <- function(index, at) {
  if (call_name(index) != "==") {
    return(value_of(index, at))
  }
  sides <- lapply(arguments_of(index), value_of, at)
  if (all(vapply(sides, is.atomic, NA))) sides[[1L]] == sides[[2L]]
}
