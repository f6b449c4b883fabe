# foreach. Its loop is in hot-callbacks.R.

foreach_hooks <- function() {
  list(foreach = prologue(know_masked_combiners), callCombine = prologue(settle_before_combining))
}

# It combines many results at a time only if it knows the function for c(), rbind() or cbind().
know_masked_combiners <- function(frame, caller) {
  is_open <- is_given(".combine", frame) && !is_given(".multicombine", frame)
  if (is_open && position_of(frame$.combine, compact(state$masks[c("c", "rbind", "cbind")]))) {
    frame$.multicombine <- TRUE
  }
}

# The results so far must have their tags by then.
settle_before_combining <- function(frame, caller) {
  if (!state$plain && length(state$released) && is_kept(state$released[[1L]]$watch$sites$result)) {
    frame$eval <- function(expr, envir) {
      end_stretches()
      eval(expr, envir)
    }
  }
}
