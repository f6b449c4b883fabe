# The time that tracing may take in hot code: a little, plus a share of the study's own time.

base_allowance <- 0.3
allowed_share <- 0.1
# Sibling statements and masks on single numbers are too quick to time, and cost about this much.
statement_seconds <- 1e-5
# A tag keeps its vector alive, which costs about this much for each element.
holding_seconds <- 1e-8
# To let go of a run takes about this long, most of it for the compiler.
letting_go_seconds <- 0.05
unbearable_seconds <- 20

open_budget <- function() {
  state$allowance <- suppressWarnings(as.numeric(Sys.getenv("REPLAUDIT_ALLOWANCE")))
  state$started <- .Internal(Sys.time())
  state$hot <- state$swept <- 0
}

ever_held <- function() state$held + state$swept

account_reading <- function() {
  list(time = .Internal(Sys.time()), tracing = state$tracing, held = ever_held(), hot = state$hot)
}

# Books the tracing since a reading, of which inner runs have booked some. Gives its seconds, and
# those that the study took itself.
book_since <- function(reading) {
  cost <- state$tracing - reading$tracing
  own <- max(.Internal(Sys.time()) - reading$time - cost, 0)
  cost <- cost + holding_seconds * (ever_held() - reading$held)
  state$hot <- max(state$hot, reading$hot + cost)
  c(cost = cost, own = own)
}

# Whether the allowance is spent, or would be after more tracing at some `cost`, beside `own` time.
allowance_is_spent <- function(cost = 0, own = 0) {
  if (!is.na(state$allowance)) {
    return(state$hot + cost >= state$allowance)
  }
  own <- own + .Internal(Sys.time()) - state$started - state$tracing
  state$hot + cost >= base_allowance + allowed_share * own
}

is_worth_letting_go <- function(cost, own) {
  worth <- is_allowance_nil() || cost > letting_go_seconds + allowed_share * own / 2
  worth && allowance_is_spent(cost, own)
}

is_allowance_nil <- function() isTRUE(state$allowance <= 0)

# Whether more tracing would bring the script so much nearer to its time limit that a gap is better.
is_unbearable <- function(cost, own) {
  if (!is.na(state$allowance)) {
    return(state$allowance < 0)
  }
  cost > max(own, 1) && state$hot + cost > unbearable_seconds
}
