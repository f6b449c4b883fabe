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

# Raw powers and given coefficients learn nothing.
note_polynomial <- function(value, frame, seen) {
  x <- traced_argument("x", frame)
  steps <- if (!frame$raw && !is_given("coefs", frame)) c(reduction_step("poly", list(x)))
  set_tag(value, with_steps(elementwise(value, list(x), "poly"), steps))
}

# A transformer is remembered under one of its parts, until predict() applies it.
remember_transformer <- function(part, step) set_tag(part, with_steps(NULL, c(step)))

transformer_steps <- function(model) {
  all_steps(lapply(.subset(model, intersect(c("sdev", "dim", "lambda"), names(model))), tag_of))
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
  model_frame_hook(keeps = "x", sealed = TRUE, function(value, frame, data) {
    x <- data %||% traced_argument("x", frame)
    parts <- list(value$sdev, value$rotation, value$loadings, value$center, value$scale)
    step <- note_mixing_step(name, x, Filter(is.numeric, parts), value[[scores]])
    if (!is.null(step) && is.null(data)) {
      step$capsule <- step_capsule(frame, x, list(x = TRUE), value)
    }
  })
}

note_clusters <- function(value, frame, seen) {
  note_mixing_step("kmeans", traced_argument("x", frame), list(value$centers), value$cluster)
}

# Gives the step that learned `parts` from all the columns of `x`, and made `result` of its rows.
note_mixing_step <- function(name, x, parts, result) {
  step <- reduction_step(name, list(x), across = TRUE)
  lapply(parts, remember_transformer, step)
  if (row_count(result) == row_count(x)) {
    set_tag(result, with_steps(merge_lineages(list(lineage_of(x))), c(step)))
  }
  step
}

# apply() hands its function bare copies of the columns, so the step is read from the function.
column_function_steps <- function(f, x) {
  name <- reducer_in(f)
  if (length(name) && name != "cor") c(reduction_step(name, list(x)))
}

# A function that finds the power which makes the columns of its argument `name` most normal.
power_hook <- function(step, name) {
  hook(keeps = name, when = from_study, sealed = TRUE, after = function(value, frame, seen) {
    learned <- reduction_step(step, list(traced_argument(name, frame)))
    for (part in Filter(is.numeric, value[c("lambda", "roundlam")])) {
      remember_transformer(part, learned)
    }
  })
}
