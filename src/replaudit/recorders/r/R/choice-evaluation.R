# Choices in code that the study quotes or parses, and then gives to eval().

parsers <- c("parse", "str2lang", "str2expression")

# The expressions that a call of eval() ran in the study's own frame, if they can be known.
evaluated_code <- function(code, at) {
  if (length(code) != 2L) {
    return(NULL)
  }
  given <- code[[2L]]
  if (call_name(given) %in% c("quote", "expression")) {
    return(arguments_of(given))
  }
  if (!call_name(given) %in% parsers) {
    value <- value_of(given, at)
    return(if (is.language(value)) as.list(as.expression(value)))
  }
  text <- value_of(if (call_name(given) == "parse") given$text else given[[2L]], at)
  # A branch that was not taken may hold text that is no code.
  if (is.character(text)) tryCatch(as.list(str2expression(text)), error = function(e) NULL)
}

of_evaluated <- function(code, at) {
  merge_bases(c(list(of_arguments(code, at)), lapply(evaluated_code(code, at), basis_of, at)))
}

# What the code assigned also rests on all that went into its text, and on what it measured.
note_evaluated <- function(code, at) {
  whole <- join_bases(of_arguments(code, at), yield_of(code))
  for (assignment in unlist(lapply(evaluated_code(code, at), all_assignments))) {
    name <- assigned_name(assignment)
    note_assigned_basis(name, assignment, at$env)
    store_basis(name, assignment, whole, at, adds = TRUE)
  }
}
