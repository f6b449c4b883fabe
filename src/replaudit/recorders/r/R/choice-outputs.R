# Ratings that are printed or written, and the bases that files carry from script to script.

showing_calls <- paste0(
  "^(print|cat|message|show|dput|saveRDS|save|fwrite|export|pander|glimpse|etable",
  "|stargazer|(tex|screen|html)reg|m(odel)?summary|tab_model|display|(gt|quick_|save_)\\w+)$",
  "|^(write|print\\.)"
)

changing_calls <- c("setorder", "setkey")

shows_per_place <- 200L

last_step <- function(code) if (call_name(code) %in% pipes) unpiped(code) else code

# A block that is captured has statements of its own.
is_showing <- function(code) {
  name <- call_name(last_step(code))
  grepl(showing_calls, name) ||
    name == "capture.output" && "file" %in% names(code) && !"{" %in% all.names(code)
}

# assign(), eval() and data.table change a variable without an assignment.
is_changing <- function(code) {
  if (call_name(code) %in% c("assign", "eval")) {
    return(if (call_name(code) == "eval") length(code) == 2L else length(code) > 2L)
  }
  call_name(code) %in% c(changing_calls, "[") &&
    length(code) > 2L &&
    is.symbol(code[[2L]]) &&
    (call_name(code) != "[" || ":=" %in% all.names(code))
}

# After a call that `is_showing()` or `is_changing()`.
note_finished <- function(code, env, value) {
  paths <- state$written_paths
  state$written_paths <- NULL
  at <- list(env = env)
  if (is_changing(code)) {
    return(note_changed(code, at))
  }
  basis <- basis_of(code, at)
  emit_shows(code, at, value)
  if (length(basis)) {
    given <- lapply(Filter(is.symbol, arguments_of(last_step(code))), value_of, at)
    open <- lapply(Filter(function(x) inherits(x, "file"), given), file_path)
    for (path in unique(c(paths, unlist(open)))) {
      save_basis(path, basis)
    }
  }
}

note_changed <- function(code, at) {
  if (call_name(code) == "eval") {
    return(note_evaluated(code, at))
  }
  assigns <- call_name(code) == "assign"
  name <- if (assigns) value_of(code[[2L]], at) else as.character(code[[2L]])
  if (is.character(name) && length(name) == 1L) {
    basis <- basis_of(if (assigns) code[[3L]] else code, at)
    env <- named_environment(if (assigns) arguments_of(code)[-(1:2)], at)
    set_basis(name, home_of(name, env), fitted_basis(basis, settled_variable(name, env)))
  }
}

note_printed <- function(code, env, value) {
  concerned <- if (is.call(code)) concerns_choices(code) else state$rated
  if (concerned && !is_showing(code)) emit_shows(code, list(env = env), value)
}

joining_calls <- c("cat", "message", "print", "writeLines", "paste", "paste0", "sprintf", "c")

# What is printed side by side is shown apart.
shown_pieces <- function(code) {
  if (!call_name(code) %in% joining_calls || !is.null(yield_of(code))) {
    return(list(code))
  }
  unlist(lapply(Filter(is.language, arguments_of(code)), shown_pieces), recursive = FALSE)
}

plot_classes <- c("ggplot", "gg", "trellis", "grob", "htmlwidget", "recordedplot")

# These models print their own p-values.
testing_classes <- c("fixest", "coxph", "rms", "lm_robust")

emit_shows <- function(code, at, value) {
  if (inherits(value, plot_classes)) {
    return()
  }
  own <- if (inherits(value, testing_classes)) as_keys(model_of(value)$id, "p-value")
  for (piece in shown_pieces(code)) {
    emit_show(unique(c(all_keys(basis_of(piece, at)), own)))
  }
}

# Whether a choice was among the ratings that are shown. The least p-value is no model that won.
singles_out <- function(choice, ratings) {
  about <- gethash(state$keyed, choice)
  is.null(about) ||
    any(about$among %/% 8 %in% (ratings %/% 8)) &&
      !(isTRUE(about$bound) && length(key_ids(about$among, "p-value")))
}

emit_show <- function(keys) {
  tests <- key_ids(keys, "p-value")
  scores <- key_ids(keys, "score")
  if (!length(c(scores, tests))) {
    return()
  }
  place <- current_place()
  key <- paste("show", place_key(place))
  state$reported[[key]] <- (state$reported[[key]] %||% 0L) + 1L
  if (state$reported[[key]] <= shows_per_place) {
    chosen <- Filter(function(key) singles_out(key, keys[!is_choice(keys)]), keys[is_choice(keys)])
    ids <- list(scores = scores, tests = tests, chosen = key_ids(chosen, "chosen"))
    emit("show", lapply(ids, function(x) as_array(sort(x))), place = place)
  }
}

# The study begins to write `path`. What goes into it is known once the call is over.
expect_basis <- function(path) {
  unlink(shared_path(path, c("basis", "parts")))
  state$written_paths <- first(unique(c(path, state$written_paths)), 1L)
}

# Python reads the plain record. R's own also keeps a saved list's parts apart.
save_basis <- function(path, basis) {
  keys <- all_keys(basis)
  lines <- vapply(key_kinds, function(kind) paste(c(kind, key_ids(keys, kind)), collapse = " "), "")
  dir.create(dirname(shared_path(path, "basis")), showWarnings = FALSE, recursive = TRUE)
  lines <- lines[lines != key_kinds]
  writeLines(lines, shared_path(path, "basis"))
  saveRDS(list(lines = unname(lines), basis = basis), shared_path(path, "parts"), compress = FALSE)
}

saved_basis <- function(path) {
  if (!file.exists(shared_path(path, "basis"))) {
    return(NULL)
  }
  state$choosing <- TRUE
  lines <- readLines(shared_path(path, "basis"))
  own <- if (file.exists(shared_path(path, "parts"))) readRDS(shared_path(path, "parts"))
  if (identical(own$lines, lines)) {
    return(own$basis)
  }
  words <- strsplit(lines, " ", fixed = TRUE)
  new_basis(unlist(lapply(words, function(x) as_keys(as.integer(x[-1L]), x[1L]))))
}

# load() assigns to the variables' own names.
restore_named_bases <- function(objects, path, env) {
  basis <- saved_basis(path)
  for (name in names(objects)) {
    set_basis(name, env, fitted_basis(basis$parts[[name]], objects[[name]]))
  }
}
