# The values of sources and fits that some rules need. docs/trace.md defines the format.

sample_limits <- list(rows = 250000L, values = 5e6, columns = 500L, fitted = 2e4, features = 200L)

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
    levels <- unique(x[!is.na(x)])
    return(list(name = name, kind = "text", levels = levels, values = match(x, levels)))
  }
  kind <- if (is.factor(x)) "text" else if (inherits(x, c("Date", "POSIXct"))) "time" else "number"
  list(name = name, kind = kind, levels = if (is.factor(x)) levels(x), values = unclass(x))
}

save_sample <- function(id, columns) {
  connection <- file(trace_path(paste0(id, ".values")), "wb")
  on.exit(close(connection))
  described <- lapply(seq_along(columns), function(k) {
    coded <- coded_column(columns[[k]], names(columns)[k])
    values <- as.double(coded$values)
    writeBin(replace(values, is.na(values), NaN), connection, endian = "little")
    list(name = coded$name, kind = coded$kind, levels = as_array(coded$levels))
  })
  append_to(paste0(id, ".columns"), charToRaw(to_json(described)))
}

sample_source <- function(id, columns, n) {
  width <- min(sum(vapply(columns, NCOL, 0)), sample_limits$columns)
  if (n > 0L && n <= sample_limits$rows && n * width <= sample_limits$values) {
    save_sample(id, plain_columns(columns, sample_limits$columns))
  }
}

sample_fit <- function(id, kind, design, place) {
  key <- paste("sample", kind, paste(unlist(place), collapse = " "))
  given <- design$given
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
  save_sample(id, c(outcome, plain_columns(given$features, sample_limits$features, rows)))
}
