# The rows of what an apply call gathers. Its function is given elements or rows with no tags, since
# tags would be dear. A result has the rows that it was traced to, or else those that it was given.

# Tracing each element is dear, and needless if it is plain which rows a result can come from.
begin_mapply <- function(frame) {
  mark <- mark_of(frame)
  # A function that may pick one of its arguments needs their tags.
  may_pick <- length(dot_codes(frame)) > 1L && branches(frame$FUN)
  vectors <- if (may_pick) dots_of(frame) else untag_dots(frame, frame$FUN)
  mark$given <- vectors
  own <- merge_lineages(lapply(vectors, function(x) if (is.atomic(x)) tag_of(x)))
  f <- frame$FUN
  if (!has_rows(own) || has_predictions(own) || !is_written_by_study(f)) {
    trace_elements(frame, vectors)
    return(if (!is.null(mark$vector)) list(term = NULL))
  }
  picks <- length(own$strands) > 1L && branches(f)
  term <- if (picks) elements_term(frame, vectors, own)
  is_needed <- picks && is.null(term) || carries_argument(f)
  trace_elements(frame, vectors, is_needed)
  if (!is_needed) list(term = term)
}

branches <- function(f) {
  is_written_by_study(f) && any(c("if", "switch") %in% names_reached(plain_body(f)))
}

# Each call is a group of one row. `own` is the lineage of all the `vectors`.
elements_term <- function(frame, vectors, own, f = frame$FUN) {
  is_simple <- all(vapply(vectors, is.atomic, NA)) && length(unique(lengths(vectors))) == 1L
  if (!is_simple || !is.null(frame$MoreArgs)) {
    return(NULL)
  }
  # Cells of several columns that fill one must not make a stack.
  columns <- lapply(vectors, function(x) {
    with_tag(x[seq_along(x)], change_strands(tag_of(x), columns = NULL))
  })
  names(columns) <- paste0(".piece", seq_along(vectors))
  code <- as.call(c(f, stats::setNames(lapply(names(columns), as.symbol), names(vectors))))
  term <- grouped_term(code, mark_of(frame)$caller, columns, as.list(seq_along(vectors[[1L]])))
  for (k in seq_along(term$lineage$strands)) {
    rows <- term$lineage$strands[[k]]$rows
    used <- Filter(function(strand) any(strand$rows == rows & rows > 0L), own$strands)
    term$lineage$strands[[k]]["columns"] <- list(source_columns(list(list(strands = used))))
  }
  term
}

# Whether `f` keeps what it is given for a later call, other than in a running total.
carries_argument <- function(f) {
  code <- if (is_studys_function(f)) plain_body(f)
  is_carrier <- function(store) {
    read <- all.vars(store[[3L]])
    name <- assigned_name(store)
    is.symbol(store[[2L]]) && any(names(formals(f)) %in% read) && !name %in% read &&
      sum(all.names(code) == name) > 1L
  }
  "<<-" %in% all.names(code) && any(vapply(calls_named(code, "<<-"), is_carrier, NA))
}

note_mapplied <- function(value, frame, seen) {
  on.exit(lose_untagged(value, frame))
  results <- frame$answer
  is_listed <- is.list(value) && length(seen) && are_plain_scalars(value)
  flat <- if (is_listed) unlist(value, use.names = FALSE) else value
  if (!is_column(flat) || !is.null(dim(flat)) || length(flat) != length(results)) {
    return()
  }
  is_read <- has_rows(seen$term$lineage)
  traced <- if (is_read) seen$term$lineage else results_lineage(flat, results)
  given <- Filter(function(x) is.atomic(x) && length(x) == length(flat), mark_of(frame)$given)
  own <- if (length(seen)) joint_lineage(given)
  is_bare <- is_listed && is.null(traced) && has_rows(own) && !any(are_tagged(results))
  lineage <- if (is_bare) as_inferred(own) else with_own_rows(traced, own, flat)
  if (!is_listed) {
    set_tag(value, lineage %||% if (!is.null(mark_of(frame)$vector)) as_inferred(own))
  } else if (is_read || !identical(lineage, traced)) {
    answer_with(frame, listed_in_turn(value, lineage, "mapply()"))
  }
}

# Lone values with no tags would pass for new data, however the list is rearranged later.
note_lapplied <- function(value, frame, x) {
  on.exit(lose_untagged(value, frame))
  own <- vector_lineage(x)
  is_scored <- each_call_scored(value)
  if (!has_rows(own) || is_scored || length(value) < 2L || !are_plain_scalars(value)) {
    return()
  }
  is_tagged <- are_tagged(value)
  if (all(is_tagged)) {
    return()
  }
  flat <- unlist(value, use.names = FALSE)
  traced <- if (any(is_tagged)) results_lineage(flat, value)
  lineage <- if (any(is_tagged)) with_own_rows(traced, own, flat) else rows_given(own, frame)
  if (is_unlisted_at_once(mark_of(frame)$depth)) {
    answer_with(frame, with_tag(unlist(value), lineage))
  } else if (!identical(lineage, traced)) {
    answer_with(frame, listed_in_turn(value, lineage, "lapply()"))
  }
}

# In unlist(lapply(x, f)) nothing else sees the list, so one vector can stand in for it.
is_unlisted_at_once <- function(depth) {
  depth > 2L && identical(sys.function(depth - 1L), unlist) &&
    identical(sys.function(depth - 2L), state$masks$unlist) &&
    identical(as.list(sys.call(depth - 2L))[-1L], list(sys.call(depth)))
}

vector_lineage <- function(x) if (is_column(x) && is.null(dim(x))) tag_of(x)

each_call_scored <- function(results) isTRUE(current_mark()$scores >= length(results))

are_tagged <- function(values) lengths(lapply(values, gethash, h = state$tags)) > 0L

are_plain_scalars <- function(x) {
  all(lengths(x) == 1L) && are_vectors(x) && !isTRUE(current_mark()$predicted) &&
    all(names(all_fields(lapply(x, attributes))) == "names")
}

# The lineage of the vector `value`, if some of the `results` that it joins were traced to rows.
results_lineage <- function(value, results) {
  if (!is.list(results) || length(results) != length(value) || !is.null(dim(value))) {
    return(NULL)
  }
  lineage <- tag_of(value)
  if (is.null(lineage) && any(are_tagged(results))) {
    lineage <- end_to_end(results)
  }
  if (is_traced(lineage)) lineage
}

# The function was given elements with no tags, whose rows are in `own`. So a result that was traced
# to no other row is of these.
with_own_rows <- function(traced, own, value) {
  if (!has_rows(traced) || has_predictions(traced) || strand_length(own) != length(value)) {
    return(traced)
  }
  is_own <- !has_ids(traced) & !is.na(value)
  if (!any(is_own)) {
    return(traced)
  }
  kept <- take_rows(own, replace(seq_along(value), !is_own, NA), selected = FALSE)
  merge_lineages(list(traced, as_inferred(kept)))
}

# The lineage of results that were traced to no rows, when each call was given one of `own`.
rows_given <- function(own, frame) {
  if (!is.null(own) && carries_argument(frame$FUN)) {
    return(lost_lineage(paste0(mark_of(frame)$name, "()"), list(own)))
  }
  merge_lineages(list(own))
}

# If every result is from elsewhere, the row was its key, which a lookup names too.
applied_rows <- function(value, own, frame) {
  traced <- if (!has_predictions(own)) results_lineage(value, mark_of(frame)$results)
  if (is.null(traced)) {
    return(rows_given(own, frame))
  }
  is_lookup <- has_rows(traced) && !has_predictions(traced) && all(has_ids(traced) | is.na(value))
  if (is_lookup) {
    return(merge_lineages(list(as_inferred(own), traced)))
  }
  with_own_rows(traced, own, value)
}
