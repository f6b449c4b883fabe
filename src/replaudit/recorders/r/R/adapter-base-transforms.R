# Functions of base R and stats that learn from a table and change it in one call.

scale_columns <- function(value, arguments, name) {
  call <- match.call(scale.default, as.call(c(quote(scale), arguments)))
  given <- list(call$center %||% TRUE, call$scale %||% TRUE)
  steps <- all_steps(lapply(given, tag_of))
  if (any(vapply(given, isTRUE, NA))) {
    steps <- c(steps, reduction_step(name, list(call$x)))
  }
  for (part in c("scaled:center", "scaled:scale")) {
    set_tag(attr(value, part), with_steps(NULL, steps))
  }
  with_steps(elementwise(value, list(call$x), name), steps)
}

# A hook for a function that fills the gaps of `data` with a value, or each column with its own.
filling_hook <- function(data, filler) {
  hook(when = from_study, keeps = c(data, filler), after = function(value, frame, seen) {
    x <- traced_argument(data, frame)
    given <- argument(filler, frame)
    if (!is.data.frame(x)) {
      return(set_tag(value, elementwise(value, list(x, if (is_column(given)) given), "fill")))
    }
    for (name in intersect(names(x), names(given))) {
      if (anyNA(x[[name]])) {
        set_tag(value[[name]], elementwise(value[[name]], list(x[[name]], given[[name]]), "fill"))
      }
    }
    match_columns(value, columns_of(x))
  })
}

# A rank depends on all the other rows.
rank_lineage <- function(value, arguments, name) {
  with_steps(elementwise(value, arguments[1L], name), c(reduction_step(name, arguments[1L])))
}

ranking_hook <- function() {
  hook(when = from_study, keeps = "x", after = function(value, frame, seen) {
    set_tag(value, rank_lineage(value, list(traced_argument("x", frame)), mark_of(frame)$name))
  })
}

# Raw powers and given coefficients learn nothing.
note_polynomial <- function(value, frame, seen) {
  x <- traced_argument("x", frame)
  steps <- if (!frame$raw && !is_given("coefs", frame)) c(reduction_step("poly", list(x)))
  set_tag(value, with_steps(elementwise(value, list(x), "poly"), steps))
}

# A transformer is remembered under one of its parts, until predict() applies it.
remember_transformer <- function(part, step) set_tag(part, with_steps(NULL, c(step)))

transformer_steps <- function(model) {
  all_steps(lapply(.subset(model, intersect(c("sdev", "dim"), names(model))), tag_of))
}

# What predict() made of `data`. A basis such as poly() or ns() has only to keep its rows.
apply_transformer <- function(value, data, model) {
  if (!is_traced(lineage_of(data)) || row_count(value) != row_count(data)) {
    return()
  }
  if (inherits(model, bases)) {
    return(set_tag(value, merge_lineages(list(lineage_of(data)))))
  }
  if (inherits(model, "dummyVars") && is.data.frame(data)) {
    return(set_tag(value, dummy_columns(value, data)))
  }
  ids <- unlist(lapply(transformer_steps(model), step_id, NULL))
  apply_learned(value, data, ids, rownames(model[["rotation"]] %||% model[["loadings"]]))
}

# `scores` names the part of the result that holds the rows' own components.
components_hook <- function(name, scores) {
  hook(
    keeps = "x",
    sealed = TRUE,
    before = collect_model_frame,
    after = function(value, frame, mark) {
      mark$collects <- NULL
      x <- mark$model_frame %||% traced_argument("x", frame)
      step <- reduction_step(name, list(x), across = TRUE)
      if (!is.null(step) && is.null(mark$model_frame)) {
        step$capsule <- step_capsule(frame, x, list(x = TRUE), value)
      }
      lineage <- with_steps(merge_lineages(list(lineage_of(x))), c(step))
      remember_transformer(value$sdev, step)
      for (part in list(value$rotation, value$loadings, value$center, value$scale)) {
        if (is.numeric(part)) remember_transformer(part, step)
      }
      if (row_count(value[[scores]]) == row_count(x)) set_tag(value[[scores]], lineage)
    }
  )
}

note_clusters <- function(value, frame, seen) {
  x <- traced_argument("x", frame)
  step <- reduction_step("kmeans", list(x), across = TRUE)
  remember_transformer(value$centers, step)
  set_tag(value$cluster, with_steps(merge_lineages(list(lineage_of(x))), c(step)))
}

# apply() hands its function bare copies of the columns, so the step is read from the function.
column_function_steps <- function(f, x) {
  name <- reducer_in(f)
  if (length(name) && name != "cor") c(reduction_step(name, list(x)))
}
