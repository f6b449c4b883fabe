# Tables that a function with no adapter makes from a fitted model.

observed_names <- "^[.]?(obs|observed|truth|true|actual|outcome|response|label|y)$"

# Each column of `table` that may hold predictions gets a lineage that says so. A table with fewer
# rows than any data that went into it holds estimates or summaries.
mark_possible_predictions <- function(table, inputs, lineages, code) {
  fits <- fits_among(inputs)
  if (!length(fits)) {
    return()
  }
  sizes <- c(unlist(lapply(fits, `[[`, "rows")), vapply(lineages, strand_length, 0L))
  if (nrow(table) < min(sizes[sizes > 1L], Inf)) {
    return()
  }
  sides <- unlist(lapply(fits, `[`, c("outcome", "features")), recursive = FALSE)
  given <- unlist(lapply(Filter(is.data.frame, inputs), names))
  is_data <- names(table) %in% c(given, source_columns(sides)) |
    grepl(observed_names, names(table), ignore.case = TRUE)
  for (k in which(!is_data)) {
    lost <- lost_forecast(unfollowed_call(code), lineages)
    lost$mixed <- if (grepl("resid", names(table)[k], ignore.case = TRUE)) TRUE
    tag_untagged(.subset2(table, k), lost)
  }
  if (!length(lineages)) tag_untagged(table, lost_lineage(unfollowed_call(code)))
}

# Several models are often handed over in a list.
fits_among <- function(inputs) {
  lists <- Filter(function(x) is.list(x) && !is.object(x), inputs)
  members <- unlist(lapply(lists, first, 8L), recursive = FALSE)
  compact(lapply(c(inputs, members), model_of))
}
