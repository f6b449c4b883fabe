# The apply family, which takes values apart and puts results together out of the masks' reach.

has_tagged_parts <- function(frame, caller) {
  is.list(frame$x) && length(frame$x) && !is.null(gethash(state$tags, .subset2(frame$x, 1L)))
}

note_simplified <- function(value, pieces) {
  if (!is_column(value)) {
    return()
  }
  if (!is.matrix(value) || is_reduction(tag_of(pieces[[1L]]))) {
    return(set_tag(value, end_to_end(pieces)))
  }
  if (length(pieces) == ncol(value)) set_tag(value, side_by_side(lapply(pieces, tag_of)))
}

reduces_many_pieces <- function(frame, caller) {
  f <- if (is_study(caller) || identical(mark_of(caller)$name, "sapply")) frame$FUN
  is_librarys <- is.function(f) && !is_written_by_study(f)
  is_librarys && !is.null(reducer_in(f)) && is.list(frame$X) && length(frame$X) >= fewest_to_join
}

maps_rows_or_reduces <- function(frame, caller) {
  reduces_many_pieces(frame, caller) ||
    is_study(caller) && is.atomic(frame$X) && !is.null(gethash(state$tags, frame$X)) ||
    (is_study(caller) || is_filter(caller)) && is_lone_list(frame$X)
}

# Filter() calls lapply() with the study's list. Other libraries' arguments are left unevaluated.
is_filter <- function(frame) {
  identical(parent.env(frame), .BaseNamespaceEnv) && all(c("f", "x") %in% names(frame))
}

untag_elements <- function(frame) {
  untag_argument(frame, "X", frame$FUN)
  if (!is.null(mark_of(frame)$vector)) unmask_function(frame)
  mark_of(frame)$vector
}

begin_vapply <- function(frame) {
  untag_elements(frame)
  collect_results("FUN")(frame)
}

reduces_lone_values <- function(frame, caller) is_study(caller) && is_lone_list(frame$x)

# In sapply(split(x, g), mean), a function of the study's that calls the reducer can be let go.
# A vector is given back as it is, since lapply() makes a list of one that has a class.
begin_lapply <- function(frame) {
  if (is.atomic(frame$X)) {
    return(frame$X)
  }
  if (is_lone_list(frame$X)) {
    return(untag_elements(frame))
  }
  is_dear <- allowance_is_spent(length(frame$X) * seconds_to_trace_a_group)
  if (is_dear && is_label(tag_of(.subset2(frame$X, 1L)))) {
    statement <- current_mark()$statement
    name <- reducer_in(frame$FUN)
    body <- recall(list("reducer", name, statement$id), call(name, quote(x), quote(...)))
    sethash(state$statements, body, statement)
    frame$FUN <- make_function(call("function", formals(function(x, ...) NULL), body), globalenv())
  }
  NULL
}

# mapply() and its kin take each element with `[[` in their own frame, out of the masks' reach.
trace_elements <- function(frame, vectors, is_needed = FALSE) {
  if (is_needed || any(vapply(vectors, function(x) has_predictions(gethash(state$tags, x)), NA))) {
    assign("[[", element_mask("[[", `[[`), frame)
  }
}

# vapply() and its kin copy each result out of sight, so the results are kept on the way.
collect_results <- function(name) {
  function(frame) {
    f <- frame[[name]]
    if (!is.function(f)) {
      return(NULL)
    }
    # A variable of the closure grows in place, where a field would be copied each time.
    results <- list()
    frame[[name]] <- function(...) {
      result <- f(...)
      results[length(results) + 1L] <<- list(result)
      result
    }
    environment()
  }
}

# If each call gave a score, the results are no predictions.
note_scores <- function(value, ...) {
  are_scores <- is.double(value) && each_call_scored(value)
  if (are_scores && is.null(tag_of(value))) set_tag(value, list(typed = TRUE))
}

note_mapped <- function(value, frame, kept, x = frame$X) {
  on.exit(lose_untagged(value, frame))
  x <- mark_of(frame)$vector %||% x
  if (!is_column(value)) {
    return(if (is.list(value)) note_lapplied(value, frame, x))
  }
  if (mark_of(frame)$name != "sapply" && length(traced_leaves(kept$results))) {
    note_simplified(value, kept$results)
  }
  own <- vector_lineage(x)
  set_tag(value, with_own_rows(results_lineage(value, kept$results), own, value))
  note_scores(value)
  if (!is.null(tag_of(value))) {
    return()
  }
  if (is.data.frame(x) && identical(dim(x), dim(value))) {
    same <- vapply(seq_along(x), function(k) !is_reordering(x[[k]], value[, k]), NA)
    if (all(same)) set_tag(value, mapped_columns(value, x, frame))
  } else if (
    is_column(x) &&
      length(x) == length(value) &&
      (!isTRUE(current_mark()$predicted) || has_predictions(tag_of(x)))
  ) {
    set_tag(value, rows_given(if (is_traced(tag_of(x))) tag_of(x), frame))
  }
}

# apply() joins the results with unlist() in its own frame, and keeps only what that gives.
begin_apply <- function(frame) {
  mark <- mark_of(frame)
  frame$unlist <- function(x, ...) unlist(mark$results <- x, ...)
  trace_applied_columns(frame) %||% if (same_values(frame$MARGIN, 1L)) unmask_function(frame)
}

# In apply(d, 1, max), a mask would look at each row and find no tag.
unmask_function <- function(frame) {
  f <- frame$FUN
  name <- names(Filter(function(mask) identical(mask, f), state$masks))
  is_alone <- all(vapply(dot_codes(frame), is.atomic, NA))
  if (length(name) && is_alone) {
    frame$FUN <- get(name, baseenv())
    f
  }
}

# apply() hands over bare copies of the slices, which may be the predictions of several models, or
# the errors at several horizons.
trace_applied_columns <- function(frame) {
  f <- frame$FUN
  lineage <- lineage_of(frame$X)
  if (!is.function(f) || !has_predictions(lineage)) {
    return(NULL)
  }
  if (same_values(frame$MARGIN, 1L) && !(is_compared(lineage) && is_staggered(lineage))) {
    return(NULL)
  }
  parts <- slices_of(frame$X, frame$MARGIN)
  mark <- mark_of(frame)
  mark$earlier_scores <- current_mark()$scores %||% 0L
  frame$FUN <- function(.column, ...) {
    force(.column)
    guarded(set_tag(.column, folded_as(.column, parts[[frame$i]])))
    f(.column, ...)
  }
  f
}

note_applied <- function(value, frame, own_function) {
  frame$FUN <- own_function %||% frame$FUN
  x <- argument("X", frame)
  lineage <- lineage_of(x)
  # The function has scored the slices itself.
  if (length(value) < length(x) && isTRUE(current_mark()$scores > mark_of(frame)$earlier_scores)) {
    return(set_tag(value, list(typed = TRUE)))
  }
  if (!is_traced(lineage) || !is_column(value) || length(frame$MARGIN) != 1L) {
    return()
  }
  if (frame$MARGIN == 1L) {
    picked <- if (is.null(dim(value))) picked_cells(value, x, frame)
    lineage <- picked %||% lineage
    # A function that picks from its row uses columns that are not known.
    if (is_studys_function(frame$FUN) && any(c("[", "[[") %in% all.names(body(frame$FUN)))) {
      lineage <- change_strands(lineage, columns = NULL)
    }
    if (is.null(dim(value))) {
      set_tag(value, applied_rows(value, lineage, frame))
    } else if (identical(ncol(value), nrow(x)) && !has_predictions(lineage)) {
      # Each row's results fill a column, and which of its values went into each is not known.
      upright <- change_strands(merge_lineages(list(lineage)), columns = NULL)
      set_tag(value, c(lost_lineage("apply()", list(lineage)), list(upright = upright)))
    }
  } else if (identical(dim(value), dim(x))) {
    same <- vapply(seq_len(ncol(x)), function(k) !is_reordering(x[, k], value[, k]), NA)
    steps <- column_function_steps(frame$FUN, x)
    if (all(same) && length(steps)) {
      set_tag(value, with_steps(as_inferred(side_by_side(parts_of(x))), steps))
    } else if (all(same)) {
      set_tag(value, mapped_columns(value, x, frame))
    }
  } else if (is.null(dim(value)) && !is.null(lineage$form)) {
    kind <- if (identical(frame$FUN, mean)) "mean" else "sum"
    score_reduction(value, x, kind)
  } else {
    set_tag(value, with_steps(NULL, column_function_steps(frame$FUN, x)))
  }
}

note_tapply <- function(value, frame, seen) {
  note_listed_results(value, frame)
  if (is_column(value) && length(dim(value)) == 1L && is_traced(tag_of(frame$X))) {
    keys <- column_tags(argument("INDEX", frame))
    note_groups(value, list(x = frame$X), as.integer(frame$group), list("x"), keys)
  }
}

tapplies_untraced <- function(frame) {
  keys <- frame$INDEX
  if (is.null(frame$FUN) || !is.atomic(frame$X) || !applies_untraced(frame, frame$X, keys)) {
    return(FALSE)
  }
  mark <- mark_of(frame)
  rows <- rows_by(keys, length(frame$X))
  mark$term <- grouped_term(piece_call(frame, "FUN"), mark$caller, list(.piece = frame$X), rows)
  !is.null(mark$term)
}

by_runs_untraced <- function(frame) {
  keys <- frame$INDICES
  code <- piece_call(frame, "FUN")
  !is.language(keys) &&
    pieces_run_untraced(frame, code, ".piece", frame$data, rows_by(keys, nrow(frame$data)))
}

rows_by <- function(keys, n) unname(split(seq_len(n), keys, drop = TRUE))
