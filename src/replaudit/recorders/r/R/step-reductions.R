# Steps written by hand. A mean or a quantile remembers what it saw, in the `steps` of its lineage,
# and has its `learn` event only if data that depend on it reach the trace.
#
# A step is an environment, so that it is written once. Beside the event's fields it may have:
#   groups     the group of each of its rows, where each group got a result of its own
#   aggregate  the id of the `group` event whose rows hold those results
#   behind     the `learned` and `steps` that the data which it saw depended on
#   windows    the rows of its first results, if they are windows. It then has no event
#   into       for each of its rows, the one row that took a value from it
#   kind       "unknown", if its function may have learned nothing
#   crossed    its results are on overlapping rows that are no windows

reducers <- c(
  "mean",
  "median",
  "sd",
  "var",
  "mad",
  "IQR",
  "min",
  "max",
  "range",
  "quantile",
  "sum",
  "weighted.mean",
  "scale",
  "table",
  "tabulate",
  "rank",
  "frank",
  "cor"
)

most_steps <- 16L

# The rows are those of the first lineage, and its columns come first.
new_step <- function(name, lineages, across = FALSE, groups = NULL, place = current_place()) {
  if (!has_rows(lineages[[1L]]) || any(vapply(lineages, has_predictions, NA))) {
    return(NULL)
  }
  strand <- lineages[[1L]]$strands[[1L]]
  fields <- list(
    name = name,
    rows = strand$rows,
    columns = source_columns(lineages),
    inferred = strand$inferred,
    across = across,
    groups = groups,
    place = place,
    behind = list(learned = lineages[[1L]]$learned, steps = lineages[[1L]]$steps)
  )
  # An iteration would keep all its earlier steps alive.
  if (length(fields$behind$steps)) {
    fields$behind$steps <- Filter(function(step) !length(step$behind$steps), fields$behind$steps)
  }
  list2env(fields, parent = emptyenv(), hash = FALSE)
}

changed_step <- function(step, ...) {
  list2env(list(id = NULL, ...), list2env(as.list(step), parent = emptyenv()))
}

source_columns <- function(lineages) {
  lone <- if (length(lineages) == 1L) lineages[[1L]]
  if (length(lone$strands) == 1L && is.null(lone$parts)) {
    return(lone$strands[[1L]]$columns)
  }
  parts <- unlist(lapply(lineages, function(x) x$parts %||% list(x)), recursive = FALSE)
  unique(unlist(lapply(parts, function(part) lapply(part$strands, `[[`, "columns"))))
}

latest_steps <- function(...) {
  steps <- c(...)
  if (length(steps) > 1L) {
    steps <- unique.default(steps)
  }
  if (length(steps) > most_steps) utils::tail(steps, most_steps) else steps
}

all_steps <- function(lineages) latest_steps(unlist(lapply(lineages, `[[`, "steps")))

with_steps <- function(lineage, steps) {
  if (!length(steps)) {
    return(lineage)
  }
  lineage$steps <- latest_steps(lineage$steps, steps)
  if (!is.null(lineage$guess)) {
    lineage$guess <- with_steps(lineage$guess, steps)
  }
  if (!is.null(lineage$parts)) {
    lineage$parts <- lapply(lineage$parts, with_steps, steps)
  }
  lineage
}

# The results of one call on many columns, or on many groups of rows, are one step.
pool_steps <- function(steps) {
  steps <- unique(steps)
  if (length(steps) < 2L) {
    return(steps)
  }
  keys <- vapply(steps, function(x) paste(x$name, place_key(x$place)), "")
  latest_steps(unname(lapply(split(steps, keys), pooled_step)))
}

pooled_step <- function(steps) {
  one <- steps[[1L]]
  field <- function(name) lapply(steps, `[[`, name)
  if (length(steps) == 1L) {
    return(one)
  }
  if (length(one$windows) || isTRUE(one$crossed)) {
    return(overlapping_step(steps))
  }
  columns <- unique(unlist(field("columns")))
  if (!is.null(one$into)) {
    pairs <- lapply(c("rows", "into"), function(name) unlist(field(name)))
    return(changed_step(one, rows = pairs[[1L]], into = pairs[[2L]], columns = columns))
  }
  if (all(vapply(field("rows"), identical, NA, one$rows))) {
    common <- Reduce(intersect, lapply(steps, function(step) step$common %||% step$columns))
    return(changed_step(one, columns = columns, common = common))
  }
  rows <- unlist(field("rows"))
  if (length(columns) > length(one$columns)) {
    return(changed_step(one, rows = unique(rows), columns = columns, groups = NULL))
  }
  if (anyDuplicated(rows)) {
    return(overlapping_step(steps))
  }
  # A group goes by the id of its first row.
  groups <- lapply(steps, function(x) x$groups %||% rep(x$rows[1L], length(x$rows)))
  changed_step(one, rows = rows, groups = unlist(groups))
}

emit_step <- function(step, kind = step$kind %||% "transform", rows = step$rows) {
  strand <- new_strand(rows, first(step$columns, 64L), inferred = step$inferred)
  data <- lineage_json(list(strands = list(strand)))
  fields <- list(step = step$name, kind = kind, data = data, across = if (step$across) TRUE)
  fields$crossed <- step$crossed
  if (kind == "select") {
    fields$common <- as_array(first(step$common, 64L))
  }
  if (!is.null(step$into)) {
    fields$into <- lineage_json(list(strands = list(new_strand(step$into, strand$columns))))
  }
  id <- emit("learn", fields, place = step$place)
  save_capsule(id, step$capsule)
  id
}

# The ids of all the steps that a lineage depends on. `beside` is what stands next to it.
learned_ids <- function(lineage, beside = NULL) {
  if (!length(lineage$steps) || !is_traced(lineage)) {
    return(lineage$learned)
  }
  strands <- c(lineage$strands, beside$strands)
  latest_learned(lineage$learned, unlist(lapply(lineage$steps, step_id, strands)))
}

# Rows that are made up from summaries have none of the rows that those saw, nor their marks.
learned_behind <- function(lineage) {
  earlier <- merge_lineages(c(list(lineage), lapply(lineage$steps, `[[`, "behind")))
  whole <- Filter(function(step) is.null(step$groups), earlier$steps)
  latest_learned(earlier$learned, unlist(lapply(whole, step_id, NULL)))
}

# Rows learn from their own groups only, and from an aggregate only once it is joined back to them.
step_id <- function(step, strands) {
  if (length(step$windows)) {
    return(NULL)
  }
  if (is.null(step$groups)) {
    return(step$id <- step$id %||% emit_step(step))
  }
  own <- lapply(strands, function(strand) step$groups[match(strand$rows, step$rows)])
  if (!is.null(step$aggregate)) {
    own <- Filter(function(groups) is_joined_back(step$aggregate + groups, strands), own)
  }
  rows <- step$rows[step$groups %in% stats::na.omit(unlist(own))]
  if (length(rows) && !identical(rows, step$written)) {
    step$written <- rows
    step$written_id <- emit_step(step, rows = rows)
  }
  if (length(rows)) step$written_id
}

is_joined_back <- function(ids, strands) {
  any(vapply(strands, function(strand) any(strand$rows == ids, na.rm = TRUE), NA))
}

# `chosen` are the ids of the steps that chose its columns.
with_step_ids <- function(lineage, beside = NULL, chosen = NULL) {
  if (length(lineage$steps) || length(chosen) && is_traced(lineage)) {
    lineage$learned <- latest_learned(learned_ids(lineage, beside), chosen)
    lineage$steps <- NULL
    lineage$parts <- if (length(lineage$parts)) lapply(lineage$parts, with_step_ids, beside, chosen)
  }
  lineage
}

# The step of a reduction of `values`, unless it is part of a model or of a grouped query.
reduction_step <- function(name, values, across = FALSE) {
  whole <- function(x) if (is.atomic(x) && is.null(dim(x))) tag_of(x) else side_by_side(parts_of(x))
  step_of_lineages(name, lapply(values, whole), across)
}

# With `groups`, it stands for one reduction of each group.
step_of_lineages <- function(name, lineages, across = FALSE, groups = NULL) {
  lineages <- lineages[vapply(lineages, has_rows, NA)]
  if (!length(lineages) || strand_length(lineages[[1L]]) < 2L || is_inside_model()) {
    return(NULL)
  }
  if (length(find_mark("query")$frame$byval)) {
    return(NULL)
  }
  # mean(x[y == 1]) is the mean of a group.
  condition <- lineages[[1L]]$condition
  if (is_label(condition) && !all(source_columns(list(condition)) %in% source_columns(lineages))) {
    lineages <- c(lineages, list(condition))
    across <- TRUE
  }
  verb <- find_mark("reductions")
  if (!is.null(verb)) {
    verb$place <- verb$place %||% current_place()
  }
  step <- new_step(name, lineages, across, groups, verb$place %||% current_place())
  if (length(step$groups) && anyDuplicated(step$rows)) {
    step <- overlapping_step(list(step))
  }
  if (is.null(verb)) {
    return(step)
  }
  verb$reductions <- c(verb$reductions, step)
  NULL
}

is_inside_model <- function() {
  model <- find_mark("fitting") %||% find_mark("collects")
  !is.null(model) &&
    (isTRUE(find_mark("name")$name == "model.frame.default") || !is_in_argument(model))
}

reduction_lineage <- function(name, values) with_steps(NULL, c(reduction_step(name, values)))

# sapply(d, median) calls on the study's behalf. The adapters of groups speak for their own calls.
reduces_for_study <- function(frame, caller) {
  is_study(caller) ||
    all(c("X", "FUN") %in% names(caller)) &&
      is.list(caller$X) &&
      !isTRUE(find_mark("name")$name %in% c("ave", "tapply", "aggregate.data.frame"))
}

note_reduction <- function(value, name, x) {
  if (is.data.frame(x) || is_column(x) && !has_predictions(tag_of(x))) {
    set_tag(value, reduction_lineage(name, list(x)))
  }
}

# The name of a reducer that `f` is, or that it calls on its own argument.
reducer_in <- function(f) {
  if (!is_written_by_study(f)) {
    return(Find(function(name) identical(f, get0(name, globalenv(), mode = "function")), reducers))
  }
  first(names(reduced_names(plain_body(f), names(formals(f))[1L])), 1L)
}

# Those of `names` that `code` gives whole to a reducer, under the reducer's name.
reduced_names <- function(code, names) {
  if (!is.call(code)) {
    return(NULL)
  }
  found <- lapply(intersect(reducers, all.names(code)), function(reducer) {
    given <- lapply(calls_named(code, reducer), function(call) as.list(call)[2L][[1L]])
    whole <- intersect(as.character(Filter(is.symbol, given)), names)
    stats::setNames(whole, rep(reducer, length(whole)))
  })
  unlist(found)
}

# Values that were drawn around a summary are data of their own.
is_reduction <- function(lineage) {
  length(lineage$steps) > 0L && !is_traced(lineage) && !length(lineage$draws)
}
