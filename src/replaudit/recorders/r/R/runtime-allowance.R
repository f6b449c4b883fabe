# The time that the recorder may spend on code that runs many times.

seconds_allowed <- 0.3
share_allowed <- 0.1

# Whether `seconds` more of tracing stay within the allowance.
is_affordable <- function(seconds) {
  allowance <- as.numeric(Sys.getenv("REPLAUDIT_ALLOWANCE"))
  if (is.na(allowance)) {
    allowance <- seconds_allowed + share_allowed * (proc.time()[[3L]] - state$tracing)
  }
  state$tracing + seconds < allowance
}
