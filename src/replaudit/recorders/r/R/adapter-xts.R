# Series of zoo and xts. They keep their rows in the order of their times, so the times of a result
# say which rows it kept.

xts_hooks <- function() {
  c(
    each(c("head.xts", "tail.xts", "first.xts", "last.xts", "na.omit.xts"), indexed_hook()),
    each(c("as.xts", "coredata.xts", "as.ts.xts"), converting_hook()),
    list(
      xts = series_hook("x", indexed_lineage, "order.by"),
      merge.xts = hook(note_merged_series, when = from_study),
      lag.xts = series_hook("x", function(x, value, frame) {
        if (identical(dim(x), dim(value))) shifted_rows(tag_of(x), NROW(x), -frame$k)
      })
    )
  )
}

indexed_series_functions <- function() {
  c(
    each(c("head.zoo", "tail.zoo", "$.zoo"), indexed_hook()),
    each(c("as.zoo", "coredata.zoo", "as.ts.zoo"), converting_hook()),
    list(
      zoo = series_hook("x", indexed_lineage, "order.by"),
      merge.zoo = hook(note_merged_series, when = from_study)
    )
  )
}

# A new series is sorted by its times.
indexed_lineage <- function(x, value, frame) {
  times <- argument("order.by", frame)
  if (NROW(x) == NROW(value) && NCOL(x) == NCOL(value) && length(times) == NROW(x)) {
    take_rows(side_by_side(parts_of(x)), zoo::ORDER(times), selected = FALSE)
  }
}

converting_hook <- function() {
  series_hook("x", function(x, value, frame) {
    if (inherits(x, c("ts", "zoo")) && NROW(x) == NROW(value)) tag_of(x)
  })
}

indexed_hook <- function() {
  cut <- function(value, frame, seen) {
    # `$` names its series `object`, as na.omit() does.
    x <- traced_argument(if (is_given("object", frame)) "object" else "x", frame)
    set_tag(value, indexed_part(x, value))
  }
  hook(cut, when = from_study, keeps = c("object", "x"))
}

# The row of `x` at each time of `value`, unless times repeat.
rows_at_index <- function(x, value) {
  times <- lapply(list(x, value), function(series) as.vector(unclass(zoo::index(series))))
  if (identical(times[[1L]], times[[2L]])) {
    return(seq_len(NROW(x)))
  }
  if (!anyDuplicated(times[[1L]])) match(times[[2L]], times[[1L]])
}

# The lineage of some times and columns of the series `x`, if `value` shows which they are.
indexed_part <- function(x, value) {
  rows <- if (inherits(x, "zoo") && inherits(value, "zoo")) rows_at_index(x, value)
  if (is.null(rows) || anyNA(rows) || !has_rows(tag_of(x))) {
    return(NULL)
  }
  parts <- parts_of(x)
  if (length(parts) > 1L) {
    kept <- matrix(unclass(value), NROW(value))
    whole <- matrix(unclass(x), NROW(x))[rows, , drop = FALSE]
    columns <- vapply(seq_len(ncol(kept)), FUN.VALUE = 0L, function(k) {
      same <- which(apply(whole, 2L, identical, kept[, k]))
      if (length(same) == 1L) same else match(colnames(value)[k] %||% NA, colnames(x))
    })
    parts <- if (!anyNA(columns)) parts[columns]
  }
  take_rows(side_by_side(parts), rows, selected = length(rows) < NROW(x))
}

aligned_by_index <- function(x, value) {
  if (!inherits(x, "zoo") || is.null(tag_of(x))) {
    return(x)
  }
  rows <- rows_at_index(x, value)
  if (identical(rows, seq_len(NROW(x)))) {
    return(x)
  }
  lineage <- if (is.null(rows)) {
    lost_lineage("a series whose times repeat", list(tag_of(x)))
  } else {
    take_rows(tag_of(x), rows)
  }
  with_tag(rows_at(zoo::coredata(x), rows %||% rep(1L, NROW(value))), lineage)
}

note_merged_series <- function(value, frame, seen) {
  pieces <- Filter(is_column, traced_dots(frame, mark_of(frame)$caller))
  if (inherits(value, "zoo") && all(vapply(pieces, inherits, NA, "zoo"))) {
    set_tag(value, bind_by_column(value, aligned_by_time(pieces, value), "merge()"))
  }
}
