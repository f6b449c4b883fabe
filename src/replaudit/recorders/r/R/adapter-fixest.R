# fixest. One call may give several models, and each says which of the table's rows it kept.

fixest_hooks <- function() {
  fits <- c("feols", "feglm", "fepois", "femlm", "fenegbin", "feNmlm")
  understands <- c(
    c(frame_arguments, "fml", "split", "fsplit", "split.keep", "split.drop", "panel.id"),
    c("cluster", "vcov", "start", "etastart", "mustart")
  )
  c(
    each(fits, model_hook(note_fixest, "data", sealed = "fully", understands = understands)),
    list("[[.fixest_multi" = accept_passed_index)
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
    note_called_fit(model, model$method, with_weights(design, model[["weights"]]), frame)
  }
}

fixest_design <- function(model, data, env) {
  if (isTRUE(model$lean) || !identical(NROW(data), as.integer(model$nobs_origin))) {
    return(NULL)
  }
  parts <- model$fml_all
  more <- unlist(lapply(compact(parts[c("fixef", "iv")]), function(part) as.list(part)[-1L]))
  more <- lapply(unique(unlist(lapply(more, all.vars))), as.symbol)
  rows <- fixest::obs(model)
  if (length(rows) == model$nobs) kept_design(formula_design(parts$linear, data, env, more), rows)
}
