# Paths that the study gives to functions of packages which the recorder does not know.
#
# A function is watched if the study's code gives it what may be a path, or if it is named like a
# reader or a writer. Its arguments are looked at only where that takes no more than pasting text.

most_paths <- 20L
path_making <- c("c", "paste", "paste0", "file.path", "sprintf", "here", "(", "$", "[[", "[")
# Names of columns hold dots too.
file_ending <- paste0(
  "[.]([a-z][a-z0-9]{0,3}|[A-Z]{1,4}|R(ds|da|md)|[Rr][Dd]ata|",
  "geojson|jsonl|parquet|feather|arrow|sas7bdat|sqlite|duckdb|fasta|nexus|graphml)$"
)
reader_words <- "(?<!sp|th)read|load|import(?!an)|open|include|parse|^from"
writer_words <- "write|save|export"

is_path_code <- function(code, variables) {
  if (is.character(code)) {
    return(any(grepl(file_ending, code, useBytes = TRUE) | is_absolute(code) & nchar(code) > 3L))
  }
  if (is.symbol(code)) {
    return(as.character(code) %in% variables)
  }
  call_name(code) %in% path_making && any(vapply(as.list(code)[-1L], is_path_code, NA, variables))
}

# The callees in some code that may take a path. Variables that may hold one are noted on the way.
path_takers <- function(code) {
  if (!is.call(code)) {
    return(NULL)
  }
  name <- call_name(code)
  has_path <- any(vapply(as.list(code)[-1L], is_path_code, NA, state$path_variables))
  if (has_path && name %in% c("<-", "=", "for")) {
    state$path_variables <- union(state$path_variables, all.vars(code[[2L]]))
  }
  is_named <- grepl(paste(reader_words, writer_words, sep = "|"), name, TRUE, perl = TRUE)
  own <- if (nzchar(name) && (has_path || is_named) && !exists(name, baseenv())) list(code[[1L]])
  c(own, unlist(lapply(inner_calls(code), function(k) path_takers(code[[k]]))))
}

note_path_takers <- function(script) {
  for (callee in setdiff(unique(unlist(lapply(script$code, path_takers))), state$path_takers)) {
    state$path_takers <- c(state$path_takers, callee)
    if (is.call(callee)) watch_path_taker(as.character(callee[[2L]]), as.character(callee[[3L]]))
  }
  state$attached_then <- NULL
}

# Called before each top-level statement, as the one before may have attached a package.
watch_attached_takers <- function() {
  state$attached_then <- search()
  for (name in as.character(Filter(is.symbol, state$path_takers))) {
    home <- environment(get0(name, parent.env(globalenv()), mode = "function") %||% c)
    if (isNamespace(home)) watch_path_taker(getNamespaceName(home), name)
  }
}

watch_path_taker <- function(package, name) {
  key <- paste(package, name)
  if (key %in% state$watched_takers || package %in% c("base", getOption("defaultPackages"))) {
    return()
  }
  state$watched_takers <- c(state$watched_takers, key)
  is_reader <- grepl(reader_words, name, ignore.case = TRUE, perl = TRUE)
  map <- if (grepl(writer_words, name, ignore.case = TRUE)) {
    foreign_output
  } else {
    # Any other function may be about to write a relative path.
    function(path) if (is_reader || is_foreign(path)) namesake_path(path) else respelled_path(path)
  }
  enter <- function() {
    frame <- parent.frame()
    caller <- parent.frame(2L)
    if (!state$busy && is_study(caller)) map_given_paths(frame, caller, map, is_reader)
  }
  watch_package(package, function() {
    held <- get0(name, asNamespace(package), inherits = FALSE)
    # The recorder's stand-ins have base above them.
    is_unknown <- typeof(held) == "closure" && is.null(gethash(state$unpatched, held)) &&
      !environmentName(topenv(environment(held), NULL)) %in% c("base", "R_GlobalEnv")
    if (is_unknown) each(name, function(code) with_mapping(code, enter, held))
  })
}

# A generic hands its methods the arguments as they were given, so it is called again.
with_mapping <- function(code, enter, original) {
  again <- function(mapped) {
    call <- match.call(original, sys.call(-1L), envir = parent.frame(2L))
    call[names(mapped)] <- mapped
    eval(call, parent.frame(2L))
  }
  test <- call("length", call("<-", quote(.mapped_paths), as.call(list(enter))))
  leave <- call("return", as.call(list(again, quote(.mapped_paths))))
  call("{", call("if", test, leave, quote(rm(.mapped_paths))), code)
}

# The arguments whose paths change, with their new values.
map_given_paths <- function(frame, caller, map, is_reader) {
  mapped <- list()
  for (name in setdiff(names(frame), "...")) {
    code <- if (is_given(name, frame)) do.call(substitute, list(as.symbol(name), frame))
    if (is.call(code) && !all(called_names(code) %in% c(path_making, "::"))) next
    path <- if (is.symbol(code)) peek_variable(as.character(code), caller) else code
    if (is.call(path) && is.call(code)) path <- eval_quietly(code, caller)
    if (is.character(path) && length(path) <= most_paths && !is.object(path)) {
      found <- shielded(map_paths(path, map), path)
      if (!identical(found, path)) mapped[[name]] <- found
      if (is_reader && length(found) == 1L && is_absent(found)) frame$.absent_path <- found
    }
  }
  mapped
}

is_absent <- function(path) {
  is_mappable(path) && grepl("^([.]{0,2}|~|[A-Za-z]:)/.+/", path) && !file.exists(path)
}

# Some readers take a path that does not exist for the text to read, and fail on that.
absent_path <- function() first(unlist(lapply(sys.frames(), `[[`, ".absent_path")), 1L)

# The function may take the text for something else, so only a file of that very name will do.
namesake_path <- function(path) {
  if (is_at_hand(path) || is_url(path)) {
    return(path)
  }
  found <- if (grepl(file_ending, path)) guarded(find_files(path))
  if (!length(found) && is_absolute(path) && length(path_parts(path)) > 1L) {
    found <- guarded(Filter(dir.exists, local_place(path)))
  }
  is_same <- length(found) == 1L && (dir.exists(found) || file_name(found) == file_name(path))
  if (is_same) settle_path(path, found) else path
}

respelled_path <- function(path) if (grepl(file_ending, path)) tested_path(path) else path

foreign_output <- function(path) {
  if (grepl(file_ending, path) && grepl("[/\\\\]", path)) output_path(path) else path
}
