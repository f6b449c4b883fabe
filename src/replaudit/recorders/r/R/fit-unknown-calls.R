# A library's function that has no adapter and makes no model frame. What it was given and what it
# returned show whether it fitted a model, or applied one.

outcome_arguments <- paste0(
  "^(train(ing)?[._]?)?",
  "(y|cl|class(es)?|labels?|targets?|outcome|response|grouping)([._]?train)?$"
)
test_arguments <- "^(new[._]?(data|x)|(x[._]?)?test([._]?(data|x|set))?)$"
predicting_names <- "predict|compute|classif|infer"
predicted_names <- "pred|fitted|result|class|prob|hat|score|posterior|response|vote|^CL$"

# Whether the call in `frame` fitted or predicted. `chance` is `chance_so_far()` on entry.
note_unknown_call <- function(value, frame, name, chance) {
  mark <- mark_of(frame)
  watched <- Find(function(watch) identical(watch$frame, frame), current_mark()$watches)
  if (!is.null(watched) || !is.null(model_of(value)) || came_through_predict(frame, mark$caller)) {
    return(FALSE)
  }
  given <- names(mark$arguments$promises)
  tested <- is.null(dim(value)) && any(grepl(test_arguments, given, ignore.case = TRUE))
  if (is_unknown_model(value) || tested) {
    found <- design_among(call_values(frame), mark$caller)
    if (!is.null(found$design)) {
      watch <- list2env(c(list(frame = frame, depth = mark$depth, quiet = TRUE), chance))
      note_unknown_fit(value, found$design, found$others, watch)
      return(TRUE)
    }
  }
  note_unknown_series(value, frame, name, chance) ||
    has_models() && note_applied_model(value, frame, name, has_drawn(chance$random))
}

# The arguments in the order of the function's own, with those in `...` last.
call_values <- function(frame) {
  kept <- mark_of(frame)$arguments
  dots <- exists("...", frame, inherits = FALSE)
  names <- intersect(kept$names, names(kept$promises))
  values <- other_values(list(frame = frame, names = names, promises = kept$promises, dots = dots))
  for (name in names) {
    traced_value(values[[name]], argument_code(name, frame), mark_of(frame)$caller)
  }
  values
}

is_table <- function(x) (is.data.frame(x) || is_column(x)) && length(dim(x)) == 2L

is_test_data <- function(values) {
  grepl(test_arguments, names(values), ignore.case = TRUE) & vapply(values, is_table, NA)
}

# The design that some arguments make, and the `others` that have no part in it.
design_among <- function(values, env) {
  at <- which(vapply(values, is_table, NA) & !is_test_data(values))
  named <- which(grepl(outcome_arguments, names(values), ignore.case = TRUE))
  x <- setdiff(at, named)[1L]
  if (is.na(x)) {
    return(NULL)
  }
  table <- values[[x]]
  is_formula <- function(v) inherits(v, "formula") || is.character(v) && identical(grep("~", v), 1L)
  formula <- Position(is_formula, values)
  y <- c(if (!is.na(formula)) formula, named, which(!nzchar(names(values))))
  y <- setdiff(y, x)[1L]
  outcome <- if (!is.na(y)) values[[y]]
  design <- if (!is.na(formula)) {
    # A formula may have parts that only its own package can read.
    tryCatch(
      formula_design(stats::as.formula(outcome, env), as_named_table(table)),
      error = function(e) NULL
    )
  } else if (row_count(outcome) == nrow(table) && (is_column(outcome) || is_table(outcome))) {
    matrix_design(table, if (is.data.frame(outcome)) one_column(outcome) else outcome)
  } else if (is.character(outcome) && length(outcome) == 1L && outcome %in% colnames(table)) {
    listed <- Find(function(v) is.character(v) && all(v %in% colnames(table)), values[-y])
    table_design(table, outcome, setdiff(listed %||% colnames(table), outcome))
  }
  list(design = design, others = values[-c(x, y[!is.na(y)])])
}

one_column <- function(table) with_tag(as.matrix(table), lineage_of(table))

# The columns of a matrix get the names that as.data.frame() would give them.
as_named_table <- function(table) {
  if (!is.matrix(table)) {
    return(table)
  }
  columns <- matrix_columns(table)
  names <- colnames(table) %||% character(ncol(table))
  stats::setNames(columns, ifelse(nzchar(names), names, paste0("V", seq_along(names))))
}

# One model and one table give predictions, unless the function may have fitted it anew, as a
# cross-validation does.
note_applied_model <- function(value, frame, name, drew) {
  mark <- mark_of(frame)
  values <- lapply(names(mark$arguments$promises), harmless_argument, frame)
  fits <- compact(lapply(values, model_of))
  if (length(fits) != 1L || !is.null(fits[[1L]]$series)) {
    return(FALSE)
  }
  fit <- fits[[1L]]
  if (is_unknown_model(value)) {
    return(note_reworked_model(value, fit, call_values(frame)))
  }
  data <- Filter(function(x) is_table(x) || is_column(x) && has_rows(tag_of(x)), values)
  if (length(data) != 1L || !is.null(mark$prediction)) {
    return(FALSE)
  }
  data <- data[[1L]]
  refits <- drew || grepl("cv|cross|boot|valid|loo|resid", name, ignore.case = TRUE)
  applies <- if (grepl(predicting_names, name, ignore.case = TRUE)) {
    !refits || startsWith(name, "predict")
  } else {
    !refits && is_table(data) && is.list(value) && is_apart(lineage_of(data), fit$outcome)
  }
  applies && note_found_predictions(value, fit, data)
}

# A model that is pruned or converted, and sees no more rows, is still the same fit.
note_reworked_model <- function(model, fit, values) {
  others <- Filter(function(x) is.null(model_of(x)), values)
  same <- length(others) == length(values) - 1L && is.null(unknown_argument(others, fit))
  if (same) remember_model(model, fit)
  same
}

is_apart <- function(lineage, other) {
  has_rows(lineage) && has_rows(other) &&
    !any(lineage$strands[[1L]]$rows %in% other$strands[[1L]]$rows)
}

# Tags the parts of `value` that are predictions for the rows of `data`, if it has any.
note_found_predictions <- function(value, fit, data) {
  n <- row_count(data)
  is_new <- function(x) row_count(x) == n && is.null(gethash(state$tags, x))
  parts <- Filter(is_new, named_predictions(value, colnames(data)))
  if (length(parts)) {
    lineage <- new_prediction(fit, data, NULL, n)
    lapply(parts, set_tag, lineage)
    sample_prediction(parts, lineage)
  }
  length(parts) > 0L
}

# The parts of a result whose names speak of predictions, and not of the training rows or the data.
named_predictions <- function(value, data_names = NULL) {
  if (!is.list(value)) {
    return(prediction_parts(value))
  }
  parts <- columns_of(value)
  names <- names(parts) %||% character(length(parts))
  kept <- grepl(predicted_names, names, ignore.case = TRUE) & !names %in% data_names
  Filter(is_column, parts[kept & !grepl("train|resid", names, ignore.case = TRUE)])
}
