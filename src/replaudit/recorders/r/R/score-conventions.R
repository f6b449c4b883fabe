# How a library computed a score, as far as the metric's name leaves that open. Each function here
# takes a hook's result and frame. docs/contributing/trace.md defines the fields.

# Which of two classes counts. Its place in their order is recorded, as its name is data.
class_side <- function(positive, classes) {
  classes <- as.character(classes)
  if (length(classes) != 2L || length(positive) != 1L) {
    return(NULL)
  }
  numeric <- all(grepl("^-?[0-9]+([.][0-9]+)?$", classes))
  lowest <- classes[order(if (numeric) as.double(classes) else classes, method = "radix")[1L]]
  if (as.character(positive) == lowest) "first" else "last"
}

# The names of those arguments that differ from the values that a recheck assumes.
changed_arguments <- function(frame, ...) {
  assumed <- list(...)
  differs <- vapply(names(assumed), function(name) {
    is_given(name, frame) && !isTRUE(all.equal(frame[[name]], assumed[[name]]))
  }, NA)
  as_array(names(assumed)[differs])
}

# pROC takes the second level for the cases, and unless told looks at the data for the direction.
proc_convention <- function(curve, frame) {
  at <- match("direction", eval(quote(...names()), frame))
  asked <- if (is.na(at)) argument("direction", frame) else eval(call("...elt", at), frame)
  list(
    positive = class_side(curve$levels[2L], curve$levels),
    direction = switch(c(asked, "")[1L], "<" = "higher", ">" = "lower", "auto"),
    changed_by = as_array(c(
      if (is.numeric(attr(curve$auc, "partial.auc"))) "partial.auc",
      if (inherits(curve, "smooth.roc")) "smooth",
      if (length(curve$levels) > 2L) "more than two classes"
    ))
  )
}

# ROCR orders the labels, by the alphabet unless told, and counts the second.
rocr_convention <- function(frame) {
  classes <- levels(frame$prediction.obj@labels[[1L]])
  list(
    positive = class_side(classes[2L], classes),
    changed_by = as_array(intersect(eval(quote(...names()), frame), "fpr.stop"))
  )
}

# ModelMetrics counts 1, or the second level, and cuts chances itself.
model_metrics_convention <- function(result, frame) {
  actual <- argument("actual", frame)
  list(
    positive = if (is.factor(actual)) class_side(levels(actual)[2L], levels(actual)) else "last",
    cutoff = frame$cutoff,
    changed_by = changed_arguments(frame, distribution = "binomial")
  )
}

# Metrics counts the label 1.
metrics_convention <- function(result, frame) {
  actual <- argument("actual", frame)
  list(positive = if (is.logical(actual)) "last" else class_side(1, unique(actual)))
}

# ROSE counts the second level, and cuts chances itself.
rose_convention <- function(result, frame) {
  list(positive = class_side(frame$labels[2L], frame$labels), cutoff = result$threshold)
}

yardstick_averages <- c(
  macro = "macro",
  macro_weighted = "weighted",
  micro = "micro",
  hand_till = "ovo"
)

# yardstick counts the first level unless told, and has settled `estimator` by now.
yardstick_convention <- function(result, frame) {
  classes <- levels(frame$truth)
  list(
    positive = class_side(classes[1L + identical(frame$event_level, "second")], classes),
    variant = unname(yardstick_averages[names(yardstick_averages) %in% frame$estimator]),
    changed_by = changed_arguments(
      frame,
      case_weights = NULL,
      beta = 1,
      weighting = "none",
      prevalence = NULL,
      sum = FALSE
    )
  )
}
