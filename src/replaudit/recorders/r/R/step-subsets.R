# The sets of variables that a selector offers. The study may read one off and type it in.

most_subsets <- 64L

# `subsets` is a list of source columns.
emit_subsets <- function(step, subsets) {
  if (is.null(step) || length(step$columns) >= 64L) {
    return()
  }
  strand <- new_strand(step$rows, step$columns, inferred = step$inferred)
  data <- lineage_json(list(strands = list(strand)))
  for (columns in first(unique(compact(subsets)), most_subsets)) {
    emit("subset", list(step = step$name, data = data, columns = as_array(columns)))
  }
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
