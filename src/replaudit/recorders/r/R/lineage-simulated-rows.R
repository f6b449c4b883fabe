# Outcomes that are drawn afresh for repeated rows are distinct observations, so they get a strand
# of their own beside those of their parameters.

# A blind rerun can shuffle the `value`, if a hooked function is about to return it.
as_drawn_afresh <- function(lineage, n, value = NULL) {
  repeated <- function(strand) !strand$predicted && anyDuplicated(strand$rows, incomparables = 0L)
  if (!has_rows(lineage) || strand_length(lineage) != n) {
    return(lineage)
  }
  if (all(vapply(lineage$strands, repeated, NA))) {
    drawn <- with_tag(value %||% numeric(n), draws_only(lineage$draws))
    new_source(drawn, "generated", "draws", columns = list(draws = drawn), unused = !is.null(value))
    lineage$strands <- c(lineage$strands, tag_of(with_shuffled(drawn))$strands)
  }
  lineage
}

# Noise of less than this share of the spread only jitters copies.
least_noise <- 0.2

# The lineage of `signal + rnorm(n)` or `runif(n) < chance`, which is `value`.
with_own_noise <- function(lineage, value, operands) {
  is_noise <- function(x) {
    own <- tag_of(x)
    is.double(x) && length(x) == length(value) && length(own$draws) && !is_traced(own)
  }
  noise <- if (length(value) >= smallest_source) Find(is_noise, operands)
  if (is.null(noise)) {
    return(lineage)
  }
  spread <- function(x) stats::sd(first(as.double(x), 1000L), na.rm = TRUE)
  fresh <- !anyDuplicated(first(noise, 1000L)) && spread(noise) >= least_noise * spread(value)
  if (isTRUE(fresh)) as_drawn_afresh(lineage, row_count(value)) else lineage
}

# A grid's rows are new, whatever gave the levels that it crosses.
note_grid <- function(value, frame, seen) {
  levels <- lapply(dots_of(frame), lineage_of)
  if (!any(vapply(levels, has_predictions, NA))) {
    tag_untagged(value, list(draws = all_draws(levels), typed = TRUE))
  }
}
