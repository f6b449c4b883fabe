# The ways in which a script asks where it is. Most of them work only under source(), in RStudio or
# under knitr, and the others would find the launcher.

# The scripts whose top level is running, innermost first.
running_scripts <- function() {
  lapply(find_marks("runs_script"), function(mark) mark$statement$script)
}

running_script <- function(script = running_scripts()[[1L]]) {
  intervene("The script asked where it is, and was given its place in the study.")
  file.path(state$root, script$file)
}

running_folder <- function(...) dirname(running_script())

project_folder <- function() {
  folder <- dirname(file.path(state$root, state$entry))
  while (is_inside(folder) && folder != state$root) {
    if (length(list.files(folder, "[.](Rproj|here)$", all.files = TRUE))) {
      return(folder)
    }
    folder <- dirname(folder)
  }
  state$root
}

place_finders <- function() {
  script <- function(...) running_script()
  beside <- function(...) file.path(running_folder(), ...)
  # As in rprojroot, a path that is absolute already is left so.
  in_project <- function(...) {
    if (...length() && all(is_absolute(..1))) file.path(...) else file.path(project_folder(), ...)
  }
  contexts <- c("getActiveDocumentContext", "getSourceEditorContext")
  list(
    here = list(here = in_project, i_am = function(...) invisible(project_folder())),
    this.path = c(
      each(c("this.path", "sys.path", "try.this.path"), script),
      each(c("this.dir", "sys.dir"), running_folder),
      list(here = beside, ici = beside, this.proj = in_project)
    ),
    rprojroot = list(thisfile = script, find_rstudio_root_file = in_project),
    whereami = list(thisfile = script),
    kimisc = list(thisfile = script),
    scriptName = list(current_filename = script),
    funr = list(sys.script = script, get_script_path = running_folder),
    knitr = list(current_input = function(dir = FALSE) {
      document <- Find(function(each) !grepl("[.][rR]$", each$file), running_scripts())
      if (!is.null(document)) (if (dir) identity else basename)(running_script(document))
    }),
    rstudioapi = c(
      each(contexts, function(...) list(path = running_script())),
      each(c("selectFile", "selectDirectory"), file_chooser),
      list(
        documentPath = script,
        getActiveProject = function() {
          intervene("RStudio is not running, so the study's folder was given as its project.")
          project_folder()
        }
      )
    )
  )
}

# The study's functions have no source references, which is where these would look.
source_reference_hook <- function(part) {
  hook(when = from_study, after = function(value, frame, seen) {
    script <- current_mark()$statement$script
    if (!any(nzchar(value))) answer_with(frame, part(running_script(script), frame))
  })
}

# Code that only tests `ofile` wants to know whether it was sourced, and must go on hearing no.
seeks_ofile <- function(names) "ofile" %in% names && any(c("dirname", "normalizePath") %in% names)

# source() has its file in the variable `ofile`. A script looks for that two frames up, which is the
# `frame` that runs its statement, or in the first frame of all.
offer_ofile <- function(script, frame) {
  makeActiveBinding("ofile", function() give_ofile(script), frame)
  if (!exists("ofile", sys.frame(1L), inherits = FALSE)) {
    makeActiveBinding("ofile", function() give_ofile(first_sourced()), sys.frame(1L))
  }
}

give_ofile <- function(script) {
  if (!state$busy) running_script(script)
}

# A master that does not ask was started as a script, and the first frame is that of its source().
first_sourced <- function() {
  scripts <- rev(running_scripts())
  scripts[[if (isTRUE(scripts[[1L]]$seeks_ofile)) 1L else min(2L, length(scripts))]]
}
