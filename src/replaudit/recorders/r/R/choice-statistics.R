# The p-values and criteria of fits, as the study takes them from a model or its summary.

# The kind of statistic in a part of a model, or in a column or part of its summary.
model_statistics <- c(
  stats::setNames(rep("criterion", 4L), c("aic", "aicc", "bic", "deviance")),
  coeftable = "p-value"
)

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
  named <- nzchar(kinds)
  parts <- lapply(kinds[named], function(kind) new_basis(as_keys(fits, kind)))
  names(parts) <- columns[named]
  if (depth > 1L && is.list(value)) {
    tables <- Filter(function(x) length(dim(x)) == 2L, .subset(value, !named))
    parts <- c(parts, compact(lapply(tables, named_statistics, fits, depth - 1L)))
  }
  if (length(parts)) list(parts = parts, columns = columns)
}

# The functions that give the statistics of fits, by package.
statistic_packages <- function() {
  tests <- list(
    base = "summary",
    stats = c(
      c("anova", "drop1", "add1", "confint", "confint.default", "vcov"),
      c("summary.lm", "summary.glm")
    ),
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
    (state$weighing || kind == "criterion") &&
      (is_study(caller) || any(c("FUN", ".f") %in% names(caller)) && !is_inside_model())
  }
  hook(when = asked, keeps = model_arguments, after = function(value, frame, seen) {
    given <- compact(lapply(model_arguments, argument, frame))
    # Only these are sure to have evaluated their `...`.
    if ((!length(given) || mark_of(frame)$name == "anova") && "..." %in% names(frame)) {
      given <- c(given, dots_of(frame, !nzchar(names(dot_codes(frame)) %||% "")))
    }
    listed <- unlist(Filter(function(x) is.list(x) && !is.object(x), given), recursive = FALSE)
    fits <- unique(unlist(lapply(c(given, listed), function(x) model_of(x)$id)))
    if (length(fits)) yield_basis(statistic_basis(value, fits, kind), value)
  })
}
