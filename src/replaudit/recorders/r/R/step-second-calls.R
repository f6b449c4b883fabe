# Whether a library's function learns from the rows that it is given. It is called again on some of
# them: a fixed rule gives each row the value that it gave before.

most_seconds_to_repeat <- 1
rows_at_an_end <- 3L

effect_calls <- paste0(
  "^(<<-|assign|system2?|cat|sink|file|url|pipe|unlink|q|quit|source|options|par|lines|points|",
  "library|require|readline|scan)$|write|save|plot|download|socket|^(dev|dir|file|Sys)[.]"
)

# Whether the code of `f`, or of the packages' functions that it calls, may do more than compute.
may_have_effects <- function(f) {
  seen <- character()
  waiting <- list(f)
  while (length(waiting) && length(seen) < 1000L) {
    f <- waiting[[1L]]
    names <- setdiff(all.names(plain_body(f), unique = TRUE), seen)
    if (any(grepl(effect_calls, setdiff(names, all.vars(plain_body(f)))))) {
      return(TRUE)
    }
    seen <- c(seen, names)
    called <- lapply(names, get0, environment(f), mode = "function")
    is_open <- function(g) {
      typeof(g) == "closure" && isNamespace(topenv(environment(g))) &&
        !environmentName(topenv(environment(g))) %in% c(own_packages, showing_packages)
    }
    waiting <- c(waiting[-1L], Filter(is_open, called))
  }
  length(waiting) > 0L
}

# The call in `frame`, with a function that repeats it on some of its `n` rows. NULL unless the call
# was quick, drew nothing, got only plain values and can have no effects. `seen` is from its start.
repeatable_call <- function(frame, n, seen) {
  f <- sys.function(mark_of(frame)$depth)
  home <- environmentName(topenv(environment(f)))
  slow <- proc.time()[[3L]] - seen$time > most_seconds_to_repeat
  if (slow || home %in% fixed_packages || has_drawn(seen$random)) {
    return(NULL)
  }
  if (recall(list("effects", home, mark_of(frame)$name), may_have_effects(f))) {
    return(NULL)
  }
  arguments <- arguments_as_given(frame)
  values <- arguments$values
  by_row <- vapply(values, function(x) is.atomic(x) && NROW(x) == n, NA)
  is_plain <- function(x) is.atomic(x) && !is.object(x) && length(dim(x)) %in% c(0L, 2L)
  if (!any(by_row) || !all(vapply(values, is_plain, NA))) {
    return(NULL)
  }
  on_rows <- function(rows) {
    given <- values
    given[by_row] <- lapply(values[by_row], rows_of, rows)
    unnoticed(do.call(f, given))
  }
  c(arguments, list(by_row = by_row, on_rows = on_rows))
}

# The values of all the arguments, and whether each is typed in, with no variable in its code.
arguments_as_given <- function(frame) {
  kept <- mark_of(frame)$arguments
  names <- intersect(kept$names, names(kept$promises))
  values <- call_values(frame)[names]
  codes <- lapply(names, argument_code, frame)
  if (exists("...", frame, inherits = FALSE)) {
    values <- c(values, argument_value(function() dots_of(frame), NULL))
    codes <- c(codes, dot_codes(frame))
  }
  is_typed <- function(code) all(all.vars(code) %in% c("pi", "T", "F"))
  if (length(values) == length(codes)) list(values = values, typed = vapply(codes, is_typed, NA))
}

rows_of <- function(x, rows) if (is.matrix(x)) x[rows, , drop = FALSE] else x[rows]

# The value of `code`, or NULL if it fails. The output and the random state stay as they were.
unnoticed <- function(code) {
  sink(nullfile())
  on.exit(sink())
  argument_value(function() suppressMessages(suppressWarnings(code)), NULL)
}

# Gives the result of a fixed rule the rows of its data, and the steps behind its settings.
note_fixed_rule <- function(value, frame, seen) {
  n <- NROW(value)
  if (!is.numeric(value) || is.object(value) || n < smallest_source || !is.null(tag_of(value))) {
    return()
  }
  call <- if (length(dim(value)) %in% c(0L, 2L)) repeatable_call(frame, n, seen)
  data <- call$values[call$by_row]
  lineages <- lapply(data, tag_of)
  is_data <- function(lineage) has_rows(lineage) && !has_predictions(lineage)
  if (!length(data) || !all(vapply(lineages, is_data, NA))) {
    return()
  }
  settings <- lapply(call$values[!call$by_row], tag_of)
  # A setting that is neither typed in nor a known summary may have been learned out of sight.
  known <- lengths(lapply(settings, `[[`, "steps")) > 0L | call$typed[!call$by_row]
  # A few rows may well have the same commonest value as all.
  fills <- any(vapply(data, anyNA, NA)) && !anyNA(value)
  if (fills || !all(known) || !is_fixed_rule(value, call$on_rows)) {
    return()
  }
  lineage <- if (NCOL(value) == 1L) {
    merge_lineages(lineages)
  } else if (length(data) == 1L && identical(dim(value), dim(data[[1L]]))) {
    side_by_side(parts_of(data[[1L]]))
  }
  # Which columns of a matrix it used is not known, and the outcome may be one.
  if (NCOL(value) == 1L && any(vapply(data, NCOL, 0L) > 1L)) {
    lineage <- change_strands(lineage, columns = NULL)
  }
  if (!is.null(lineage)) set_tag(value, with_steps(lineage, all_steps(settings)))
}

# The rows at each end are least like the whole, and the two halves leave no row untried.
is_fixed_rule <- function(value, on_rows) {
  sorted <- order(column_at(value, 1L))
  lower <- seq_len(length(sorted) %/% 2L)
  ends <- list(first(sorted, rows_at_an_end), first(rev(sorted), rows_at_an_end))
  differs <- function(rows) {
    again <- on_rows(rows)
    before <- as.vector(rows_of(value, rows))
    !is.numeric(again) || !isTRUE(all.equal(as.vector(again), before, tolerance = 1e-12))
  }
  is.null(Find(differs, c(ends, list(sorted[lower], sorted[-lower]))))
}

# A summary of `x` stays the same when its rows move, and a value that was picked by place does not.
is_picked_by_place <- function(value, x, frame, seen) {
  call <- if (is.atomic(x) && all(value %in% x)) repeatable_call(frame, NROW(x), seen)
  again <- if (!is.null(call)) call$on_rows(order(column_at(x, 1L)))
  # Of values that are equally common, either may be given.
  !is.null(again) && !same_values(again, value) && (is.double(x) || sum(x %in% value) == 1L)
}
