# caret's steps, splitters and metrics.

caret_hooks <- function() {
  # caret's model code lives in the global environment, where it would pass for the study's.
  silence <- hook(before = function(frame) {
    mark <- mark_of(frame)
    mark$sealed <- "fully"
  })
  others <- list(
    preProcess.default = hook(note_preprocessor, when = from_study, keeps = "x", sealed = TRUE),
    BoxCoxTrans.default = power_hook("BoxCoxTrans", "y"),
    extractPrediction = extraction_hook(),
    extractProb = extraction_hook(),
    upSample = balancing_hook("upSample", grows = TRUE),
    downSample = balancing_hook("downSample", grows = FALSE),
    filterVarImp = column_judge_hook("filterVarImp", "seen"),
    rfe.default = selector_hook("rfe"),
    sbf.default = selector_hook("sbf"),
    predict.train = predict_method_hook(),
    predictionFunction = silence,
    probFunction = silence,
    createDataPartition = splitter_hook("createDataPartition", "y"),
    createFolds = splitter_hook("createFolds", "y"),
    createMultiFolds = splitter_hook("createMultiFolds", "y"),
    createResample = splitter_hook("createResample", "y", replace = TRUE),
    confusionMatrix.default = metric_hook("data", "reference", classes = TRUE, function(x) {
      x$overall[["Accuracy"]]
    }),
    postResample = metric_hook("pred", "obs", function(x) x[1L], classes = TRUE),
    RMSE = metric_hook("pred", "obs"),
    MAE = metric_hook("pred", "obs"),
    R2 = metric_hook("pred", "obs", convention = function(result, frame) {
      list(variant = if (frame$formula == "corr") "squared correlation" else "determination")
    }),
    sensitivity.default = class_metric_hook("positive"),
    specificity.default = class_metric_hook("negative"),
    recall.default = class_metric_hook("relevant"),
    precision.default = class_metric_hook("relevant"),
    F_meas.default = class_metric_hook("relevant")
  )
  c(training_entries(), others)
}

# For each model, their table has the first model's training rows, and then the test rows.
extraction_hook <- function() {
  keeps <- c("models", "testX", "testY")
  hook(keeps = keeps, when = from_study, sealed = "fully", after = function(value, frame, seen) {
    fits <- lapply(unname(argument("models", frame)), model_of)
    x <- traced_argument("testX", frame)
    y <- traced_argument("testY", frame)
    training <- fits[[1L]]
    sizes <- rep(c(training$rows, length(y)), length(fits))
    if (!all(lengths(fits)) || !is.null(training$unknown) || sum(sizes) != nrow(value)) {
      return()
    }
    stacked <- function(sides) concatenate(do.call(c, lapply(fits, sides)), sizes)
    set_tag(value$obs, stacked(function(fit) list(training$outcome, tag_of(y))))
    predicted <- stacked(function(fit) {
      own <- emit_prediction(fit$id, training$rows, training$features, "new")
      list(own, if (length(y)) new_prediction(fit, x, NULL, length(y)))
    })
    labels <- c("model", "dataType", "object")
    lapply(value[labels], set_tag, list(typed = TRUE))
    lapply(value[setdiff(names(value), c("obs", labels))], set_tag, predicted)
  })
}

# caret counts the first level, unless the argument `name` says otherwise. specificity() is told
# the class that does not count.
class_metric_hook <- function(name) {
  metric_hook("data", "reference", convention = function(result, frame) {
    classes <- levels(frame$reference)
    named <- frame[[name]]
    list(
      positive = class_side(if (name == "negative") setdiff(classes, named) else named, classes),
      changed_by = changed_arguments(frame, beta = 1)
    )
  })
}

# A dummy's name is that of its variable, followed by its level.
dummy_columns <- function(value, data) {
  own <- column_tags(data)
  side_by_side(lapply(gsub("`", "", colnames(value), fixed = TRUE), function(name) {
    from <- lapply(strsplit(name, ":", fixed = TRUE)[[1L]], named_origins, names(own))
    merge_lineages(own[unlist(from)])
  }))
}

# Its other methods are fixed rules, or work on each column by itself.
mixing_methods <- c("pca", "ica", "knnImpute", "bagImpute", "spatialSign")

note_preprocessor <- function(value, frame, seen) {
  methods <- names(Filter(length, value$method))
  x <- traced_argument("x", frame)
  step <- reduction_step("preProcess", list(x), across = any(methods %in% mixing_methods))
  if (is.null(step)) {
    return()
  }
  if (is.data.frame(x)) {
    step$columns <- source_columns(column_tags(x)[setdiff(names(x), value$method$ignore)])
  }
  step$capsule <- step_capsule(frame, x, list(x = TRUE), value)
  remember_transformer(value$dim, step)
}

# upSample() and downSample() pick rows out of sight, and put the outcome last.
balancing_hook <- function(name, grows) {
  hook(keeps = c("x", "y"), sealed = TRUE, after = function(value, frame, seen) {
    x <- traced_argument("x", frame)
    y <- traced_argument("y", frame)
    table <- if (is.data.frame(value)) value else list2DF(c(columns_of(value$x), list(value$y)))
    if (!is.factor(y) || !has_rows(tag_of(y))) {
      return()
    }
    own <- stats::setNames(parts_of(x), colnames(x))
    shared <- names(table)[-length(table)]
    given <- c(columns_of(as.data.frame(x))[shared], list(y))
    positions <- match_rows(columns_of(table), given)
    keys <- as.character(match_rows(given))
    found <- as.character(positions)
    # Of rows that look alike, upSample() keeps each once, in order. Which it copied is not known.
    alike <- found %in% keys[duplicated(keys)]
    positions[alike] <- if (grows) match(make.unique(found), make.unique(keys))[alike] else NA
    take <- taker(positions, emit_draw(name))
    lineages <- lapply(c(own[shared], list(tag_of(y))), function(lineage) {
      unknown_at(take(lineage), is.na(positions))
    })
    seen <- merge_lineages(c(list(tag_of(y)), own))
    id <- if (grows) emit_learned(name, seen, across = TRUE, "oversample")
    set_column_tags(table, lapply(lineages, with_learned, id))
  })
}

# rfe() and sbf() choose their final variables on all the rows that they are given.
selector_hook <- function(name) {
  hook(keeps = c("x", "y"), sealed = "fully", after = function(value, frame, seen) {
    design <- given_design("x", "y", frame)
    step <- new_step(name, list(design$outcome, design$features), across = TRUE)
    if (is.null(step)) {
      return()
    }
    step$wide <- length(step$columns) >= 64L
    note_evidence(step, "chosen")
    note_subsets(step, value, traced_argument("x", frame))
    design$features <- with_learned(design$features, choice_id(step))
    remember_model(value, c(emit_fit(name, design), own = "fitted"))
  })
}
