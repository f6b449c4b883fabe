# xgboost. A DMatrix hides its values, so its design is remembered from when it was made.

xgboost_hooks <- function() {
  slicing <- hook(sealed = TRUE, after = function(value, frame, seen) {
    whole <- model_of(frame$object)
    if (!is.null(whole)) {
      remember_dmatrix(value, take_design(whole$design, frame$idxset, index_draws(frame$idxset)))
    }
  })
  making <- hook(note_dmatrix, keeps = c("data", "label", "weight"), sealed = TRUE)
  # Before version 2, xgboost() hands its arguments on as they are, and needs no hook.
  recodes <- "y" %in% names(formals(asNamespace("xgboost")$xgboost))
  plain <- c("x", "y", "weights")
  c(
    each(c("xgb.DMatrix", "xgb.QuantileDMatrix"), making),
    each(c("xgb.slice.DMatrix", "slice.xgb.DMatrix"), slicing),
    list(
      setinfo.xgb.DMatrix = hook(note_new_label, keeps = "info", sealed = TRUE),
      getinfo.xgb.DMatrix = hook(when = from_study, after = function(value, frame, seen) {
        if (frame$name == "label") set_tag(value, dmatrix_design(frame$object)$outcome)
      }),
      xgb.train = boosting_hook(note_boosting, NULL, c("evals", "watchlist", "xgb_model")),
      xgb.cv = boosting_hook(note_boosted_folds, "folds", c("train_folds", "label"))
    ),
    if (recodes) list(xgboost = boosting_hook(note_plain_boosting, plain, "eval_set"))
  )
}

boosting_hook <- function(note, keeps, understands) {
  about_columns <- c("monotone_constraints", "interaction_constraints", "feature_weights")
  model_hook(note, keeps, understands = c(understands, about_columns, "data", "base_margin"))
}

# A booster always draws a seed, and uses it only to sample.
is_sampling_booster <- function(params) {
  shares <- unlist(params[grepl("^(subsample|colsample)", names(params))])
  is.null(params) || any(as.numeric(shares) < 1) || !(params[["booster"]] %||% "gbtree") == "gbtree"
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
  design <- with_weights(design, passed_argument("weight", frame), "weight")
  remember_dmatrix(value, design, x)
}

note_new_label <- function(value, frame, seen) {
  known <- model_of(frame$object)
  if (!frame$name %in% c("label", "weight") || is.null(known)) {
    return()
  }
  y <- traced_argument("info", frame)
  if (frame$name == "weight") {
    known$design$left_out <- NULL
    return(remember_dmatrix(frame$object, with_weights(known$design, y, "weight"), known$x))
  }
  ensure_source(y, "label")
  x <- known$x
  labelled <- design(y, list(x), known$design$terms, if (!is.null(x)) c(list(y), columns_of(x)))
  kept <- intersect(c("features", "left_out", "weights"), names(known$design))
  labelled[kept] <- known$design[kept]
  remember_dmatrix(frame$object, labelled, x)
}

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
  list(name = name, values = log[[max(own)]])
}

note_boosting <- function(model, frame, mark) {
  sets <- lapply(frame$evals %||% frame$watchlist, dmatrix_design)
  design <- dmatrix_design(frame$dtrain)
  if (!is.null(design) && !is.null(frame$xgb_model)) {
    design <- continued_design(design, model_of(frame$xgb_model))
  }
  note_booster(model, frame, mark, design, sets)
}

# A booster that goes on from an earlier one has learned from the rows of both.
continued_design <- function(design, earlier) {
  if (is.null(earlier) || !is.null(earlier$unknown)) {
    return(c(design, unknown = "the argument `xgb_model`"))
  }
  both <- list(fitted_design(design), fitted_design(earlier))
  if (identical(design_ids(both[[1L]]), design_ids(both[[2L]]))) {
    return(design)
  }
  sizes <- vapply(both, `[[`, 0, "rows")
  sides <- lapply(c(outcome = "outcome", features = "features"), function(side) {
    concatenate(lapply(both, `[[`, side), sizes)
  })
  c(sides, list(rows = as.integer(sum(sizes)), terms = design$terms))
}

design_ids <- function(design) lapply(design$outcome$strands, `[[`, "rows")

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
  fit <- note_fit(model, "xgboost", design, settings, own_draws("xgboost", mark, model))
  best <- booster_record(model, "early_stop")$best_score %||% .subset2(model, "best_score")
  own <- design_ids(fitted_design(dmatrix_design(frame$dtrain) %||% design))
  for (k in seq_along(sets)) {
    set <- fitted_design(sets[[k]])
    if (is.null(fit) || is.null(set) || identical(design_ids(set), own)) {
      next
    }
    metric <- logged_metric(model, gsub("-", "_", names(sets)[k], fixed = TRUE))
    if (k == length(sets) && !is.null(best)) {
      emit_trial(fit, set, metric$name, best, NA)
    } else {
      emit_trial(fit, set, metric$name, utils::tail(metric$values, 1L), NULL)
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
  sampling <- is_sampling_booster(as.list(frame$params))
  drawn <- is.null(argument("folds", frame))
  draws <- if (sampling || drawn) own_draws("xgb.cv", mark)
  predictions <- note_folds(
    "xgboost",
    design,
    train,
    test,
    metric,
    draws = if (drawn) draws,
    search = if (is.null(frame$early_stopping_rounds)) 1L else NA,
    own = if (sampling) draws
  )
  tag_out_of_fold(value[["cv_predict"]]$pred %||% value[["pred"]], predictions, test)
}
