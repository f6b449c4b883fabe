# Stand-ins for calls that need a network, a screen, a person or Windows. They serve whether or not
# their package is installed.

skipping_stand_in <- function(what, reason, value = NULL) {
  force(what)
  force(reason)
  function(...) {
    intervene(sprintf("%s() was skipped, as %s.", what, reason))
    invisible(value)
  }
}

skip_all <- function(names, reason, value = NULL) {
  sapply(names, skipping_stand_in, reason, value, simplify = FALSE)
}

installers <- function(...) skip_all(c(...), "packages are installed before the run")

typesetters <- function(...) skip_all(c(...), "typesetting computes no result")

prompts <- function(..., value = NULL) skip_all(c(...), "nobody is at the screen", value)

screen_device <- function(...) {
  intervene("A screen device was replaced by one that discards its plots.")
  grDevices::pdf(NULL)
}

# At a desk, the window of an earlier plot is open. A try() may be how the study counts its devices.
close_no_device <- function(frame, caller) {
  is_bare <- !is_given("which", frame) && !"tryCatch" %in% running_functions()
  if (is_bare && grDevices::dev.cur() == 1L) {
    intervene("dev.off() was skipped, as no device was open.")
    answer(grDevices::dev.cur())
  }
}

file_chooser <- function(...) {
  stop(
    "The code needs a user to choose a file, and does not name which one.",
    call. = FALSE
  )
}

# Windows' shell() runs a command as system() does, and a few commands only serve its console.
windows_shell <- function(cmd, ..., intern = FALSE, wait = TRUE) {
  if (grepl("^\\s*(cls|pause|start)\\b", cmd, ignore.case = TRUE)) {
    return(skipping_stand_in("shell", "its command is for the console of Windows", 0L)())
  }
  intervene("shell() is for Windows, so its command was given to system().")
  system(cmd, intern = intern, wait = wait)
}

silent_progress_bar <- function(...) {
  intervene("A progress bar of Windows was not shown.")
  utils::txtProgressBar(char = " ", width = 1L, file = stderr())
}

load_each <- function(..., char = NULL, character.only = FALSE) { # nolint: object_name_linter.
  intervene("Its packages were loaded without installing any.")
  codes <- dot_codes(environment())
  codes <- codes[!nzchar(names(codes) %||% character(length(codes)))]
  attach_all(char %||% if (character.only) ..1 else as.character(codes))
}

load_dated <- function(pkg, ...) {
  intervene("groundhog.library() loaded the installed versions of its packages.")
  code <- substitute(pkg)
  names <- if (is.symbol(code) && !exists(as.character(code), parent.frame())) code else pkg
  attach_all(as.character(names))
}

attach_all <- function(packages) for (name in packages) library(name, character.only = TRUE)

stand_ins <- function() {
  sources <- paste0("install_", c("github", "gitlab", "bitbucket", "git", "url", "local"))
  remote <- installers(sources, "install_version", "install_cran", "install_deps", "install_bioc")
  list(
    base = c(prompts("readline", value = ""), list(file.choose = file_chooser)),
    utils = c(
      installers("install.packages", "update.packages", "remove.packages", "chooseCRANmirror"),
      skip_all(c("memory.limit", "memory.size"), "it is for Windows", Inf),
      prompts("View", "fix", "help", "?", "help.search", "browseURL", "file.edit", "vignette"),
      list(edit = function(name = NULL, ...) prompts("edit", value = name)$edit())
    ),
    grDevices = each(c("x11", "X11", "quartz", "dev.new"), screen_device),
    remotes = remote,
    devtools = c(remote, installers("install")),
    pak = installers("pak", "pkg_install"),
    BiocManager = installers("install"),
    renv = installers("restore", "install", "init", "activate", "snapshot"),
    pacman = c(installers("p_install", "p_install_gh", "p_update"), list(p_load = load_each)),
    groundhog = c(
      installers("set.groundhog.folder", "meta.groundhog"),
      list(groundhog.library = load_dated)
    ),
    checkpoint = installers("checkpoint"),
    librarian = list(shelf = load_each),
    tinytex = c(
      typesetters("pdflatex", "xelatex", "lualatex", "latexmk"), installers("install_tinytex")
    ),
    tools = typesetters("texi2pdf", "texi2dvi"),
    rmarkdown = list(render = render_document),
    quarto = list(quarto_render = render_document),
    knitr = c(
      each(c("knit2pdf", "knit2html"), render_document),
      list(knit_exit = leave_document, read_chunk = read_chunks)
    )
  )
}

pandoc_to <- function() {
  settings <- state$knitting$settings
  settings$rmarkdown.pandoc.to %||% settings$out.format %||% ""
}

# What a study needs of a package that is not installed.
spare_packages <- function() {
  list(
    knitr = list(
      knit = render_document,
      is_latex_output = function() pandoc_to() %in% c("latex", "beamer"),
      is_html_output = function(...) pandoc_to() == "html",
      opts_chunk = option_store(),
      opts_knit = option_store(),
      opts_current = option_store(),
      knit_hooks = option_store(),
      kable = function(x, ...) x,
      include_graphics = function(...) invisible()
    ),
    rstudioapi = each(c("isAvailable", "hasFun"), function(...) FALSE)
  )
}

# Names that no package has on this platform, or that cannot be patched.
loose_stand_ins <- function() {
  c(
    skip_all(c("windowsFonts", "windowsFont", "windows.options"), "it is for Windows"),
    skip_all(c("setInternet2", "writeClipboard"), "it is for Windows"),
    prompts("browser", "shell.exec", "bringToTop"),
    list(.chunk_runs = chunk_runs, .read_chunk = run_read_chunk, shell = windows_shell),
    list(winProgressBar = silent_progress_bar, setWinProgressBar = function(...) invisible()),
    each(c("windows", "win.graph", "win.metafile"), screen_device),
    each(c("choose.files", "choose.dir"), file_chooser)
  )
}

is_installed <- function(package) length(find.package(package, quiet = TRUE)) > 0L

# What stands for a package that is not installed, if anything.
spare_package <- function(package) {
  spare <- state$spares[[package]]
  if (!is.null(spare) && !isNamespaceLoaded(package) && !is_installed(package)) spare
}

install_stand_ins <- function() {
  table <- c(stand_ins(), pipeline_stand_ins(), font_stand_ins())
  table <- utils::modifyList(table, place_finders())
  state$spares <- utils::modifyList(table, spare_packages())
  watch_packages(lapply(table, lapply, function(f) list(replacement = f)))
  loose <- loose_stand_ins()
  Map(set_mask, names(loose), loose)
  patch("utils", "getSrcDirectory", source_reference_hook(function(path, frame) dirname(path)))
  patch("utils", "getSrcFilename", source_reference_hook(function(path, frame) {
    if (frame$full.names) path else basename(path)
  }))
  watch_package("stargazer", list(stargazer = shorten_long_calls))
  watch_own_packages()
  watch_fonts()
  watch_package("grDevices", list(dev.off = prologue(close_no_device)))
  patch("base", "library", prologue(begin_library))
  patch("base", "Sys.setlocale", function(code) as.call(list(tolerate_locale, code)))
}

tolerate_locale <- function(setting) {
  withCallingHandlers(setting, warning = function(w) {
    intervene("This locale is not available, so the run kept its own.")
    tryInvokeRestart("muffleWarning")
  })
}

# A missing package fails without unwinding, so that those named with it still load.
begin_library <- function(frame, caller) {
  if (!is_given("package", frame) || is_given("lib.loc", frame)) {
    return()
  }
  name <- if (frame$character.only) frame$package else as.character(substitute(package, frame))
  if (!is.character(name) || length(name) != 1L || is_installed(name)) {
    return()
  }
  spare <- spare_package(name)
  if (!is.null(spare)) {
    intervene(sprintf("The package %s is not installed, and a stand-in took its place.", name))
    list2env(spare, .AutoloadEnv)
    return(answer(invisible(TRUE)))
  }
  if (frame$logical.return || "tryCatch" %in% running_functions()) {
    return()
  }
  note_failure(packageNotFoundError(name, NULL, call("library", as.symbol(name))))
  answer(invisible(.packages()))
}
