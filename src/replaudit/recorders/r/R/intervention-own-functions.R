# An author who had run the file of functions by hand never saw that a script does not source it.

# Files of the study, each under a name that it defines or a package that it attaches.
indexed_files <- function(name) {
  index <- file.path(Sys.getenv("REPLAUDIT_CODE"), name)
  lines <- if (file.exists(index)) readLines(index, encoding = "UTF-8") else character()
  stats::setNames(sub("^\\S+ ", "", lines), sub(" .*", "", lines))
}

# A statement that loads packages or code may bring its functions itself.
lacking_files <- function(code, env) {
  state$defining <- state$defining %||% indexed_files(".functions")
  is_whole <- all(names(state$defining) %in% names(globalenv()))
  if (is_whole || any(c("library", "require", "source") %in% all.names(code))) {
    return(NULL)
  }
  reached <- reached_code(code, env)
  called <- intersect(names(state$defining), unlist(lapply(reached, unqualified_calls)))
  called <- Filter(function(name) !exists(name, env), called)
  needed <- setdiff(intersect(called, unlist(lapply(reached, free_names))), changed_names(code))
  unique(state$defining[needed])
}

define_lacking <- function(statement, env) {
  for (file in guarded(lacking_files(statement$code, env))) {
    message <- sprintf("This calls a function of %s, which had not been sourced, so it was.", file)
    guarded(emit("intervention", list(message = message), place = statement_place(statement)))
    state$defining <- state$defining[state$defining != file]
    own <- new.env(parent = globalenv())
    run_script(load_script(file.path(state$root, file)), own, printing = FALSE)
    # It replaces nothing that the script has defined itself.
    list2env(mget(setdiff(names(own), names(globalenv())), own), globalenv())
  }
}
