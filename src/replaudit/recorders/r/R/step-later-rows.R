# Values that are filled or smoothed from later rows. Each is a step from one row to another.

nearest_rows <- 3L

# The lineage of a lead of `n` rows, or of a lag if `ahead` is negative.
shifted_rows <- function(lineage, n, ahead) {
  take_rows(lineage, match(seq_len(n) + ahead, seq_len(n)), selected = FALSE)
}

# `lineage` with the step by which the ids `givers` went into the ids `takers`. A window is said to
# mix columns, since a window of the outcome carries it into a feature.
with_later_rows <- function(lineage, name, takers, givers, across = FALSE) {
  known <- which(takers > 0L & givers > 0L)
  step <- if (length(known)) new_step(name, list(lineage), across)
  if (!is.null(step)) {
    step$rows <- givers[known]
    step$into <- takers[known]
  }
  with_steps(lineage, c(step))
}

# A hook for a function that gives each element of the vector `data` a new value.
# `pairs(x, frame)` gives the positions of the `takers` and of their `givers`, and the `lag` of a
# window that ends before its own row.
borrowing_hook <- function(data, name, pairs, across = FALSE) {
  when <- function(frame, caller) is_study(caller) || is_tagged(data)(frame, caller)
  hook(when = when, keeps = data, after = function(value, frame, seen) {
    x <- traced_argument(data, frame)
    in_place <- is_column(x) && is_column(value) && NCOL(x) == 1L && length(value) == length(x)
    if (!in_place || !has_rows(tag_of(x))) {
      return()
    }
    at <- pairs(x, frame)
    step <- name %||% generic_name(frame)
    rows <- tag_of(x)$strands[[1L]]$rows
    lineage <- elementwise(value, list(x), step)
    if (isTRUE(at$lag > 0L)) {
      lineage <- shifted_rows(lineage, length(x), -at$lag)
    }
    set_tag(value, with_later_rows(lineage, step, rows[at$takers], rows[at$givers], across))
  })
}

following_values <- function(x) {
  holes <- which(is.na(x))
  known <- which(!is.na(x))
  list(takers = holes, givers = known[findInterval(holes, known) + 1L])
}

# `is_backward(frame)` says whether holes take the value after them.
refilling_hook <- function(data, is_backward = function(frame) TRUE) {
  borrowing_hook(data, NULL, function(x, frame) if (is_backward(frame)) following_values(x))
}

# `reach(frame)` is the count of rows ahead that a window holds. The nearest and the farthest stand
# for them all.
smoothing_hook <- function(data, reach) {
  borrowing_hook(data, NULL, across = TRUE, function(x, frame) {
    ahead <- reach(frame)
    offsets <- unique(c(seq_len(nearest_rows), ahead))
    offsets <- offsets[offsets > 0L & offsets <= ahead]
    takers <- rep(seq_along(x), length(offsets))
    list(takers = takers, givers = takers + rep(offsets, each = length(x)), lag = -ahead)
  })
}

# zoo's windows are given by a width, or by a list of offsets.
window_reach <- function(width, align) {
  if (is.list(width)) {
    return(max(unlist(width)))
  }
  width <- as.integer(max(width))
  c(width %/% 2L, width - 1L, 0L)[pmatch(align[1L], c("center", "left", "right"))]
}

# approx() fills a series if it is asked for the series' own times.
note_interpolation <- function(value, frame, seen) {
  given <- lapply(c(x = "x", y = "y", xout = "xout"), traced_argument, frame)
  own <- if (is_column(given$y)) tag_of(given$y)
  if (!has_rows(own) || is.null(given$xout)) {
    return()
  }
  lineage <- if (same_values(given$x, given$xout)) own else tag_of(given$xout)
  rows <- own$strands[[1L]]$rows
  if (!has_rows(lineage) || !all(rows %in% lineage$strands[[1L]]$rows)) {
    return()
  }
  known <- which(!is.na(given$x) & !is.na(given$y))
  known <- known[order(given$x[known])]
  carries_forward <- frame$method == 2L && frame$f == 0
  holes <- which(!given$xout %in% given$x[known] & !carries_forward)
  givers <- rows[known[findInterval(given$xout[holes], given$x[known]) + 1L]]
  lineage <- with_column_names(lineage, source_columns(list(own)))
  lineage <- merge_lineages(list(lineage, without_rows(own)))
  set_tag(value$y, with_later_rows(lineage, "approx", lineage$strands[[1L]]$rows[holes], givers))
}
