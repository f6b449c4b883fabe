# Where ratings come from: measures, the statistics of fits, and libraries' searches. Each is
# yielded to the call in the study's code that made it.

# The innermost running call that is `written` in one of the study's statements, and its mark.
running_call <- function(from = sys.nframe()) {
  marks <- find_marks("statement")
  parents <- sys.parents()
  for (depth in rev(seq_len(from))) {
    if (parents[depth] < depth && !is_study(sys.frame(parents[depth]))) {
      next
    }
    call <- sys.call(depth)
    name <- call_name(call)
    # An argument runs inside the function that it was given to.
    for (mark in if (nzchar(name)) marks) {
      written <- if (mark$depth < depth) written_as(call, name, mark$statement$code)
      if (!is.null(written)) return(list(call = written, mark = mark))
    }
  }
  NULL
}

written_as <- function(call, name, code) {
  calls <- written_calls(code, name)
  # A pipe adds an argument.
  unpiped <- if (length(calls) && length(call) > 1L && identical(call[[2L]], quote(.))) call[-2L]
  Find(function(written) identical(written, call) || identical(written, unpiped), calls)
}

yield_of <- function(code) gethash(state$yields, code)$basis

yield_basis <- function(basis, value = NULL, from = sys.nframe()) {
  running <- if (length(basis)) running_call(from)
  if (is.null(running)) {
    return()
  }
  state$rated <- TRUE
  mark <- running$mark
  numbers <- if (is.numeric(value) && length(value) == 1L) as.vector(value) else NA
  # An apply call gathers what each of its passes gives.
  if (any(vapply(mark$yielded, identical, NA, running$call))) {
    earlier <- gethash(state$yields, running$call)
    basis <- join_bases(earlier$basis, basis)
    numbers <- if (length(earlier$numbers) < most_ratings) c(earlier$numbers, numbers) else NA
  } else {
    mark$yielded <- c(mark$yielded, list(running$call))
  }
  sethash(state$yields, running$call, list(basis = basis, numbers = numbers))
  statement <- gethash(state$statements, running$call)
  while (!is.null(statement) && is.null(statement$yields)) {
    statement$yields <- TRUE
    statement <- statement$parent
  }
  for (inner in find_marks("statement")) {
    if (inner$depth < from) follow_function(inner)
  }
}

curve_functions <- "^(roc|multiclass.roc|pr[._]curve)"

# Notes a `measure`. Those that a library makes wait until its hook is over.
note_rating <- function(id, name, value, rows, searched) {
  key <- as_keys(id, "score")
  points <- if (isTRUE(grepl(curve_functions, name))) rows else if (is.numeric(value)) length(value)
  rating <- list(key = key, place = current_mark()$statement$id, points = points)
  if (is.numeric(value) && length(value) <= most_ratings) {
    value <- as.double(unclass(value))
    rating$numbers <- if (length(value) > 1L) value else c(value, sqrt(abs(value)), 1 - value, 100 * value)
  }
  remember_rating(rating)
  if (!is_main_process()) {
    state$unsent <- c(state$unsent, list(rating))
  }
  if (state$leaving) {
    state$measured <- c(state$measured, key)
    state$searched <- c(state$searched, if (searched) id)
  } else {
    yield_basis(new_basis(key))
  }
}

remember_rating <- function(rating) {
  sethash(state$keyed, rating$key, rating[c("place", "points")])
  remember_number(rating$numbers, rating$key)
}

# What a worker has measured since its last message is behind that message.
take_unsent_ratings <- function() {
  on.exit(state$unsent <- NULL)
  state$unsent
}

receive_ratings <- function(ratings) {
  lapply(ratings, remember_rating)
  yield_basis(new_basis(unlist(lapply(ratings, `[[`, "key"))))
}

# The parts of a model, or of the result of a search, that hold its scores.
score_fields <- c(
  c("test", "results", "resample", "cvm", "evaluation_log", "best_score", "valid.error"),
  c("cv.error", "performances", "best.performance", "error.cv", "tot.accuracy", "tot.MSE")
)

# A hooked function has given `value`, and made measures on the way.
settle_measured <- function(value) {
  basis <- new_basis(state$measured)
  searched <- state$searched
  state$measured <- state$searched <- NULL
  if (length(searched) || !is.null(model_of(value))) {
    basis <- list(parts = each(score_fields, basis), sealed = TRUE)
  }
  if (length(searched)) {
    among <- as_array(utils::tail(searched, most_ratings))
    basis$keys <- as_keys(write_choice(list(how = "search", among = among, by = "score")), "chosen")
  }
  yield_basis(basis)
}

# The kind of statistic in a part of a model, or in a column or part of its summary.
model_statistics <- c(aic = "criterion", deviance = "criterion", coeftable = "p-value")

statistic_names <- c(
  "p-value" = paste0(
    "^(pr ?\\(|p$|p[._ -]?val|std[._ ]*err|se$|se\\(|robust se|[tzf][ .]?(value|stat|$)|statistic",
    "|conf\\.(low|high)|lower|upper|cov\\.|vcov)"
  ),
  criterion = "^([ab]ic|(adj\\.)?r\\.sq|(null\\.)?deviance|loglik|sigma$|rss|concordance|cp$)"
)

# The basis of what a function said of some fits. Its `kind` holds if its parts' names tell nothing.
statistic_basis <- function(value, fits, kind) {
  basis <- named_statistics(value, fits) %||% new_basis(as_keys(fits, kind))
  if (is.numeric(value) && is.null(basis$parts) && length(fits) == 1L) {
    remember_number(first(as.vector(value), most_parts), basis$keys)
  }
  basis
}

named_statistics <- function(value, fits, depth = 2L) {
  columns <- if (is.list(value) || is.matrix(value)) column_names(value)
  if (!length(columns)) {
    return(NULL)
  }
  kinds <- recall(list("statistics", columns), {
    found <- lapply(statistic_names, grepl, tolower(columns))
    ifelse(found[[1L]], names(found)[1L], ifelse(found[[2L]], names(found)[2L], ""))
  })
  parts <- lapply(seq_along(columns), function(k) {
    part <- if (is.list(value)) .subset2(value, k) else if (nzchar(kinds[k])) unclass(value)[, k]
    if (nzchar(kinds[k])) {
      keys <- as_keys(fits, kinds[k])
      remember_number(if (is.numeric(part) && is.null(dim(part))) first(part, most_parts), keys)
      new_basis(keys)
    } else if (depth > 1L && (is.matrix(part) || is.data.frame(part))) {
      named_statistics(part, fits, depth - 1L)
    }
  })
  parts <- compact(stats::setNames(parts, columns))
  if (length(parts)) list(parts = parts, columns = columns)
}

# The functions that give the statistics of fits, by package.
statistic_packages <- function() {
  tests <- list(
    base = "summary",
    stats = c("anova", "drop1", "add1", "confint", "confint.default", "vcov", "summary.lm", "summary.glm"),
    generics = c("tidy", "glance"),
    lmtest = c("coeftest", "coefci", "waldtest", "lrtest"),
    sandwich = c("vcovHC", "vcovCL", "vcovHAC", "NeweyWest"),
    car = c("Anova", "linearHypothesis", "Confint", "S"),
    MASS = c("dropterm", "addterm"),
    fixest = c("etable", "coeftable", "pvalue", "se"),
    stargazer = "stargazer",
    texreg = c("texreg", "screenreg", "htmlreg"),
    modelsummary = c("modelsummary", "msummary"),
    xtable = "xtable",
    sjPlot = "tab_model",
    gtsummary = "tbl_regression",
    jtools = c("summ", "export_summs"),
    huxtable = "huxreg",
    parameters = "model_parameters",
    arm = "display"
  )
  hooks <- lapply(tests, each, statistic_hook("p-value"))
  criteria <- c("AIC", "BIC", "logLik", "deviance", "extractAIC")
  hooks$stats <- c(hooks$stats, each(criteria, statistic_hook("criterion")))
  hooks
}

model_arguments <- c("object", "x", "l", "mod", "model", "models")

statistic_hook <- function(kind) {
  # sapply(fits, AIC) calls on the study's behalf.
  asked <- function(frame, caller) {
    state$weighing &&
      (is_study(caller) || any(c("FUN", ".f") %in% names(caller)) && !is_inside_model())
  }
  hook(when = asked, keeps = model_arguments, after = function(value, frame, seen) {
    given <- lapply(mark_of(frame)$arguments$names, function(name) {
      if (name %in% names(mark_of(frame)$arguments$promises)) argument(name, frame)
    })
    takes_many <- is.null(unlist(lapply(given, is.object))) || mark_of(frame)$name == "anova"
    if ((takes_many || !length(compact(given))) && "..." %in% names(frame)) {
      given <- c(given, dots_of(frame, !nzchar(names(dot_codes(frame)) %||% "")))
    }
    listed <- unlist(Filter(function(x) is.list(x) && !is.object(x), given), recursive = FALSE)
    fits <- unique(unlist(lapply(c(given, listed), function(x) model_of(x)$id)))
    if (length(fits)) yield_basis(statistic_basis(value, fits, kind), value)
  })
}

# The ratings that a number was made of. Tables of results are built in too many ways to follow each
# cell, but a rating's digits are seldom another's.
number_names <- function(numbers) sprintf("%.12g", numbers[is.finite(numbers)])

remember_number <- function(numbers, keys) {
  for (name in if (length(keys) && length(numbers)) number_names(unclass(numbers))) {
    state$numbers[[name]] <- latest_keys(unique(c(state$numbers[[name]], keys)))
  }
}

# Those of `ratings` that are behind each finite one of `values`. NULL unless that is known of all.
ratings_behind <- function(values, ratings) {
  if (!is.numeric(values) || length(values) > most_ratings || !any(is.finite(values))) {
    return(NULL)
  }
  known <- mget(number_names(unclass(values)), state$numbers, ifnotfound = list(NULL))
  keys <- unlist(known, use.names = FALSE)
  owners <- rep(seq_along(known), lengths(known))[keys %in% ratings]
  keys <- keys[keys %in% ratings]
  if (length(unique(owners)) < length(known)) {
    return(NULL)
  }
  # Accuracies on other rows may be equal by chance, but hardly all of them.
  places <- key_places(keys)
  complete <- vapply(split(owners, places), function(x) length(unique(x)) == length(known), NA)
  kept <- !any(complete) | places %in% names(complete)[complete]
  unname(split(keys[kept], owners[kept]))
}

key_places <- function(keys) vapply(keys, function(key) gethash(state$keyed, key)$place %||% "", "")

# How many numbers one measure gave.
points_of <- function(key) gethash(state$keyed, key)$points
