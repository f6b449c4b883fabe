# Columns that are built of constants, as in `d$size <- 0; d$size[d$weight > 5] <- 1`. Such a column
# holds nothing but what was tested, so it comes from the tested columns and from none of its own.

is_coded <- function(lineage) isTRUE(lineage$filler) || isTRUE(lineage$coded)

# A column that is blanked where another is missing says nothing of that column's values.
is_blanking <- function() {
  code <- current_mark()$statement$code
  any(c("is.na", "complete.cases") %in% all.names(code)) || identical(evaluated_part(code), NA)
}

# The lineage of the column `old` once a constant was stored under `mask`, which gave `result`.
coded_by <- function(result, old, mask) {
  if (isTRUE(old$filler) && has_rows(mask) && is.null(mask$lost)) {
    result$strands <- NULL
  }
  result <- merge_lineages(list(result, mask))
  result$coded <- if (!has_predictions(mask)) TRUE
  result
}

# In `if (d$weight[i] > 5) d$size[i] <- 1`, the rows that are passed over are decided as well.
note_coding_test <- function(value, test, env) {
  tested <- tag_of(value)
  if (length(tested$strands) != 1L || strand_length(tested) != 1L) {
    return()
  }
  decided <- if (has_predictions(tested)) predicted_cell else coded_cell
  code <- current_mark()$statement$code
  for (cell in recall(list("coded cells", code, test), constant_cells(test, code))) {
    column <- follow_path(cell$column, env)
    at <- settled_variable(cell$row, env)
    if (is_column(column) && is.numeric(at) && isTRUE(at >= 1L & at <= length(column))) {
      set_tag(column, decided(tag_of(column), length(column), at, tested))
    }
  }
}

coded_cell <- function(old, n, at, tested) {
  if (is_coded(old) && isTRUE(old$strands[[1L]]$rows[at] == tested$strands[[1L]]$rows)) {
    columns <- source_columns(list(if (!isTRUE(old$filler)) old, tested))
    old[c("filler", "coded")] <- list(NULL, TRUE)
    change_strands(old, columns = columns)
  }
}

predicted_cell <- function(old, n, at, tested) {
  is_open <- is.null(old) || isTRUE(old$filler) || identical(old$strands[[1L]]$rows[at], -1L)
  if (is_open && !is.null(live_decision())) overwrite_by_decision(old, n, at)
}

# The column and the row's variable of each cell that gets a constant under `if (test)`.
constant_cells <- function(test, code) {
  is_tested <- function(branch) {
    written <- if (call_name(branch[[2L]]) == "&&") as.list(branch[[2L]])[-1L] else branch[2L]
    any(vapply(as.list(written), identical, NA, test))
  }
  branches <- if (is.call(code) && !"is.na" %in% all.names(test)) calls_named(code, "if")
  stores <- unlist(lapply(Filter(is_tested, branches), assignments_in))
  compact(lapply(stores, function(store) {
    cell <- store[[2L]]
    constant <- is.atomic(store[[3L]]) && !anyNA(store[[3L]])
    if (constant && call_name(cell) == "[" && length(cell) > 2L && is.symbol(cell[[3L]])) {
      column <- if (length(cell) == 4L) call("[[", cell[[2L]], cell[[4L]]) else cell[[2L]]
      if (all(nzchar(as.character(cell)))) list(column = column, row = as.character(cell[[3L]]))
    }
  }))
}
