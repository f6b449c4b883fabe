# Time series. A `ts` has its rows in the order of its times, so the times of a result say which
# rows of a series it kept.

# The row of `x` at each time of `value`, or NA.
rows_at_times <- function(x, value) {
  from <- attr(x, "tsp") %||% c(1, NROW(x), 1)
  to <- attr(value, "tsp")
  times <- to[1L] + (seq_len(NROW(value)) - 1L) / to[3L]
  match(round((times - from[1L]) * from[3L]) + 1L, seq_len(NROW(x)))
}

lineage_at_times <- function(x, value) {
  positions <- rows_at_times(x, value)
  take_rows(tag_of(x), positions, selected = !identical(positions, seq_len(NROW(x))))
}

# Arithmetic and cbind() line up series by their times, and not by position. These are the
# `operands` as they went into `value`.
aligned_by_time <- function(operands, value) {
  is_series <- function(x) inherits(x, "ts")
  if (inherits(value, "zoo")) {
    return(lapply(operands, aligned_by_index, value))
  }
  if (!is_series(value)) {
    return(operands)
  }
  lapply(operands, function(x) {
    if (!is_series(x) || identical(attr(x, "tsp"), attr(value, "tsp"))) {
      return(x)
    }
    with_tag(rows_at(x, rows_at_times(x, value)), lineage_at_times(x, value))
  })
}

# A library's own series are of no interest, but it may cut up the study's, as lapply() does.
has_studys_series <- function(names) {
  function(frame, caller) {
    is_traced_argument <- function(name) is_given(name, frame) && is_tagged(name)(frame, caller)
    is_study(caller) || length(Find(is_traced_argument, names)) && outside_models(frame, caller)
  }
}

# A hook for a function whose result has the lineage `rule(x, value, frame)` of the series `name`.
series_hook <- function(name, rule, others = NULL) {
  keeps <- c(name, others)
  hook(when = has_studys_series(name), keeps = keeps, after = function(value, frame, seen) {
    x <- traced_argument(name, frame)
    if (is_column(value) && (is_column(x) || is.data.frame(x))) {
      set_tag(value, rule(x, value, frame))
    }
  })
}

# For a function that keeps some times of a series, if `keeps_times(frame)`.
window_hook <- function(name, keeps_times = function(frame) TRUE) {
  series_hook(name, function(x, value, frame) {
    if (inherits(value, "zoo")) {
      return(indexed_part(x, value))
    }
    if (is.null(attr(value, "tsp")) || !keeps_times(frame)) {
      return(NULL)
    }
    ensure_source(x, deparse(argument_code(name, frame), nlines = 1L))
    lineage_at_times(x, value)
  })
}

# ts() cuts or repeats its data to fill the times.
series_lineage <- function(x, value, frame) {
  lineage <- if (is.data.frame(x)) side_by_side(parts_of(x)) else tag_of(x)
  n <- NROW(value)
  if (NROW(x) == n) lineage else take_rows(lineage, rep_len(seq_len(NROW(x)), n))
}

# The times and seasons of a series belong to its rows, and hold none of its values.
calendar_lineage <- function(x, value, frame) {
  lineage <- tag_of(x)
  if (!has_rows(lineage) || has_predictions(lineage)) {
    return(list(typed = TRUE))
  }
  change_strands(list(strands = lineage$strands[1L]), columns = mark_of(frame)$name)
}

# embed() gives all the series at lag 0, then all of them at lag 1, and so on.
lagged_columns <- function(x, value, frame) {
  ensure_source(x, "x")
  lags <- lapply((NROW(x) - nrow(value)):0, function(skipped) {
    lapply(parts_of(x), taker(skipped + seq_len(nrow(value))))
  })
  side_by_side(unlist(lags, recursive = FALSE))
}

# diffinv() puts its starting values first. Like a cumulative sum, each later one is of its own row.
undifferenced <- function(x, value, frame) {
  starts <- NROW(value) - NROW(x)
  take_rows(tag_of(x), c(rep(NA, starts), seq_len(NROW(x))), selected = FALSE)
}

# aggregate() sums up whole blocks of periods, from the first on.
note_coarser_series <- function(value, frame, seen) {
  x <- traced_argument("x", frame)
  if (has_rows(tag_of(x)) && NCOL(x) == 1L && NROW(value) < NROW(x)) {
    blocks <- (seq_along(x) - 1L) %/% frame$len + 1L
    note_groups(value, list(x = x), match(blocks, seq_along(value)), list("x"))
  }
}

note_united_series <- function(value, frame, seen) {
  pieces <- traced_dots(frame, mark_of(frame)$caller)
  if (length(value)) {
    pieces <- aligned_by_time(pieces, columns_of(value)[[1L]])
    set_tag(value, bind_by_column(value, pieces, paste0(mark_of(frame)$name, "()")))
  }
}

# `window(x, start) <- new` may lengthen the series. It leaves the replaced rows in `ind`.
note_replaced_window <- function(value, frame, x) {
  old <- lineage_at_times(x, value)
  new <- tag_of(frame$value)
  if (NCOL(x) > 1L) {
    return(set_tag(value, lost_lineage("window<-", list(old, new))))
  }
  set_tag(value, overwrite(old, length(value), frame$ind, new))
}

# From R 4.5, stats has head() and tail() for a series. They go through window().
series_functions <- function() {
  c(
    each(c("time", "cycle"), series_hook("x", calendar_lineage)),
    each(c("decompose", "stl"), decomposition_hook()),
    each(c("ts.union", "ts.intersect"), hook(note_united_series, when = from_study)),
    list(
      ts = series_hook("data", series_lineage),
      lag.default = series_hook("x", series_lineage),
      window = window_hook("x"),
      na.omit.ts = window_hook("object"),
      embed = series_hook("x", lagged_columns),
      diffinv = series_hook("x", undifferenced),
      aggregate.ts = hook(note_coarser_series, when = from_study, keeps = "x"),
      "window<-.ts" = hook(note_replaced_window, needs = "x", before = function(frame) {
        trace_copy(frame$x)
        frame$x
      })
    )
  )
}
