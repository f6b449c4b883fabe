# Selecting and replacing the elements of vectors, matrices and tables.

# The rows of `x` that `index` picks, by R's own rules.
positions_in <- function(n, index, names = NULL) {
  if (is.null(index)) {
    return(seq_len(n))
  }
  if (is.character(index)) {
    return(match(index, names))
  }
  if (is.factor(index)) {
    index <- as.integer(index)
  }
  seq_len(n)[as.vector(index)]
}

# A library's own index has no lineage, and is put down to the draws of the running statement.
index_draws <- function(index) {
  lineage <- if (!is.null(index)) gethash(state$tags, index)
  if (is.null(lineage) && !is.null(index)) statement_draws() else lineage$draws
}

# Shorter vectors are labels, settings and the like.
smallest_source <- 20L

select_elements <- function(value, x, indices, code) {
  index <- if (length(indices)) indices[[1L]]
  chooser <- if (!is.null(index)) tag_of(index)
  lineage <- tag_of(x)
  if (!is.null(lineage$fit)) {
    return(lineage)
  }
  if (!is.null(lineage$training_row)) {
    return(select_accuracy(value, lineage$training_row))
  }
  if (!is_traced(lineage)) {
    # c("no", "yes")[class] is a recoding of its index.
    recodes <- !is.logical(index) && length(index) == length(value) && length(x) < length(index)
    if (is_traced(chooser) && recodes) {
      return(with_steps(merge_lineages(list(chooser)), lineage$steps))
    }
    if (is_reduction(lineage) || is_reduction(chooser) && length(value) == 1L) {
      return(merge_lineages(list(without_rows(lineage), if (!is_traced(chooser)) chooser)))
    }
    if (!is_fresh_data(x, lineage, value, code)) {
      drawn <- draws_only(latest_draws(lineage$draws, chooser$draws))
      return(c(drawn, if (!is.null(lineage$ranking)) lineage["ranking"]))
    }
    ensure_source(x, as.character(code))
    lineage <- tag_of(x)
  }
  if (inherits(x, "zoo") && inherits(value, "zoo")) {
    return(with_draws(indexed_part(x, value) %||% lost_lineage("[", list(lineage)), chooser$draws))
  }
  if (length(indices) > 1L && length(dim(x)) > 1L) {
    return(select_cells(value, x, lineage, indices))
  }
  if (is_staggered(lineage)) {
    lineage <- flat_lineage(x)
    positions <- as.vector(array(seq_along(x), dim(x), dimnames(x))[index %||% TRUE])
  } else {
    positions <- element_rows(x, index)
  }
  if (length(positions) != length(value)) {
    return(lost_lineage("[", list(lineage)))
  }
  result <- take_rows(lineage, positions, index_draws(index), selected = !is.null(index))
  result$parts <- NULL
  if (length(value) == 1L && is_reduction(chooser)) {
    result <- with_steps(result, chooser$steps)
  }
  if (is.logical(index) && length(index) == length(x) && has_rows(chooser)) {
    result$condition <- take_rows(merge_lineages(list(chooser)), positions)
  }
  if (is.matrix(index) && has_predictions(lineage)) {
    note_meeting(list(result, chooser))
  }
  by <- chooser_of(index, length(x))
  if (!is.null(by) && has_predictions(by) != has_predictions(lineage)) {
    result$condition <- take_rows(merge_lineages(list(by)), positions)
    note_meeting(list(result, result$condition))
  }
  result
}

is_fresh_data <- function(x, lineage, value, code) {
  is.symbol(code) &&
    length(value) > 1L &&
    row_count(x) >= smallest_source &&
    !isTRUE(lineage$positions) &&
    (!is.character(x) || !is.null(lineage))
}

# The row of each element that a lone index picks.
element_rows <- function(x, index) {
  if (is.matrix(index) && !is.logical(index) && length(dim(x)) == ncol(index)) {
    return(positions_in(nrow(x), index[, 1L], rownames(x)))
  }
  positions <- positions_in(length(x), index, names(x))
  if (length(dim(x)) > 1L) (positions - 1L) %% nrow(x) + 1L else positions
}

select_cells <- function(value, x, lineage, indices) {
  if (!is.null(lineage$upright)) {
    if (!is.matrix(value)) {
      return(select_cells(value, t(x), lineage$upright, rev(indices[1:2])))
    }
    lineage$upright <- select_cells(t(value), t(x), lineage$upright, rev(indices[1:2]))
    return(lineage)
  }
  rows <- positions_in(nrow(x), indices[[1L]], rownames(x))
  if (!is.null(lineage$parts) && length(compact(indices[-1L]))) {
    lineage <- side_by_side(lineage$parts[picked_columns(x, indices)])
  }
  if (length(rows) == 1L && row_count(value) > 1L && is_staggered(lineage)) {
    cells <- lapply(lineage$parts, taker(rows, index_draws(indices[[1L]])))
    return(folded_as(value, concatenate(cells, rep(1L, length(cells)))))
  }
  # One row that has dropped to a vector repeats its id.
  if (length(rows) == 1L && row_count(value) > 1L) {
    rows <- rep(rows, row_count(value))
  }
  take_rows(lineage, rows, index_draws(indices[[1L]]), selected = !is.null(indices[[1L]]))
}

# The lineage of a matrix with these columns.
side_by_side <- function(parts) {
  if (length(parts) == 1L) {
    return(parts[[1L]])
  }
  whole <- merge_lineages(parts)
  if (is.null(whole)) {
    return(NULL)
  }
  forms <- unique(lapply(parts, `[[`, "form"))
  if (length(forms) == 1L) {
    whole$form <- forms[[1L]]
  }
  if (any(vapply(parts, function(part) isTRUE(part$selected), NA))) {
    whole$selected <- TRUE
  }
  whole$parts <- unname(parts)
  whole
}

# A lineage for each column of a table, matrix or vector.
parts_of <- function(x) {
  if (is.data.frame(x)) {
    return(unlist(lapply(unname(columns_of(x)), parts_of), recursive = FALSE))
  }
  lineage <- tag_of(x)
  width <- column_count(x)
  if (length(lineage$parts) == width) lineage$parts else rep(list(lineage), width)
}

# As `parts_of()`, but a matrix in a table counts as one column.
column_lineages <- function(x) if (is.data.frame(x)) column_tags(x) else parts_of(x)

set_column_lineages <- function(x, lineages) {
  if (is.data.frame(x)) set_column_tags(x, lineages) else set_tag(x, side_by_side(lineages))
}

replace_elements <- function(result, x, indices, value) {
  if (is.data.frame(x)) {
    return(replace_cells(result, x, indices, value))
  }
  if (!is_column(result)) {
    return(NULL)
  }
  index <- if (length(indices)) indices[[1L]]
  new <- tag_of(value)
  if (length(indices) > 1L && length(dim(x)) > 1L) {
    rows <- positions_in(nrow(x), index, rownames(x))
    columns <- picked_columns(x, indices)
    if (is.null(new) && is.null(tag_of(x))) {
      return(NULL)
    }
    parts <- parts_of(x)
    given <- if (column_count(value) == length(columns) || length(value) == 1L) {
      parts_of(value)
    } else {
      laid_out(flat_lineage(value), length(rows), length(columns))
    }
    fill <- function(old, part) overwrite_where(old, nrow(x), rows, part, index)
    parts[columns] <- Map(fill, parts[columns], given)
    return(side_by_side(parts))
  }
  if (length(dim(x)) > 1L) {
    return(if (is_traced(new)) lost_lineage("[<-", list(new)) else with_steps(tag_of(x), new$steps))
  }
  positions <- positions_in(length(result), index, names(result))
  if (is.null(new) && length(positions) == 1L && !is.null(live_decision())) {
    return(overwrite_by_decision(tag_of(x), length(result), positions))
  }
  lineage <- overwrite_where(tag_of(x), length(result), positions, new, index)
  # `d$z[1] <- v` fills a new column with `v`.
  if (is.null(x) && strand_length(lineage) == 1L) {
    lineage$first_cell <- TRUE
  }
  lineage
}

# In `if (p[i] > 0.5) class[i] <- 1`, the element depends on the prediction that was tested.
note_decision <- function(value) {
  lineage <- tag_of(value)
  is_idle <- isTRUE(grepl("^residual number", lineage$form)) && is_shown_enough(1L)
  if (!is_idle && (is_compared(lineage) || has_rows(lineage) && is.null(lineage$condition))) {
    score_reduction(value, value, "sum")
  }
  # What a hit decides has been counted with it.
  if (isTRUE(grepl("equal|and", lineage$form))) {
    return()
  }
  loop <- innermost_loop()
  if (!is.null(loop)) {
    note_test_of_row(lineage, loop)
  }
  if (has_predictions(lineage) && !is.null(loop)) {
    state$decision <- list(lineage = merge_lineages(list(lineage)), loop = loop, pass = loop$pass)
  }
}

live_decision <- function() {
  decision <- state$decision
  if (is.null(decision)) {
    return(NULL)
  }
  loop <- innermost_loop()
  if (identical(decision$loop, loop) && decision$pass == loop$pass) {
    return(decision$lineage)
  }
  state$decision <- NULL
}

# Elements that no branch writes to were decided too, by predictions that are not known.
overwrite_by_decision <- function(old, n, position) {
  if (!has_predictions(old)) {
    old <- list(strands = list(new_strand(rep(-1L, n), predicted = TRUE)))
  }
  overwrite(old, n, position, as_inferred(live_decision()))
}

# After `class[p > 0.5] <- "yes"` every element depends on its own element of `p`.
overwrite_where <- function(old, n, positions, new, index) {
  chooser <- if (!is.null(index)) tag_of(index)
  mask <- if (is.logical(index)) chooser else chooser$mask
  if (isTRUE(old$filler) && (has_predictions(new) || has_predictions(mask))) {
    old <- NULL
  }
  result <- overwrite(old, n, positions, new)
  if (!has_rows(new) && (strand_length(mask) == n || !is.null(mask$lost))) {
    if (!has_rows(old) || isTRUE(old$filler) || isTRUE(old$coded) && !is_blanking()) {
      return(coded_by(result, old, mask))
    }
    if (has_predictions(mask)) return(merge_lineages(list(result, mask)))
  }
  if (!is.null(result)) {
    result$coded <- if (is.null(new)) old$coded
  }
  if (length(chooser$draws)) with_draws(result, chooser$draws) else result
}

replace_cells <- function(result, x, indices, value) {
  n <- row_count(result)
  by_row <- length(indices) > 1L
  index <- if (by_row) indices[[1L]]
  chosen <- if (length(indices)) indices[[length(indices)]]
  changed <- if (!is.matrix(chosen)) positions_in(length(result), chosen, names(result))
  given <- if (is.list(value)) {
    column_tags(value)
  } else if (is.matrix(value)) {
    parts_of(value)
  }
  given <- rep_len(given %||% list(tag_of(value)), length(changed))
  rows <- positions_in(n, index, row.names(result))
  # The other columns are the vectors that they were, unless the table has grown.
  touched <- if (is.matrix(chosen) || n != row_count(x)) seq_along(result) else changed
  touched <- if (!is.null(value)) touched[!is.na(touched)]
  state$replaced <- list(table = result, at = touched)
  turns <- match(touched, changed)
  for (j in seq_along(touched)) {
    k <- touched[j]
    column <- .subset2(result, k)
    if (!is.null(tag_of(column))) {
      next
    }
    lineage <- if (k <= length(x)) tag_of(.subset2(x, k))
    if (is.matrix(chosen)) {
      lineage <- with_steps(lineage, tag_of(value)$steps)
    }
    if (!is.na(turns[j])) {
      new <- given[[turns[j]]]
      lineage <- if (is.null(index)) {
        recycled(new, n)
      } else {
        overwrite_where(lineage, n, rows, new, index)
      }
    }
    set_tag(column, lineage)
  }
  NULL
}

# Gives the columns of `result` the lineages `from`, at the rows that `index` picked.
select_rows <- function(result, from, positions, index, table = NULL) {
  if (!any(lengths(from))) {
    return(invisible())
  }
  whole <- !is.unsorted(positions, na.rm = TRUE) &&
    identical(positions, seq_len(max(vapply(from, strand_length, 0L))))
  take <- if (whole) identity else taker(positions, index_draws(index))
  set_column_tags(result, lapply(from, take))
  if (!whole) note_expansion(result, table, positions)
}

# Gives the columns of each of the `pieces` the lineages `from`, at that piece's `rows`.
tag_each_piece <- function(pieces, from, rows, ...) {
  pieces <- columns_of(pieces)
  rows <- columns_of(rows)
  is_plain <- function(x) length(x$strands) == 1L && all(names(x) %in% plain_fields)
  if (!all(vapply(from, is_plain, NA)) || anyNA(rows, recursive = TRUE)) {
    return(Map(function(x, at) set_column_tags(x, lapply(from, taker(at, ...))), pieces, rows))
  }
  source <- NULL
  for (j in seq_along(from)) {
    if (!identical(source, from[[j]]$strands[[1L]]$rows)) {
      source <- from[[j]]$strands[[1L]]$rows
      ids <- lapply(rows, function(at) source[at])
    }
    lineage <- take_rows(from[[j]], integer(), ...)
    for (k in seq_along(pieces)) {
      lineage$strands[[1L]]$rows <- ids[[k]]
      set_tag(if (is.list(pieces[[k]])) .subset2(pieces[[k]], j) else pieces[[k]], lineage)
    }
  }
}
