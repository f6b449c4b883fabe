# The functions that take paths, and the first statement that maps their paths.

# A loop over many paths is one intervention.
intervene <- function(message, kind = message) guarded(emit_once("intervention", message, kind))

# A rewrite that runs `prologue(frame, caller)` first. If that gives answer(x), the function
# returns x.
prologue <- function(prologue) {
  enter <- function() {
    if (is.null(.AutoloadEnv$.recorder) || state$busy) {
      return(FALSE)
    }
    .spare <- FALSE
    .Internal(.addCondHands("error", rescuers, baseenv(), NULL, TRUE))
    frame <- parent.frame()
    caller <- parent.frame(2L)
    state$answer <- prologue(frame, caller)
    inherits(state$answer, "answer")
  }
  leave <- function() (if (state$answer$visible) identity else invisible)(state$answer$value)
  function(code) {
    call("{", call("if", as.call(list(enter)), call("return", as.call(list(leave)))), code)
  }
}

answer <- function(value) structure(withVisible(value), class = "answer")

is_loading <- function() "loadNamespace" %in% running_functions()

# Maps the paths in an argument, and says whether any changed.
map_argument <- function(frame, name, map) {
  paths <- if (is_given(name, frame)) frame[[name]]
  if (!is.character(paths) || inherits(paths, "AsIs") || length(paths) > 1000L) {
    return(FALSE)
  }
  mapped <- shielded(map_paths(paths, map), paths)
  changed <- !identical(mapped, paths)
  if (changed) {
    frame[[name]] <- mapped
  }
  changed
}

map_paths <- function(paths, map) {
  for (k in seq_along(paths)) {
    path <- paths[[k]]
    if (!is_mappable(path) || is_writable_as_given(path) && file.exists(path)) {
      next
    }
    own <- unmounted(path)
    if (own != path && file.exists(own)) {
      paths[k] <- own
    } else if (!is.null(current_mark()) && !is_loading()) {
      paths[k] <- map(path)
    }
  }
  paths
}

maps_path <- function(name, map, when = function(frame, caller) TRUE) {
  prologue(function(frame, caller) if (when(frame, caller)) map_argument(frame, name, map))
}

maps_output <- function(name) {
  prologue(function(frame, caller) {
    map_argument(frame, name, output_path)
    if (is_given(name, frame)) back_up(frame[[name]])
  })
}

# `tabbed(frame, path)` makes the reader take a Dataverse .tab in place of the original.
maps_input <- function(names, tabbed = NULL) {
  prologue(function(frame, caller) {
    for (name in names) {
      changed <- map_argument(frame, name, input_path)
      if (changed && !is.null(tabbed) && all(is_tab(frame[[name]]))) {
        return(tabbed(frame, frame[[name]]))
      }
    }
  })
}

maps_connection <- function() {
  prologue(function(frame, caller) {
    map_argument(frame, "description", function(path) connection_path(path, frame$open))
    if (grepl("^[wa]", frame$open[1L])) back_up(frame$description)
  })
}

mapped_url <- function(frame, name) {
  if (map_argument(frame, name, input_path)) frame[[name]]
}

tests_paths <- function(test, map = tested_path) {
  prologue(function(frame, caller) {
    if (!is_study(caller)) {
      return()
    }
    given <- new.env(parent = baseenv())
    given$paths <- get0("paths", frame, inherits = FALSE) %||% unlist(dots_of(frame))
    if (map_argument(given, "paths", map)) answer(test(given$paths))
  })
}

# The readers and writers of tables are not here, as their hooks map their paths.
path_arguments <- function() {
  devices <- c("png", "jpeg", "tiff", "bmp", "svg", "cairo_pdf", "cairo_ps")
  maps_picture <- prologue(function(frame, caller) {
    for (name in c("file", "filename")) map_argument(frame, name, output_path)
  })
  list(
    base = c(
      each(c("file", "gzfile", "bzfile", "xzfile"), maps_connection()),
      each(c("file.copy", "file.rename"), prologue(function(frame, caller) {
        if (is_study(caller)) for (name in c("from", "to")) map_argument(frame, name, unmounted)
      })),
      each(c("list.files", "dir", "list.dirs"), maps_path("path", input_folder, from_study)),
      list(
        readRDS = maps_input("file"),
        sys.source = prologue(begin_sys_source),
        load = maps_input("file", as_loaded),
        save.image = maps_output("file"),
        source = prologue(begin_source),
        setwd = prologue(function(frame, caller) {
          dir <- frame$dir
          # Authors blank their own folder before they publish.
          if (identical(dir, "")) {
            frame$dir <- settle_path(dir, getwd())
          } else if (is.character(dir) && length(dir) == 1L && is_mappable(dir)) {
            frame$dir <- working_folder(dir)
          }
        }),
        dir.create = maps_path("path", output_path, from_study),
        unlink = maps_path("x", unmounted, from_study),
        file.remove = tests_paths(file.remove, unmounted),
        file.exists = tests_paths(file.exists),
        dir.exists = tests_paths(dir.exists),
        unz = maps_input("description"),
        url = prologue(function(frame, caller) {
          path <- mapped_url(frame, "description")
          if (!is.null(path)) answer(file(path, frame$open))
        }),
        saveRDS = maps_output("file"),
        save = maps_output("file")
      )
    ),
    utils = list(
      unzip = maps_input("zipfile"),
      untar = maps_input("tarfile"),
      download.file = prologue(function(frame, caller) {
        path <- mapped_url(frame, "url")
        map_argument(frame, "destfile", output_path)
        if (is.null(path)) {
          return()
        }
        if (normalizePath(frame$destfile, "/", FALSE) != path) {
          file.copy(path, frame$destfile, overwrite = TRUE)
        }
        answer(invisible(0L))
      })
    ),
    grDevices = c(
      each(devices, maps_output("filename")),
      each(c("pdf", "postscript"), maps_output("file"))
    ),
    ragg = each(c("agg_png", "agg_jpeg", "agg_tiff"), maps_output("filename")),
    Cairo = list(Cairo = maps_output("file")),
    svglite = list(svglite = maps_picture),
    tikzDevice = list(tikz = maps_picture),
    ggplot2 = list(ggsave = prologue(function(frame, caller) {
      if (!is.null(frame$path)) {
        frame$filename <- file.path(frame$path, frame$filename)
        frame$path <- NULL
      }
      map_argument(frame, "filename", output_path)
    })),
    readr = c(
      each(c("read_fwf", "read_lines", "read_rds"), maps_input("file")),
      each(c("write_lines", "write_rds"), maps_output("file"))
    ),
    readxl = list(excel_sheets = maps_input("path")),
    openxlsx = list(saveWorkbook = maps_output("file"))
  )
}
