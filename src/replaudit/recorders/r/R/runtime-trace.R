# The trace's files: ids, integer vectors and events. docs/contributing/trace.md defines the format.

id_block <- 1e6
events_per_place <- 20L

open_trace <- function() {
  state$pid <- Sys.getpid()
  state$process <- paste0(Sys.getenv("REPLAUDIT_RUN", "1"), "-", state$pid)
  state$next_id <- state$last_id <- state$offset <- state$longest <- 0
  forget_vectors()
  dir.create(trace_path("files"), showWarnings = FALSE)
  version <- as.character(getRversion())
  write_event("start", claim_ids(1L), list(language = "R", version = version))
}

trace_path <- function(...) file.path(state$folder, ...)

# No connection stays open: the study could see it, or close it with closeAllConnections().
append_to <- function(name, data) {
  connection <- file(trace_path(name), "ab")
  on.exit(close.connection(connection))
  writeBin(data, connection, endian = "little")
}

# A forked worker inherits its parent's files and ids, and must take its own.
reopen_trace_if_forked <- function() if (state$pid != Sys.getpid()) open_trace()

claim_ids <- function(count) {
  reopen_trace_if_forked()
  if (state$next_id + count > state$last_id) {
    size <- max(count, if (state$pid == state$main_pid) id_block else id_block / 100)
    append_to("ids", charToRaw(sprintf("%s %.0f\n", state$process, size)))
    ledger <- scan(trace_path("ids"), list("", 0), quiet = TRUE)
    mine <- max(which(ledger[[1L]] == state$process))
    start <- 1 + sum(ledger[[2L]][seq_len(mine - 1L)])
    if (start + size > .Machine$integer.max) {
      stop("the audit has run out of row ids")
    }
    state$next_id <- start
    state$last_id <- start + size
  }
  state$next_id <- state$next_id + count
  as.integer(state$next_id - count)
}

forget_vectors <- function() {
  state$vectors <- utils::hashtab("identical")
  state$remembered <- 0
}

# The latest vectors are kept in memory, to know them again.
remembered_integers <- 1e6
remembered_vectors <- 24

store_vector <- function(values) {
  values <- as.integer(values)
  start <- if (is_run(values)) -values[1L] else vector_offset(values)
  verbatim(sprintf("[%.0f,%d]", start, length(values)))
}

is_run <- function(ids) {
  n <- length(ids)
  n > 0L && !anyNA(ids) && ids[1L] > 0L && ids[n] - ids[1L] == n - 1L &&
    !is.unsorted(ids, strictly = TRUE)
}

vector_offset <- function(values) {
  reopen_trace_if_forked()
  offset <- gethash(state$vectors, values)
  if (is.null(offset)) {
    state$longest <- max(state$longest, length(values))
    if (state$remembered > max(remembered_integers, remembered_vectors * state$longest)) {
      forget_vectors()
    }
    append_to(paste0(state$process, ".rows"), values)
    offset <- sethash(state$vectors, values, state$offset)
    state$offset <- offset + length(values)
    state$remembered <- state$remembered + length(values)
  }
  offset
}

write_event <- function(event, id, fields) {
  line <- json_object(c(list(event = event, id = id), fields, staleness_of(event)))
  append_to(paste0(state$process, ".jsonl"), charToRaw(paste0(line, "\n")))
  id
}

# Writes an event at the study's current place, and returns its id. `ids` more are kept for rows.
emit <- function(event, fields = list(), ids = 0L, place = current_place()) {
  fields <- c(place, list(passes = current_passes(place)), fields)
  id <- write_event(event, claim_ids(ids + 1L), fields)
  note_run_event(event, id, fields)
  id
}

emit_once <- function(event, message, kind = NULL, fields = NULL) {
  place <- current_place()
  key <- paste(event, kind, place$file, place$line)
  if (is.null(state$reported[[key]])) {
    state$reported[[key]] <- emit(event, c(list(message = message), fields), place = place)
  }
}

emit_gap <- function(message) emit_once("gap", message)

# As `emit()`, but a long loop reuses its last event of this place, and `fields` is not evaluated.
emit_sparingly <- function(event, name, fields) {
  loop <- innermost_loop()
  if (is.null(loop)) {
    return(emit(event, fields))
  }
  key <- paste(event, name, current_mark()$statement$id)
  seen <- loop$seen[[key]] %||% c(0L, 0L)
  if (seen[1L] < events_per_place) {
    seen <- c(seen[1L] + 1L, emit(event, fields))
    loop$seen[[key]] <- seen
  }
  seen[2L]
}

# Most of a long trace is lineages, so they are written from templates.
lineage_json <- function(lineage) {
  if (is.null(lineage)) {
    return(NULL)
  }
  if (!is.null(state$taint)) {
    return(list(lost = state$taint))
  }
  lost <- lineage$lost
  strands <- paste0(vapply(lineage$strands, strand_json, ""), collapse = ",")
  verbatim(paste0(
    "{\"strands\":[",
    strands,
    "]",
    ids_member("draws", lineage$draws),
    ids_member("learned", learned_ids(lineage)),
    if (!is.null(lost)) paste0(",\"lost\":", json_object(c(lost, predicted = lineage$forecast))),
    "}"
  ))
}

strand_json <- function(strand) {
  sprintf(
    "{\"rows\":%s%s%s%s%s}",
    store_vector(strand$rows),
    if (length(strand$columns)) paste0(",\"columns\":", to_json(as_array(strand$columns))) else "",
    ids_member("via", strand$via),
    if (strand$inferred) ",\"inferred\":true" else "",
    if (strand$predicted) ",\"predicted\":true" else ""
  )
}

ids_member <- function(name, ids) {
  if (length(ids)) sprintf(",\"%s\":%s", name, json_array(sprintf("%d", ids))) else ""
}
