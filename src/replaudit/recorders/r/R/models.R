# Fits and predictions.

# Changing a model, as `m$call <- x` does, copies it and leaves these parts where they are.
model_parts <- c("coefficients", "frame", "forest", "beta", "wts", "SV", "scaling", "tables")

model_keys <- function(model) {
  parts <- if (is.list(model)) .subset(model, intersect(model_parts, names(model)))
  c(Filter(length, parts), list(model))
}

model_of <- function(model) {
  if (!is.object(model) || is.data.frame(model) || is.atomic(model)) {
    return(NULL)
  }
  for (key in model_keys(model)) {
    known <- gethash(state$models, key)
    if (!is.null(known)) return(known)
  }
  NULL
}

remember_model <- function(model, fit) {
  fit$age <- state$observations
  # A small part will do as the key, and does not keep the whole model alive.
  keys <- model_keys(model)
  sethash(state$models, keys[[1L]], fit)
  state$held <- state$held + 10 * fit$rows
}

# What a model is fitted to. `values` are the columns that go into its digest.
design <- function(outcome, features, terms, values, formula = NULL) {
  list(
    rows = row_count(outcome),
    outcome = merge_lineages(list(lineage_of(outcome))),
    features = merge_lineages(lapply(features, lineage_of)),
    terms = terms,
    values = values,
    formula = formula
  )
}

frame_design <- function(frame) {
  terms <- attr(frame, "terms")
  columns <- columns_of(frame)
  factors <- attr(terms, "factors")
  used <- if (length(factors)) which(rowSums(factors) > 0L)
  design(columns[[1L]], columns[used], attr(terms, "term.labels"), columns, terms)
}

matrix_design <- function(x, y, weights = NULL) {
  ensure_source(x, "x")
  ensure_source(y, "y")
  design(y, list(x), colnames(x), c(list(y), columns_of(x), list(weights)))
}

take_design <- function(design, positions, draws) {
  take <- taker(positions, draws)
  design[c("outcome", "features")] <- lapply(design[c("outcome", "features")], take)
  design$rows <- length(positions)
  design$values <- NULL
  design
}

emit_fit <- function(name, design, settings = NULL, draws = NULL, search = NULL) {
  digest <- if (!is.null(innermost_loop()) && !is.null(design$values)) {
    digest_rows(design$values, design$rows)
  }
  described <- c(name, if (!is.null(design$formula)) deparse(design$formula[[2L]]), design$terms)
  id <- emit(
    "fit",
    list(
      model = name,
      rows = design$rows,
      outcome = lineage_json(design$outcome),
      features = lineage_json(design$features),
      terms = as_array(first(design$terms, 64L)),
      settings = digest_text(c(described, settings)),
      digest = digest,
      draws = as_array(draws),
      search = search
    )
  )
  list(id = id, rows = design$rows, outcome = design$outcome, features = design$features)
}

# The options in a model's call, with the values of those that are named by a variable.
call_settings <- function(frame) {
  mark <- mark_of(frame)
  call <- match.call(sys.function(mark$depth), sys.call(mark$depth), envir = mark$caller)
  options <- as.list(call)[-1L]
  options <- options[
    !names(options) %in% c("formula", "form", "data", "x", "y", "subset", "weights")
  ]
  vapply(
    seq_along(options),
    function(k) {
      code <- options[[k]]
      if (!is.language(code) && length(code) > 8L) {
        return(names(options)[k])
      }
      values <- lapply(all.vars(code), function(name) {
        value <- if (!is_open_argument(name, mark$caller)) peek_variable(name, mark$caller)
        if (is.atomic(value) && length(value) <= 8L) value
      })
      paste(c(names(options)[k], deparse(code, nlines = 4L), unlist(values)), collapse = " ")
    },
    ""
  )
}

# A hook for a fitting function. It takes a formula, unless `x` and `y` name its data. `fields`
# gives the kind of prediction in each part of the model, and `also` records anything more.
fit_hook <- function(name, x = NULL, y = NULL, fields = NULL, also = NULL, sealed = TRUE) {
  hook(
    needs = c(x, y),
    sealed = sealed,
    before = function(frame) {
      mark <- mark_of(frame)
      mark$collects <- if (is.null(x)) TRUE
      given <- lapply(c(x, y), traced_argument, frame)
      weights <- if (is.symbol(substitute(weights, frame)) && length(given)) {
        argument("weights", frame)
      }
      design <- if (length(compact(given)) == 2L) matrix_design(given[[1L]], given[[2L]], weights)
      list(design = design, random = random_state(), mark = mark)
    },
    after = function(model, frame, seen) {
      design <- seen$design
      data <- seen$mark$model_frame
      if (is.null(design) && isTRUE(attr(attr(data, "terms"), "response") == 1L)) {
        design <- frame_design(data)
      }
      if (is.null(design) || is.data.frame(model)) {
        return()
      }
      draws <- if (!identical(seen$random, random_state())) emit_draw(name)
      searched <- if (!is.null(also)) also(model, frame, design, draws)
      fit <- emit_fit(name, design, call_settings(frame), draws)
      fit$own <- fields[["*"]] %||% "fitted"
      fit$omitted <- attr(data, "na.action")
      for (part in c(list(model), searched)) {
        remember_model(part, fit)
      }
      if (is.list(model)) tag_model_fields(model, fit, fields)
    }
  )
}

usual_fields <- list(fitted.values = "fitted", linear.predictors = "fitted", residuals = "residual")

tag_model_fields <- function(model, fit, fields) {
  fields <- c(fields, usual_fields)
  for (name in intersect(names(fields), names(model))) {
    part <- .subset2(model, name)
    if (row_count(part) != fit$rows || !is_column(part)) {
      next
    }
    # Most of these are never used, so their event waits for the first use.
    set_tag(part, list(pending = pending_prediction(fit, fields[[name]]), forecast = TRUE))
  }
  outcome <- .subset2(model, "y")
  if (row_count(outcome) == fit$rows && is.null(tag_of(outcome))) {
    set_tag(outcome, fit$outcome)
  }
  set_tag(.subset2(model, "coefficients"), list(fit = fit$id))
}

pending_prediction <- function(fit, kind) {
  force(fit)
  force(kind)
  function() own_prediction(fit, kind, fit$rows)
}

emit_prediction <- function(fit, n, features, kind, ignored = NULL) {
  id <- emit(
    "predict",
    ids = n,
    list(fit = fit, rows = n, features = lineage_json(features), kind = kind, ignored = ignored)
  )
  for (mark in find_marks("statement")) {
    mark$predicted <- TRUE
  }
  new_rows(id, n, predicted = TRUE)
}

# Predictions or residuals for a model's own rows.
own_prediction <- function(fit, kind, n, ignored = NULL) {
  rows <- merge_lineages(list(fit$outcome, fit$features))
  outcome <- fit$outcome
  if (n != fit$rows) {
    if (n != fit$rows + length(fit$omitted)) {
      return(lost_forecast("predict()"))
    }
    padded <- match(seq_len(n), seq_len(n)[-fit$omitted])
    return(take_rows(own_prediction(fit, kind, fit$rows, ignored), padded, selected = FALSE))
  }
  residual <- kind == "residual"
  lineage <- emit_prediction(fit$id, n, rows, if (residual) fit$own else kind, ignored)
  if (residual) c(merge_lineages(list(lineage, outcome)), form = "residual") else lineage
}

lost_forecast <- function(what) {
  lineage <- lost_lineage(what)
  lineage$forecast <- TRUE
  lineage
}

# The parts of what predict() returned that have an element for each row.
prediction_parts <- function(value) {
  if (!is.list(value)) {
    return(if (is_column(value)) list(value))
  }
  parts <- Filter(is_column, columns_of(value))
  sizes <- vapply(parts, row_count, 0)
  parts[sizes == max(sizes, 0) & !names(parts) %in% c("se.fit", "df", "residual.scale")]
}

feature_arguments <- c("newdata", "newx")
misnamed_arguments <- c("data", "new_data", "new.data", "newData", "test", "testdata", "x", "newx")

# Their predict() methods transform features.
transformers <- c("preProcess", "prcomp", "princomp", "dummyVars", "poly", "ns", "bs")

# The formals of the method that predict() chose.
predict_formals <- function(model) {
  for (class in .class2(model)) {
    method <- utils::getS3method("predict", class, optional = TRUE, envir = globalenv())
    if (!is.null(method)) return(names(formals(method)))
  }
  NULL
}

# The data that a call of predict() used, and the name of an argument that it passed over.
predict_inputs <- function(model, frame) {
  codes <- as.list(substitute(list(...), frame))[-1L]
  if (!length(codes)) {
    return(list())
  }
  names <- names(codes) %||% character(length(codes))
  formals <- setdiff(predict_formals(model), "...")
  target <- c(intersect(c(feature_arguments, "data", "x"), formals[-1L]), "newdata")[1L]
  k <- match(TRUE, nzchar(names) & startsWith(target, names))
  if (is.na(k) && identical(formals[2L], target)) {
    k <- match("", names)
  }
  if (is.na(k)) {
    return(list(ignored = first(setdiff(intersect(names, misnamed_arguments), formals), 1L)))
  }
  data <- dots_of(frame, seq_along(codes) == k)[[k]]
  traced_value(data, codes[[k]], mark_of(frame)$caller)
  if (is.data.frame(data) && !length(traced_leaves(data))) {
    recover_value(data, codes[[k]], mark_of(frame)$caller)
  }
  list(data = data)
}

note_prediction <- function(value, frame, mark) {
  model <- frame$object
  inputs <- mark$inputs %||% predict_inputs(model, frame)
  data <- inputs$data
  if (inherits(model, transformers)) {
    return(note_transform(value, data))
  }
  parts <- prediction_parts(value)
  if (!length(parts)) {
    return()
  }
  fit <- model_of(model)
  n <- row_count(parts[[1L]])
  type <- dots_of(frame, names(as.list(substitute(list(...), frame))[-1L]) %in% "type")$type
  if (isTRUE(type %in% c("coefficients", "coef", "nonzero"))) {
    return(set_tag(value, if (!is.null(fit)) list(fit = fit$id)))
  }
  lineage <- if (!is.null(data)) {
    emit_prediction(fit$id, n, predict_features(data, mark$model_frame, n), "new")
  } else if (!is.null(fit)) {
    own_prediction(fit, fit$own, n, inputs$ignored)
  } else {
    emit_prediction(NULL, n, NULL, "fitted", inputs$ignored)
  }
  for (part in parts) {
    set_tag(part, lineage)
  }
}

# The model frame has the true rows, also where the formula looked past `newdata`.
predict_features <- function(data, model_frame, n) {
  traced <- length(model_frame) && all(vapply(column_tags(model_frame), has_rows, NA))
  if (traced && nrow(model_frame) == n) {
    return(lineage_of(model_frame))
  }
  if (is.list(data) && !is.data.frame(data)) {
    data <- list2DF(data[lengths(data) == n])
  }
  ensure_source(data, "newdata")
  lineage <- lineage_of(data)
  if (row_count(data) == n) {
    return(lineage)
  }
  if (n == 1L && is.null(dim(data)) && has_rows(lineage)) {
    return(take_rows(lineage, 1L))
  }
  lost_lineage("predict()", list(lineage))
}

note_transform <- function(value, data) {
  if (is.null(data) || row_count(value) != row_count(data)) {
    return()
  }
  whole <- merge_lineages(list(lineage_of(data)))
  if (!is.data.frame(value)) {
    return(set_tag(value, whole))
  }
  own <- if (is.data.frame(data)) column_tags(data)
  set_column_tags(value, lapply(names(value), function(name) own[[name]] %||% whole))
}

collect_model_frame <- function(frame) {
  mark <- mark_of(frame)
  mark$collects <- TRUE
  mark
}

predict_hook <- function() hook(note_prediction, collect_model_frame, "object", sealed = TRUE)

# For a method that the study calls by name, as in predict.glm(m, test).
predict_method_hook <- function() {
  hook(
    after = note_prediction,
    needs = c("object", "newdata"),
    sealed = TRUE,
    when = function(frame, caller) is_study(caller) && !exists(".Generic", frame, inherits = FALSE),
    before = function(frame) {
      mark <- collect_model_frame(frame)
      mark$inputs <- list(data = traced_argument("newdata", frame))
      mark
    }
  )
}

own_rows_hook <- function(kind) {
  hook(needs = "object", when = from_study, sealed = TRUE, after = function(value, frame, seen) {
    fit <- model_of(frame$object)
    if (!is_column(value)) {
      return()
    }
    n <- row_count(value)
    if (!is.null(fit)) {
      return(set_tag(value, own_prediction(fit, kind %||% fit$own, n)))
    }
    lineage <- lost_forecast(paste("a model of class", class(frame$object)[1L]))
    if (!is.null(kind)) {
      lineage$form <- kind
    }
    set_tag(value, lineage)
  })
}

# Records the folds of a library's cross-validation, from the rows that it says it used.
note_folds <- function(
  name,
  design,
  train,
  test,
  metric,
  values = NULL,
  draws = NULL,
  replace = FALSE,
  search = TRUE
) {
  each_pass(length(train), function(k) {
    picked <- if (length(draws)) emit_draw(name, resample_of(train[[k]], design$rows, replace))
    fit <- emit_fit(name, take_design(design, train[[k]], picked), search = search)
    held <- take_design(design, test[[k]], picked)
    predictions <- emit_prediction(fit$id, held$rows, held$features, "new")
    roles <- list(predictions = predictions, labels = held$outcome)
    emit_score(metric, values[k], NULL, held$rows, roles, search = search)
    predictions
  })
}

fold_rows <- function(folds) {
  test <- unname(split(seq_along(folds), folds))
  list(test = test, train = lapply(test, function(rows) seq_along(folds)[-rows]))
}
