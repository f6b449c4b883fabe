# The lineage that each of base R's functions on vectors and matrices gives.

map_elements <- function(value, arguments, name) {
  if (!is.data.frame(value)) {
    if (!is_column(value)) {
      return(NULL)
    }
    result <- elementwise(value, arguments, name)
    if (name %in% c("rowSums", "rowMeans")) {
      lineage <- lineage_of(arguments[[1L]])
      if (is_compared(lineage) && is_staggered(lineage)) {
        score_slices(value, arguments[[1L]], if (name == "rowSums") "sum" else "mean", 1L)
        return(list(typed = TRUE))
      }
      result$form <- lineage$form
    }
    return(result)
  }
  from <- arguments[[1L]]
  if (is.data.frame(from) && length(from) == length(value)) {
    set_column_tags(value, Map(function(new, old) elementwise(new, list(old), name), value, from))
  }
  NULL
}

# The other arguments are breaks or statistics, and any rows that they have are not the result's.
recode_by <- function(value, arguments, name) {
  steps <- all_steps(Filter(is_reduction, lapply(compact(arguments[-1L]), tag_of)))
  # A count of intervals divides the range of the data.
  breaks <- if (name == "cut") arguments[["breaks"]] %||% arguments[2L][[1L]]
  if (is.numeric(breaks) && length(breaks) == 1L) {
    steps <- c(steps, reduction_step(name, arguments[1L]))
  }
  lineage <- map_elements(value, arguments[1L], name)
  if (is.data.frame(value)) {
    set_column_tags(value, lapply(column_tags(value), with_steps, steps))
  }
  with_steps(lineage, steps)
}

reduce_all <- function(value, arguments, name) {
  arguments <- Filter(function(x) is.data.frame(x) || is_column(x), arguments)
  # max(0, y[i] - p[i]) is still of its row.
  single <- length(arguments) > 1L && all(lengths(arguments) == 1L) && length(value) == 1L
  if (single && any(vapply(lapply(arguments, tag_of), has_predictions, NA))) {
    return(elementwise(value, arguments, name))
  }
  if (name == "max" && length(arguments) == 1L) {
    score_reduction(value, arguments[[1L]], "max")
  }
  steps <- lapply(arguments, function(x) c(reduction_step(name, list(x))) %||% tag_of(x)$steps)
  with_steps(NULL, unlist(unname(steps)))
}

reduce_by <- function(kind) {
  function(value, arguments, name) {
    for (x in columns_of(arguments[[1L]])) {
      score_reduction(value, x, kind)
    }
    reduce_all(value, arguments[1L], name)
  }
}

keep_steps <- function(value, arguments, name) {
  lineage <- tag_of(arguments[[1L]])
  if (is_reduction(lineage)) list(steps = lineage$steps)
}

look_up <- function(value, arguments, name) {
  draws <- draws_only(all_draws(lapply(arguments, tag_of)))
  note_draws(draws$draws)
  merge_lineages(list(tag_of(arguments[[1L]]), draws))
}

find_positions <- function(value, arguments, name) {
  lineages <- lapply(arguments, tag_of)
  mask <- if (name == "which" && is_traced(lineages[[1L]])) lineages[[1L]]
  # length(which(p == y)) is a count of hits.
  if (is_compared(mask) && any(c("length", "NROW") %in% all.names(current_mark()$statement$code))) {
    score_reduction(length(value), arguments[[1L]], "count")
  }
  if (name == "intersect") {
    note_meeting(lapply(lineages, function(x) x$mask %||% x$ranking))
  }
  ranking <- if (name == "order") Find(is_forecast, lineages)
  list(draws = all_draws(lineages), positions = TRUE, mask = mask, ranking = ranking)
}

replay_on_positions <- function(value, arguments, name) {
  lineage <- tag_of(arguments[[1L]])
  if (!has_rows(lineage)) {
    return(lineage %||% draws_only(all_draws(lapply(arguments, tag_of))))
  }
  if (NCOL(arguments[[1L]]) > 1L) {
    lineage <- flat_lineage(arguments[[1L]])
  }
  arguments[[1L]] <- seq_along(arguments[[1L]])
  take_rows(lineage, do.call(get(name, baseenv()), arguments))
}

# A mask for a function that only moves the rows of its first argument, if that has any.
moving_mask <- function(move) {
  lineage_mask(function(value, arguments, name) {
    lineage <- tag_of(arguments[[1L]])
    if (has_rows(lineage)) move(value, arguments[[1L]], lineage) else lineage
  })
}

sort_elements <- function(value, x, lineage) {
  for (decreasing in c(FALSE, TRUE)) {
    positions <- order(x, decreasing = decreasing)[seq_along(value)]
    if (same_values(x[positions], value)) return(take_rows(lineage, positions))
  }
  lost_lineage("sort()", list(lineage))
}

first_occurrences <- function(value, x, lineage) {
  positions <- which(!duplicated(x))
  if (length(positions) == row_count(value)) take_rows(lineage, positions, selected = FALSE)
}

differences <- function(value, x, lineage) {
  earlier <- seq_len(row_count(value))
  later <- earlier + strand_length(lineage) - length(earlier)
  sides <- list(take_rows(lineage, later), take_rows(lineage, earlier))
  c(merge_lineages(sides), compact(list(parts = columnwise(sides, NCOL(value), NULL))))
}

# Rows that have become columns wait for the next t().
transpose <- function(value, arguments, name) {
  lineage <- lineage_of(arguments[[1L]])
  if (!is_traced(lineage)) {
    return(lineage)
  }
  if (!is.null(lineage$upright)) {
    earlier <- function(step) any(vapply(lineage$upright$steps, identical, NA, step))
    added <- Filter(Negate(earlier), lineage$steps)
    return(with_steps(lineage$upright, added))
  }
  if (is_staggered(lineage) && ncol(value) <= most_laid_across) {
    return(transposed_cells(value, arguments[[1L]]))
  }
  if (is.data.frame(arguments[[1L]])) {
    lineage <- side_by_side(parts_of(arguments[[1L]]))
  }
  c(lost_lineage("t()", list(lineage)), list(upright = lineage))
}

fold_into_matrix <- function(value, arguments, name) {
  x <- arguments[[1L]]
  lineage <- if (is_column(x)) tag_of(x)
  if (!has_rows(lineage)) {
    return(lineage)
  }
  if (row_count(x) == nrow(value) && (ncol(value) == 1L || same_values(x, value))) {
    return(lineage)
  }
  lineage <- flat_lineage(x)
  arguments[[1L]] <- seq_along(x)
  positions <- do.call(matrix, arguments)
  side_by_side(lapply(seq_len(ncol(value)), function(k) take_rows(lineage, positions[, k])))
}

replace_by_call <- function(value, arguments, name) {
  replace_elements(value, arguments[[1L]], arguments[2L], arguments[[3L]])
}

keep_rows <- function(result, x, indices, value) {
  if (is.data.frame(x)) {
    return(NULL)
  }
  lineage <- tag_of(x)
  if (has_rows(lineage) && row_count(result) != row_count(x)) {
    lost_lineage("dim<-", list(lineage))
  } else {
    lineage
  }
}
