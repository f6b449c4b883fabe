# Finds the file or folder in the study's copy that an author's path stands for. The Python
# recorder does the same, and tests/recorders/test_path_mapping.py holds the two together.

# The folder of the copy that takes what is written to a path of another machine.
elsewhere <- "_elsewhere"
tool_folders <- paste0(
  "[.](chunk-plots|git|ipynb_checkpoints|Rproj[.]user)|",
  "__(MACOSX|pycache__)|site-packages"
)

is_url <- function(path) grepl("^(https?|ftps?|s3|gs)://", path)

is_absolute <- function(path) grepl("^([A-Za-z]:|~|/|\\\\)", path)

is_inside <- function(path) startsWith(paste0(path, "/"), paste0(state$root, "/"))

in_full <- function(path) if (is_absolute(path)) path else file.path(getwd(), path)

# Under Landlock, a study can see that a file exists which it cannot read.
is_at_hand <- function(path) {
  stays_inside <- !grepl("..", path, fixed = TRUE) && (!startsWith(path, "/") || is_inside(path))
  file.exists(path) && (stays_inside || file.access(path, 4L) == 0L)
}

# The real place of a path in /tmp or in Code Ocean's folders, which Landlock cannot mount.
unmounted <- function(path) {
  tops <- c("tmp", strsplit(Sys.getenv("REPLAUDIT_UNMOUNTED"), " ", fixed = TRUE)[[1L]])
  is_under <- startsWith(paste0(path, "/"), paste0("/", tops, "/"))
  if (!any(is_under) || is_inside(path)) {
    return(path)
  }
  nearest <- path
  while (!file.exists(nearest)) nearest <- dirname(nearest)
  if (file.access(nearest, 4L) == 0L) {
    return(path)
  }
  if (is_under[1L]) paste0(dirname(tempdir()), substring(path, 5L)) else paste0(state$root, path)
}

with_unmounted <- function(words) {
  if (!is.character(words) || anyNA(words) || !all(validEnc(words))) {
    return(words)
  }
  absolute <- "(?:(?<![^\\s=<>(])|(?<=[\\s=<>(][\"'])|(?<=^[\"']))/[^\\s;|&<>)\"']*"
  found <- gregexpr(absolute, words, perl = TRUE)
  regmatches(words, found) <- lapply(regmatches(words, found), vapply, unmounted, "")
  words
}

is_foreign <- function(path) !is_inside(join_parts("", path_parts(in_full(path))))

# Paths of R's own and of the system, and strings that are no paths, are left alone.
is_mappable <- function(path) {
  if (is.na(path) || !nzchar(path) || nchar(path, "bytes") > 1000L || !validEnc(path)) {
    return(FALSE)
  }
  own <- c(R.home(), .libPaths(), tempdir(), state$folder, "/dev", "/proc", "/sys", "/etc")
  !grepl("\n|^(stdin$|clipboard|file://)", path) && !any(startsWith(path, paste0(own, "/")))
}

path_parts <- function(path) {
  if (is_url(path)) {
    path <- utils::URLdecode(sub("[?#].*", "", path))
  }
  parts <- character()
  for (part in strsplit(sub("^([A-Za-z]:|~)", "", path), "[/\\\\]+")[[1L]]) {
    if (part == "..") {
      parts <- parts[-length(parts)]
    } else if (!part %in% c("", ".")) {
      parts <- c(parts, part)
    }
  }
  parts
}

join_parts <- function(folder, parts) paste(c(folder, parts), collapse = "/")

study_entries <- function(folders) {
  entries <- if (folders) {
    list.dirs(state$root, full.names = FALSE)[-1L]
  } else {
    list.files(state$root, recursive = TRUE, all.files = TRUE)
  }
  entries <- entries[validEnc(entries)]
  entries[!grepl(sprintf("(^|/)(%s)(/|$)", tool_folders), entries)]
}

# The entries that share the most trailing parts, if they share any.
closest_entries <- function(parts, entries) {
  wanted <- rev(tolower(parts))
  shared <- vapply(strsplit(tolower(entries), "/", fixed = TRUE), function(own) {
    both <- seq_len(min(length(own), length(wanted)))
    sum(cumprod(rev(own)[both] == wanted[both]))
  }, 0)
  file.path(state$root, entries[shared > 0 & shared == max(shared, 0)])
}

# Follows `parts` down from `folder`, in the letter case of whatever exists.
respelled <- function(folder, parts) {
  for (part in parts) {
    if (!file.exists(file.path(folder, part))) {
      names <- list.files(folder, all.files = TRUE)
      names <- names[validEnc(names)]
      same <- names[tolower(names) == tolower(part)]
      if (length(same) == 1L) part <- same
    }
    folder <- paste0(sub("/$", "", folder), "/", part)
  }
  folder
}

# Where a path belongs, whether or not anything is there yet. It is never outside the copy.
local_place <- function(path) {
  path <- in_full(path)
  parts <- path_parts(path)
  # `../results` from the copy's top folder is still the study's.
  if (is_inside(path) || !is_foreign(path)) {
    own <- path_parts(state$root)
    both <- seq_len(min(length(own), length(parts)))
    return(respelled(state$root, parts[seq_along(parts) > sum(cumprod(parts[both] == own[both]))]))
  }
  folders <- study_entries(folders = TRUE)
  folders <- folders[!startsWith(folders, elsewhere)]
  for (k in rev(seq_along(parts))) {
    found <- state$aliases[[tolower(join_parts("", parts[1:k]))]] %||%
      closest_entries(parts[1:k], folders)
    if (length(found) == 1L) return(respelled(found, parts[-(1:k)]))
  }
  respelled(state$root, if (length(parts)) c(elsewhere, parts))
}

# Repositories replace spaces, browsers number a second download, and editors add `.txt`.
plain_name <- function(name) {
  name <- sub("([.][ct]sv)[.]txt$", "\\1", tolower(name))
  gsub("[ _-]+", "_", sub(" ?[(][0-9][)][.]", ".", name))
}

# Dots before a name are what is left of a folder for the reader to fill in.
renamed_entries <- function(name, entries) {
  names <- plain_name(basename(entries))
  wanted <- plain_name(sub("^[.]{3,}", "", name))
  if (wanted %in% names || !startsWith(name, "...")) {
    return(entries[names == wanted])
  }
  entries[endsWith(names, paste0("_", wanted))]
}

# More than one is a tie between different files.
find_files <- function(path) {
  place <- if (!is_url(path)) local_place(path)
  if (!is.null(place) && utils::file_test("-f", place)) {
    return(place)
  }
  if (is_unwritten(path)) {
    return(NULL)
  }
  entries <- study_entries(folders = FALSE)
  parts <- path_parts(path)
  found <- closest_entries(parts, entries)
  if (!length(found)) {
    found <- closest_entries(sub(dataverse_originals, ".tab", parts, ignore.case = TRUE), entries)
  }
  if (!length(found) && length(parts)) {
    found <- file.path(state$root, renamed_entries(parts[length(parts)], entries))
  }
  if (length(found) > 1L) found[!duplicated(tools::md5sum(found))] else found
}

find_folders <- function(path) {
  place <- local_place(path)
  if (dir.exists(place)) place else closest_entries(path_parts(path), study_entries(folders = TRUE))
}

shown_path <- function(path) if (path == state$root) "top folder" else relative_path(path)

settle_path <- function(path, found) {
  if (length(found) > 1L) {
    names <- paste(vapply(found, relative_path, ""), collapse = " or ")
    message <- sprintf("The path \"%s\" does not exist, and could mean %s.", path, names)
    stop(errorCondition(message, class = "studys_error"))
  }
  if (!length(found)) {
    state$missing_file <- path
    return(path)
  }
  intervene(sprintf("\"%s\" was mapped to the study's %s.", path, shown_path(found)), "read")
  found
}

input_path <- function(path) {
  found <- if (is_at_hand(path)) path else settle_path(path, guarded(find_files(path)))
  if (is_tab(found) && !is_tab(path)) guarded(stand_in_tab(path, found), found) else found
}

input_folder <- function(path) {
  if (is_at_hand(path)) path else settle_path(path, guarded(find_folders(path)))
}

# A study that asks whether a file exists may well expect a no, so nothing is searched for.
tested_path <- function(path) {
  if (is_at_hand(path) || is_url(path)) {
    return(path)
  }
  found <- guarded({
    c(Filter(file.exists, local_place(path)), if (is_foreign(path)) find_files(path))
  })
  if (length(found)) settle_path(path, found[1L]) else path
}

is_writable_as_given <- function(path) {
  !grepl("^([A-Za-z]:|~)|\\\\", path) && dirname(path) != "/" &&
    dir.exists(dirname(path)) && file.access(dirname(path), 2L) == 0L
}

output_path <- function(path) {
  own <- unmounted(path)
  if (own != path && is_writable_as_given(own)) {
    return(own)
  }
  climbs_out <- grepl("..", path, fixed = TRUE) && is_inside(in_full(path)) && is_foreign(path)
  is_mapped <- !is_url(path) && (climbs_out || !is_writable_as_given(path))
  place <- if (is_mapped) guarded(local_place(path))
  if (is.null(place)) {
    return(path)
  }
  made <- guarded(dir.create(dirname(place), showWarnings = FALSE, recursive = TRUE), FALSE)
  ending <- if (made) ", in a folder that was made for it" else ""
  message <- sprintf("\"%s\" was written to the study's %s%s.", path, shown_path(place), ending)
  intervene(message, "write")
  place
}

# A connection with no mode is for reading if its statement reads.
connection_path <- function(path, mode) {
  reads <- if (nzchar(mode)) {
    startsWith(mode, "r")
  } else {
    any(grepl("read|scan|load|source|parse|import", all.names(current_mark()$statement$code)))
  }
  if (reads) input_path(path) else if (is_at_hand(path)) path else output_path(path)
}

# An author's own folder that matches none of the study's is the one that the script's paths fit.
working_folder <- function(path) {
  if (dir.exists(unmounted(path))) path <- unmounted(path)
  if (dir.exists(path) && is_at_hand(path) && !grepl("^~/?$", path)) {
    return(path)
  }
  found <- guarded(find_folders(path))
  if (!length(found)) {
    found <- if (is_foreign(path)) guarded(fitting_folder(), state$root) else getwd()
  }
  if (length(found) == 1L && is_absolute(path) && is_foreign(path)) {
    state$aliases[[tolower(join_parts("", path_parts(path)))]] <- found
  }
  settle_path(path, found)
}

# Of the study's top and the folders down to the running script, the highest from which most of
# the script's relative paths exist.
fitting_folder <- function() {
  script <- current_mark()$statement$script
  texts <- gsub("\\", "/", script$texts[validEnc(script$texts)], fixed = TRUE)
  texts <- texts[nzchar(texts) & nchar(texts) < 200L & !is_absolute(texts)]
  places <- grep("^[./]*$|^[.][.]/", c(texts, dirname(texts)), value = TRUE, invert = TRUE)
  parts <- if (!is_absolute(script$file)) path_parts(dirname(script$file))
  folders <- Reduce(file.path, parts, state$root, accumulate = TRUE)
  folders[[which.max(vapply(folders, function(f) sum(file.exists(file.path(f, places))), 0))]]
}
