# Ids that are inferred from values, where no known operation carried them.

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

# Whole numbers may be ranks, counts or positions that only look like the input's values.
is_distinctive <- function(x) {
  is.null(dim(x)) && (is.character(x) || is.double(x) && has_fractions(x))
}

has_fractions <- function(x) {
  x <- unclass(x)
  isTRUE(x[1L] != trunc(x[1L])) || any(x != trunc(x), na.rm = TRUE)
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
  guess <- joint_guess(c(lapply(aligned, tag_of), list(draws_only(draws))))
  if (is.null(guess)) {
    return(lost)
  }
  if (callee %in% rowwise_calls) {
    return(guess)
  }
  # The times of a series say where each value belongs.
  times <- lapply(c(list(column), aligned), function(x) round(as.numeric(attr(x, "tsp")), 5L))
  if (!lost$forecast && length(times[[1L]]) && length(unique(times)) == 1L) {
    return(as_inferred(guess))
  }
  if (!lost$forecast && !any(vapply(aligned, is_reordering, NA, column))) {
    lost$guess <- guess
  }
  lost
}

# The lineage of values side by side, if the unknown functions behind them kept the rows in place.
joint_guess <- function(lineages) {
  guess <- merge_lineages(lapply(lineages, function(lineage) lineage$guess %||% lineage))
  if (has_rows(guess) && is.null(guess$lost)) guess
}

is_reordering <- function(x, y) {
  if (isS4(x) || isS4(y) || length(x) != length(y) || mode(x) != mode(y)) {
    return(FALSE)
  }
  x <- as.vector(x)
  y <- as.vector(y)
  !identical(x, y) && x[1L] %in% c(y, NA) && identical(sort(x), sort(y))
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
  telling <- length(shared) > 1L || any(vapply(from[shared], is_distinctive, NA))
  if (!telling || !length(untagged_leaves(to[shared]))) {
    return(invisible())
  }
  positions <- match_rows(to[shared], from[shared])
  if (anyNA(positions) || any(has_twin(from[shared])[positions])) {
    return(invisible())
  }
  take <- taker(positions, draws)
  for (name in shared) {
    if (is.null(tag_of(to[[name]]))) set_tag(to[[name]], as_inferred(take(tag_of(from[[name]]))))
  }
}

# Gives each untraced column of `result` the lineage of the input column with the same values.
match_columns <- function(result, candidates, lineages = lapply(candidates, tag_of)) {
  columns <- columns_of(result)
  known <- which(!vapply(lineages, is.null, NA))
  names <- as.character(names(candidates)[known])
  delayedAssign("namesakes", split(known, match(names, unique(names))))
  kinds <- match(names(columns), unique(names))
  for (k in seq_along(columns)) {
    if (!is_column(columns[[k]]) || !is.null(tag_of(columns[[k]]))) {
      next
    }
    named <- if (!is.na(kinds[k])) namesakes[[kinds[k]]]
    same <- Find(function(j) same_values(candidates[[j]], columns[[k]]), named)
    if (is.null(same)) {
      same <- Filter(function(j) same_values(candidates[[j]], columns[[k]]), known)
    }
    if (length(same) == 1L) set_tag(columns[[k]], lineages[[same]])
  }
}

same_values <- function(x, y) {
  if (length(x) != length(y) || !is.atomic(x) || !is.atomic(y)) {
    return(FALSE)
  }
  agree <- function(x, y) identical(is.na(x), is.na(y)) && all(x == y, na.rm = TRUE)
  # Most pairs differ at once, and to compare numbers with text is slow.
  few <- seq_len(min(length(x), 8L))
  identical(x, y) ||
    agree(as.vector(.subset(x, few)), as.vector(.subset(y, few))) &&
      agree(as.vector(x), as.vector(y))
}
