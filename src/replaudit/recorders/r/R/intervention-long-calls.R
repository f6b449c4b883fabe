# stargazer reads its models' names from the text of its call. Since R 4.2 it fails if that text
# takes more than a line, where it used to go without the names. It also takes its models as a list.

shorten_long_calls <- function(code) {
  if (call_name(code) != ".stargazer.wrap") {
    for (k in inner_calls(code)) {
      code[[k]] <- shorten_long_calls(code[[k]])
    }
    return(code)
  }
  listed <- code
  listed[[2L]] <- quote(list(...))
  call("if", as.call(list(is_long_call, quote(substitute(list(...))))), listed, code)
}

is_long_call <- function(code) {
  long <- length(deparse(code, nlines = 2L)) > 1L
  if (long) {
    intervene("stargazer() was given its models as a list, since today's R fails it on many names.")
  }
  long
}
