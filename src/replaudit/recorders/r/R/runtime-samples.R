# The values of sources and fits that some rules need, in the format of docs/contributing/trace.md.

sample_limits <- list(
  rows = 250000L, values = 5e6, columns = 500L, fitted = 2e4, features = 200L, shared = 2000L
)

# The first `most` columns of some tables, matrices and vectors, at `rows`.
plain_columns <- function(values, most, rows = NULL) {
  found <- list()
  for (k in seq_along(values)) {
    x <- values[[k]]
    room <- most - length(found)
    label <- names(values)[k] %||% ""
    if (room > 0L && is.data.frame(x)) {
      found <- c(found, plain_columns(columns_of(x), room, rows))
    } else if (room > 0L && is_column(x) && length(dim(x)) == 2L) {
      picked <- seq_len(min(ncol(x), room))
      cells <- if (isS4(x)) x else unclass(x)
      columns <- lapply(picked, function(j) cells[rows %||% TRUE, j])
      labels <- if (ncol(x) == 1L && nzchar(label)) label else colnames(x)[picked] %||% picked
      found <- c(found, stats::setNames(columns, labels))
    } else if (room > 0L && is.atomic(x) && length(x)) {
      column <- list(if (is.null(rows)) x else x[rows])
      found <- c(found, stats::setNames(column, if (nzchar(label)) label else k))
    }
  }
  found
}

coded_column <- function(x, name) {
  if (is.character(x)) {
    x <- unclass(x)
    levels <- unique(x[!is.na(x)])
    return(list(name = name, kind = "text", levels = levels, values = match(x, levels)))
  }
  kinds <- c(factor = "text", Date = "time", POSIXct = "time", row_numbers = "row")
  kind <- c(kinds[inherits(x, names(kinds), which = TRUE) > 0L], "number")[[1L]]
  list(name = name, kind = kind, levels = if (is.factor(x)) levels(x), values = unclass(x))
}

# Samples and capsules hold the same columns again and again. So a long one goes into a file that is
# named for its content, and this gives the name.
share_column <- function(x) {
  draft <- trace_path(sprintf("draft-%d.shared", Sys.getpid()))
  writeBin(as.double(unclass(x)), draft, endian = "little")
  name <- unname(tools::md5sum(draft))
  path <- trace_path(paste0(name, ".shared"))
  if (file.exists(path)) file.remove(draft) else file.rename(draft, path)
  name
}

save_sample <- function(id, columns, shares = FALSE) {
  shares <- shares && length(columns) && length(columns[[1L]]) >= sample_limits$shared
  if (!shares) {
    connection <- file(trace_path(paste0(id, ".values")), "wb")
    on.exit(close(connection))
  }
  described <- lapply(seq_along(columns), function(k) {
    coded <- coded_column(columns[[k]], names(columns)[k])
    if (!shares) writeBin(as.double(coded$values), connection, endian = "little")
    list(
      name = coded$name,
      kind = coded$kind,
      levels = as_array(coded$levels),
      shared = if (shares) share_column(coded$values)
    )
  })
  append_to(paste0(id, ".columns"), charToRaw(to_json(described)))
}

# All rows, or so many by chance that thousands of the pairs among all are pairs among them. The
# choice hangs on the row's number alone, and leaves the study's random state as it is.
chosen_rows <- function(n, width) {
  wanted <- min(max(sample_limits$values / width, 50 * sqrt(n)), sample_limits$rows)
  if (wanted < n) which((sin(seq_len(n) * 12.9898) * 43758.5453) %% 1 < wanted / n)
}

# A script can make data without end, so of those only the first at a place are saved.
is_first_made <- function(n, width) {
  if (n < 30L || width < 2L || length(state$reported[["made"]]) >= 8L) {
    return(FALSE)
  }
  earlier <- state$reported[["made"]]
  state$reported[["made"]] <- union(earlier, place_key(current_place()))
  length(state$reported[["made"]]) > length(earlier)
}

sample_source <- function(id, columns, n, made) {
  width <- min(sum(vapply(columns, NCOL, 0)), sample_limits$columns)
  if (n > 0L && !state$blind && (!made || is_first_made(n, width))) {
    rows <- chosen_rows(n, width)
    numbers <- if (!is.null(rows)) list(row = structure(rows, class = "row_numbers"))
    save_sample(id, c(numbers, plain_columns(columns, sample_limits$columns, rows)), shares = TRUE)
  }
}

sample_fit <- function(id, kind, design, place) {
  key <- paste("sample", kind, place_key(place))
  given <- if (!state$blind) design$given
  if (!is.null(state$reported[[key]]) || is.null(given) || NCOL(given$outcome) != 1L) {
    return()
  }
  state$reported[[key]] <- id
  rows <- first(given$rows %||% seq_len(design$rows), sample_limits$fitted)
  outcome <- plain_columns(list(outcome = given$outcome), 1L, rows)
  if (!length(outcome)) {
    return()
  }
  # A model of two values is a classifier, whatever their type.
  if (length(unique(outcome[[1L]])) == 2L) {
    outcome[[1L]] <- as.character(outcome[[1L]])
  }
  features <- plain_columns(given$features, sample_limits$features, rows)
  save_sample(id, c(outcome, features), shares = TRUE)
}
