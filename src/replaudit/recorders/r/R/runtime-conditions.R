# Errors and warnings, as plain Rscript would show them.

restate_error <- function(condition) {
  rescue(condition, sys.nframe())
  pass_missing_subscripts(sys.nframe())
  restated <- as_studys_own(condition)
  if (!is.null(restated)) stop(restated)
}

# In `x[i]`, a missing argument `i` is an empty subscript, but through a mask's dots it is an error.
pass_missing_subscripts <- function(handler) {
  frame <- sys.frame(handler - 1L - (call_name(sys.call(handler - 1L)) == ".handleSimpleError"))
  name <- if (is_recorders(frame)) parent.env(frame)$name
  if (!isTRUE(name %in% c("[", "[<-"))) {
    return()
  }
  codes <- dot_codes(frame)
  dots <- lapply(sprintf("..%d", seq_along(codes)), as.symbol)
  is_missing <- vapply(dots, function(dot) eval(call("missing", dot), frame), NA)
  if (any(is_missing & nzchar(as.character(codes)))) {
    dots[is_missing] <- list(substitute())
    names(dots) <- names(codes)
    stored <- if (name == "[<-") list(value = quote(value))
    again <- as.call(c(state$masks[[name]], quote(x), dots, stored))
    return_from(frame, eval(again, frame))
  }
}

# The condition with the study's call, if it names a frame of the recorder.
as_studys_own <- function(condition) {
  name <- call_name(conditionCall(condition))
  if (!name %in% c("run_statement", "original")) {
    return(NULL)
  }
  masked <- Filter(function(k) is_mask(sys.function(k)), seq_len(sys.nframe()))
  condition["call"] <- list(if (name == "original" && length(masked)) sys.call(max(masked)))
  condition
}

restate_warning <- function(condition) {
  restated <- as_studys_own(condition)
  if (is.null(restated) || is.null(findRestart("muffleWarning"))) {
    return()
  }
  warning(restated)
  invokeRestart("muffleWarning")
}

restaters <- list(restate_error, restate_warning)

defer_warning <- function(condition) {
  state$warned <- TRUE
  lend_missing_font(condition)
  if (grepl("did not deliver", conditionMessage(condition)[1L], fixed = TRUE)) note_lost_results()
  restate_warning(condition)
}

# Below the top level, R prints waiting warnings only as the sequel to an error.
print_warnings <- function() {
  if (!state$warned) {
    return()
  }
  state$warned <- FALSE
  target <- getConnection(sink.number(type = "message"))
  buffer <- rawConnection(raw(), "w")
  on.exit(close(buffer))
  sink(buffer, type = "message")
  .Internal(printDeferredWarnings())
  sink(target, type = "message")
  sequel <- gettext("In addition: ", domain = "R", trim = FALSE)
  text <- rawToChar(rawConnectionValue(buffer))
  cat(sub(sequel, "", text, fixed = TRUE, useBytes = TRUE), file = stderr())
}
