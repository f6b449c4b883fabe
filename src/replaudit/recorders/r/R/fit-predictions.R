# Predictions, fitted values and residuals.

# A pending prediction is plain data, so that it can travel to and from a worker.
emit_pending <- function(pending) {
  if (!is.null(pending$periods)) {
    return(within_series(pending$fit, pending$kind, pending$periods))
  }
  if (is.null(pending$features)) {
    return(own_prediction(pending$fit, pending$kind, pending$fit$rows))
  }
  emit_prediction(pending$id, pending$rows, pending$features, "new")
}

# `given` lists the values of the features, and is evaluated only if a blind rerun may need them.
emit_prediction <- function(fit, n, features, kind, ignored = NULL, given = NULL, ...) {
  place <- current_place()
  saved <- is_prediction_to_save(place, n)
  id <- emit(
    "predict",
    ids = n,
    place = place,
    list(
      fit = fit,
      rows = n,
      features = lineage_json(features),
      kind = kind,
      ignored = ignored,
      chosen = running_choices(),
      digest = if (saved) features_digest(given, features, n),
      ...
    )
  )
  note_run_rows(features, predicts = TRUE)
  for (mark in find_marks("statement")) {
    mark$predicted <- TRUE
  }
  lineage <- new_rows(id, n, predicted = TRUE)
  if (saved) {
    state$reported[[unsaved_key(lineage)]] <- id
  }
  for (mark in find_marks("name")) {
    mark$prediction <- lineage
  }
  lineage
}

# Predictions or residuals for a model's own rows.
own_prediction <- function(fit, kind, n, ignored = NULL) {
  if (!is.null(fit$series)) {
    return(within_series(fit, kind, n))
  }
  if (kind != "residual" && strand_length(fit$tested) == n) {
    return(fit$tested)
  }
  rows <- merge_lineages(list(fit$outcome, fit$features))
  outcome <- fit$outcome
  if (identical(fit$own, "unknown") || !is.null(fit$unknown)) {
    return(lost_forecast(fit$unknown %||% "a model's predictions for its own rows"))
  }
  if (n != fit$rows) {
    if (n != fit$rows + length(fit$omitted)) {
      return(lost_forecast("predict()"))
    }
    padded <- match(seq_len(n), seq_len(n)[-fit$omitted])
    return(take_rows(own_prediction(fit, kind, fit$rows, ignored), padded, selected = FALSE))
  }
  residual <- kind == "residual"
  if (residual) {
    kind <- fit$own
  }
  # Rows that were left out of the fit get fitted values too, as new rows would.
  lineage <- if (any(fit$left_out) && kind == "fitted") {
    emit_prediction(fit$id, n, fit$features %||% outcome, "new", ignored)
  } else {
    emit_prediction(fit$id, n, rows, kind, ignored)
  }
  if (!residual) {
    return(lineage)
  }
  c(merge_lineages(list(lineage, outcome)), form = "residual")
}

lost_forecast <- function(...) replace(lost_lineage(...), "forecast", TRUE)

# The parts of what predict() returned that have an element for each of the `n` rows it was given.
prediction_parts <- function(value, n) {
  if (!is.list(value)) {
    return(if (is_column(value)) c(list(value), attached_predictions(value)))
  }
  parts <- Filter(is_column, columns_of(value))
  table <- Find(function(part) is.data.frame(part) && nrow(part) == n, columns_of(value))
  if (!is.null(table) && !n %in% vapply(parts, row_count, 0)) {
    return(named_predictions(table))
  }
  sizes <- vapply(parts, row_count, 0)
  parts[sizes == (if (n > 1L && n %in% sizes) n else max(sizes, 0)) & !names(parts) %in% side_parts]
}

# svm() and knn() put their chances in an attribute of the classes.
attached_predictions <- function(value) {
  parts <- unname(attributes(value)[c("probabilities", "decision.values", "prob")])
  Filter(function(part) is_column(part) && row_count(part) == row_count(value), parts)
}

side_parts <- c(
  c("se.fit", "df", "residual.scale", "x"),
  c("num.trees", "num.independent.variables", "num.samples", "treetype", "unique.death.times")
)

feature_arguments <- c("newdata", "newx", "new_data")
misnamed_arguments <- c("data", "new_data", "new.data", "newData", "test", "testdata", "x", "newx")

# They choose among a model's variants and outputs, or give more about the rows that are predicted.
prediction_settings <- c(
  c("type", "s", "lambda", "penalty", "penalty.factor", "n.trees", "ncomp", "times", "eval_time"),
  c("quantiles", "p", "offset", "newoffset", "base_margin", "weights", "pred.var", "vcov"),
  c("newparams", "terms", "exclude")
)

# Their predict() methods transform features.
bases <- c("poly", "ns", "bs")
transformers <- c("preProcess", "prcomp", "princomp", "dummyVars", "BoxCoxTrans", bases)

# The method that predict() chose.
predict_method <- function(model) s4_method("predict", model) %||% s3_method("predict", model)

s3_method <- function(generic, model) {
  registered <- environment(stats::predict)$.__S3MethodsTable__.
  for (class in .class2(model)) {
    name <- paste0(generic, ".", class)
    method <- get0(name, globalenv(), "function") %||% registered[[name]]
    if (!is.null(method)) return(method)
  }
  NULL
}

# A method with more arguments than its generic keeps them in the function `.local`.
s4_method <- function(generic, model) {
  known <- isS4(model) && methods::isGeneric(generic)
  method <- if (known) methods::selectMethod(generic, class(model), optional = TRUE)
  if (!is.null(method) && !inherits(method, "derivedDefaultMethod")) {
    methods::unRematchDefinition(method)
  }
}

# Which of a method's arguments takes the rows to predict.
data_argument <- function(formals) {
  targets <- c(feature_arguments, "data", "x")
  own <- grep(test_arguments, formals[-1L], ignore.case = TRUE, value = TRUE)
  c(targets[targets %in% formals[-1L]], own, "newdata")[1L]
}

# The data that a call of predict() used, and the name of an argument that it passed over.
predict_inputs <- function(model, frame) {
  codes <- dot_codes(frame)
  if (!length(codes)) {
    return(list())
  }
  names <- names(codes) %||% character(length(codes))
  method <- predict_method(model)
  formals <- if (!is.null(method)) names(formals(method))
  formals <- formals[formals != "..."]
  target <- data_argument(formals)
  k <- match(TRUE, nzchar(names) & startsWith(target, names))
  if (is.na(k) && identical(formals[2L], target)) {
    k <- match("", names)
  }
  if (is.na(k)) {
    ignored <- first(setdiff(intersect(names, misnamed_arguments), formals), 1L)
    others <- other_dots(frame, c(prediction_settings, ignored))
    unused <- is_unused(names(others), method)
    tables <- names(others)[unused & vapply(others, is.data.frame, NA)]
    return(list(ignored = first(c(ignored, tables), 1L), others = others[!unused]))
  }
  data <- dots_of(frame, seq_along(codes) == k)[[k]]
  traced_value(data, codes[[k]], mark_of(frame)$caller)
  if (is.data.frame(data) && !has_traced_leaf(data)) {
    recover_value(data, codes[[k]], mark_of(frame)$caller)
  }
  others <- other_dots(frame, prediction_settings, taken = k)
  list(data = data, code = codes[[k]], others = others[!is_unused(names(others), method)])
}

# Which names fall into a `...` that the method never looks at.
is_unused <- function(names, method) {
  if (!length(names) || is.null(method)) {
    return(logical(length(names)))
  }
  looks <- any(c("...", "match.call", "NextMethod", "UseMethod") %in% all.names(body(method)))
  !looks & nzchar(names) & is.na(charmatch(names, names(formals(method))))
}

# More columns of the predicted rows, or the fit's own data again, change no rows.
unknown_to_predict <- function(inputs, fit, n) {
  if (!length(inputs$others)) {
    return(NULL)
  }
  ids <- function(lineage) if (has_rows(lineage)) lineage$strands[[1L]]$rows
  known <- if (!is.null(inputs$data)) compact(list(ids(lineage_of(inputs$data)), ids(fit$outcome)))
  is_known <- function(x) any(vapply(known, identical, NA, ids(lineage_of(x))))
  design <- list(rows = n, outcome = fit$outcome, features = fit$features)
  unknown_argument(Filter(Negate(is_known), inputs$others), design)
}

# caret's method for a plain list lets each of its models predict.
note_predictions <- function(value, frame, mark) {
  models <- argument("object", frame)
  is_list <- function(x) is.list(x) && !is.object(x) && length(x) == length(models)
  if (!is_list(models) || !is_list(value) || any(vapply(lapply(models, model_of), is.null, NA))) {
    return(note_prediction(value, frame, mark))
  }
  # It is of only one of them.
  mark$model_frame <- NULL
  for (k in seq_along(models)) {
    note_prediction(value[[k]], frame, mark, model = models[[k]])
  }
}

note_prediction <- function(
  value,
  frame,
  mark,
  inputs = predict_inputs(model, frame),
  model = argument("object", frame)
) {
  is_alone <- missing(model) || !missing(inputs)
  # A method of the study's own that hands on a library's predictions has been traced already.
  if (is_studys_function(predict_method(model)) && has_predictions(lineage_of(value))) {
    return()
  }
  if (!is.null(model_of(model)$series) && !inherits(model, "lm")) {
    return(note_series_prediction(value, frame, model, model_of(model)))
  }
  data <- inputs$data
  if (inherits(model, transformers)) {
    return(apply_transformer(value, data, model))
  }
  parts <- prediction_parts(value, row_count(data))
  if (!length(parts)) {
    return()
  }
  fit <- model_of(model) %||% wrapped_fit(model)
  n <- row_count(parts[[1L]])
  type <- passed_argument("type", frame)
  if (isTRUE(type %in% c("coefficients", "coef", "nonzero"))) {
    if (type == "nonzero") {
      yield_basis(emit_choice("threshold", as_keys(fit$id, "coefficient"), NULL))
    }
    return(set_tag(value, if (!is.null(fit)) list(fit = fit$id)))
  }
  # Its scores may be made out of sight too.
  if (!is.null(fit$unfollowed) && !is_study(mark$caller)) {
    emit_gap(sprintf("The rows of the model that predicts here were lost in %s.", fit$unknown))
  }
  unknown <- unknown_to_predict(inputs, fit, n)
  lineage <- if (!is.null(unknown)) {
    lost_forecast(unknown)
  } else if (is_librarys_own(data, mark)) {
    deferred_prediction(fit, n, data)
  } else if (!is.null(data)) {
    new_prediction(fit, data, mark, n)
  } else if (!is.null(fit)) {
    own_prediction(fit, fit$own, n, inputs$ignored)
  } else {
    emit_prediction(NULL, n, NULL, "fitted", inputs$ignored)
  }
  if (is_alone) {
    save_prediction(lineage, fit, prediction_capsule(frame, inputs))
  }
  for (part in parts) {
    set_tag(part, lineage)
  }
}

new_prediction <- function(fit, data, mark, n) {
  if (!is.null(fit$unfollowed)) {
    return(lost_forecast(fit$unknown))
  }
  features <- predict_features(data, mark, n)
  emit_prediction(fit$id, n, features, "new", given = given_features(data, fit, mark$model_frame))
}

# A library that asks for predictions on values of its own making is exploring the model, as for a
# partial dependence or a marginal effect. sapply(models, predict) asks on the study's behalf.
is_librarys_own <- function(data, mark) {
  if (!is.data.frame(data) && !is_column(data) || is_study(mark$caller)) {
    return(FALSE)
  }
  startsWith(call_name(sys.call(mark$depth)), "predict") &&
    !all(vapply(column_tags(Filter(is_column, columns_of(data))), is_traced, NA))
}

# Such predictions seldom leave the library, so their event waits for their first use.
deferred_prediction <- function(fit, n, data) {
  features <- if (row_count(data) == n) lineage_of(data)
  if (!has_rows(features)) {
    return(lost_forecast("predict()"))
  }
  list(pending = list(id = fit$id, rows = n, features = features), forecast = TRUE)
}

# The model frame has the true rows, also where the formula looked past `newdata`.
predict_features <- function(data, mark, n) {
  model_frame <- mark$model_frame
  lineages <- mark$features %||% column_tags(model_frame)
  traced <- length(model_frame) && all(vapply(lineages, has_rows, NA))
  # One with an outcome may be the fit's own frame, made again.
  if (traced && nrow(model_frame) == n && !has_response(model_frame)) {
    return(merge_lineages(lineages))
  }
  if (inherits(data, "xgb.DMatrix")) {
    design <- dmatrix_design(data)
    return(if (identical(design$rows, n)) design$features else lost_lineage("xgb.DMatrix()"))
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
