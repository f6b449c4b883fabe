# A function that apply() hands each row may pick among cells that came from different rows, as when
# one column is a lag of another.

# The lineage of the results `value` for the rows of `x`, or NULL if they are of all their cells.
picked_cells <- function(value, x, frame) {
  f <- frame$FUN
  if (length(value) != NROW(x) || length(dim(x)) != 2L || length(lineage_of(x)$strands) < 2L) {
    return(NULL)
  }
  parts <- parts_of(x)
  if (length(parts) != ncol(frame$X) || !all(vapply(parts, is_of_one_kind, NA))) {
    return(NULL)
  }
  read <- if (is_written_by_study(f)) with_cells_named(f, frame$X)
  if (length(read$columns)) {
    own <- merge_lineages(parts[read$columns])
    if (!branches(f)) {
      return(rows_given(own, frame))
    }
    columns <- lapply(read$columns, function(k) with_tag(unname(frame$X[, k]), parts[[k]]))
    term <- elements_term(frame, columns, own, read$f)
    if (has_rows(term$lineage)) {
      return(with_own_rows(term$lineage, own, value))
    }
  }
  indexes <- is_studys_function(f) && any(c("[", "[[") %in% all.names(plain_body(f)))
  # A product or a test of flags is always equal to one of them.
  are_flags <- is.logical(value) || all(frame$X %in% c(0, 1, NA))
  may_pick <- is.null(reducer_in(f)) && (indexes || !are_flags)
  if (may_pick || branches(f)) cells_by_value(value, frame$X, parts)
}

is_of_one_kind <- function(lineage) !has_predictions(lineage) && is.null(lineage$lost)

# If `f` only takes fixed cells of its row of `x`, as in `r["age"]`, this gives their `columns`, and
# an `f` that has an argument for each.
with_cells_named <- function(f, x) {
  row <- names(formals(f))
  if (length(row) != 1L || row %in% local_names(plain_body(f))) {
    return(NULL)
  }
  columns <- integer()
  rewrite <- function(code) {
    is_cell <- call_name(code) %in% c("[", "[[") && length(code) == 3L &&
      identical(code[[2L]], as.symbol(row)) && is.atomic(code[[3L]])
    k <- if (is_cell) positions_in(ncol(x), code[[3L]], colnames(x))
    if (length(k) == 1L && !is.na(k)) {
      columns[paste0(".cell", k)] <<- k
      return(as.symbol(paste0(".cell", k)))
    }
    for (j in inner_calls(code)) code[[j]] <- rewrite(code[[j]])
    code
  }
  code <- if (is.call(plain_body(f))) rewrite(plain_body(f))
  if (length(columns) && !row %in% all.names(code)) {
    arguments <- each(names(columns), NULL)
    list(columns = columns, f = as.function(c(arguments, list(code)), environment(f)))
  }
}

# If each result is one of its row's cells, it is taken to be a copy. Where equal cells are of
# different rows, its id is not known.
cells_by_value <- function(value, x, parts) {
  is_equal <- if (is.atomic(x)) x == as.vector(value) else FALSE
  is_equal[is.na(is_equal)] <- FALSE
  if (!is.matrix(is_equal) || !all(rowSums(is_equal) > 0L | is.na(value))) {
    return(NULL)
  }
  n <- nrow(x)
  cells <- concatenate(lapply(parts, change_strands, columns = NULL), rep(n, ncol(x)))
  at <- (max.col(is_equal, "first") - 1L) * n + seq_len(n)
  differ <- lapply(cells$strands, function(s) rowSums(is_equal & s$rows != s$rows[at]) > 0L)
  firsts <- take_rows(cells, replace(at, is.na(value), NA), selected = FALSE)
  as_inferred(unknown_at(firsts, Reduce(`|`, differ)))
}
