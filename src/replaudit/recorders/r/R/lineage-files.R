# Files that the study reads and writes, and the side records that carry rows between scripts.

# The file behind a path or a connection, or NULL.
file_path <- function(file) {
  if (inherits(file, "connection")) {
    file <- summary(file)$description
  }
  if (is.character(file) && length(file) == 1L && nchar(file, "bytes") <= 4000L) file
}

is_file <- function(path) !is.null(path) && utils::file_test("-f", path)

file_key <- function(path) if (is_file(path)) unname(tools::md5sum(path))

side_path <- function(key, extension) trace_path("files", paste0(key, ".", extension))

# `options` name the arguments that make row i another row of the file, with their usual values.
# The path is mapped first, and `tabbed` is as for `maps_input()`.
reader_hook <- function(file, options = list(), tabbed = NULL) {
  before <- function(frame) unlist(lapply(file, function(x) file_path(argument(x, frame))))[1L]
  after <- function(value, frame, path) {
    if (is_file(path) && is_study_file(path)) note_read(value, path, read_variant(options, frame))
  }
  c(hook(after, before, file, sealed = TRUE), prologue = maps_input(file, tabbed))
}

# Those of a reader's `options` that were given unusual values, as text.
read_variant <- function(options, frame) {
  given <- compact(lapply(stats::setNames(nm = names(options)), argument, frame))
  is_usual <- function(name) {
    is.character(given[[name]]) && is.logical(options[[name]]) ||
      isTRUE(given[[name]] == options[[name]])
  }
  given <- given[!vapply(names(given), is_usual, NA)]
  if (length(given)) paste(names(given), given, sep = "=", collapse = ",")
}

is_study_file <- function(path) {
  !any(startsWith(normalizePath(path, "/"), normalizePath(c(R.home(), .libPaths()), "/"))) &&
    !is_pipelines_record(path)
}

note_read <- function(value, path, variant = NULL) {
  # read.spss() gives a list of columns.
  if (is.list(value) && !is.object(value) && length(unique(lengths(value))) == 1L) {
    value <- list2DF(value)
  }
  if (!is.data.frame(value) && !is_column(value)) {
    return()
  }
  key <- file_key(path)
  note_staleness(key, path)
  restore_choices(path)
  if (file.exists(side_path(key, "tsv"))) {
    restore_table(value, path, key)
    # A table of summaries is far shorter than the rows that they were made of.
    is_longer <- function(step) length(step$rows) > 2L * row_count(value)
    summaries <- Filter(is_longer, shared_steps(path)$summary)
    if (length(summaries) && is.data.frame(value) && !any(vapply(parts_of(value), has_rows, NA))) {
      set_column_tags(value, rep(list(list(steps = summaries)), length(value)))
    }
    return(invisible())
  }
  new_source(value, "file", relative_path(path), key, variant)
}

writer_hook <- function(data, file) {
  before <- function(frame) {
    x <- traced_argument(data, frame)
    parts <- if (is.data.frame(x) || is_column(x)) parts_of(x)
    summaries <- if (!any(vapply(parts, has_rows, NA))) all_steps(parts)
    if (is.data.frame(x) && !length(summaries)) {
      ensure_source(x, "table")
    }
    list(x = x, summaries = summaries, path = file_path(argument(file, frame)))
  }
  c(hook(note_write, before, c(data, file), sealed = TRUE), prologue = maps_output(file))
}

note_write <- function(value, frame, seen) {
  # R closes the file in its own exit code, which has run by now.
  key <- file_key(seen$path)
  if (is.null(key)) {
    return()
  }
  save_choices(seen$path, seen$summaries)
  parts <- if (is.data.frame(seen$x) || is_column(seen$x)) parts_of(seen$x)
  if (!any(vapply(parts, is_traced, NA))) {
    return(emit_write(seen$path))
  }
  whole <- written_lineage(parts)
  parts <- lapply(parts, with_step_ids, whole, whole$chosen)
  data <- lineage_json(merge_lineages(parts))
  id <- emit("write", list(path = relative_path(seen$path), data = data))
  save_table(key, id, row_count(seen$x), parts, colnames(seen$x))
}

# The strands of a table that is being written, and the steps by which its columns were `chosen`.
written_lineage <- function(parts) {
  whole <- merge_lineages(parts)
  list(strands = whole$strands, chosen = choice_ids(whole))
}

encode_names <- function(names) {
  vapply(enc2utf8(as.character(names)), utils::URLencode, "", reserved = TRUE, repeated = TRUE)
}

decode_names <- function(x) {
  if (length(x)) `Encoding<-`(unname(vapply(x, utils::URLdecode, "")), "UTF-8")
}

save_table <- function(key, id, n, parts, names) {
  if (length(names) != length(parts)) {
    names <- seq_along(parts)
  }
  stored <- list()
  lines <- paste(id, n, length(parts), sep = "\t")
  for (k in seq_along(parts)) {
    line <- function(offset, columns = NULL, flags = NULL) {
      lists <- vapply(
        list(encode_names(columns), parts[[k]]$draws, flags, parts[[k]]$learned),
        paste,
        "",
        collapse = ","
      )
      paste(c(k, encode_names(names[k]), sprintf("%.0f", offset), lists), collapse = "\t")
    }
    if (!is.null(parts[[k]]$lost)) {
      lines <- c(lines, line(-1, flags = if (isTRUE(parts[[k]]$forecast)) "predicted"))
    }
    for (strand in parts[[k]]$strands) {
      slot <- Position(
        function(rows) identical(rows, strand$rows),
        stored,
        nomatch = length(stored) + 1L
      )
      stored[[slot]] <- strand$rows
      flags <- c("inferred", "predicted")[c(strand$inferred, strand$predicted)]
      lines <- c(lines, line((slot - 1) * n, strand$columns, flags))
    }
  }
  writeBin(as.integer(unlist(stored)), side_path(key, "rows"), endian = "little")
  writeLines(lines, side_path(key, "tsv"))
  settle_file(key)
}

restore_table <- function(value, path, key) {
  records <- strsplit(paste0(readLines(side_path(key, "tsv")), "\t"), "\t", fixed = TRUE)
  head <- as.integer(records[[1L]])
  n <- head[2L]
  columns <- columns_of(value)
  lost <- lost_lineage(paste("reading", relative_path(path)))
  if (n != row_count(value)) {
    return(set_column_tags(value, rep(list(lost), length(columns))))
  }
  rows <- side_path(key, "rows")
  ids <- readBin(rows, "integer", file.size(rows) / 4, endian = "little")
  items <- function(field) if (isTRUE(nzchar(field))) strsplit(field, ",", fixed = TRUE)[[1L]]
  parts <- vector("list", head[3L])
  names <- character(head[3L])
  slices <- list()
  for (record in records[-1L]) {
    k <- as.integer(record[1L])
    names[k] <- decode_names(record[2L])
    flags <- items(record[6L])
    lineage <- list(lost = lost$lost, forecast = "predicted" %in% flags)
    if (record[3L] != "-1") {
      slices[[record[3L]]] <- slices[[record[3L]]] %||% ids[as.numeric(record[3L]) + seq_len(n)]
      lineage <- list(
        strands = list(new_strand(
          slices[[record[3L]]],
          decode_names(items(record[4L])),
          head[1L],
          "predicted" %in% flags,
          "inferred" %in% flags
        ))
      )
    }
    lineage$draws <- as.integer(items(record[5L]))
    lineage$learned <- if (length(record) > 6L) as.integer(items(record[7L]))
    parts[[k]] <- merge_lineages(list(parts[[k]], lineage))
  }
  extra <- length(columns) - length(parts)
  parts <- if (extra >= 0L) c(vector("list", extra), parts) else parts[match(names(columns), names)]
  id <- emit("derive", list(path = relative_path(path), data = lineage_json(merge_lineages(parts))))
  set_column_tags(value, lapply(parts, change_strands, via = id))
  adopt_rows(value)
}

saved_fields <- c("strands", "draws", "learned", "lost", "forecast", "form", "fit", "parts")

# The lineages and fits in a saved object, in the object's own shape.
describe_object <- function(x, depth = 4L, table = NULL) {
  lineage <- if (is_column(x)) with_step_ids(tag_of(x), table, table$chosen)[saved_fields]
  own <- compact(list(lineage = if (!is.null(lineage)) compact(lineage), fit = model_of(x)))
  if (is.list(x) && depth > 0L) {
    table <- if (is.data.frame(x)) written_lineage(column_tags(x))
    inner <- lapply(columns_of(x), describe_object, depth - 1L, table)
    if (length(compact(inner))) own$inner <- inner
  }
  if (length(own)) own
}

restore_object <- function(x, description, via) {
  set_tag(x, if (!is.null(description$lineage)) change_strands(description$lineage, via = via))
  remember_model(x, description$fit)
  for (k in seq_along(description$inner)) {
    restore_object(.subset2(x, k), description$inner[[k]], via)
  }
}

save_objects <- function(objects, path) {
  key <- file_key(path)
  description <- describe_object(objects, 5L)
  if (is.null(key) || is.null(description)) {
    return()
  }
  data <- if (length(objects) == 1L) lineage_json(lineage_of(objects[[1L]]))
  id <- emit("write", list(path = relative_path(path), data = data))
  saveRDS(list(id = id, description = description), side_path(key, "rds"), compress = FALSE)
  settle_file(key)
}

load_objects <- function(objects, path) {
  key <- file_key(path)
  if (is.null(key) || !is_study_file(path)) {
    return()
  }
  note_staleness(key, path, names(objects))
  restore_named_choices(objects, path)
  if (!file.exists(side_path(key, "rds"))) {
    return(source_objects(objects, path, key, names(objects)))
  }
  record <- readRDS(side_path(key, "rds"))
  restore_object(objects, record$description, record$id)
  for (x in Filter(function(x) has_rows(lineage_of(x)), objects)) {
    id <- emit("derive", list(path = relative_path(path), data = lineage_json(lineage_of(x))))
    set_column_tags(x, lapply(column_tags(x), change_strands, via = id))
  }
}

source_objects <- function(objects, path, key, labels) {
  for (k in seq_along(objects)) {
    x <- objects[[k]]
    if (is.data.frame(x) || is_column(x) && row_count(x) >= smallest_source) {
      new_source(x, "file", relative_path(path), key, labels[k])
    } else if (is.list(x) && !is.object(x) && length(x) <= 100L) {
      source_objects(x, path, key, paste0(labels[k], "$", names(x) %||% seq_along(x)))
    }
  }
}
