# Which choices a fit, a prediction or a measure rests on.

# The `chosen` of an event: the choices behind the arguments of the study's call that is running.
# A fit also uses the columns that its `terms` name.
running_choices <- function(terms = NULL) {
  is_concerned <- function(mark) may_have_basis(mark$statement)
  running <- if (!is.null(Find(is_concerned, find_marks("statement")))) running_call()
  if (is.null(running) || !is_concerned(running$mark)) {
    return(NULL)
  }
  statement <- running$mark$statement$code
  at <- list(env = running$mark$env)
  columns <- statement_columns(statement, at)
  free <- !vapply(as.character(names(columns)), is_variable, NA, at$env)
  at$table <- if (any(free)) list(parts = columns[free], sealed = TRUE)
  piped <- Find(function(x) identical(x[[3L]], running$call), written_calls(statement, "%>%"))
  words <- if (length(columns)) unlist(strsplit(as.character(terms), "[^[:alnum:]._]+"))
  used <- list(parts = columns[names(columns) %in% words])
  keys <- unique(c(all_keys(basis_of(piped %||% running$call, at)), all_keys(used)))
  as_array(sort(key_ids(keys, "chosen")))
}

# The columns with a basis that a statement can name, as in with() or summarise().
statement_columns <- function(code, at) {
  names <- intersect(all.vars(code), state$bearers)
  made <- lapply(c(written_calls(code, "mutate"), written_calls(code, "transform")), of_record, at)
  merge_bases(c(lapply(names, variable_basis, at$env), made))$parts
}
