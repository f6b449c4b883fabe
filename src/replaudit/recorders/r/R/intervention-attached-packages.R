# An author who ran the scripts in one session never saw that a later one lacks a library() call.

attached_ledger <- function() trace_path("files", "attached")

note_attached <- function() {
  own <- setdiff(rev(.packages()), c("base", getOption("defaultPackages")))
  if (length(own)) append_to("files/attached", charToRaw(paste0(own, "\n", collapse = "")))
}

# Loading a namespace to ask would register its methods.
exported_names <- function(package) {
  about <- system.file("Meta", "nsInfo.rds", package = package)
  if (!nzchar(about)) {
    return(NULL)
  }
  about <- readRDS(about)
  index <- system.file("R", paste0(package, ".rdx"), package = package)
  names <- if (nzchar(index)) names(readRDS(index)$variables)
  c(about$exports, unlist(lapply(about$exportPatterns, grep, names, value = TRUE)))
}

# For each name that the packages of earlier scripts export, the last of them to be attached.
earlier_exports <- function() {
  packages <- if (file.exists(attached_ledger())) unique(rev(readLines(attached_ledger())))
  exports <- lapply(packages, exported_names)
  stats::setNames(rep(as.character(packages), lengths(exports)), unlist(exports))
}

# A statement that loads packages or code may bring its functions itself.
lacking_packages <- function(code, env) {
  state$exports <- state$exports %||% earlier_exports()
  if (!length(state$exports) || any(c("library", "require", "source") %in% all.names(code))) {
    return(NULL)
  }
  called <- unlist(lapply(reached_code(code, env), unqualified_calls))
  called <- setdiff(intersect(called, names(state$exports)), changed_names(code))
  unique(state$exports[Filter(function(name) !exists(name, env), called)])
}

unqualified_calls <- function(code) {
  if (is.call(code)) {
    inner <- lapply(inner_calls(code), function(k) unqualified_calls(code[[k]]))
    c(if (is.symbol(code[[1L]])) as.character(code[[1L]]), unlist(inner))
  }
}

attach_lacking <- function(statement, env) {
  for (package in guarded(lacking_packages(statement$code, env))) {
    message <- sprintf("The package %s was attached, as an earlier script had done.", package)
    guarded(emit("intervention", list(message = message), place = statement_place(statement)))
    # At the end of the search path, it hides nothing that the script has attached itself.
    library(package, character.only = TRUE, pos = "Autoloads", warn.conflicts = FALSE)
  }
}
