# xgboost. A DMatrix hides its values, so its design is remembered from when it was made.

xgboost_hooks <- function() {
  slicing <- hook(sealed = TRUE, after = function(value, frame, seen) {
    whole <- model_of(frame$object)
    if (!is.null(whole)) {
      remember_dmatrix(value, take_design(whole$design, frame$idxset, index_draws(frame$idxset)))
    }
  })
  making <- hook(note_dmatrix, keeps = c("data", "label"), sealed = TRUE)
  # Before version 2, xgboost() hands its arguments on as they are, and needs no hook.
  recodes <- "y" %in% names(formals(asNamespace("xgboost")$xgboost))
  c(
    each(c("xgb.DMatrix", "xgb.QuantileDMatrix"), making),
    each(c("xgb.slice.DMatrix", "slice.xgb.DMatrix"), slicing),
    list(
      setinfo.xgb.DMatrix = hook(note_new_label, keeps = "info", sealed = TRUE),
      getinfo.xgb.DMatrix = hook(when = from_study, after = function(value, frame, seen) {
        if (frame$name == "label") set_tag(value, dmatrix_design(frame$object)$outcome)
      }),
      xgb.train = model_hook(note_boosting),
      xgb.cv = model_hook(note_boosted_folds)
    ),
    if (recodes) list(xgboost = model_hook(note_plain_boosting))
  )
}

remember_dmatrix <- function(dmatrix, design, x = NULL) {
  remember_model(dmatrix, list(design = design, x = x, rows = design$rows))
}

dmatrix_design <- function(dmatrix) model_of(dmatrix)$design

note_dmatrix <- function(value, frame, seen) {
  x <- traced_argument("data", frame)
  if (length(dim(x)) != 2L) {
    return()
  }
  design <- matrix_design(x, traced_argument("label", frame))
  design$rows <- nrow(x)
  remember_dmatrix(value, design, x)
}

note_new_label <- function(value, frame, seen) {
  known <- model_of(frame$object)
  if (frame$name != "label" || is.null(known)) {
    return()
  }
  y <- traced_argument("info", frame)
  ensure_source(y, "label")
  x <- known$x
  labelled <- design(y, list(x), known$design$terms, if (!is.null(x)) c(list(y), columns_of(x)))
  labelled["features"] <- known$design["features"]
  remember_dmatrix(frame$object, labelled, x)
}

boosting_metrics <- c(logloss = "log loss", mlogloss = "log loss", error = "error rate")

# Version 2 moved a booster's records from its elements to its attributes.
booster_record <- function(model, name) attr(model, name, exact = TRUE) %||% .subset2(model, name)

# The last metric that was logged for a set of rows, and its values round by round.
logged_metric <- function(model, set) {
  log <- columns_of(booster_record(model, "evaluation_log"))
  names <- as.character(names(log))
  own <- which(startsWith(names, paste0(set, "_")) & !endsWith(names, "_std"))
  if (!length(own)) {
    return(list(name = "loss"))
  }
  name <- sub("_mean$", "", substring(names[max(own)], nchar(set) + 2L))
  list(name = as.list(boosting_metrics)[[name]] %||% name, values = log[[max(own)]])
}

note_boosting <- function(model, frame, mark) {
  sets <- lapply(frame$evals %||% frame$watchlist, dmatrix_design)
  note_booster(model, frame, mark, dmatrix_design(frame$dtrain), sets)
}

note_plain_boosting <- function(model, frame, mark) {
  whole <- if (inherits(frame$x, "xgb.DMatrix")) {
    dmatrix_design(frame$x)
  } else {
    given_design("x", "y", frame)
  }
  parts <- frame$eval_set
  if (is.null(parts) || is.null(whole)) {
    return(note_booster(model, frame, mark, whole, list()))
  }
  sets <- list(eval = take_design(whole, parts$idx_eval, NULL))
  note_booster(model, frame, mark, kept_design(whole, parts$idx_train), sets)
}

# `sets` are scored after each round, and the last of them decides when to stop.
note_booster <- function(model, frame, mark, design, sets) {
  settings <- c(call_settings(frame), unlist(Filter(is.atomic, as.list(frame$params))))
  fit <- note_fit(model, "xgboost", design, settings, own_draws("xgboost", mark))
  best <- booster_record(model, "early_stop")$best_score %||% .subset2(model, "best_score")
  rows <- function(design) lapply(design$outcome$strands, `[[`, "rows")
  for (k in seq_along(sets)) {
    if (is.null(fit) || is.null(sets[[k]]) || identical(rows(sets[[k]]), rows(design))) {
      next
    }
    metric <- logged_metric(model, gsub("-", "_", names(sets)[k], fixed = TRUE))
    if (k == length(sets) && !is.null(best)) {
      note_trial(fit, sets[[k]], metric$name, best, search = TRUE)
    } else {
      note_trial(fit, sets[[k]], metric$name, utils::tail(metric$values, 1L))
    }
  }
}

note_boosted_folds <- function(value, frame, mark) {
  design <- dmatrix_design(frame$dall)
  if (is.null(design)) {
    return(emit_gap("The rows of this xgb.cv() are not known."))
  }
  test <- lapply(unname(value$folds), as.integer)
  train <- frame$train_folds %||% lapply(seq_along(test), function(k) unlist(test[-k]))
  metric <- logged_metric(value, "test")$name
  draws <- own_draws("xgb.cv", mark)
  predictions <- note_folds("xgboost", design, train, test, metric, draws = draws)
  saved <- value[["cv_predict"]]$pred %||% value[["pred"]]
  if (row_count(saved) == design$rows && !anyDuplicated(unlist(test))) {
    set_tag(saved, out_of_fold(predictions, test, design$rows))
  }
}
