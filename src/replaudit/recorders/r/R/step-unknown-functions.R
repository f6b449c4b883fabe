# Steps that a function with no adapter learned from a column, as far as its result shows them.

# Each of these maps a column by the column's own quantiles, ranks or moments.
rescaling_calls <- c(
  c("ecdf", "frank", "frankv", "cut_number", "cut_interval", "cut2", "quantcut", "discretize"),
  c("Winsorize", "winsorize", "winsor", "normalize", "standardize", "orderNorm", "RankNorm")
)

imputing_calls <- "imput|missForest|missRanger|^kNN$|hotdeck|na[._](aggregate|mean|random)"

# Each of these finds clusters, factors or coordinates among all the rows that it is given.
mixing_calls <- c(
  c("hclust", "pam", "Mclust", "dbscan", "cmdscale", "isoMDS", "Rtsne", "umap"),
  c("svd", "irlba", "eigen", "factanal", "fa", "principal", "PCA", "MCA", "fastICA", "nmf")
)

# The lineage that the net gave `column`, with the step that made it of some of `inputs`, and with
# the summaries among those.
with_unknown_step <- function(lineage, column, inputs, code) {
  if (!is.call(code) || has_predictions(lineage)) {
    return(lineage)
  }
  inputs <- first(inputs, 64L)
  lineages <- lapply(inputs, gethash, h = state$tags)
  rowless <- Filter(Negate(has_rows), lineages)
  inputs <- inputs[vapply(lineages, has_rows, NA)]
  mixing <- first(intersect(called_names(code), mixing_calls), 1L)
  # A dplyr verb keeps the steps of its columns until it is done.
  verb <- find_mark("reductions")
  waiting <- length(verb$reductions)
  step <- if (length(mixing)) {
    # Which columns it was given is not known, so it is not said to have mixed in the outcome.
    if (!picks_rows(code)) reduction_step(mixing, first(inputs, 1L))
  } else if (NCOL(column) == 1L) {
    inputs <- Filter(function(x) NCOL(x) == 1L && length(x) == length(column), inputs)
    imputing_step(column, inputs, code) %||% rescaling_step(column, inputs, code)
  }
  known <- !is.null(step) || length(verb$reductions) > waiting
  if (!known && (has_rows(lineage) || !is.null(lineage$guess))) {
    step <- doubtful_step(column, lineage$guess %||% lineage, inputs, code)
  }
  with_steps(lineage, c(step, all_steps(rowless)))
}

# Their functions work on each row alone, or on the rows before it, or have adapters.
fixed_packages <- c(
  c("base", "utils", "methods", "stats", "splines", "Matrix", "magrittr", "rlang", "glue"),
  c("dplyr", "tidyr", "tibble", "tidyselect", "purrr", "plyr", "data.table", "reshape2", "readr"),
  c("stringr", "stringi", "forcats", "lubridate", "hms", "janitor", "haven", "labelled"),
  c("TTR", "xts", "quantmod", "tsibble", "geosphere")
)

# The exceptions in stats.
smoothing_calls <- c(
  c("mahalanobis", "lowess", "smooth", "runmed", "ksmooth", "supsmu", "spline", "smooth.spline"),
  c("decompose", "stl", "fft", "dist", "density")
)

# The first function in `code`, or in a function of the study's that it calls, that may learn.
foreign_call <- function(code, depth = 1L) {
  qualified <- lapply(calls_named(code, "::"), as.character)
  packages <- stats::setNames(vapply(qualified, `[`, "", 2L), vapply(qualified, `[`, "", 3L))
  # A function may also be handed to another, as in lapply(d, f).
  applied <- unlist(lapply(mapping_calls, calls_named, code = code))
  handed <- lapply(applied, function(call) as.character(Filter(is.symbol, as.list(call)[-(1:2)])))
  for (name in setdiff(c(called_names(code), names(packages), unlist(handed)), c("", reducers))) {
    f <- if (!name %in% names(state$masks)) get0(name, globalenv(), mode = "function")
    home <- if (name %in% names(packages)) {
      packages[[name]]
    } else if (typeof(f) == "closure") {
      environmentName(topenv(environment(f)))
    }
    found <- if (identical(home, "R_GlobalEnv")) {
      if (depth > 0L && is.call(plain_body(f))) foreign_call(plain_body(f), depth - 1L)
    } else if (length(home) && (!home %in% fixed_packages || name %in% smoothing_calls)) {
      name
    }
    if (length(found)) return(found)
  }
}

# Another package's function may have learned from the rows of `lineage`, or may be a fixed rule.
doubtful_step <- function(column, lineage, inputs, code) {
  name <- foreign_call(code)
  if (is.null(name) || is_inside_model() || is_recoding(column, first(inputs, 1L))) {
    return(NULL)
  }
  step <- new_step(name, list(lineage))
  if (!is.null(step)) changed_step(step, kind = "unknown")
}

# Texts and dates are recodings, as are codes that come from codes, unless they fill gaps.
is_recoding <- function(column, origins) {
  count <- function(x) length(unique(as.vector(x)))
  is_measured <- function(x) is.numeric(x) && count(x) > most_codes
  if (isS4(column) || any(vapply(origins, is_filled, NA, column = column))) {
    return(FALSE)
  }
  if (is.character(column) || is_date(column) || count(column) < 2L) {
    return(TRUE)
  }
  !(is.numeric(column) && has_fractions(column)) && !any(vapply(origins, is_measured, NA))
}

most_codes <- 12L

# A library's function that makes one value of a column, or one of each column, has summed it up.
note_unknown_summary <- function(value, frame, name, seen) {
  data <- mark_of(frame)$arguments$names[1L]
  if (!is_short_result(value) || !is.null(tag_of(value)) || !length(data) || is.na(data)) {
    return()
  }
  x <- harmless_argument(data, frame)
  sums_up <- is_summary_of(value, x) && !has_predictions(lineage_of(x))
  if (sums_up && !is_picked_by_place(value, x, frame, seen)) {
    set_tag(value, reduction_lineage(name, list(x)))
  }
}

is_summary_of <- function(value, x) {
  if (!is.data.frame(x) && !is.atomic(x) || NROW(x) < smallest_source || length(value) != NCOL(x)) {
    return(FALSE)
  }
  # It may only have picked the first or the last value.
  ends <- unlist(lapply(columns_of(x), function(column) as.vector(column)[c(1L, length(column))]))
  !all(value %in% ends) || is.null(dim(x)) && sum(x %in% value) > 1L && !is.double(x)
}

is_short_result <- function(value) {
  is.atomic(value) && !is.logical(value) && length(value) %in% seq_len(most_metric_numbers)
}

is_date <- function(x) inherits(x, c("Date", "POSIXt", "yearmon", "yearqtr"))

# The inputs of `f(d[i, ])` are all the rows of `d`, of which `f` saw only some.
picks_rows <- function(code) {
  by_row <- function(call) length(call) > 3L && nzchar(deparse(call[[3L]], nlines = 1L))
  known <- c(mixing_calls, "[", "$", "c", "-", ":", "::", "~", "+", "dist", "cov", "cor", "cutree")
  tidying <- c("scale", "as.matrix", "cbind", "factor", "as.factor", "t")
  !all(called_names(code) %in% c(known, tidying)) || any(vapply(calls_named(code, "["), by_row, NA))
}

imputing_step <- function(column, inputs, code) {
  name <- first(grep(imputing_calls, called_names(code), value = TRUE, ignore.case = TRUE), 1L)
  old <- Find(function(x) is_filled(column, x), inputs)
  if (is.null(old)) {
    return(NULL)
  }
  fill <- unique(column[is.na(old)])
  # In a table, a column with one hole was filled in the same way as the others.
  if (length(name) && (length(fill) > 1L || sum(is.na(old)) == 1L && length(inputs) > 1L)) {
    return(reduction_step(name, c(list(old), inputs), across = length(inputs) > 1L))
  }
  usual <- if (is.numeric(old)) c(mean(old, na.rm = TRUE), stats::median(old, na.rm = TRUE))
  # A whole number may be the median by chance.
  summary <- length(fill) == 1L && is.numeric(fill) && any(abs(fill - usual) < 1e-9)
  if (summary && (length(name) || has_fractions(fill)) || length(name) && is.null(usual)) {
    reduction_step(c(name, step_name(code))[1L], list(old))
  }
}

is_filled <- function(column, old) {
  length(column) == length(old) && anyNA(old) && !all(is.na(column[is.na(old)])) && {
    same_values(column[!is.na(old)], old[!is.na(old)])
  }
}

rescaling_step <- function(column, inputs, code) {
  name <- first(intersect(called_names(code), rescaling_calls), 1L)
  if (!length(name) && !is_standardised(column)) {
    return(NULL)
  }
  is_origin <- function(x) {
    is.numeric(x) && !is_standardised(x) && !is.unsorted(xtfrm(column)[order(x)], na.rm = TRUE)
  }
  old <- Find(is_origin, inputs)
  # A share, or a distribution function, may also run from 0 to 1.
  linear <- function() stats::cor(old, column, use = "complete.obs") > 1 - 1e-9
  if (!is.null(old) && (length(name) || linear())) {
    reduction_step(c(name, step_name(code))[1L], list(old))
  }
}

# It has mean 0, or runs from exactly 0 to exactly 1 through other values.
is_standardised <- function(x) {
  if (!is.double(x) || is.object(x) || !has_fractions(x)) {
    return(FALSE)
  }
  ends <- range(x, na.rm = TRUE)
  isTRUE(abs(mean(x, na.rm = TRUE)) < 1e-12 * diff(ends)) || identical(ends, c(0, 1))
}

# These only call the function that matters.
mapping_calls <- c("across", "lapply", "sapply", "apply", "map", "map_df", "map_dfc", "%>%")

step_name <- function(code) {
  name <- foreign_call(code) %||% sub("()", "", unfollowed_call(code), fixed = TRUE)
  if (name %in% mapping_calls || make.names(name) != name) "a function of each column" else name
}

# The lineage of the matrix that an apply call made of `x`, column by column.
mapped_columns <- function(value, x, frame) {
  code <- sys.call(mark_of(frame)$depth)
  side_by_side(Map(parts_of(x), seq_len(ncol(x)), f = function(lineage, k) {
    old <- with_tag(column_at(x, k), lineage)
    with_unknown_step(as_inferred(lineage), value[, k], list(old), code)
  }))
}
