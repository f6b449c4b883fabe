# Keeps a fault of the recorder's from stopping the study's call.
#
# Where the study's code enters the recorder, the function that it enters names a `.spare` value and
# adds the `rescuers`. After a fault below it, that function writes a gap and returns the spare.
# This costs no frame, and unlike `guarded()` it lets the errors of the study's arguments through.

# `handler` is the number of the frame that R called with the error.
rescue <- function(error, handler = sys.nframe()) {
  force(handler)
  if (state$busy || inherits(error, "studys_error")) {
    return()
  }
  frames <- as.list(sys.frames())[seq_len(handler - 1L)]
  entry <- Position(function(env) exists(".spare", env, inherits = FALSE), frames, right = TRUE)
  if (!is.na(entry) && guarded(is_own_fault(entry, frames), FALSE)) {
    guarded(emit_fault(error))
    return_from(frames[[entry]], frames[[entry]]$.spare)
  }
}

return_from <- function(frame, value) do.call(return, list(value), quote = TRUE, envir = frame)

rescuers <- list(rescue)

# Whether all that runs above frame number `entry` is the recorder's work.
is_own_fault <- function(entry, frames) {
  names <- running_functions()
  parents <- sys.parents()
  last <- length(frames) - (names[length(frames)] == ".handleSimpleError")
  above <- seq.int(entry + 1L, length.out = max(last - entry, 0L))
  for (k in above) {
    is_called_from_outside <- parents[k] < entry || parents[k] == k
    is_evaluated_outside <- position_of(frames[[k]], c(globalenv(), frames[seq_len(entry)])) > 0L
    # The recorder calls stop() itself only to refuse on the study's behalf.
    is_refusal <- names[k] == "stop" && parents[k] > 0L && is_recorders(frames[[parents[k]]])
    if (is_called_from_outside || is_evaluated_outside || is_refusal) return(FALSE)
  }
  !"attempt_statement" %in% names[above] && !is_forcing_argument(parents[entry])
}

# An argument such as `d[[99]]` fails without a frame of its own. Only inspect() tells that a
# promise is being evaluated, by the lowest of its flags.
is_forcing_argument <- function(depth) {
  frame <- sys.frame(depth)
  names <- if (depth > 0L) intersect(names(formals(sys.function(depth))), names(frame))
  promises <- share_bindings(setdiff(as.character(names), "..."), frame, new.env(FALSE, emptyenv()))
  shown <- utils::capture.output(invisible(.Internal(inspect(promises, 2L, 1000L))))
  any(grepl("PROMSXP.*gp=0x1\\]", shown))
}
