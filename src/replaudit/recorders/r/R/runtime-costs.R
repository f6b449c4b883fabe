# The time and the memory that each script takes, also where one process runs several.

# Linux keeps a process's peak, and starts it afresh on request. Elsewhere it is not known.
take_peak <- function() {
  peak <- tryCatch(
    {
      line <- grep("^VmHWM", readLines("/proc/self/status"), value = TRUE)
      writeLines("5", "/proc/self/clear_refs")
      1024 * as.double(gsub("[^0-9]", "", line))
    },
    warning = function(w) NA,
    error = function(e) NA
  )
  for (script in state$begun) script$peak <- max(script$peak, peak)
}

begin_costs <- function(script) {
  take_peak()
  script$peak <- 0
  script$began <- .Internal(Sys.time())
  script$outer <- state$begun
  state$begun <- c(state$begun, script)
}

note_costs <- function(script) {
  take_peak()
  state$begun <- script$outer
  costs <- list(seconds = .Internal(Sys.time()) - script$began)
  costs$peak_memory <- if (!is.na(script$peak)) script$peak
  write_event("leave", claim_ids(1L), c(list(file = script$file, line = 1L), costs))
}
