# Scores, by hand and by library.

mean_metrics <- c(
  match = "accuracy",
  mismatch = "error rate",
  squared = "mse",
  absolute = "mae",
  percentage = "mape",
  "log loss" = "log loss",
  joint = "rate"
)

sum_metrics <- c(
  match = "hits",
  mismatch = "misses",
  squared = "sse",
  absolute = "sae",
  "log loss" = "log loss",
  joint = "count"
)

most_classes <- 20L

split_roles <- function(lineage) {
  lineage <- without_empty_strands(lineage)
  predicted <- predicted_strands(lineage)
  lost_forecast <- isTRUE(lineage$forecast)
  role <- function(which, lost) {
    c(list(strands = lineage$strands[which], lost = if (lost) lineage$lost), without_rows(lineage))
  }
  list(predictions = role(predicted, lost_forecast), labels = role(!predicted, !lost_forecast))
}

emit_score <- function(metric, value, lineage, rows, roles = split_roles(lineage), ...) {
  for (mark in if (!identical(list(...)$tentative, "meeting")) find_marks("statement")) {
    mark$scores <- (mark$scores %||% 0L) + 1L
  }
  usable <- is.numeric(value) || is.logical(value)
  value <- if (usable && length(value) == 1L && is.finite(value)) as.double(unclass(value))
  emit(
    "score",
    list(
      metric = metric,
      value = value,
      rows = rows,
      predictions = lineage_json(roles$predictions),
      labels = lineage_json(roles$labels),
      ...
    )
  )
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

# `kind` is "mean", "sum", "total" for a step of a running sum, or the name of another reduction.
score_reduction <- function(value, x, kind) {
  lineage <- tag_of(x)
  form <- lineage$form
  if (is.null(form) && !is.null(lineage$condition)) {
    sides <- list(lineage, lineage$condition)
    if (!is.null(lineage$condition$tentative) && !is_compared(lineage)) {
      return(note_comparison(sides, "rate", lineage$condition$tentative))
    }
    if (any(vapply(sides, is_forecast, NA) & rev(vapply(sides, is_label, NA)))) {
      form <- "joint"
    }
    lineage <- merge_lineages(sides)
  }
  # A lost mixture of predictions and data may be a score, and must show as a gap.
  if (is.null(form) && isTRUE(lineage$mixed)) {
    form <- "joint"
  }
  metrics <- if (kind %in% c("sum", "total")) sum_metrics else mean_metrics
  if (!isTRUE(form %in% names(metrics))) {
    return(score_loss(value, x, kind))
  }
  metric <- metrics[[form]]
  if (!kind %in% c("mean", "sum", "total")) {
    metric <- paste(kind, metric)
  }
  if (anyNA(x) && NCOL(x) == 1L && !anyNA(value)) {
    lineage <- take_rows(lineage, which(!is.na(x)))
  }
  pair <- lineage$pair
  counts <- if (metric %in% c("accuracy", "error rate")) confusion(pair[[1L]], pair[[2L]])
  rows <- if (has_rows(lineage)) strand_length(lineage) else row_count(x)
  id <- emit_score(metric, value, lineage, rows, by_hand = TRUE, table = counts)
  capsule_score(id, metric, rows, pair[[1L]], pair[[2L]])
  NULL
}

# A reduction may be a score of no known form. A mean difference may as well be an estimate.
score_loss <- function(value, x, kind = "max") {
  lineage <- tag_of(x)
  compared <- any(unlist(lapply(lineage$strands, `[[`, "compared")))
  if (strand_length(lineage) == 1L && kind != "total") {
    return(NULL)
  }
  if (!compared) {
    # The two sides may have been combined out of sight, as by apply().
    mixed <- is_forecast(lineage) && !all(predicted_strands(lineage))
    return(if (mixed) note_meeting(split_roles(lineage)))
  }
  if (anyNA(x) && NCOL(x) == 1L && !anyNA(value)) {
    lineage <- take_rows(lineage, which(!is.na(x)))
  }
  signed <- isTRUE(lineage$form %in% c("residual", "relative"))
  emit_score(
    if (signed) "signed error" else "score",
    value,
    lineage,
    strand_length(lineage),
    by_hand = TRUE,
    unfamiliar = TRUE,
    tentative = if (signed) "sum"
  )
  NULL
}

# sd(y - p). The spread of a model's own residuals is an estimate, and no score.
score_spread <- function(metric, value, x) {
  lineage <- tag_of(x)
  if (identical(lineage$form, "residual") && !isTRUE(lineage$own) && length(value) == 1L) {
    emit_score(metric, value, lineage, row_count(x), by_hand = TRUE)
  }
  NULL
}

# table(p, y) and cor(p, y).
score_pair <- function(metric, value, arguments) {
  arguments <- unlist(lapply(unname(arguments), columns_of), recursive = FALSE)
  if (length(arguments) == 1L) {
    x <- arguments[[1L]]
    if (is.logical(x) && metric == "confusion matrix") {
      score_reduction(mean(x), x, "mean")
    }
    return(NULL)
  }
  forecast <- vapply(arguments, function(x) is_forecast(tag_of(x)), NA)
  if (length(arguments) != 2L || !any(forecast)) {
    return(note_comparison(lapply(arguments, tag_of), metric, "table"))
  }
  if (all(forecast)) {
    forecast[1L + is_label(tag_of(arguments[[2L]]))] <- FALSE
  }
  labels <- arguments[[which(!forecast)]]
  ensure_source(labels, "labels")
  if (!is_label(tag_of(labels))) {
    return(NULL)
  }
  score_metric(metric, value, arguments[[which(forecast)]], labels, by_hand = TRUE)
}

score_metric <- function(metric, value, predictions, labels, ...) {
  ensure_source(labels, "labels")
  roles <- list(predictions = lineage_of(predictions), labels = lineage_of(labels))
  if (has_predictions(roles$labels) && !has_predictions(roles$predictions)) {
    return(score_metric(metric, value, labels, predictions, ...))
  }
  # A constant baseline was made for no rows in particular.
  plain <- is.atomic(predictions) && !is_traced(roles$predictions)
  if (plain && length(unique(predictions)) == 1L) {
    return(NULL)
  }
  if (has_predictions(roles$predictions)) {
    roles$predictions <- split_roles(roles$predictions)$predictions
  }
  n <- row_count(labels)
  roles <- lapply(roles, recycled, n)
  if (row_count(predictions) == n && (anyNA(predictions) || anyNA(labels))) {
    complete <- which(stats::complete.cases(predictions, labels))
    roles <- lapply(roles, taker(complete))
    n <- length(complete)
  }
  tabulated <- metric %in% c("accuracy", "error rate", "confusion matrix")
  counts <- if (tabulated) confusion(predictions, labels)
  id <- emit_score(metric, value, NULL, n, roles, table = counts, ...)
  capsule_score(id, metric, n, predictions, labels)
  NULL
}

# A hook for a library's metric, given the names of its two arguments. `metric` may be a function
# of the result, and `convention` is one of score-conventions.R.
metric_hook <- function(metric, predictions, labels, value = identity, convention = NULL) {
  hook(
    keeps = c(predictions, labels),
    sealed = TRUE,
    after = function(result, frame, seen) {
      sides <- compact(lapply(c(predictions, labels), traced_argument, frame))
      if (length(sides) < 2L) {
        return()
      }
      name <- if (is.function(metric)) metric(result) else metric
      how <- if (!is.null(convention)) convention(result, frame)
      predicted <- vapply(sides, function(side) has_predictions(lineage_of(side)), NA)
      how <- c(how, list(swapped = predicted[2L] && !predicted[1L]))
      score_metric(name, value(result), sides[[1L]], sides[[2L]], convention = how)
    }
  )
}
