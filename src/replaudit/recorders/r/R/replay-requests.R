# Opens capsules in the second sandbox run, and fits them again on the rows that a recheck sends.
# docs/contributing/trace.md gives the protocol. Nothing here chooses rows or computes a score.

open_capsule <- function(event) {
  if (event == "0") {
    return(NULL)
  }
  if (is.null(state$opened[[event]])) {
    path <- file.path(Sys.getenv("REPLAUDIT_TRACE"), paste0(event, ".capsule"))
    capsule <- unserialize(readBin(path, "raw", file.size(path)), function(name) globalenv())
    capsule <- with_columns(capsule, column_referred_to)
    if (!is.null(capsule$search)) {
      capsule <- c(open_capsule(as.character(capsule$start)), capsule["search"])
      capsule$coefficients <- NULL
    }
    lapply(capsule$package, loadNamespace)
    for (package in rev(capsule$attached)) {
      suppressPackageStartupMessages(require(package, character.only = TRUE, quietly = TRUE))
    }
    state$opened[[event]] <- capsule
  }
  state$opened[[event]]
}

column_referred_to <- function(x) {
  if (!inherits(x, "shared_column")) {
    return(x)
  }
  path <- file.path(Sys.getenv("REPLAUDIT_TRACE"), paste0(x, ".shared"))
  column <- readBin(path, "double", file.size(path) / 8, endian = "little")
  `attributes<-`(as.vector(column, attr(x, "type")), attr(x, "own"))
}

read_columns <- function(stem) {
  paths <- paste0(stem, c(".texts", ".values"))
  texts <- readBin(paths[1L], "character", file.size(paths[1L]))
  Encoding(texts) <- "UTF-8"
  kinds <- strsplit(texts[1L], "")[[1L]]
  values <- readBin(paths[2L], "double", file.size(paths[2L]) / 8, endian = "little")
  values <- matrix(replace(values, is.nan(values), NA), ncol = length(kinds))
  texts[1L] <- NA
  lapply(seq_along(kinds), function(k) if (kinds[k] == "t") texts[values[, k] + 1] else values[, k])
}

flat_width <- function(x) if (is.list(x)) sum(vapply(x, flat_width, 0)) else NCOL(x)

# Columns in the container and the types that the study's own came in.
shaped_like <- function(columns, like) {
  stopifnot(length(columns) == flat_width(like))
  if (is.list(like)) {
    parts <- split(columns, rep(seq_along(like), vapply(like, flat_width, 0)))
    parts <- stats::setNames(Map(shaped_like, parts, like), names(like))
    rows <- .set_row_names(length(columns[[1L]]))
    return(structure(parts, class = "data.frame", row.names = rows))
  }
  if (length(dim(like)) == 2L) {
    cells <- matrix(unlist(columns), ncol = ncol(like), dimnames = list(NULL, colnames(like)))
    return(if (isS4(like)) Matrix::Matrix(cells, sparse = TRUE) else cells)
  }
  x <- columns[[1L]]
  if (is.factor(like)) {
    factor(x, levels(like), ordered = is.ordered(like))
  } else if (is.logical(like) && all(x %in% c(0, 1, NA))) {
    as.logical(x)
  } else if (inherits(like, c("Date", "POSIXct"))) {
    structure(x, class = class(like))
  } else {
    x
  }
}

call_again <- function(capsule, data, scope = new.env(parent = globalenv())) {
  list2env(c(capsule$variables, data), scope)
  called <- as.symbol(paste0(".", capsule$name))
  assign(as.character(called), get(capsule$name, asNamespace(capsule$package)), scope)
  arguments <- lapply(stats::setNames(nm = names(data)), as.symbol)
  eval(as.call(c(called, arguments, capsule$options)), scope)
}

# A variable such as log(x) is a ready column here, under a plain name.
plain_formula <- function(code, names) {
  at <- match(deparse1(code), names)
  if (!is.na(at) && is.language(code)) {
    column <- as.symbol(paste0("v", at - 1L))
    return(if (call_name(code) == "offset") call("offset", column) else column)
  }
  if (is.call(code)) {
    code[-1L] <- lapply(as.list(code)[-1L], plain_formula, names)
  }
  code
}

model_table <- function(columns, capsule) {
  x <- shaped_like(columns, capsule$features)
  if (is.null(capsule$formula)) x else stats::setNames(x, paste0("v", seq_along(x)))
}

fit_again <- function(capsule, x, y, positions, tested) {
  if (!is.null(capsule$workflow)) {
    x[[capsule$response]] <- y
    return(call_again(capsule, list(object = capsule$workflow, data = x)))
  }
  extras <- lapply(compact(capsule[c("weights", "offset")]), `[`, positions + 1)
  stopifnot(!anyNA(unlist(extras)))
  data <- list(x, y)
  scope <- new.env(parent = globalenv())
  if (!is.null(capsule$formula)) {
    x$v0 <- y
    formula <- plain_formula(capsule$formula, c(capsule$response, names(capsule$features)))
    data <- list(eval(formula, scope), x)
  }
  if (capsule$name == "xgb.train") {
    data <- list(xgboost::xgb.DMatrix(x, label = y))
  }
  extras[capsule$waits] <- list(tested)
  model <- call_again(capsule, c(stats::setNames(data, capsule$roles), extras), scope)
  if (is.null(capsule$search)) model else call_again(capsule$search, list(object = model), scope)
}

# Without a call to go by, the predictions are those that fitted() would give.
predict_again <- function(model, x, asked) {
  if (isTRUE(asked$augments)) {
    made <- generics::augment(model, x)
    names <- grep("^[.]pred", names(made), value = TRUE)
    return(.subset(made, names[order(names == ".pred_class")]))
  }
  scope <- list2env(c(asked$variables, list(.model = model, .x = x)), parent = globalenv())
  run <- function(options) {
    eval(as.call(c(quote(stats::predict), quote(.model), quote(.x), options)), scope)
  }
  value <- if (is.null(asked)) {
    tryCatch(run(list(type = "response")), error = function(e) run(NULL))
  } else {
    run(asked$options)
  }
  prediction_parts(value, NROW(x))
}

# The fit's variables, worked out for the rows that the study predicted for.
new_variables <- function(names, data, capsule) {
  written <- as.list(capsule$terms$variables)[-1L]
  codes <- as.list(capsule$terms$predvars %||% capsule$terms$variables)[-1L]
  names(codes) <- vapply(written, deparse1, "")
  lapply(stats::setNames(nm = names), function(name) {
    data[[name]] %||% eval(codes[[name]], data, globalenv())
  })
}

describe_prediction <- function(data, capsule) {
  if (is.null(capsule$formula)) {
    own <- colnames(capsule$features)
    by_name <- is.data.frame(data) && length(own) && all(own %in% names(data))
    return(list(features = if (by_name) .subset(data, own) else data))
  }
  data <- as.list(as.data.frame(data))
  outcome <- tryCatch(new_variables(capsule$response, data, capsule), error = function(e) NULL)
  list(features = new_variables(names(capsule$features), data, capsule), outcome = outcome)
}

replay_describe <- function(stem, event, fit) {
  capsule <- open_capsule(event)
  if (fit != "0") {
    return(if (!is.null(capsule$data)) describe_prediction(capsule$data, open_capsule(fit)))
  }
  tables <- capsule[c("features", "outcome")]
  if (!is.null(capsule$arguments)) {
    model <- capsule$model
    tables$output <- if (is.null(model)) tables$features else stats::predict(model, tables$features)
  }
  c(tables, list(coefficients = capsule$coefficients, search = if (length(capsule$search)) 1))
}

replay_refit <- function(stem, fit, predict, sampler, seed) {
  capsule <- open_capsule(fit)
  train <- read_columns(paste0(stem, ".train"))
  set.seed(as.integer(seed))
  if (seed == "0" && !is.null(capsule$random)) {
    list2env(list(.Random.seed = capsule$random), globalenv())
  }
  x <- model_table(train[-(1:2)], capsule)
  tested <- model_table(read_columns(paste0(stem, ".test")), capsule)
  model <- fit_again(capsule, x, shaped_like(train[2L], capsule$outcome), train[[1L]], tested)
  if (!is.null(capsule$waits)) {
    return(list(predictions = model))
  }
  list(
    coefficients = own_coefficients(model),
    predictions = predict_again(model, tested, open_capsule(predict))
  )
}

replay_relearn <- function(stem, event) {
  capsule <- open_capsule(event)
  columns <- read_columns(paste0(stem, ".train"))
  learns <- columns[[1L]] == 1
  data <- shaped_like(columns[-1L], capsule$features)
  set.seed(1L)
  result <- call_again(capsule, lapply(capsule$arguments, function(k) data[learns, k]))
  if (!is.null(capsule$model)) {
    return(list(output = stats::predict(result, data)))
  }
  data[learns, ] <- if (inherits(result, "mids")) mice::complete(result) else result
  list(output = lapply(data, filled_from, learns))
}

# These imputers cannot be applied to new rows, which get the typical value of the others.
filled_from <- function(x, learns) {
  seen <- x[learns]
  commonest <- seen[which.max(tabulate(match(seen, seen)))]
  replace(x, is.na(x), if (is.numeric(x)) stats::median(seen) else commonest)
}

answer_request <- function(stem, reply) {
  words <- scan(paste0(stem, ".request"), "", quiet = TRUE)
  tables <- do.call(paste0("replay_", words[1L]), as.list(c(stem, words[-1L])))
  for (name in names(compact(tables))) {
    save_sample(paste0(reply, ".", name), plain_columns(columns_of(tables[[name]]), Inf))
  }
  ""
}

# Answers one request after another, until the process is ended.
serve_replays <- function(folders) {
  state$opened <- list()
  state$recalled <- utils::hashtab("identical")
  state$recollections <- 0L
  state$folder <- folders[2L]
  number <- 0L
  repeat {
    number <- number + 1L
    stem <- file.path(folders[1L], number)
    while (!file.exists(paste0(stem, ".request"))) {
      Sys.sleep(0.002)
    }
    trouble <- tryCatch(suppressWarnings(answer_request(stem, number)), error = function(e) {
      message(conditionMessage(e))
      "error"
    })
    writeLines(trouble, trace_path("draft"), sep = "")
    file.rename(trace_path("draft"), trace_path(paste0(number, ".done")))
  }
}
