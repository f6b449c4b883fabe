# recipes. Each step is followed through the generics, so the steps of other packages are too. In
# a workflow they are sealed off, as part of its fit.

recipes_hooks <- function() {
  is_step <- function(name) {
    function(frame, caller) is_given(name, frame) && inherits(frame[[name]], "step")
  }
  list(
    prep = hook(note_prepared_step, when = is_step("x"), sealed = TRUE),
    bake = hook(note_baked_step, when = is_step("object"), sealed = TRUE),
    strings2factors = hook(keeps = "x", after = function(value, frame, seen) {
      apply_learned(value, argument("x", frame), NULL)
    })
  )
}

# How each step that learns from rows does so.
learning_steps <- local({
  steps <- function(names, kind = "transform", across = FALSE) {
    stats::setNames(rep(list(list(kind = kind, across = across)), length(names)), names)
  }
  c(
    steps(c("center", "scale", "normalize", "range", "BoxCox", "YeoJohnson")),
    steps(c("discretize", "percentile", "ns", "bs", "poly", "poly_bernstein", "tfidf")),
    steps(paste0("spline_", c("b", "convex", "monotone", "natural", "nonnegative"))),
    steps(c("orderNorm", "best_normalize")),
    steps(paste0("impute_", c("mean", "median", "mode", "lower"))),
    steps(paste0("impute_", c("knn", "bag", "linear")), across = TRUE),
    steps(c("pca", "ica", "kpca", "kpca_poly", "kpca_rbf", "nnmf_sparse", "isomap"), across = TRUE),
    steps(c("nnmf", "umap", "classdist", "classdist_shrunken", "depth"), across = TRUE),
    steps(c("corr", "lincomb"), "select", TRUE),
    steps(c("upsample", "smote", "smotenc", "bsmote", "adasyn", "rose"), "oversample", TRUE)
  )
})

# Any step that is told the outcome learns from it: it encodes columns, or else drops some.
step_learning <- function(step) {
  known <- learning_steps[[sub("^step_", "", class(step)[1L])]]
  if (is.null(known) && length(step[["outcome"]])) {
    known <- list(kind = if (length(dropped_by(step))) "select" else "transform", across = TRUE)
  }
  known
}

dropped_by <- function(step) step[["removals"]] %||% step[["exclude"]]

# The columns that a step was told of, by name or by code.
helper_columns <- function(step) {
  told <- lapply(columns_of(step)[c("outcome", "class", "column")], function(x) {
    if (is.character(x)) x else unlist(lapply(if (is.list(x)) x else list(x), all.vars))
  })
  c(unlist(lapply(step[["columns"]], function(x) if (is.list(x)) x$x)), unlist(told))
}

# The names of the columns that a trained step acts on, as far as it tells.
step_terms <- function(step, data) {
  terms <- tryCatch(suppressMessages(generics::tidy(step))[["terms"]], error = function(e) NULL)
  intersect(terms, names(data))
}

note_prepared_step <- function(step, frame, seen) {
  dots <- dots_of(frame)
  data <- dots$training
  if (!is.data.frame(data)) {
    return()
  }
  terms <- step_terms(step, data)
  learning <- step_learning(step)
  id <- if (!is.null(learning)) {
    predictors <- dots$info$variable[dots$info$role %in% "predictor"]
    selects <- learning$kind == "select"
    used <- c(if (length(terms) && !selects) terms else predictors, helper_columns(step))
    if (learning$kind == "oversample") {
      used <- names(data)
    }
    if (inherits(step, c("step_impute_bag", "step_impute_linear"))) {
      used <- c(used, unlist(lapply(step$models, `[[`, "..imp_vars")))
    }
    seen <- merge_lineages(column_tags(data)[intersect(used, names(data))])
    if (!selects) {
      emit_learned(class(step)[1L], seen, learning$across, learning$kind)
    } else if (length(dropped_by(step))) {
      # The columns that it keeps are the study's own, so the choice is followed by name.
      note_evidence(new_step(class(step)[1L], list(seen), across = TRUE), "chosen")
      NULL
    }
  }
  remember_model(step, list(learned = id, terms = terms, rows = 0L))
}

note_baked_step <- function(value, frame, seen) {
  step <- frame$object
  input <- dots_of(frame)[[1L]]
  if (!is.data.frame(input) || !is.data.frame(value)) {
    return()
  }
  known <- model_of(step)
  kind <- step_learning(step)$kind %||% "transform"
  from <- column_tags(input)
  aligned <- nrow(value) == nrow(input) && kind != "oversample"
  # A column that is passed on as it is may be the study's own, and must not be marked.
  lineages <- lapply(names(value), function(name) {
    column <- .subset2(value, name)
    old <- .subset2(input, name)
    lineage <- tag_of(column)
    if (is.null(lineage) && is_column(column)) {
      lineage <- if (!aligned || !is.null(old) && is_reordering(old, column)) {
        lost_lineage(paste0(class(step)[1L], "()"), compact(from))
      } else {
        from[[name]] %||% new_column_lineage(name, from, known$terms)
      }
    }
    changed <- is.null(old) || !same_values(old, column)
    if (changed && is_traced(lineage)) with_learned(lineage, known$learned) else lineage
  })
  set_column_tags(value, lineages)
}

# A new column is named after its origin, as `site_b` is, or else mixes all of `terms`.
named_origins <- function(name, terms) {
  named <- terms[startsWith(name, terms)]
  if (length(named)) named[which.max(nchar(named))] else terms
}

new_column_lineage <- function(name, from, terms) {
  origins <- named_origins(name, terms)
  if (length(origins)) {
    return(merge_lineages(from[origins]))
  }
  as_inferred(change_strands(merge_lineages(from), columns = name))
}
