# Results of one place on rows that overlap. Rolling and expanding windows are no learned step. A
# mean of all the other rows of a group is one, and so is a mean of all the other folds.

most_windows <- 128L

# The distinct sets of rows behind some steps, each of which may be pooled already.
windows_of <- function(steps) {
  unique(unlist(recursive = FALSE, lapply(steps, function(step) {
    step$windows %||% unname(split(step$rows, step$groups %||% 1L))
  })))
}

overlapping_step <- function(steps) {
  one <- steps[[1L]]
  if (!isTRUE(one$crossed) && length(one$windows) >= most_windows) {
    return(one)
  }
  windows <- windows_of(steps)
  rows <- unlist(windows)
  if (!isTRUE(one$crossed) && !anyDuplicated(rows)) {
    # Each row of a group has asked for the group's result again.
    firsts <- vapply(windows, `[`, 0L, 1L)
    return(changed_step(one, rows = rows, groups = rep(firsts, lengths(windows))))
  }
  untried <- seq_along(windows)[seq_along(windows) > length(one$windows)]
  crossing <- function(k) are_no_windows(windows, k)
  if (isTRUE(one$crossed) || !is.null(Find(crossing, first(untried, most_windows)))) {
    return(changed_step(one, rows = unique(rows), groups = NULL, windows = NULL, crossed = TRUE))
  }
  changed_step(one, windows = first(windows, most_windows))
}

# Three stretches of one line cannot each lack a row that the other two share.
are_no_windows <- function(windows, k) {
  three <- windows[k]
  for (earlier in first(windows, min(k - 1L, most_windows))) {
    if (any(earlier %in% three[[1L]])) three <- c(three, list(earlier))
    if (length(three) == 3L) {
      lacks <- function(j) !all(Reduce(intersect, three[-j]) %in% three[[j]])
      return(all(vapply(1:3, lacks, NA)))
    }
  }
  FALSE
}
