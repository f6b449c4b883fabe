# Steps that give each group of rows a result of its own.

# `keys` are the vectors whose values make the groups. `rows` picks from all of them.
group_step <- function(name, lineage, keys, rows = NULL, key_lineages = lapply(keys, tag_of)) {
  if (!is.null(rows)) {
    lineage <- take_rows(lineage, rows)
  }
  groups <- if (length(keys)) match_rows(keys)
  if (length(keys) && length(groups) != strand_length(lineage)) {
    return(NULL)
  }
  lineages <- c(list(lineage), Filter(is_label, key_lineages))
  new_step(name, lineages, length(keys) > 0L, groups)
}

# The reduced column is in a learned step's `data`, and not among the columns of its result.
with_column_names <- function(lineage, columns) {
  change_strands(merge_lineages(list(lineage)), columns = columns)
}

# The step behind a column of an aggregate, whose rows are those of the event `id`.
aggregate_step <- function(lineage, keys, groups, id) {
  name <- sub("[.].*", "", find_mark("name")$name %||% "aggregate")
  name <- if (name == "[") "data.table" else name
  step <- new_step(name, c(list(lineage), Filter(is_label, keys)), TRUE, groups)
  if (!is.null(step)) {
    step$aggregate <- id
  }
  step
}

# A verb evaluates its code once for each group, and joins the results out of sight. So its
# reductions are collected, and put down to the columns that it made.
collect_reductions <- function(frame) {
  mark <- mark_of(frame)
  mark$reductions <- list()
}

note_verb_reductions <- function(frame, results, data) {
  steps <- mark_of(frame)$reductions
  if (!length(steps)) {
    return()
  }
  subjects <- vapply(steps, function(step) paste(step$columns, collapse = " "), "")
  keys <- columns_of(data)[names(frame$mask$get_keys())]
  keyed <- source_columns(Filter(is_label, column_tags(keys)))
  steps <- lapply(unname(split(steps, subjects)), function(same) {
    lapply(pool_steps(same), function(step) {
      across <- step$across || length(keyed) > 0L
      changed_step(step, columns = union(step$columns, keyed), across = across)
    })
  })
  results <- Filter(is_column, results)
  host <- tag_of(Find(function(column) is_label(tag_of(column)), columns_of(data)))
  steps <- unlist(steps)
  firsts <- vapply(steps, function(step) c(step$columns, "")[1L], "")
  for (column in results) {
    lineage <- tag_of(column)
    if (!is_traced(lineage) && strand_length(host) == row_count(column)) {
      lineage <- list(strands = first(with_column_names(host, NULL)$strands, 1L))
    }
    own <- source_columns(list(lineage))
    mine <- steps[length(results) == 1L | firsts %in% own]
    set_tag(column, with_steps(lineage, mine))
  }
}

# data.table reduces in C, so its steps are read from the code of `j`.
note_query_steps <- function(frame, old, targets) {
  keys <- columns_of(frame$byval %||% list())
  code <- substitute(j, frame)
  names <- reduced_names(code, names(old$columns))
  by <- old$lineages[intersect(c(names(keys), all.vars(substitute(by, frame))), names(old$columns))]
  steps <- Map(
    function(reducer, name) group_step(reducer, old$lineages[[name]], keys, frame$irows, by),
    names(names),
    names
  )
  made <- columns_of(frame$x)[intersect(targets, names(frame$x))]
  # Which of several new columns a step went into is not known.
  if (length(made) == 1L) {
    set_tag(made[[1L]], with_steps(tag_of(made[[1L]]), unname(compact(steps))))
  }
}
