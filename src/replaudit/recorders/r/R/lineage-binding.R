# Putting values end to end, or side by side.

# The lineage of a value's elements, column after column.
flat_lineage <- function(x) {
  if (is.list(x)) {
    return(end_to_end(if (is.object(x)) columns_of(x) else x))
  }
  lineage <- tag_of(x)
  if (NROW(x) == 1L && !is.null(lineage$upright)) {
    return(lineage$upright)
  }
  if (column_count(x) < 2L || !has_rows(lineage)) {
    return(lineage)
  }
  concatenate(parts_of(x), rep(nrow(x), column_count(x)))
}

flat_length <- function(x) {
  if (!is.list(x) || is_lone_list(x)) length(x) else sum(vapply(columns_of(x), flat_length, 0))
}

end_to_end <- function(pieces) {
  if (is_lone_list(pieces)) {
    return(lone_lineage(pieces))
  }
  pieces <- with_stand_ins(pieces)
  lineages <- lapply(pieces, flat_lineage)
  if (all(vapply(lineages, is.null, NA))) {
    return(NULL)
  }
  whole <- concatenate(lineages, vapply(pieces, flat_length, 0))
  if (all(vapply(compact(lineages), function(x) isTRUE(x$positions), NA))) {
    whole$positions <- TRUE
  }
  whole
}

# Tags `result`, whose rows are those of `pieces` in turn.
bind_by_row <- function(result, pieces) {
  pieces <- Filter(length, with_stand_ins(pieces, by_row = TRUE))
  if (!length(traced_leaves(pieces))) {
    return(NULL)
  }
  flat <- !vapply(pieces, function(piece) is.list(piece) || length(dim(piece)) == 2L, NA)
  sizes <- vapply(
    pieces,
    function(piece) {
      if (is.data.frame(piece) || !is.list(piece)) NROW(piece) else max(lengths(piece))
    },
    0L
  )
  sizes[flat] <- 1L
  if (sum(sizes) != row_count(result)) {
    return(NULL)
  }
  parts <- lapply(pieces, function(piece) {
    if (is.list(piece)) column_tags(piece) else parts_of(piece)
  })
  # A vector laid across the columns came from one row, or has a row for each cell, as c(p, y) has.
  parts[flat] <- lapply(parts[flat], function(part) {
    lineage <- part[[1L]]
    if (has_rows(lineage)) {
      single <- all(vapply(lineage$strands, function(s) all(s$rows == s$rows[1L]), NA))
      if (!single && NCOL(result) <= most_laid_across) {
        return(lapply(laid_out(lineage, 1L, NCOL(result)), without_empty_strands))
      }
      lineage <- if (single) take_rows(lineage, 1L) else lost_lineage("rbind()", list(lineage))
    }
    rep(list(lineage), NCOL(result))
  })
  names <- if (is.data.frame(result)) names(result)
  bound <- lapply(seq_len(NCOL(result)), function(k) {
    concatenate(
      lapply(parts, function(part) {
        by_name <- !is.null(names) && any(names(part) %in% names)
        if (by_name) {
          part[[names[k]]]
        } else if (k <= length(part)) {
          part[[k]]
        }
      }),
      sizes
    )
  })
  if (!is.data.frame(result)) {
    return(side_by_side(bound))
  }
  set_column_tags(result, bound)
  NULL
}

# Tags `result`, whose columns are those of `pieces` in turn.
bind_by_column <- function(result, pieces, name) {
  pieces <- aligned_by_time(Filter(length, pieces), result)
  n <- row_count(result)
  parts <- unlist(
    lapply(unname(pieces), function(piece) {
      if (is.list(piece) && is.data.frame(result)) column_tags(piece) else parts_of(piece)
    }),
    recursive = FALSE
  )
  parts <- lapply(parts, recycled, n)
  if (!is.data.frame(result)) {
    return(if (length(parts) == NCOL(result)) side_by_side(parts))
  }
  if (length(parts) == length(result)) {
    set_column_tags(result, parts)
    if (!any(vapply(pieces, is.list, NA))) tag_untagged(result, list(typed = TRUE))
  } else {
    match_columns(result, unlist(lapply(pieces, columns_of), recursive = FALSE))
    if (any(vapply(parts, is_traced, NA))) mark_lost(untagged_leaves(result), name, parts)
  }
  if (any(vapply(parts, has_rows, NA))) {
    adopt_rows(result)
  }
  note_join(result, lapply(pieces, lineage_of), keyed = FALSE)
  NULL
}

# merge() pads the unmatched rows in ways that cannot be seen, so the result is tagged from the
# matches `m` that it found. By now its `x` is the unsorted keys, and its `by.x` are positions.
note_outer_merge <- function(result, frame, x, y) {
  m <- frame[["m"]]
  if (is.null(m) || !frame$all.x && !frame$all.y) {
    return()
  }
  left <- c(m$xi, if (frame$all.x) m$x.alone)
  right_only <- if (frame$all.y) m$y.alone
  right <- c(m$yi, rep(NA, length(left) - length(m$xi)), right_only)
  sorted <- if (frame$sort) do.call(order, frame$x) else seq_along(right)
  # A merge on row names has put them before the columns. Either table may be a matrix.
  padded <- function(table, width) {
    tags <- if (is.list(table)) column_tags(table) else parts_of(table)
    c(vector("list", width - length(tags)), tags)
  }
  x <- padded(x, frame$ncx)
  y <- padded(y, length(result) - frame$ncx + length(frame$by.y))
  keys <- Map(
    function(own, other) {
      sides <- list(take_rows(own, left), if (length(right_only)) take_rows(other, right_only))
      take_rows(concatenate(sides, c(length(left), length(right_only))), sorted)
    },
    x[frame$by.x],
    y[frame$by.y]
  )
  x <- lapply(x[-frame$by.x], taker(left[sorted]))
  y <- lapply(y[-frame$by.y], taker(right[sorted]))
  set_column_tags(result, c(keys, x, y))
}

# The arguments of a call that are data, and not options.
without_options <- function(arguments, f) {
  if (is.null(names(arguments))) {
    return(arguments)
  }
  arguments[!names(arguments) %in% names(formals(f))]
}
