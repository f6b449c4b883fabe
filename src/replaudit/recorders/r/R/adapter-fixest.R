# fixest. One call may give several models, and each says which of the table's rows it kept.

fixest_hooks <- function() {
  fits <- c("feols", "feglm", "fepois", "femlm", "fenegbin", "feNmlm")
  understands <- c(
    c(frame_arguments, "fml", "split", "fsplit", "split.keep", "split.drop", "panel.id"),
    c("cluster", "vcov", "start", "etastart", "mustart")
  )
  c(
    each(fits, model_hook(note_fixest, "data", sealed = "fully", understands = understands)),
    list(
      "[[.fixest_multi" = accept_passed_index,
      # predict() frames the fit's own data here, and that frame must not pass for the new rows.
      fixest_model_matrix_extra = hook(before = collect_model_frame),
      # etable(), se(), confint() and the others all come through one of these two.
      summary.fixest = hook(function(value, frame, seen) {
        emit_errors(value, "summary", function(own) fixest_errors(value))
      }),
      vcov.fixest = hook(note_fixest_covariance, keeps = "object")
    )
  )
}

# It demands an index that is written in the call ("mbt"), and the mask of `[[` passes on `...`.
accept_passed_index <- function(code) {
  for (k in seq_along(code)) {
    if (is.call(code[[k]])) {
      code[[k]] <- accept_passed_index(code[[k]])
    } else if (is.character(code[[k]])) {
      code[[k]] <- sub(" mbt$", "", code[[k]])
    }
  }
  code
}

note_fixest <- function(value, frame, mark) {
  data <- argument("data", frame)
  if (!is.data.frame(data) && is.data.frame(argument("fml", frame))) {
    data <- argument("fml", frame)
  }
  models <- if (inherits(value, "fixest_multi")) columns_of(value) else list(value)
  for (model in Filter(function(model) inherits(model, "fixest"), models)) {
    design <- fixest_design(model, data, mark$caller)
    # A lean model has forgotten its weights, though none of them was zero.
    weights <- model[["weights"]] %||% if (!is.null(model$call$weights)) rep(1, model$nobs)
    note_called_fit(model, model$method, with_weights(design, weights), frame)
  }
}

fixest_design <- function(model, data, env) {
  if (!identical(NROW(data), as.integer(model$nobs_origin))) {
    return(NULL)
  }
  parts <- model$fml_all
  more <- unlist(lapply(compact(parts[c("fixef", "iv")]), function(part) as.list(part)[-1L]))
  more <- lapply(unique(unlist(lapply(more, all.vars))), as.symbol)
  model$lean <- NULL
  rows <- fixest::obs(model)
  if (length(rows) == model$nobs) kept_design(formula_design(parts$linear, data, env, more), rows)
}

fixest_summary <- function(model) {
  statistics <- list(observations = model$nobs)
  if (model$method == "feols") {
    shares <- as.list(fixest::r2(model, c("r2", "ar2", "wr2")))
    statistics[c("r2", "adjusted r2", "within r2")] <- shares
  } else {
    statistics$`pseudo r2` <- model[["pseudo_r2"]]
  }
  # Before version 0.13, a fit may leave its default errors to summary().
  summarised <- if (isTRUE(model[["summary"]])) model else summary(model)
  c(fixest_errors(summarised), list(statistics = c(statistics, likelihood_statistics(model))))
}

fixest_errors <- function(model) {
  table <- model$coeftable
  freedom <- if (colnames(table)[3L] == "t value") attr(model$cov.scaled, "df.t")
  c(table_errors(table, freedom), list(p = table[, 4L]), fixest_kind(fixest_label(table)))
}

note_fixest_covariance <- function(value, frame, seen) {
  if (identical(topenv(mark_of(frame)$caller), topenv(frame)) && !is.null(fixest_label(value))) {
    return()
  }
  emit_errors(argument("object", frame), "vcov", function(own) {
    how <- fixest_kind(fixest_label(value) %||% frame$vcov_select$vcov_label)
    matrix_errors(value, own, how$kind, how$clusters, attr(value, "df.t"))
  })
}

fixest_label <- function(x) attr(x, "vcov_type", TRUE) %||% attr(x, "type", TRUE)

fixest_kinds <- c(
  plain = "^(IID|Standard)$",
  robust = "^(Heteroskedasticity|HC[0-9])",
  clustered = "^(Clustered|(Two|Three|Four)-way)",
  hac = "^(Newey-West|Driscoll-Kraay|Conley)"
)

# A label reads like "Clustered (firm & year)".
fixest_kind <- function(label) {
  kind <- names(Filter(function(pattern) isTRUE(grepl(pattern, label)), fixest_kinds))
  named <- identical(kind, "clustered") && grepl("(", label, fixed = TRUE)
  clusters <- if (named) strsplit(sub("^[^(]*[(](.*)[)]$", "\\1", label), " & ")[[1L]]
  list(kind = if (length(kind)) kind, clusters = clusters)
}
