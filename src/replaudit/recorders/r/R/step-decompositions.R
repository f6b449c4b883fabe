# A series that is split into its trend, seasons and remainder, or is cleaned of holes and outliers.

# Each component keeps the rows of the series, and has learned from them all. As with a window, the
# step is said to mix columns, since it carries the outcome of one period into another.
decomposition_hook <- function() {
  hook(keeps = "x", when = from_study, sealed = TRUE, after = function(value, frame, seen) {
    x <- traced_argument("x", frame)
    ensure_source(x, "x")
    own <- tag_of(x)
    step <- if (NCOL(x) == 1L) new_step(mark_of(frame)$name, list(own), across = TRUE)
    if (is.null(step)) {
      return()
    }
    learned <- with_steps(own, c(step))
    if (is.matrix(value)) {
      columns <- lapply(colnames(value), function(name) if (name == "Data") own else learned)
      return(set_column_lineages(value, columns))
    }
    lapply(.subset(value, c("time.series", "seasonal", "trend", "random")), set_tag, learned)
    set_tag(value[["figure"]], without_rows(learned))
  })
}

component_lineage <- function(decomposition) {
  if (is.list(decomposition)) {
    tag_of(decomposition[["time.series"]] %||% decomposition[["seasonal"]])
  } else {
    parts_of(decomposition)[[NCOL(decomposition)]]
  }
}

# For a function that takes a component out of a decomposition.
component_hook <- function() {
  hook(keeps = "object", when = from_study, after = function(value, frame, seen) {
    lineage <- component_lineage(argument("object", frame))
    if (strand_length(lineage) == NROW(value)) set_tag(value, lineage)
  })
}

# A forecast of an adjusted series gets its seasons back, which sets it against no outcome.
restores_component <- function(operation, lineages) {
  is_decomposition <- function(step) step$name %in% c("decompose", "stl", "mstl")
  is_component <- function(x) has_predictions(x) || any(vapply(x$steps, is_decomposition, NA))
  operation %in% c("+", "*") && all(vapply(lineages, is_component, NA)) &&
    !all(vapply(lineages, has_predictions, NA))
}

# These fill a hole or an outlier from its neighbours, with the help of regressions of their own.
cleaning_hook <- function() {
  cleaning <- borrowing_hook("x", NULL, function(x, frame) {
    following_values(replace(as.vector(x), frame$outliers$index, NA))
  })
  replace(cleaning, "sealed", TRUE)
}
