# tibble. It selects rows a column at a time, through vctrs, and replaces them in C.

tibble_hooks <- function() {
  list(
    "[.tbl_df" = hook(note_tibble_selection, needs = "x", when = selects_rows),
    as_tibble.data.frame = copy_hook(),
    as_tibble.matrix = copy_hook(),
    tibble = hook(when = from_study, after = function(value, frame, seen) {
      if (!any(vapply(column_tags(value), is_traced, NA))) {
        codes <- substitute(list(...), frame)
        recover_value(value, codes, mark_of(frame)$caller)
        tag_untagged(value, list(typed = TRUE))
      }
      note_join(value, column_tags(value), keyed = FALSE)
    })
  )
}

note_tibble_selection <- function(value, frame, x) {
  if (frame$n_real_args <= 2L || is.null(frame$i) || !length(untagged_leaves(value))) {
    return()
  }
  from <- column_tags(x)[if (is.data.frame(value)) names(value) else frame$j]
  select_rows(value, from, positions_in(row_count(x), frame$i), frame$i, x)
}

# A hook for a function that returns its argument's columns as another kind of table.
copy_hook <- function() {
  hook(needs = "x", after = function(value, frame, x) {
    if (is.list(x)) {
      return(match_columns(value, columns_of(x)))
    }
    if (is.matrix(x) && identical(dim(x), dim(value))) set_column_tags(value, parts_of(x))
  })
}
