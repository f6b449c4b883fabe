# What the study may read off the screen and type in: a set of variables, a ranking or an order.

most_subsets <- 64L
fewest_ranked <- 4L

emit_offer <- function(step, by, ...) {
  if (!is.null(step) && length(step$columns) < 64L) {
    strand <- new_strand(step$rows, step$columns, inferred = step$inferred)
    data <- lineage_json(list(strands = list(strand)))
    emit("subset", list(step = step$name, data = data, by = by, ...))
  }
}

# `subsets` is a list of source columns.
emit_subsets <- function(step, subsets) {
  for (columns in first(unique(compact(subsets)), most_subsets)) {
    emit_offer(step, "selector", columns = as_array(columns))
  }
}

# Nobody types from the rankings of a loop.
emit_ranking <- function(name, lineages, by, terms = NULL) {
  if (length(lineages) && is.null(innermost_loop())) {
    step <- new_step(name, lineages)
    if (length(step$columns) >= fewest_ranked) emit_offer(step, by, terms = as_array(terms))
  }
}

# A hook for a function that gives a model's weights, with a row for each term. Each column of
# importances is a ranking, and a single column of a lasso's coefficients is a choice.
weights_hook <- function(argument_name, by) {
  hook(when = outside_models, keeps = argument_name, after = function(value, frame, seen) {
    fit <- model_of(argument(argument_name, frame))
    if (is.null(fit$features) || is.null(rownames(value)) || by == "lasso" && ncol(value) > 1L) {
      return()
    }
    for (k in utils::tail(seq_len(ncol(value)), 2L)) {
      weights <- value[, k]
      terms <- rownames(value)[if (by == "lasso") weights != 0 else order(-weights)]
      emit_ranking(fit$name, list(fit$outcome, fit$features), by, terms)
    }
  })
}

# The source columns behind some terms. A factor's terms begin with its name.
columns_of_terms <- function(terms, features) {
  names <- colnames(features)
  lineages <- column_lineages(features)
  if (is.null(names) || length(names) != length(lineages) || any(grepl(":", terms, fixed = TRUE))) {
    return(NULL)
  }
  longest_first <- order(-nchar(names))
  at <- vapply(gsub("`", "", terms, fixed = TRUE), function(term) {
    longest_first[startsWith(term, names[longest_first])][1L]
  }, 0L)
  if (!anyNA(at)) source_columns(lineages[at])
}

# The terms of each subset in a selector's result.
offered_terms <- function(value) {
  if (inherits(value, "regsubsets")) {
    kept <- summary(value)$which
    lapply(seq_len(nrow(kept)), function(k) setdiff(colnames(kept)[kept[k, ]], "(Intercept)"))
  } else if (inherits(value, "Boruta")) {
    decision <- value$finalDecision
    list(names(decision)[decision == "Confirmed"], names(decision)[decision != "Rejected"])
  } else if (inherits(value, c("rfe", "sbf"))) {
    list(value$optVariables)
  }
}

note_subsets <- function(step, value, features) {
  emit_subsets(step, lapply(offered_terms(value), columns_of_terms, features))
}
