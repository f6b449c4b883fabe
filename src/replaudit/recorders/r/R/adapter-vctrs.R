# vctrs, through which the row operations of dplyr, tibble and tidyr go.

holds_traced <- function(frame, caller) length(traced_leaves(frame$x, 2L)) > 0L

vctrs_hooks <- function() {
  list(
    vec_slice = hook(when = holds_traced, after = function(value, frame, seen) {
      if (is.list(value) && !is.data.frame(value)) {
        return()
      }
      positions <- positions_in(row_count(frame$x), frame$i, names(frame$x))
      select_rows(value, column_tags(frame$x), positions, frame$i, frame$x)
    }),
    vec_chop = hook(when = holds_traced, after = function(value, frame, seen) {
      if (is.list(frame$x) && !is.data.frame(frame$x) || is.null(frame$indices)) {
        return()
      }
      tag_each_piece(value, column_tags(frame$x), frame$indices, selected = FALSE)
    }),
    vec_rep = repeating_hook(rep),
    vec_rep_each = repeating_hook(function(rows, times) rep(rows, rep_len(times, length(rows)))),
    list_unchop = hook(when = holds_traced, after = note_unchop),
    vec_rbind = hook(after = function(value, frame, seen) bind_by_row(value, tidy_dots(frame))),
    vec_cbind = hook(after = function(value, frame, seen) {
      match_columns(value, unlist(lapply(tidy_dots(frame), columns_of), recursive = FALSE))
    }),
    vec_fill_missing = borrowing_hook("x", "fill", function(x, frame) {
      pairs <- following_values(x)
      direction <- frame$direction[1L]
      # After a pass downwards, only the holes at the top are left.
      if (direction == "downup") {
        lapply(pairs, `[`, pairs$givers == match(FALSE, is.na(x)))
      } else if (direction != "down") {
        pairs
      }
    }),
    vec_cast = hook(when = holds_traced, after = function(value, frame, seen) {
      match_columns(value, columns_of(frame$x))
    })
  )
}

repeating_hook <- function(repeat_rows) {
  hook(when = holds_traced, after = function(value, frame, seen) {
    if (is_column(value) || is.data.frame(value)) {
      positions <- repeat_rows(seq_len(row_count(frame$x)), frame$times)
      set_column_tags(value, lapply(column_tags(frame$x), taker(positions, selected = FALSE)))
      note_expansion(value, frame$x, positions)
    }
  })
}

# The values in `...`, where `!!!x` stands for the elements of the variable `x`.
tidy_dots <- function(frame) {
  codes <- dot_codes(frame)
  unlist(
    lapply(seq_along(codes), function(k) {
      code <- codes[[k]]
      spliced <- call_name(code) == "!"
      while (call_name(code) == "!") {
        code <- code[[2L]]
      }
      value <- if (is.symbol(code)) peek_variable(as.character(code), mark_of(frame)$caller)
      if (spliced) columns_of(value) else list(value)
    }),
    recursive = FALSE
  )
}

note_unchop <- function(value, frame, seen) {
  if (!is_column(value) && !is.data.frame(value)) {
    return()
  }
  pieces <- columns_of(frame$x)
  sizes <- if (is.null(frame$indices)) vapply(pieces, row_count, 0L) else lengths(frame$indices)
  if (sum(sizes) != row_count(value)) {
    return()
  }
  take <- if (is.null(frame$indices)) identity else taker(order(unlist(frame$indices)))
  tags <- lapply(pieces, column_tags)
  keys <- if (is.data.frame(value)) names(value) else 1L
  set_column_tags(
    value,
    lapply(keys, function(key) {
      whole <- take(concatenate(Map(function(own, n) recycled(own[[key]], n), tags, sizes), sizes))
      if (!is.null(frame$indices)) {
        whole$selected <- NULL
      }
      whole
    })
  )
}
