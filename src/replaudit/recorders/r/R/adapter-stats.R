# stats: model frames, linear models, the generics for predictions, and the random generators.

generators <- c(
  "runif",
  "rnorm",
  "rbinom",
  "rpois",
  "rexp",
  "rgamma",
  "rbeta",
  "rt",
  "rchisq",
  "rlogis",
  "rlnorm",
  "rweibull",
  "rnbinom",
  "rgeom",
  "rcauchy",
  "rmultinom"
)

stats_hooks <- function() {
  bounds <- c("start", "lower", "upper")
  c(
    sapply(c("lm", "glm", "aov", "loess"), estimator_hook, simplify = FALSE),
    sapply(c("lm.fit", "glm.fit"), bare_fit_hook, simplify = FALSE),
    sapply(generators, generator_hook, simplify = FALSE),
    series_functions(),
    series_models(),
    each(c("plogis", "pnorm"), rowwise_hook("q")),
    each(c("qlogis", "qnorm"), rowwise_hook("p")),
    each(c("relevel", "reorder"), rowwise_hook("x")),
    each(c("mad", "IQR", "cov", "quantile.default"), spread_hook()),
    each(c("fitted", "fitted.values"), own_rows_hook(NULL)),
    each(c("residuals", "resid"), own_rows_hook("residual")),
    list(
      predict = hook(note_predictions, collect_model_frame, keeps = "object", sealed = TRUE),
      predict.lm = predict_method_hook(),
      predict.glm = predict_method_hook(),
      ave = ave_hook(),
      poly = hook(note_polynomial, when = from_study, keeps = c("x", "coefs")),
      prcomp.default = components_hook("prcomp", "x"),
      prcomp.formula = components_hook("prcomp", "x"),
      princomp.default = components_hook("princomp", "scores"),
      princomp.formula = components_hook("princomp", "scores"),
      filter = smoothing_hook("x", function(frame) {
        middle <- if (frame$sides == 2L) length(frame$filter) %/% 2L else 0L
        if (frame$method == "recursive") 0L else middle + 1L - match(TRUE, frame$filter != 0, 1L)
      }),
      approx = hook(note_interpolation, when = from_study, keeps = c("x", "y", "xout")),
      nls = model_hook(note_nonlinear, collects = TRUE, understands = c(frame_arguments, bounds)),
      smooth.spline = model_hook(note_spline, c("x", "y")),
      ppr.default = bare_fit_hook("ppr", "ww"),
      kmeans = hook(note_clusters, when = from_study, keeps = "x"),
      step = stepwise_hook("step"),
      t.test.default = test_hook("t.test"),
      t.test.formula = test_hook("t.test", NULL),
      wilcox.test.default = test_hook("wilcox.test"),
      wilcox.test.formula = test_hook("wilcox.test", NULL),
      kruskal.test.formula = test_hook("kruskal.test", NULL),
      chisq.test = test_hook("chisq.test"),
      fisher.test = test_hook("fisher.test"),
      setNames = rowwise_hook("object"),
      coef = hook(when = from_study, after = function(value, frame, seen) {
        fit <- model_of(frame$object)
        if (!is.null(fit)) set_tag(value, list(fit = fit$id))
      }),
      model.frame.default = hook(note_model_frame, keeps = "data"),
      model.matrix.default = hook(note_model_matrix, collect_model_frame, when = outside_models),
      model.response = hook(when = from_study, after = function(value, frame, seen) {
        set_tag(value, tag_of(.subset2(frame$data, 1L)))
      }),
      na.omit.default = hook(note_omitted, needs = "object", when = is_tagged("object")),
      aggregate.data.frame = grouped_hook(
        hook(note_aggregate, needs = c("x", "FUN", "by"), keeps = c("x", "by")),
        function(frame) is.list(frame$by) && applies_untraced(frame, frame$x, frame$by)
      ),
      reshape = hook(note_reshape, keeps = "data"),
      cor = hook(note_correlation, when = correlates_for_study, keeps = c("x", "y")),
      cor.test.default = hook(keeps = c("x", "y"), after = function(value, frame, seen) {
        given <- lapply(c("x", "y"), traced_argument, frame)
        score_pair("correlation", value$estimate, given)
        note_test("cor.test", given)
      }),
      ftable.default = hook(when = from_study, after = function(value, frame, seen) {
        score_pair("crosstab", NULL, Filter(Negate(is.table), frame$args))
      }),
      rstandard.lm = hook(note_predictive_residuals, when = from_study),
      var = spread_hook("variance"),
      sd = spread_hook("sd"),
      xtabs = model_frame_hook(when = from_study, function(value, frame, data) {
        score_pair("crosstab", NULL, list(data))
      }),
      median.default = reduction_hook("median"),
      weighted.mean.default = reduction_hook("weighted mean")
    )
  )
}

# Many libraries call these for ends of their own.
bare_fit_hook <- function(name, understands = "offset") {
  fitting <- estimator_hook(name, understands, x = "x", y = "y")
  fitting$when <- from_study
  fitting
}

# Its model frame has no response, and holds each variable of the formula that has rows.
note_nonlinear <- function(model, frame, mark) {
  formula <- frame$formula
  data <- mark$model_frame
  sides <- lapply(as.list(formula)[-1L], function(side) intersect(all.vars(side), names(data)))
  design <- table_design(data, sides[[1L]], sides[[2L]])
  design <- with_weights(design, data[["(weights)"]])
  note_fit(model, "nls", design, c(deparse1(formula), call_settings(frame)), NULL)
}

# It keeps its own rows sorted, and without repeats.
note_spline <- function(model, frame, mark) {
  design <- given_design("x", "y", frame)
  if (!is.null(design)) {
    note_fit(model, "smooth.spline", design, call_settings(frame), NULL, "unknown")
  }
}

# A hook for a function whose result has an element for each element of its arguments `names`.
rowwise_hook <- function(names, rule = map_elements) {
  hook(when = from_study, keeps = names, after = function(value, frame, seen) {
    arguments <- lapply(names, traced_argument, frame)
    set_tag(value, rule(value, arguments, mark_of(frame)$name))
  })
}

# sapply(x, cor, y) and apply(x, 2, cor, y) call on the study's behalf.
correlates_for_study <- function(frame, caller) {
  is_study(caller) || exists("FUN", caller, inherits = FALSE) && outside_models(frame, caller)
}

note_correlation <- function(value, frame, seen) {
  given <- compact(lapply(c("x", "y"), traced_argument, frame))
  if (length(value) == 1L && is_study(mark_of(frame)$caller)) {
    score_pair("correlation", value, given)
  } else {
    parts <- unlist(lapply(given, parts_of), recursive = FALSE)
    note_meeting(parts)
    if (length(value) > 1L) emit_ranking("cor", Filter(has_rows, parts), "correlation")
  }
  # Simulated columns may be chosen by this, before anything else has given their rows ids.
  if (length(given) == 2L && length(value) > 1L && is_study(mark_of(frame)$caller)) {
    Map(ensure_source, given, c("x", "y"))
  }
  note_test("cor", given)
}

# The spread of errors is a score too, if it has a name as a `reduction`.
spread_hook <- function(reduction = NULL) {
  hook(when = reduces_for_study, keeps = "x", after = function(value, frame, seen) {
    x <- traced_argument("x", frame)
    if (!is.null(reduction) && is_study(mark_of(frame)$caller) && length(value) == 1L) {
      score_reduction(value, x, reduction)
    }
    note_reduction(value, generic_name(frame), x)
  })
}

reduction_hook <- function(kind) {
  hook(
    needs = "x",
    when = may_be_scored,
    before = function(frame) traced_argument("x", frame),
    after = function(value, frame, x) {
      score_reduction(value, x, kind)
      note_reduction(value, generic_name(frame), x)
    }
  )
}

note_omitted <- function(value, frame, x) {
  omitted <- attr(value, "na.action")
  if (length(omitted)) set_tag(value, take_rows(tag_of(x), seq_len(row_count(x))[-omitted]))
}

note_aggregate <- function(value, frame, seen) {
  x <- argument("x", frame)
  by <- argument("by", frame)
  if (!is.list(by) || !length(traced_leaves(x))) {
    return()
  }
  keys <- stats::setNames(columns_of(by), names(value)[seq_along(by)])
  input <- c(keys, columns_of(x))
  note_groups_by_key(value, list2DF(input), keys, as.list(names(value)))
}

note_reshape <- function(value, frame, seen) {
  data <- argument("data", frame)
  long <- attr(value, "reshapeLong")
  wide <- attr(value, "reshapeWide")
  if (frame$direction == "long" && !is.null(long)) {
    times <- length(long$varying[[1L]])
    note_lengthened(value, data, rep(seq_len(nrow(data)), times))
  } else if (!is.null(wide)) {
    note_widened(value, data, wide$idvar, wide$v.names)
  }
}
