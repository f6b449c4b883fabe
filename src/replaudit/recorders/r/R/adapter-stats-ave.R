# ave() puts each group's result in the places of the group's rows. The result has the rows that it
# was traced to, as a lag has. One with no rows, such as a mean, counts as its own row's.

ave_hook <- function() {
  traced <- hook(note_ave, needs = c("...", "x", "FUN"), when = from_study, keeps = "x")
  grouped_hook(traced, aves_untraced)
}

# ave() hands the results to `split<-`.
ave_results_hook <- function() {
  from_ave <- function(frame, caller) identical(mark_of(caller)$name, "ave")
  hook(when = from_ave, before = function(frame) {
    mark <- mark_of(mark_of(frame)$caller)
    mark$results <- frame$value
  })
}

aves_untraced <- function(frame) {
  applies_untraced(frame, frame$x, dots_of(frame), NULL) &&
    (is_plain_reducer(frame$FUN) || follow_ave(frame, frame$x))
}

is_plain_reducer <- function(f) !is_written_by_study(f) && !is.null(reducer_in(f))

# Works out the `term` of the results from the function's text, or says that it cannot.
follow_ave <- function(frame, x) {
  mark <- mark_of(frame)
  keys <- unlist(lapply(dots_of(frame), columns_of), recursive = FALSE)
  if (any(lengths(keys) != length(x))) {
    return(FALSE)
  }
  groups <- if (length(keys)) match_rows(keys) else rep(1L, length(x))
  groups[Reduce(`|`, lapply(keys, is.na))] <- NA
  mark$rows <- rows_by(groups, length(x))
  code <- piece_call(frame, "FUN", NULL)
  mark$term <- grouped_term(code, mark$caller, list(.piece = x), mark$rows)
  !is.null(mark$term)
}

note_ave <- function(value, frame, seen) {
  x <- traced_argument("x", frame)
  lineage <- own <- elementwise(value, list(x), "ave")
  if (!is_plain_reducer(frame$FUN)) {
    lineage <- ave_lineage(value, x, own, frame)
  }
  if (!is.null(reducer_in(frame$FUN)) && !is_inside_model()) {
    keys <- traced_dots(frame, mark_of(frame)$caller)
    keys <- unlist(lapply(keys, columns_of), recursive = FALSE)
    note_meeting(column_tags(c(list(x), keys)))
    # One step stands for the reductions of all the groups.
    lineage$steps <- Filter(function(step) is.null(step$groups), lineage$steps)
    lineage <- with_steps(lineage, c(own$steps, group_step("ave", tag_of(x), keys)))
  }
  set_tag(value, if (length(lineage)) lineage)
}

ave_lineage <- function(value, x, own, frame) {
  mark <- mark_of(frame)
  rows <- if (length(mark$results)) rows_by(frame$g, length(x))
  made <- if (length(rows)) recycled_results(mark$results, lengths(rows))
  # The text may tell more: dates lose their tags as they are split, and one group is not split.
  if (!is.null(mark$term) || !is_traced(made) && follow_ave(frame, x)) {
    rows <- mark$rows
    made <- spread_in(mark$term, lengths(rows))
  } else if (is_of_unknown_function(mark$results %||% list(value), made)) {
    is_moved <- is_distinctive(value) && is_reordering(x, value)
    kept <- if (is_moved) lost_lineage("ave()", list(own)) else as_inferred(own)
    return(with_steps(kept, made$steps))
  }
  if (!is_traced(made)) {
    return(with_draws(with_steps(own, made$steps), made$draws))
  }
  if (has_rows(made)) in_own_places(made, rows, own, length(x)) else made
}

# The lineage of a vector of `n` elements, once the results of the groups have filled their `rows`.
in_own_places <- function(made, rows, own, n) {
  places <- unlist(rows, use.names = FALSE)
  groups <- rep(seq_along(rows), lengths(rows))
  # A row with a missing key keeps its value. A group with no ids may have been summed up.
  is_placed <- !length(made$steps) | groups %in% groups[has_ids(made)]
  placed <- take_rows(made, which(is_placed), selected = FALSE)
  whole <- if (sum(is_placed) == n) {
    take_rows(replace(placed, "selected", NULL), order(places), selected = FALSE)
  } else {
    overwrite(own, n, places[is_placed], placed)
  }
  if (is_running(whole, own)) merge_lineages(list(own, without_rows(whole))) else whole
}

# Whether each result that was traced has its own row among others, as a running total has. It then
# counts as that row's, as in cumsum().
is_running <- function(lineage, own) {
  if (length(lineage$strands) < 3L || length(own$strands) != 1L || !is.null(own$lost)) {
    return(FALSE)
  }
  count <- function(test) Reduce(`+`, lapply(lineage$strands, function(x) test(x$rows)))
  known <- count(function(rows) rows > 0L)
  owned <- count(function(rows) rows == own$strands[[1L]]$rows)
  is_own <- all(source_columns(list(lineage)) %in% own$strands[[1L]]$columns)
  is_own && any(known > 2L) && all(owned > 0L | known %in% c(0L, most_strands))
}

# The lineage of some results end to end, once each has been recycled to its size.
recycled_results <- function(results, sizes) {
  counts <- lengths(results)
  within <- (sequence(sizes) - 1L) %% rep(counts, sizes) + 1L
  take_rows(end_to_end(results), within + rep(starts_of(counts), sizes), selected = FALSE)
}

# The safety net takes such a function to keep the rows in their places.
is_of_unknown_function <- function(results, made) {
  is_unknown <- function(result) {
    lineage <- gethash(state$tags, result)
    !is.null(lineage$guess) || is.null(lineage) && length(result) > 1L && is_distinctive(result)
  }
  (!has_rows(made) || !is.null(made$lost)) && any(vapply(first(results, 64L), is_unknown, NA))
}
