# Questions about the study's code, answered without running it.

# As `recall()`, for code from the study's scripts. A call that was built may hold large values.
recall_of_code <- function(question, code, answer) {
  if (is.null(gethash(state$statements, code))) answer else recall(list(question, code), answer)
}

# The function's name in `f(x)` and `package::f(x)`, else "".
call_name <- function(call) {
  if (!is.call(call)) {
    return("")
  }
  callee <- call[[1L]]
  if (is.call(callee) && call_name(callee) %in% c("::", ":::")) {
    callee <- callee[[3L]]
  }
  if (is.symbol(callee)) as.character(callee) else ""
}

# The positions of the parts of a call that are calls themselves.
inner_calls <- function(call) which(vapply(as.list(call), is.call, NA))

calls_named <- function(code, name) {
  recall_of_code(c("calls", name), code, find_calls(code, name))
}

# As `calls_named()`, but these very calls, and not equal ones from another statement.
written_calls <- function(code, name) {
  statement <- gethash(state$statements, code)
  if (is.null(statement)) {
    return(if (is.call(code)) find_calls(code, name))
  }
  recall(list("written", statement$id, name, code), find_calls(code, name))
}

find_calls <- function(code, name) {
  inner <- lapply(inner_calls(code), function(k) find_calls(code[[k]], name))
  c(if (call_name(code) == name) list(code), unlist(inner, recursive = FALSE))
}

called_names <- function(code) {
  recall_of_code("called", code, {
    inner <- lapply(inner_calls(code), function(k) called_names(code[[k]]))
    unique(c(call_name(code), unlist(inner)))
  })
}

assigned_name <- function(code) {
  if (!call_name(code) %in% c("<-", "=", "<<-")) {
    return(NULL)
  }
  target <- code[[2L]]
  while (is.call(target) && length(target) > 1L) {
    target <- target[[2L]]
  }
  if (is.symbol(target) || is.character(target)) as.character(target)
}

assignments_in <- function(code) c(calls_named(code, "<-"), calls_named(code, "="))

evaluated_part <- function(code) if (is.null(assigned_name(code))) code else code[[3L]]
