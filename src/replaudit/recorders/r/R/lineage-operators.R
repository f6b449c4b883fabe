# Arithmetic, and other functions that work element by element.

comparisons <- c("==", "!=", "<", "<=", ">", ">=")

operators <- c("+", "-", "*", "/", "^", "%%", "%/%", "&", "|", comparisons)

recycling_functions <- c("xor", "ifelse", "if_else", "pmin", "pmax", "paste", "paste0")

# The lineage of a value that is computed element by element.
elementwise <- function(value, arguments, name) {
  n <- row_count(value)
  lineages <- lapply(arguments, function(x) {
    lineage <- if (is.list(x) && is.data.frame(x)) side_by_side(parts_of(x)) else tag_of(x)
    if (is.list(x) && is_lone_list(x)) {
      lineage <- lone_lineage(x)
    }
    if (is.null(lineage)) {
      return(NULL)
    }
    if (NCOL(x) > 1L && length(value) == length(x) && n != NROW(x)) {
      lineage <- flat_lineage(x)
    }
    size <- strand_length(lineage)
    if (size > n && size == length(value)) {
      folded_as(value, lineage)
    } else if (size > 1L && size != n && !name %in% c(operators, recycling_functions)) {
      without_rows(lineage)
    } else {
      recycled(lineage, n)
    }
  })
  present <- compact(lineages)
  if (!length(present)) {
    return(NULL)
  }
  traced <- present[vapply(present, is_traced, NA)]
  result <- merge_lineages(present)
  meets <- length(traced) > 1L && has_predictions(result) && name != "sprintf"
  if (meets && !restores_component(name, traced)) {
    # What an unknown function made of a model may as well be a weight or a flag for outliers.
    note_meeting(if (name %in% c("-", comparisons)) traced else Filter(has_rows, traced))
  } else if (name == "cumsum" && !is.null(present[[1L]]$condition)) {
    note_meeting(list(present[[1L]], present[[1L]]$condition))
  }
  if (length(traced) == 1L) {
    kept <- names(traced[[1L]])
    kept <- kept[!kept %in% c("draws", "learned", "steps", "pair", "form", "fit")]
    result[kept] <- traced[[1L]][kept]
  } else if (!length(traced)) {
    result$fit <- unlist(lapply(present, `[[`, "fit"))[1L]
    result$positions <- present[[1L]]$positions
    if (name %in% c("round", "signif")) result$training_row <- present[[1L]]$training_row
  }
  if (!is.null(result$lost) && length(present) > 1L && !has_predictions(result)) {
    result$guess <- joint_guess(present)
  }
  word <- if (has_predictions(result) && length(traced)) {
    operation_word(name, value, arguments, lineages)
  }
  if (!is.null(word)) {
    result <- with_operation(result, word, lineages)
  }
  if (name %in% c("+", "-", "<", ">") && length(present) > length(traced)) {
    result <- with_own_noise(result, value, arguments)
  }
  result$parts <- columnwise(lineages, column_count(value), word)
  if (is.logical(value)) {
    note_draws(result$draws)
  }
  result
}

# Each column of a matrix meets its own column of another, and all of anything else. `word` names
# the operation, if it is one on predictions.
columnwise <- function(lineages, width, word) {
  wide <- vapply(lineages, function(lineage) length(lineage$parts) == width, NA)
  if (!any(wide)) {
    return(NULL)
  }
  if (is.null(word) && length(compact(lineages)) == 1L) {
    return(lineages[wide][[1L]]$parts)
  }
  lapply(seq_len(width), function(k) {
    sides <- Map(function(x, own) if (own) x$parts[[k]] else x, lineages, wide)
    part <- merge_lineages(sides)
    if (!is.null(word) && has_predictions(part)) with_operation(part, word, sides) else part
  })
}

# The commonest operation by far is of a vector of data and one number. NULL for any other.
with_constant <- function(value, x, constant) {
  lineage <- tag_of(x)
  other <- tag_of(constant)
  plain <- length(constant) == 1L && length(value) > 1L && is.null(dim(value)) &&
    !is.object(value) && strand_length(lineage) == length(value) && !has_predictions(lineage) &&
    all(names(lineage) %in% plain_fields, names(other) %in% c("steps", "age", "spot"))
  if (plain && is.logical(value)) {
    note_draws(lineage$draws)
  }
  if (plain) with_steps(lineage, other$steps)
}

plain_fields <- c("strands", "draws", "learned", "steps", "selected", "age", "spot")

operate <- function(name, value, e1, e2) {
  plain <- if (length(e2) == 1L) with_constant(value, e1, e2) else with_constant(value, e2, e1)
  if (!is.null(plain)) {
    return(plain)
  }
  if (is.data.frame(value)) {
    return(operate_on_table(name, value, e1, e2))
  }
  if (!is_column(value)) {
    return(NULL)
  }
  operands <- aligned_by_time(list(e1, e2), value)
  if (name == "-" && length(e1) != length(e2) && has_models()) {
    operands <- with_label_repeated(operands)
  }
  sides <- lapply(operands, lineage_of)
  if (length(value) == 1L && !any(vapply(sides, is_traced, NA)) && is_long_computation(operands)) {
    lapply(compact(operands), function(x) utils::remhash(state$tags, x))
    return(NULL)
  }
  forecast <- vapply(sides, is_forecast, NA)
  other <- if (sum(forecast) == 1L && name %in% c("==", "!=", "-")) operands[[which(!forecast)]]
  if (length(other) > 1L) {
    ensure_source(other, "labels")
  }
  if (name == "*") {
    predicted <- predict_by_hand(value, sides) %||% predict_by_hand(value, rev(sides))
    if (!is.null(predicted)) return(predicted)
  }
  if (name == "/" && !is.null(sides[[1L]]$form)) {
    left_out <- left_out_errors(e1, e2)
    if (!is.null(left_out)) return(left_out)
  }
  if (name %in% c("+", "-") && length(value) == 1L && is_running_total(name, sides)) {
    for (x in operands) {
      score_reduction(x, x, "sum")
    }
    return(NULL)
  }
  result <- elementwise(value, operands, name)
  # The two sides stay with their comparison, for a confusion matrix or a recheck.
  pairing <- c("==", "!=", if (state$saves_scores) c("-", if (sum(forecast) == 1L) c("*", "&")))
  paired <- name %in% pairing && length(operands[[1L]]) == length(operands[[2L]])
  if (paired && any(forecast) && is_error(result)) {
    result$pair <- if (forecast[1L]) operands else rev(operands)
  }
  result
}

# Each step is a score of one row. Any but a plain loss counts once it is added to a variable.
is_running_total <- function(name, sides) {
  traced <- vapply(sides, is_traced, NA)
  if (sum(traced) != 1L) {
    return(FALSE)
  }
  step <- sides[[which(traced)]]
  if (name == "+" && isTRUE(grepl("(square|abs|equal|and|not)$", step$form))) {
    return(TRUE)
  }
  traced[2L] && is_compared(step) && adds_to_itself(current_mark()$statement$code)
}

adds_to_itself <- function(code) {
  is_step <- function(assignment) {
    sum <- assignment[[3L]]
    call_name(sum) %in% c("+", "-") && isTRUE(assigned_name(assignment) %in% all.vars(sum[[2L]]))
  }
  assignments <- unlist(lapply(c("<-", "=", "<<-"), calls_named, code = code))
  any(vapply(assignments, is_step, NA))
}

operate_on_table <- function(name, value, e1, e2) {
  side <- function(x, k) {
    if (is.data.frame(x)) {
      .subset2(x, k)
    } else if (NROW(x) == nrow(value)) {
      x
    } else if (length(x)) {
      with_tag(x[1L], without_rows(tag_of(x)))
    }
  }
  columns <- columns_of(value)
  for (k in seq_along(columns)) {
    set_tag(columns[[k]], operate(name, columns[[k]], side(e1, k), side(e2, k)))
  }
  NULL
}
