# rms. It picks a model's rows in modelData(), and not in model.frame().

rms_hooks <- function() {
  fits <- c("ols", "lrm", "orm", "cph", "psm", "Glm")
  c(
    each(fits, model_hook(note_rms_fit, understands = frame_arguments)),
    list(
      modelData = hook(keeps = c("data", "formula", "subset"), after = note_rms_rows),
      robcov = corrected_model_hook(NULL),
      bootcov = corrected_model_hook("bootstrap")
    )
  )
}

note_rms_rows <- function(value, frame, seen) {
  fitting <- find_mark("fitting")
  if (is.null(fitting) || !is.null(fitting$design)) {
    return()
  }
  data <- argument("data", frame)
  formula <- argument("formula", frame)
  if (!is.data.frame(data)) {
    found <- mget(all.vars(formula), environment(formula), ifnotfound = list(NULL), inherits = TRUE)
    data <- Find(is.data.frame, found) %||% list2DF(found[lengths(found) == max(lengths(found))])
  }
  positions <- positions_in(nrow(data), argument("subset", frame))
  omitted <- attr(value, "na.action")
  # Hmisc's na.delete() gives a report, of which the dropped rows are one part.
  omitted <- if (is.list(omitted)) omitted[["omit"]] else omitted
  if (length(omitted)) {
    positions <- positions[-omitted]
  }
  if (length(positions) == nrow(value)) {
    design <- kept_design(formula_design(formula, data), positions)
    fitting$design <- with_weights(design, value[["(weights)"]])
  }
}

note_rms_fit <- function(model, frame, mark) {
  if (inherits(model, "rms")) {
    summary <- function(model, fit) emit_summary(model, fit, rms_summary)
    settings <- call_settings(frame)
    fit <- note_fit(model, mark$name, mark$design, settings, NULL, summary = summary)
    tag_model_fields(model, fit)
  }
}

rms_summary <- function(model, estimates) {
  errors <- sqrt(diag(stats::vcov(model, intercepts = "all")))
  list(
    terms = names(estimates),
    estimates = estimates,
    errors = if (length(errors) >= length(estimates)) first(errors, length(estimates)),
    freedom = rms_freedom(model),
    kind = if (inherits(model, c("ols", "lrm")) && is.null(model$call$penalty)) "plain",
    statistics = list(r2 = unname(model$stats["R2"]))
  )
}

rms_freedom <- function(model) if (inherits(model, "ols")) model$df.residual else Inf

# These give the model back with another covariance matrix. Without a `kind`, its clusters tell.
corrected_model_hook <- function(kind) {
  hook(keeps = "fit", sealed = "fully", after = function(value, frame, seen) {
    emit_errors(argument("fit", frame), generic_name(frame), function(own) {
      code <- value$clusterInfo$name
      clusters <- if (length(code) == 1L) cluster_names(str2lang(code))
      found <- kind %||% if (is.null(code)) "robust" else "clustered"
      matrix_errors(value$var, own, found, clusters, rms_freedom(value))
    })
  })
}
