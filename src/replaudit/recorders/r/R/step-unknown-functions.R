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
  if (!is.call(code) || isTRUE(lineage$forecast)) {
    return(lineage)
  }
  inputs <- first(inputs, 64L)
  lineages <- lapply(inputs, gethash, h = state$tags)
  rowless <- Filter(Negate(has_rows), lineages)
  inputs <- inputs[vapply(lineages, has_rows, NA)]
  mixing <- first(intersect(called_names(code), mixing_calls), 1L)
  step <- if (length(mixing)) {
    # Which columns it was given is not known, so it is not said to have mixed in the outcome.
    if (!picks_rows(code)) reduction_step(mixing, first(inputs, 1L))
  } else if (is.null(dim(column))) {
    inputs <- Filter(function(x) is.null(dim(x)) && length(x) == length(column), inputs)
    imputing_step(column, inputs, code) %||% rescaling_step(column, inputs, code)
  }
  steps <- c(step, all_steps(rowless))
  if (length(steps) && !is.null(lineage$guess)) {
    lineage$guess <- with_steps(lineage$guess, steps)
  }
  with_steps(lineage, steps)
}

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
  if (length(name) && length(fill) > 1L) {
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
  anyNA(old) && !all(is.na(column[is.na(old)])) && {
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

# across() and its kin only call the function that matters.
step_name <- function(code) {
  name <- sub("()", "", unfollowed_call(code), fixed = TRUE)
  if (name %in% c("across", "lapply", "sapply")) "a function of each column" else name
}
