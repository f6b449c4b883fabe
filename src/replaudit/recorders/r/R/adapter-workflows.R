# workflows. The recipe is part of the fit, so the features are the columns that go into it.

workflows_hooks <- function() {
  list(
    fit.workflow = tidy_fit_hook("data", function(model, frame) {
      trained_design(model, argument("data", frame))
    }),
    augment.workflow = augment_hook()
  )
}

# Rows that the recipe filtered out were not fitted.
trained_design <- function(workflow, data) {
  design <- workflow_design(workflow, data)
  left <- workflow$pre$mold$outcomes
  if (is.null(design) || nrow(left) >= design$rows) {
    return(design)
  }
  ids <- lapply(list(lineage_of(left), design$outcome), function(x) x$strands[1L][[1L]]$rows)
  positions <- match(ids[[1L]], ids[[2L]])
  if (length(positions) && !anyNA(positions)) kept_design(design, positions) else design
}

# `outcomes` is for a workflow that selects its variables, and has not been fitted.
workflow_design <- function(workflow, data, outcomes = NULL) {
  weights <- Find(function(x) inherits(x, "hardhat_case_weights"), columns_of(data))
  design <- preprocessor_design(workflow, data, outcomes)
  with_weights(design, if (!is.null(workflow$pre$actions$case_weights)) weights, "case_weights")
}

preprocessor_design <- function(workflow, data, outcomes) {
  actions <- workflow$pre$actions
  blueprint <- workflow$pre$mold$blueprint
  if (!is.null(actions[["formula"]])) {
    return(formula_design(actions$formula$formula, data))
  }
  if (!is.null(actions[["recipe"]])) {
    return(recipe_design(blueprint$recipe %||% actions$recipe$recipe, data))
  }
  if (!is.null(blueprint)) {
    return(table_design(data, names(blueprint$ptypes$outcomes), names(blueprint$ptypes$predictors)))
  }
  without_feature_names(table_design(data, outcomes, setdiff(colnames(data), outcomes)))
}

recipe_design <- function(recipe, data) {
  roles <- recipe$var_info
  with_role <- function(role) roles$variable[roles$role %in% role]
  removals <- Filter(function(step) inherits(step, c("step_rm", "step_select")), recipe$steps)
  removed <- unlist(lapply(removals, `[[`, "removals"))
  design <- table_design(data, with_role("outcome"), setdiff(with_role("predictor"), removed))
  told <- vapply(removals, function(step) !is.null(step[["removals"]]), NA)
  if (all(told)) design else without_feature_names(design)
}

# For a design whose rows are known, though not which of its columns reach the model.
without_feature_names <- function(design) {
  if (!is.null(design)) {
    design$features <- change_strands(design$features, columns = NULL)
    design$features$learned <- design$terms <- design$given <- NULL
  }
  design
}
