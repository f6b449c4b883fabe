# A package that the study ships is the study's code, though R would hide it in a namespace. So when
# it is loaded, its functions are defined again from their files, in a copy of that namespace.

watch_own_packages <- function() {
  for (entry in strsplit(Sys.getenv("REPLAUDIT_OWN_PACKAGES"), "\n", fixed = TRUE)[[1L]]) {
    watch_own_package(sub(" .*", "", entry), file.path(state$root, sub("^\\S+ ", "", entry), "R"))
  }
}

watch_own_package <- function(package, folder) {
  force(folder)
  setHook(packageEvent(package, "onLoad"), function(...) {
    namespace <- asNamespace(package)
    copy <- copy_of_namespace(namespace)
    for (file in list.files(folder, "[.][Rr]$", full.names = TRUE)) {
      define_again(load_script(file), namespace, copy)
    }
  })
}

# R knows a namespace by these two names, and code that has neither above it is the study's.
copy_of_namespace <- function(namespace) {
  copy <- list2env(as.list(parent.env(namespace), all.names = TRUE), parent = globalenv())
  names <- setdiff(names(namespace), c(".__NAMESPACE__.", ".packageName"))
  list2env(mget(names, namespace), copy)
}

# Only a function that the package still holds as its file wrote it is replaced.
define_again <- function(script, namespace, copy) {
  for (k in seq_along(script$code)) {
    code <- script$code[[k]]
    name <- assigned_name(code)
    if (is.null(name) || !is.call(code[[3L]]) || call_name(code[[3L]]) != "function") {
      next
    }
    held <- namespace[[name]]
    if (is.function(held) && identical(deparse(held), deparse(eval(code[[3L]], namespace)))) {
      attempt_statement(script, k, copy)
      rebind(name, copy[[name]], namespace)
    }
  }
}
