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

by_export <- function(packages) {
  exports <- lapply(packages, function(package) unique(exported_names(package)))
  stats::setNames(rep(as.character(packages), lengths(exports)), unlist(exports))
}

# For each name that the packages of earlier scripts export, the last of them to be attached.
earlier_exports <- function() {
  by_export(if (file.exists(attached_ledger())) unique(rev(readLines(attached_ledger()))))
}

# A script that has yet to run tells nothing of the order, so only one package may have the name.
later_packages <- function(statement, env) {
  state$attaching <- state$attaching %||% indexed_files(".attached")
  packages <- names(state$attaching)
  own <- packages[state$attaching == statement$script$file]
  # In `mgcv::gam(y ~ s(x))`, the package finds its own function.
  named <- all.names(statement$code)
  others <- setdiff(packages, c(own, .packages(), named))
  called <- if (length(others)) lacking_calls(statement$code, env)
  if (!length(called)) {
    return(NULL)
  }
  state$later_exports <- state$later_exports %||% by_export(unique(packages))
  offers <- state$later_exports[names(state$later_exports) %in% called]
  is_shared <- names(offers) %in% names(offers)[duplicated(names(offers))]
  needed <- unlist(lapply(reached_code(statement$code, env), free_names))
  intersect(offers[!is_shared & names(offers) %in% needed], others)
}

# A statement that loads packages or code may bring its functions itself.
lacking_calls <- function(code, env) {
  if (any(c("library", "require", "source") %in% all.names(code))) {
    return(NULL)
  }
  called <- unique(unlist(lapply(reached_code(code, env), unqualified_calls)))
  setdiff(Filter(function(name) !exists(name, env), called), changed_names(code))
}

earlier_packages <- function(statement, env) {
  state$exports <- state$exports %||% earlier_exports()
  called <- if (length(state$exports)) lacking_calls(statement$code, env)
  unique(state$exports[intersect(called, names(state$exports))])
}

unqualified_calls <- function(code) {
  if (is.call(code)) {
    inner <- lapply(inner_calls(code), function(k) unqualified_calls(code[[k]]))
    c(if (is.symbol(code[[1L]])) as.character(code[[1L]]), unlist(inner))
  }
}

attach_lacking <- function(statement, env) {
  attach_each(guarded(earlier_packages(statement, env)), "an earlier script had done", statement)
  attach_each(guarded(later_packages(statement, env)), "another script does", statement)
}

attach_each <- function(packages, why, statement) {
  for (package in packages) {
    message <- sprintf("The package %s was attached, as %s.", package, why)
    guarded(emit("intervention", list(message = message), place = statement_place(statement)))
    # At the end of the search path, it hides nothing that the script has attached itself.
    library(package, character.only = TRUE, pos = "Autoloads", warn.conflicts = FALSE)
    # Under another name, it does not keep a later library() from attaching it in front.
    lent <- as.environment(paste0("package:", package))
    attr(lent, "name") <- paste0("lent:", package)
  }
}
