# Before version 4, R made factors of text in new tables. Only the study's own calls get that back,
# as today's packages count on text.

restore_old_factors <- function() {
  suppressWarnings(options(stringsAsFactors = TRUE))
  old_default <- function(code) call("{", as.call(list(give_old_default)), code)
  methods <- paste0("as.data.frame.", c("character", "list", "matrix"))
  for (name in c("data.frame", "rbind.data.frame", methods)) patch("base", name, old_default)
  patch("utils", "read.table", old_default)
}

# These hand the study's arguments on.
factor_relays <- c(
  "read.csv", "read.csv2", "read.delim", "read.delim2", "read.fwf", "as.data.frame", "cbind",
  "rbind", "transform", "transform.data.frame", "do.call", "lapply", "sapply", "FUN"
)

give_old_default <- function() {
  frame <- parent.frame()
  if (state$busy || is_given("stringsAsFactors", frame)) {
    return()
  }
  parents <- sys.parents()
  depth <- parents[sys.parent()]
  while (depth > 0L && !is_study(sys.frame(depth)) && is_relay(depth) && parents[depth] < depth) {
    depth <- parents[depth]
  }
  if (is_study(sys.frame(depth))) frame$stringsAsFactors <- isTRUE(getOption("stringsAsFactors"))
}

is_relay <- function(depth) {
  is_mask(sys.function(depth)) || call_name(sys.call(depth)) %in% c(factor_relays, "original") &&
    environmentName(topenv(sys.frame(depth))) %in% c("base", "utils")
}
