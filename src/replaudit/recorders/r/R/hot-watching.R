# What the watched passes of a run are seen to do: their branches, functions and stores.

begin_watch <- function(run) {
  fields <- list(passes = 0L, cost = run$cost, variables = list(), unsteady = character())
  # An inner loop that was let go before needs less watching.
  run$is_again <- !is.null(gethash(state$let_go, run$code)) && is.na(state$allowance)
  run$watch <- list2env(fields, parent = emptyenv())
  for (name in c("arms", "sites", "functions")) {
    run$watch[[name]] <- new.env(parent = emptyenv())
  }
  for (name in setdiff(assigned_names(run$code), run$variable)) {
    if (run$is_in_place) run$watch$variables[[name]] <- run$env
  }
  watch_boundary(run, counts = FALSE)
}

end_watch <- function(run) {
  run$watch <- run$plan <- NULL
}

# The runs whose watched passes the study is in.
watching_runs <- function() {
  runs <- NULL
  mark <- find_mark("run")
  while (!is.null(mark)) {
    if (!is.null(mark$run$watch) && !identical(mark$run$astray_pass, mark$run$passes)) {
      runs <- c(runs, mark$run)
    }
    mark <- mark$below
  }
  runs
}

# Between two passes. A variable is steady if it always has the same rows then, and no subscript
# could give it others.
watch_boundary <- function(run, counts = TRUE) {
  watch <- run$watch
  watch$passes <- watch$passes + counts
  for (name in setdiff(names(watch$variables), watch$unsteady)) {
    value <- settled_variable(name, watch$variables[[name]])
    rows <- lapply(parts_in(if (is.data.frame(value)) first_columns(value) else value), part_rows)
    # The first pass may still find a starting value.
    if (watch$passes > 1L && !identical(rows, watch$rows[[name]])) {
      watch$unsteady <- c(watch$unsteady, name)
    }
    watch$rows[name] <- list(rows)
  }
}

# They stand for all the columns of a wide table.
first_columns <- function(table) {
  structure(.subset(table, seq_len(min(length(table), 200L))), class = "data.frame")
}

part_rows <- function(part) lapply(part$lineage$strands, `[[`, "rows")

is_steady <- function(site, run) {
  if (is.symbol(site$target)) {
    return(!site$name %in% run$watch$unsteady)
  }
  isTRUE(site$is_same) && !isTRUE(site$is_moving)
}

watch_arm <- function(code, k, runs) {
  switches$arm <- arm <- arm_key(code, k)
  for (run in runs) {
    run$watch$arms[[arm]] <- TRUE
  }
}

# The vectors in a value, each as its lineage and its count of rows.
parts_in <- function(x, depth = 2L) {
  if (is_column(x)) {
    lineage <- tag_of(x)
    is_narrow <- length(lineage$parts) %in% seq_len(most_parts_watched)
    lineages <- if (is_narrow) lineage$parts else list(lineage)
    return(lapply(lineages, function(lineage) list(lineage = lineage, n = row_count(x))))
  }
  unlist(lapply(unname(inner_values(x, depth)), parts_in, depth - 1L), recursive = FALSE)
}

inner_values <- function(x, depth) {
  if (is.data.frame(x)) {
    columns_of(x)
  } else if (is.list(x) && !is.object(x) && depth > 0L) {
    first(x, most_parts_watched)
  }
}

holds_rows <- function(parts) any(vapply(parts, function(part) is_traced(part$lineage), NA))

holds_model <- function(x) {
  !is.null(model_of(x)) || is.list(x) && !is.object(x) && length(fits_among(first(x, 8L))) > 0L
}
