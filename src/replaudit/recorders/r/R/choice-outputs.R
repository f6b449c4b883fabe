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

# data.table changes a variable without an assignment.
is_changing <- function(code) {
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
  basis <- if (concerns_choices(code)) basis_of(code, at)
  if (is_changing(code)) {
    name <- as.character(code[[2L]])
    return(set_basis(name, home_of(name, env), fitted_basis(basis, settled_variable(name, env))))
  }
  emit_show(basis, value)
  if (length(basis)) {
    given <- lapply(Filter(is.symbol, arguments_of(last_step(code))), value_of, at)
    open <- lapply(Filter(function(x) inherits(x, "file"), given), file_path)
    for (path in unique(c(paths, unlist(open)))) {
      save_basis(path, basis)
    }
  }
}

note_printed <- function(code, env, value) {
  if (!is_showing(code)) {
    concerned <- if (is.call(code)) concerns_choices(code) else state$rated
    emit_show(if (concerned) basis_of(code, list(env = env)), value)
  }
}

plot_classes <- c("ggplot", "gg", "trellis", "grob", "htmlwidget", "recordedplot")

# These models print their own p-values.
testing_classes <- c("fixest", "coxph", "rms", "lm_robust")

emit_show <- function(basis, value) {
  keys <- all_keys(basis)
  tests <- c(key_ids(keys, "p-value"), if (inherits(value, testing_classes)) model_of(value)$id)
  scores <- key_ids(keys, "score")
  if (!length(c(scores, tests)) || inherits(value, plot_classes)) {
    return()
  }
  place <- current_place()
  key <- paste("show", place_key(place))
  state$reported[[key]] <- (state$reported[[key]] %||% 0L) + 1L
  if (state$reported[[key]] <= shows_per_place) {
    ids <- list(scores = scores, tests = unique(tests), chosen = key_ids(keys, "chosen"))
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
