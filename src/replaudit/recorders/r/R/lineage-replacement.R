# Before `x[i] <- v` or `names(x) <- v`, R swaps a shared vector for a copy, and the replacement
# function sees only the copy. So the traced originals are set aside just before the assignment.

# This runs outside the guard, as it may be the first use of an argument. That must wait if the
# statement draws, or the order of the draws could change.
keep_originals <- function(paths, env) {
  mark <- current_mark()
  if (is.null(mark)) {
    return()
  }
  statement <- mark$statement
  statement$draws <- statement$draws %||%
    any(c("sample", generators) %in% all.names(statement$code))
  if (statement$draws && is_open_argument(as.character(paths[[length(paths)]])[1L], env)) {
    return()
  }
  originals <- lapply(paths, follow_path, env)
  mark$originals <- Filter(function(x) !is.null(gethash(state$tags, x)), originals)
}

trace_copy <- function(x) {
  originals <- current_mark()$originals
  original <- Find(function(original) identical(original, x), originals)
  if (!is.null(original)) set_tag(x, tag_of(original))
}

# For `names(d$x)[1] <- v`, these are `d$x` and `d`.
replaced_paths <- function(code) {
  paths <- list()
  target <- code[[2L]]
  while (is.call(target) && length(target) > 1L) {
    target <- target[[2L]]
    if (is.symbol(target) || call_name(target) %in% c("$", "[[")) paths <- c(paths, target)
  }
  paths
}

# The value of a variable or of a part of a list, found without running any of the study's code.
follow_path <- function(path, env) {
  if (is.symbol(path)) {
    return(get0(as.character(path), env))
  }
  if (!call_name(path) %in% c("$", "[[")) {
    return(NULL)
  }
  whole <- follow_path(path[[2L]], env)
  key <- path[[length(path)]]
  key <- if (call_name(path) == "$") {
    as.character(key)
  } else if (is.atomic(key)) {
    key
  } else {
    follow_path(key, env)
  }
  if (length(key) != 1L || !is.list(whole) && !is.environment(whole)) {
    return(NULL)
  }
  if (is.character(key) || is.numeric(key) && key %in% seq_along(whole)) .subset2(whole, key)
}

# A mask has to copy the vector that it changes, which would make a loop that fills a long one
# quadratic. So if nothing in `x[i] <- v` is traced, the mask steps aside for that one write.
shortest_plain_write <- 1000L

is_cell_write <- function(code) {
  target <- code[[2L]]
  call_name(code) != "<<-" &&
    call_name(target) == "[" &&
    is.symbol(target[[2L]]) &&
    all(called_names(target) %in% c("[", "(", ":", operators))
}

prepare_cell_write <- function(name, indices, env) {
  mark <- current_mark()
  if (is.null(mark)) {
    return()
  }
  plain <- identical(env, mark$env) && is_untraced(name, mark) && is_long(get0(name, env))
  for (index in indices) {
    plain <- plain && is_untraced(index, mark)
  }
  mark$plain_write <- plain
  if (!plain && state$held > 0) keep_originals(list(as.symbol(name)), env)
}

is_long <- function(x) is.atomic(x) && !is.object(x) && length(x) >= shortest_plain_write

# Asking whether a variable is an open argument makes R copy it too, so a frame asks once.
is_untraced <- function(name, mark) {
  if (!any(mark$settled == name)) {
    if (is_open_argument(name, mark$env)) {
      return(FALSE)
    }
    mark$settled <- c(mark$settled, name)
  }
  is.null(gethash(state$tags, get0(name, mark$env)))
}

begin_plain_write <- function(untraced) {
  mark <- current_mark()
  if (isTRUE(mark$plain_write)) {
    mark$plain_write <- NULL
    state$writing <- untraced && is.null(state$decision)
    if (state$writing) assign("[<-", `[<-`, .AutoloadEnv)
  }
}

# After the write, or before the next statement if it failed.
end_plain_write <- function() {
  state$writing <- FALSE
  assign("[<-", state$masks[["[<-"]], .AutoloadEnv)
}
