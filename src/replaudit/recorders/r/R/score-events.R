# What libraries and hand-written code measure of predictions. The analysis names it.

most_classes <- 20L

# A strand with no row in it is left over from the filler of a vector.
without_empty_strands <- function(lineage) {
  if (length(lineage$strands) > 1L) {
    filled <- function(strand) length(strand$rows) && (strand$rows[1L] || any(strand$rows != 0L))
    lineage$strands <- lineage$strands[vapply(lineage$strands, filled, NA)]
  }
  lineage
}

# `name` is a library's own, for a function or for a metric that it was asked for.
emit_measure <- function(name, value, rows, values, against = NULL, reduction = "metric", ...) {
  for (mark in if (reduction != "none") find_marks("statement")) {
    mark$scores <- (mark$scores %||% 0L) + 1L
  }
  usable <- is.numeric(value) || is.logical(value)
  chosen <- running_choices()
  id <- emit(
    "measure",
    list(
      "function" = name,
      reduction = reduction,
      value = if (usable && length(value) == 1L && is.finite(value)) as.double(unclass(value)),
      rows = rows,
      values = lineage_json(without_empty_strands(values)),
      against = lineage_json(without_empty_strands(against)),
      chosen = chosen,
      ...
    )
  )
  if (reduction != "none") {
    note_rating(id, name, value, rows, isTRUE(list(...)$search) && is.null(list(...)$single))
  }
  id
}

# The `table` of a score.
confusion <- function(predicted, actual) {
  if (!is.atomic(predicted) || !length(predicted) || length(predicted) != length(actual)) {
    return(NULL)
  }
  # Names would be copied at each step.
  sides <- lapply(list(predicted, actual), function(x) {
    if (is.object(x) && !is.array(x)) x else c(x, use.names = FALSE)
  })
  found <- lapply(sides, unique)
  if (max(lengths(found)) > most_classes) {
    return(NULL)
  }
  classes <- recall(list("classes", found), lapply(found, sort))
  size <- lengths(classes)
  cells <- match(sides[[2L]], classes[[2L]]) + size[2L] * (match(sides[[1L]], classes[[1L]]) - 1L)
  counts <- sprintf("%d", tabulate(cells, prod(size)))
  row <- function(k) json_array(counts[(k - 1L) * size[2L] + seq_len(size[2L])])
  verbatim(sprintf(
    "{%s,\"counts\":%s}",
    recall(list("class names", classes), class_names(classes)),
    json_array(vapply(seq_len(size[1L]), row, ""))
  ))
}

class_names <- function(classes) {
  # TRUE is compared with 1, so the two must name one class.
  if (!all(vapply(classes, is.logical, NA)) && all(unlist(lapply(classes, as.vector)) %in% 0:1)) {
    classes <- lapply(classes, function(x) if (is.logical(x)) as.integer(x) else x)
  }
  names <- lapply(classes, function(x) json_array(json_strings(as.character(x))))
  sprintf("\"predicted\":%s,\"actual\":%s", names[[1L]], names[[2L]])
}

score_reduction <- function(value, x, reduction, lineage = tag_of(x)) {
  form <- operations_of(lineage)
  if (!is.null(form) && is_scored_by_cell(value, x, lineage)) {
    return(score_cells(value, x, reduction))
  }
  sides <- list(lineage, lineage$condition)
  chosen <- is.null(form %||% lineage$form) && !is.null(lineage$condition)
  if (chosen && any(vapply(sides, is_forecast, NA) & rev(vapply(sides, is_label, NA)))) {
    filtered <- isTRUE(lineage$condition$filtered)
    if (filtered && is_shown_enough(strand_length(lineage))) {
      return(NULL)
    }
    form <- paste("prediction data", if (filtered) "filter" else "pick")
    lineage <- merge_lineages(sides)
  }
  # A lost mixture of predictions and data may be a score, and must show as a gap.
  form <- form %||% if (isTRUE(lineage$mixed)) "compared"
  if (is.null(form)) {
    # The two sides may have been combined out of sight, as by apply().
    data <- if (has_predictions(lineage)) lineage$strands[!predicted_strands(lineage)]
    return(if (length(data)) note_meeting(list(lineage, list(strands = data))))
  }
  # A bootstrap sums up bare residuals in every pass, and only their length can be a score.
  if (form == "residual" && reduction != "length") {
    return(NULL)
  }
  # A benchmark's errors may have been gathered beside a model's.
  if (!has_predictions(without_empty_strands(lineage))) {
    return(NULL)
  }
  if (anyNA(x) && NCOL(x) == 1L && !anyNA(value)) {
    lineage <- take_rows(lineage, which(!is.na(x)))
  }
  pair <- lineage$pair
  table <- if (reduction == "mean" && grepl("equal", form)) confusion(pair[[1L]], pair[[2L]])
  rows <- if (has_rows(lineage)) strand_length(lineage) else row_count(x)
  words <- as_array(strsplit(form, " ", fixed = TRUE)[[1L]])
  id <- emit_measure(NULL, value, rows, lineage, NULL, reduction, operations = words, table = table)
  capsule_score(id, paste(form, reduction), rows, pair[[1L]], pair[[2L]])
  NULL
}

# table(p, y) and cor(p, y).
score_pair <- function(reduction, value, arguments) {
  arguments <- unlist(lapply(unname(arguments), columns_of), recursive = FALSE)
  if (length(arguments) == 1L) {
    x <- arguments[[1L]]
    if (is.logical(x) && reduction == "crosstab") {
      score_reduction(mean(x), x, "mean")
    }
    return(NULL)
  }
  forecast <- vapply(arguments, function(x) is_forecast(tag_of(x)), NA)
  if (length(arguments) != 2L || !any(forecast)) {
    return(note_comparison(lapply(arguments, tag_of), reduction))
  }
  # Of two that may be predictions, one that was lost may also be the labels.
  in_order <- forecast[1L] && (!forecast[2L] || is_label(tag_of(arguments[[2L]])))
  sides <- if (in_order) arguments else rev(arguments)
  ensure_source(sides[[2L]], "labels")
  if (is_label(tag_of(sides[[2L]]))) {
    words <- c("prediction", "data")
    score_metric(NULL, value, sides, reduction == "crosstab", reduction, operations = words)
  }
}

# `sides` were given as the predictions and as the labels. `classes` are cross-tabulated.
score_metric <- function(name, value, sides, classes = FALSE, reduction = "metric", ...) {
  predicted <- vapply(sides, function(side) has_predictions(lineage_of(side)), NA)
  order <- if (predicted[2L] && !predicted[1L]) 2:1 else 1:2
  predictions <- sides[[order[1L]]]
  labels <- sides[[order[2L]]]
  ensure_source(labels, "labels")
  n <- row_count(labels)
  lineages <- lapply(sides, function(side) recycled(lineage_of(side), n))
  # A constant baseline was made for no rows in particular.
  plain <- is.atomic(predictions) && !is_traced(lineage_of(predictions))
  if (plain && length(unique(predictions)) == 1L) {
    return(NULL)
  }
  counts <- if (classes) confusion(predictions, labels)
  if (row_count(predictions) == n && (anyNA(predictions) || anyNA(labels))) {
    complete <- which(stats::complete.cases(predictions, labels))
    lineages <- lapply(lineages, taker(complete))
    n <- length(complete)
    predictions <- rows_at(predictions, complete)
    labels <- rows_at(labels, complete)
  }
  id <- emit_measure(name, value, n, lineages[[1L]], lineages[[2L]], reduction, table = counts, ...)
  capsule_score(id, name %||% reduction, n, predictions, labels)
  NULL
}

# A hook for a library's metric, given the names of its two arguments. `value` takes the number from
# the result, with a name if the function has several. `convention` is one of score-conventions.R.
metric_hook <- function(predicted, actual, value = as.vector, convention = NULL, classes = FALSE) {
  hook(
    keeps = c(predicted, actual),
    sealed = TRUE,
    after = function(result, frame, seen) {
      sides <- compact(lapply(c(predicted, actual), traced_argument, frame))
      if (length(sides) == 2L) {
        how <- if (is.null(convention)) list(variant = NULL) else convention(result, frame)
        number <- value(result)
        name <- c(if (is.numeric(number)) names(number), mark_of(frame)$name)[1L]
        score_metric(name, number, sides, classes, convention = how)
      }
    }
  )
}
