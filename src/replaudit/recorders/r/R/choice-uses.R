# Which choices a fit, a prediction or a measure rests on.

# The `chosen` of an event: the choices behind the arguments of the study's call that is running.
# A fit also uses the columns that its `terms` name.
running_choices <- function(terms = NULL) {
  is_concerned <- function(mark) may_have_basis(mark$statement)
  # The first choice may be written in the call itself.
  may_choose <- function(mark) {
    is_concerned(mark) && (state$choosing || any(mark$statement$names %in% state$choosers))
  }
  running <- if (!is.null(Find(may_choose, find_marks("statement")))) running_call()
  if (is.null(running) || !is_concerned(running$mark)) {
    return(NULL)
  }
  at <- where_running(running)
  columns <- at$columns
  words <- if (length(columns)) unlist(strsplit(as.character(terms), "[^[:alnum:]._]+"))
  used <- list(parts = columns[names(columns) %in% words])
  keys <- unique(c(all_keys(basis_of(pipe_into(running) %||% running$call, at)), all_keys(used)))
  as_array(sort(key_ids(keys, "chosen")))
}

caller_of <- function(frame) do.call(parent.frame, list(), envir = frame)

# Where the arguments of a `running` call run. Inside a verb, its table's columns come first.
where_running <- function(running) {
  home <- running$mark$env
  env <- caller_of(sys.frame(running$depth))
  columns <- statement_columns(running$mark$statement$code, list(env = home))
  is_meant <- function(name) {
    !is_variable(name, home) || !identical(home_of(name, env), home_of(name, home))
  }
  meant <- columns[vapply(as.character(names(columns)), is_meant, NA)]
  list(env = env, table = if (length(meant)) list(parts = meant, sealed = TRUE), columns = columns)
}

pipe_into <- function(running) {
  steps <- written_calls(running$mark$statement$code, "%>%")
  Find(function(step) identical(step[[3L]], running$call), steps)
}

# The columns with a basis that a statement can name, as in with() or summarise().
statement_columns <- function(code, at) {
  names <- intersect(all.vars(code), state$bearers)
  at$data <- evaluated_part(code)
  made <- lapply(c(written_calls(code, "mutate"), written_calls(code, "transform")), of_record, at)
  merge_bases(c(lapply(names, variable_basis, at$env), made))$parts
}
