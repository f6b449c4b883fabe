# Arithmetic, and the forms in which predictions meet data on their way to a score.

comparisons <- c("==", "!=", "<", "<=", ">", ">=")

operators <- c("+", "-", "*", "/", "^", "%%", "%/%", "&", "|", comparisons)

recycling_functions <- c("xor", "ifelse", "pmin", "pmax", "paste", "paste0")

meeting_forms <- c(
  "==" = "match",
  "!=" = "mismatch",
  xor = "mismatch",
  "-" = "residual",
  "&" = "joint"
)

# What a function of one argument makes of a form.
form_changes <- list(
  abs = c(residual = "absolute", relative = "percentage", absolute = "absolute"),
  sqrt = c(squared = "absolute"),
  log = c(likelihood = "log loss"),
  "!" = c(match = "mismatch", mismatch = "match", joint = "joint")
)

# Functions that change a value's type or labels, and not its meaning.
form_keepers <- c(
  "as.numeric",
  "as.double",
  "as.integer",
  "as.logical",
  "as.vector",
  "unname",
  "drop",
  "c",
  "as.matrix",
  "setNames",
  "unclass",
  "I",
  "round",
  "as.array"
)

# A strand with no row in it is left over from the filler of a vector.
without_empty_strands <- function(lineage) {
  if (length(lineage$strands) > 1L) {
    filled <- function(strand) length(strand$rows) && (strand$rows[1L] || any(strand$rows != 0L))
    lineage$strands <- lineage$strands[vapply(lineage$strands, filled, NA)]
  }
  lineage
}

# The lineage of a value that is computed element by element.
elementwise <- function(value, arguments, name) {
  n <- row_count(value)
  lineages <- lapply(arguments, function(x) {
    lineage <- if (is.list(x) && is.data.frame(x)) side_by_side(parts_of(x)) else tag_of(x)
    if (is.null(lineage)) {
      return(NULL)
    }
    if (NCOL(x) > 1L && length(value) == length(x) && n != NROW(x)) {
      lineage <- flat_lineage(x)
    }
    size <- strand_length(lineage)
    if (size > 1L && size != n && !name %in% c(operators, recycling_functions)) {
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
  if (length(traced) > 1L && has_predictions(result) && name != "sprintf") {
    # What an unknown function made of a model may as well be a weight or a flag for outliers.
    note_meeting(if (name %in% c("-", comparisons)) traced else Filter(has_rows, traced))
  } else if (name == "cumsum" && !is.null(present[[1L]]$condition)) {
    note_meeting(list(present[[1L]], present[[1L]]$condition))
  }
  if (length(traced) == 1L) {
    kept <- names(traced[[1L]])
    kept <- kept[!kept %in% c("draws", "learned", "steps", "pair", "form", "fit")]
    result[kept] <- traced[[1L]][kept]
    form <- traced[[1L]]$form
    if (name %in% form_keepers) {
      result[c("form", "pair")] <- list(form, traced[[1L]]$pair)
    } else if (!is.null(form) && form %in% names(form_changes[[name]])) {
      result[c("form", "pair")] <- list(form_changes[[name]][[form]], traced[[1L]]$pair)
    } else if (name == "log" && has_predictions(result)) {
      result$form <- "logarithm"
      if (has_data(result)) result <- as_compared(result)
    }
  } else if (!length(traced)) {
    result$fit <- unlist(lapply(present, `[[`, "fit"))[1L]
    result$positions <- present[[1L]]$positions
  }
  if (name %in% c("+", "-", "<", ">") && length(present) > length(traced)) {
    result <- with_own_noise(result, value, arguments)
  }
  result$parts <- columnwise(present, NCOL(value))
  if (is.logical(value)) {
    note_draws(result$draws)
  }
  result
}

# Each column of a matrix meets its own column of another, and all of anything else.
columnwise <- function(lineages, width) {
  wide <- vapply(lineages, function(lineage) length(lineage$parts) == width, NA)
  if (!any(wide)) {
    return(NULL)
  }
  if (length(lineages) == 1L) {
    return(lineages[[1L]]$parts)
  }
  lapply(seq_len(width), function(k) {
    merge_lineages(Map(function(x, own) if (own) x$parts[[k]] else x, lineages, wide))
  })
}

is_forecast <- function(lineage) {
  has_predictions(lineage) && (is.null(lineage$form) || lineage$form == "logarithm")
}

# What was lost may have been either.
is_label <- function(lineage) {
  if (has_rows(lineage)) {
    !has_predictions(lineage)
  } else {
    !is.null(lineage$lost) && is.null(lineage$form)
  }
}

operate <- function(name, value, e1, e2) {
  if (is.data.frame(value)) {
    return(operate_on_table(name, value, e1, e2))
  }
  if (!is_column(value)) {
    return(NULL)
  }
  if (is.null(e2) && name == "!") {
    return(elementwise(value, list(e1), name))
  }
  operands <- list(e1, e2)
  sides <- lapply(operands, lineage_of)
  if (length(value) == 1L && !any(vapply(sides, is_traced, NA)) && is_worn_out(operands)) {
    lapply(compact(operands), function(x) utils::remhash(state$tags, x))
    return(NULL)
  }
  forecast <- vapply(sides, is_forecast, NA)
  if (sum(forecast) == 1L && name %in% c("==", "!=", "-")) {
    other <- which(!forecast)
    if (length(operands[[other]]) > 1L) {
      ensure_source(operands[[other]], "labels")
    }
    sides[other] <- list(lineage_of(operands[[other]]))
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
      score_reduction(x, x, "total")
    }
    return(NULL)
  }
  result <- elementwise(value, operands, name)
  if (!has_predictions(result)) {
    return(result)
  }
  result$form <- form_of(name, sides, operands)
  if (compares(name, sides)) {
    result <- as_compared(result)
  }
  if (!is.null(result$form)) {
    result$condition <- NULL
  }
  paired <- c("==", "!=", if (state$capsules) "-")
  if (name %in% paired && !is.null(result$form) && length(e1) == length(e2)) {
    result$pair <- if (forecast[1L]) operands else rev(operands)
  } else if (identical(result$form, "squared")) {
    result$pair <- sides[[1L]]$pair
  }
  result
}

# Neither a sum of the two nor an inverse weight sets predictions against data.
compares <- function(name, sides) {
  meeting <- vapply(sides, has_predictions, NA) & rev(vapply(sides, is_label, NA))
  any(meeting) && name %in% c("-", "*", comparisons) || meeting[1L] && name == "/"
}

as_compared <- function(lineage) {
  for (k in which(predicted_strands(lineage))) {
    lineage$strands[[k]]$compared <- TRUE
  }
  lineage
}

# Each step is a score of one row. A loss of no known form counts once it is added to a variable.
is_running_total <- function(name, sides) {
  traced <- vapply(sides, is_traced, NA)
  if (sum(traced) != 1L) {
    return(FALSE)
  }
  step <- sides[[which(traced)]]
  if (isTRUE(step$form %in% names(sum_metrics)) && name == "+") {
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

form_of <- function(name, sides, operands) {
  forms <- vapply(sides, function(side) side$form %||% "", "")
  forecast <- vapply(sides, is_forecast, NA)
  label <- vapply(sides, is_label, NA)
  if (any(forecast & rev(label))) {
    if (name %in% names(meeting_forms)) {
      return(meeting_forms[[name]])
    }
    if (name == "*" && any(forms == "logarithm")) {
      return("log loss")
    }
    if (name == "*" && all(unlist(operands) %in% c(0, 1, NA))) {
      return("joint")
    }
    return(NULL)
  }
  form <- forms[nzchar(forms)][1L]
  if (is.na(form)) {
    return(NULL)
  }
  if (name == "^") {
    return(if (forms[1L] %in% c("residual", "absolute") && all(operands[[2L]] == 2)) "squared")
  }
  if (name == "*" && all(forms == "residual")) {
    return("squared")
  }
  if (name == "*" && form == "residual" && all(vapply(sides, has_predictions, NA))) {
    return(NULL)
  }
  # Features times residuals are the scores of an estimator, as in a sandwich variance.
  if (name == "*" && form == "residual" && any(label)) {
    own <- isTRUE(sides[[which(!label)]]$own)
    return(if (!own && NCOL(operands[[which(label)]]) == 1L) form)
  }
  if (name == "/" && label[2L] && form %in% names(relative_forms)) {
    return(relative_forms[[form]])
  }
  if (name == "-" && form %in% names(form_changes[["!"]]) && identical(operands[[1L]], 1)) {
    return(form_changes[["!"]][[form]])
  }
  if (name %in% c("&", "|")) {
    return(if (form %in% c("match", "mismatch", "joint")) "joint")
  }
  if (name %in% c("<", "<=", ">", ">=")) {
    return(if (form == "absolute") "joint")
  }
  if (name %in% c("==", "!=")) {
    return(if (form %in% c("residual", "match", "mismatch")) "joint")
  }
  # A residual that is added to something is on its way to a new outcome, as in a wild bootstrap.
  if (form == "residual" && name %in% c("+", "-") && all(vapply(sides, is_traced, NA))) {
    return(NULL)
  }
  form
}

relative_forms <- c(residual = "relative", absolute = "percentage")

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

# A lookup such as ifelse(test, yes, no) whose branches are given in `arguments[-1]`.
choose_elements <- function(value, arguments, name) {
  result <- elementwise(value, arguments, "ifelse")
  test <- tag_of(arguments[[1L]])
  branches <- compact(lapply(compact(arguments[-1L]), tag_of))
  if (!is.null(test$form) && !any(vapply(branches, is_traced, NA))) {
    agrees <- isTRUE(all(value == arguments[[1L]], na.rm = TRUE))
    result$form <- if (agrees) test$form else form_changes[["!"]][test$form][[1L]]
    if (anyNA(result$form)) {
      result$form <- NULL
    }
    result$pair <- test$pair
  } else if (is_label(test) && length(branches) == 2L && all(vapply(branches, is_forecast, NA))) {
    logs <- identical(branches[[1L]]$form, "logarithm")
    opposite <- isTRUE(all.equal(
      as.vector(arguments[[2L]] + arguments[[3L]] - 1),
      numeric(length(value))
    ))
    result$form <- if (logs) {
      "log loss"
    } else if (opposite) {
      "likelihood"
    }
  }
  result
}
