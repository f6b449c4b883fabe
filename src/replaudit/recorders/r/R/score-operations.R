# The operations through which predictions meet data, for the analysis to name. A lineage's `form`
# lists them, each after its operands, in the words of docs/contributing/trace.md.

binary_words <- c(
  c("+" = "add", "-" = "subtract", "*" = "multiply", "/" = "divide", "&" = "and", "|" = "or"),
  c("==" = "equal", "!=" = "unequal", xor = "unequal"),
  c("<" = "less", "<=" = "less", ">" = "greater", ">=" = "greater")
)

# These change a value's type or labels, and not its meaning.
converters <- c(
  c("as.numeric", "as.double", "as.integer", "as.logical", "as.vector", "as.matrix", "as.array"),
  c("unname", "drop", "c", "setNames", "unclass", "I", "round")
)

operation_words <- c(
  binary_words,
  c(abs = "abs", sqrt = "root", log = "log", log2 = "log", "!" = "not"),
  unlist(each(converters, "same"))
)

difference_form <- "data prediction subtract"
log_form <- "prediction log"
choice_form <- "data prediction prediction choose"
longest_form <- 240L

set_errors <- function(errors, sides, form = difference_form) {
  set_tag(errors, c(merge_lineages(sides), form = form))
}

# Whether the values can no longer be predictions, as a rate times its exposure still is.
is_error <- function(lineage) {
  !is.null(lineage$form) && grepl("subtract|equal|residual|and|log ", lineage$form)
}

is_forecast <- function(lineage) has_predictions(lineage) && !is_error(lineage)

# What was lost may have been either.
is_label <- function(lineage) {
  if (has_rows(lineage)) !has_predictions(lineage) else !is.null(lineage$lost) && !is_error(lineage)
}

is_compared <- function(lineage) !is.null(operations_of(lineage))

# Those since predictions met data, if they have.
operations_of <- function(lineage) {
  form <- lineage$form
  if (!is.null(form) && form != log_form && form != choice_form) {
    return(form)
  }
  for (strand in lineage$strands) {
    if (isTRUE(strand$compared)) return("compared")
  }
}

operand_of <- function(lineage) {
  if (!has_predictions(lineage)) {
    return(if (is_traced(lineage)) "data" else "number")
  }
  if (has_rows(lineage)) "prediction" else "unknown"
}

operation_word <- function(name, value, arguments, lineages) {
  if (name %in% c("ifelse", "if_else")) {
    return(choice_word(value, arguments[[1L]], lineages))
  }
  if (name == "^") {
    return(if (isTRUE(all(arguments[[2L]] == 2))) "square" else "other")
  }
  if (name == "-" && is.null(arguments[[2L]])) {
    return("negate")
  }
  is_plain <- function(lineage) is_traced(lineage) && !is_compared(lineage)
  if (name == "*" && all(vapply(lineages, is_plain, NA), vapply(arguments, are_truths, NA))) {
    return("and")
  }
  if (name %in% names(operation_words)) operation_words[[name]] else "other"
}

are_truths <- function(x) all(x[1L] %in% c(0, 1, NA)) && all(x %in% c(0, 1, NA))

# `lineages` are those of the test and of the branches that were taken.
choice_word <- function(value, test, lineages) {
  if (is_compared(lineages[[1L]]) && !any(vapply(lineages[-1L], is_traced, NA))) {
    agrees <- stats::na.omit(as.vector(value == test))
    return(if (all(agrees)) "same" else if (!any(agrees) && all(value %in% 0:1)) "not" else "other")
  }
  chooses <- is_label(lineages[[1L]]) && sum(vapply(lineages[-1L], is_forecast, NA)) == 2L
  if (chooses) "choose" else "other"
}

# `result` holds predictions, and was made element by element from `lineages`.
with_operation <- function(result, word, lineages) {
  traced <- lineages[vapply(lineages, is_traced, NA)]
  form <- traced[[1L]]$form
  keeps <- word == "same" || word == "negate" && identical(form, log_form)
  if (!keeps || length(traced) > 1L) {
    form <- form_of(if (keeps) "other" else word, lineages)
  }
  result$form <- form
  if (is_compared(result)) {
    result$pair <- Find(length, lapply(traced, `[[`, "pair"))
    result$condition <- NULL
    if (!isTRUE(grepl("residual", form, fixed = TRUE))) result <- as_compared(result)
  }
  result
}

form_of <- function(word, lineages) {
  logged <- vapply(lineages, function(x) identical(x$form, log_form), NA)
  if (word == "choose") {
    return(if (all(logged[-1L])) paste("data", log_form, log_form, word) else choice_form)
  }
  met <- lapply(lineages, operations_of)
  parts <- unlist(met)[1L]
  if (word == "log" && is.null(parts)) {
    chosen <- identical(lineages[[1L]]$form, choice_form)
    mixed <- if (chosen) choice_form else if (has_data(lineages[[1L]])) "compared"
    return(paste(mixed %||% "prediction", word))
  }
  if (word %in% binary_words) {
    operands <- vapply(lineages, operand_of, "")
    if (is.null(parts) && !sets_against_data(word, operands, logged)) {
      return(NULL)
    }
    operands[logged] <- log_form
    parts <- replace(operands, lengths(met) > 0L, unlist(met))
  }
  form <- paste(c(parts, word), collapse = " ")
  if (!is.null(parts)) if (nchar(form) > longest_form) "compared" else form
}

# Neither a sum of the two nor an inverse weight sets predictions against data. What an unknown
# function made of a model may as well be a weight, unless it is used as a prediction would be.
sets_against_data <- function(word, operands, logged) {
  used <- word %in% c("subtract", "equal", "unequal", "and") || word == "multiply" && any(logged)
  meets <- (operands == "prediction" | used & operands == "unknown") &
    rev(operands) %in% c("data", "unknown")
  if (word == "divide") meets[1L] else word != "add" && any(meets)
}

as_compared <- function(lineage) {
  for (k in which(predicted_strands(lineage))) {
    lineage$strands[[k]]$compared <- TRUE
  }
  lineage
}
