# purrr. It also maps functions that are not the study's, so its own counter gives the pass.

purrr_hooks <- function() {
  c(
    each(
      c("map_", "map2_", "pmap_"),
      hook(
        before = function(frame) {
          mark <- mark_of(frame)
          mark$callback <- TRUE
          mark$loop <- new_loop()
          mark$loop$counter <- function() get0("i", frame, inherits = FALSE)
          mark
        },
        when = is_called_for_study,
        after = function(value, frame, mark) {
          note_mapped(value, frame, mark$kept, get0(".x", frame, inherits = FALSE))
        }
      )
    ),
    list(
      call_with_cleanup = hook(before = function(frame) {
        mark <- find_mark("loop")
        if (identical(mark$frame, mark_of(frame)$caller)) {
          trace_lambda(mark$frame)
          if (mark$name == "map_") untag_argument(mark$frame, ".x", mark$frame$.f)
          mark$kept <- collect_results(".f")(mark$frame)
          vectors <- mget(c(".x", ".y", ".l"), mark$frame, ifnotfound = list(NULL))
          trace_elements(mark$frame, traced_leaves(vectors))
        }
      })
    )
  )
}

# A formula becomes a function out of the masks' reach.
trace_lambda <- function(frame) {
  f <- frame$.f
  if (inherits(f, "rlang_lambda_function") && is_studys_function(f)) {
    formulas <- written_calls(current_mark()$statement$code, "~")
    written <- Find(function(formula) identical(formula[[2L]], body(f)), formulas)
    if (!is.null(written)) {
      frame$.f <- make_function(call("function", formals(f), written[[2L]]), environment(f))
    }
  }
}

is_called_for_study <- function(frame, caller) {
  user <- get0(".purrr_user_env", frame)
  is.environment(user) && is_study(user)
}
