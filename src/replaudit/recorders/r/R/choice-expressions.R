# The basis of code that has just run, from those of its variables and from what its calls yielded.
# Nothing is done while it runs, so arithmetic and comparisons cost what they did.
#
# `at` says where it ran: its `env`, the basis of the `table` whose columns it may name and that
# table's `data` as code, and the variables that have `changed` since.

pipes <- c("%>%", "%<>%", "%$%", "%T>%")

basis_rules <- function() {
  sizes <- c("length", "lengths", "nrow", "ncol", "NROW", "NCOL", "dim", "seq_along", "nchar")
  places <- c("names", "rownames", "colnames", "row.names", "which", "is.na", "is.null", "match")
  records <- c("list", "c", "rbind", "bind_rows", ".", ":=", "tibble_row")
  tables <- c("data.frame", "cbind", "tibble", "data.table", "data_frame", "save")
  changes <- c("mutate", "transform", "transmute", "summarise", "summarize", "reframe", "add_row")
  c(
    each(c(sizes, "quote", "::", "for", "while", "repeat"), function(code, at) NULL),
    each(c(places, "%in%", "is.finite"), of_places),
    each(c("{", "<-", "=", "<<-"), function(code, at) basis_of(code[[length(code)]], at)),
    each(c("$", "@", "pull"), of_field),
    each(names(field_readers), of_field),
    each(c("[", "[["), of_elements),
    each(records, of_record),
    each(tables, function(code, at) of_record(code, at, names_symbols = TRUE)),
    each(changes, of_changed_table),
    each(c("filter", "subset", "group_by", "distinct"), of_rows),
    choosing_rules(),
    list("if" = of_branches, ifelse = of_branches, with = of_with, "function" = of_function),
    list(get = of_named, mget = of_named, eval = of_evaluated)
  )
}

basis_of <- function(code, at) {
  if (is.symbol(code)) {
    return(of_name(as.character(code), at))
  }
  if (!is.call(code)) {
    return(NULL)
  }
  at$written <- code
  yielded <- yield_of(code)
  if (call_name(code) %in% pipes) {
    yielded <- join_bases(yielded, yield_of(code[[3L]]))
    code <- unpiped(code)
  }
  name <- call_name(code)
  rule <- if (nzchar(name) && length(code) > 1L) state$basis_rules[[name]]
  rule <- rule %||% if (is_followed_call(name, at)) of_own_call else of_arguments
  basis <- rule(code, at)
  if (is.null(yielded) || name %in% optimisers) {
    return(basis)
  }
  # A call that gave ratings of its own has used up those of its arguments, unless it adds them up.
  replaces <- !name %in% c("+", "-") && (length(yielded$parts) || length(ratings_in(yielded)))
  join_bases(if (replaces) without_ratings(basis), if (!replaces) basis, yielded)
}

unpiped <- function(code) {
  step <- if (call_name(code) == "%$%") call("with", code[[3L]]) else code[[3L]]
  step <- if (is.call(step) && !identical(step[[1L]], quote(`::`))) as.list(step) else list(step)
  given <- step[-1L]
  dots <- vapply(given, identical, NA, quote(.))
  given <- if (any(dots)) replace(given, dots, list(code[[2L]])) else c(list(code[[2L]]), given)
  as.call(c(step[[1L]], given))
}

of_name <- function(name, at) {
  if (!nzchar(name)) {
    return(NULL)
  }
  own <- variable_basis(name, at$env)
  if (length(own) && name %in% data_columns(at$data, at)) {
    own <- NULL
  }
  is_column <- !is.null(at$table) &&
    (name %in% c(names(at$table$parts), at$table$columns) || !is_variable(name, at$env))
  if (is_column) join_bases(own, part_of(at$table, name)) else own
}

# The columns of a table, or those that the steps of a pipe have named.
data_columns <- function(code, at) {
  if (is.symbol(code) || call_name(code) %in% c("$", "[[")) {
    data <- value_of(code, at["env"])
    return(if (is.list(data)) names(data))
  }
  if (is.call(code) && length(code) > 1L) {
    code <- last_step(code)
    c(names(code), data_columns(code[[2L]], at))
  }
}

is_variable <- function(name, env) {
  home <- home_of(name, env)
  !is.null(home) && !(identical(home, globalenv()) && is.function(home[[name]]))
}

arguments_of <- function(code) as.list(code)[-1L]

of_arguments <- function(code, at) {
  parts <- as.list(code)
  basis <- merge_bases(lapply(parts, basis_of, at))
  if (is.null(basis) || !grepl("apply|^map|^aggregate", call_name(code))) {
    return(basis)
  }
  # As in sapply(records, `[[`, "error") and apply(errors, 1, which.min).
  basis <- part_of(basis, unlist(Filter(is.character, parts)))
  applied <- intersect(as.character(Filter(is.symbol, parts)), names(extremes))
  if (length(applied)) take_extreme(applied[1L], basis, NULL, at) else basis
}

of_named <- function(code, at) {
  names <- value_of(code[[2L]], at)
  env <- named_environment(arguments_of(code)[-1L], at)
  bases <- lapply(if (is.character(names)) names[nzchar(names)], variable_basis, env)
  merge_bases(c(bases, list(of_places(code, at))))
}

named_environment <- function(given, at) {
  Find(is.environment, lapply(given, value_of, at)) %||% at$env
}

of_places <- function(code, at) without_ratings(of_arguments(code, at))

# Where the other arguments of a verb run.
within_table <- function(code, at) {
  at$table <- basis_of(code[[2L]], at) %||% at$table[c("parts", "sealed")]
  at$data <- code[[2L]]
  at
}

of_with <- function(code, at) basis_of(code[[length(code)]], within_table(code, at))

of_branches <- function(code, at) {
  bases <- lapply(arguments_of(code), basis_of, at)
  merge_bases(c(list(without_ratings(bases[[1L]])), bases[-1L]))
}

field_readers <- c(
  coef = "coefficients",
  coefficients = "coefficients",
  getTrainPerf = "results",
  arimaorder = "arma"
)

of_field <- function(code, at) {
  name <- field_readers[call_name(code)]
  if (is.na(name)) {
    name <- as.character(code[[length(code)]])[1L]
  }
  holder <- if (name %in% state$bearers) value_of(code[[2L]], at)
  shared <- if (is.environment(holder)) scope_of(holder)$bases[[name]]
  basis <- if (is.list(shared)) shared else part_of(basis_of(code[[2L]], at), name)
  basis <- without_cutoffs(basis, name)
  if (!name %in% names(model_statistics)) {
    return(basis)
  }
  model <- value_of(code[[2L]], at)
  fit <- model_of(model)
  if (is.null(fit$id) || !is.list(model)) {
    return(basis)
  }
  join_bases(basis, statistic_basis(.subset2(model, name), fit$id, model_statistics[[name]]))
}

of_elements <- function(code, at) {
  basis <- basis_of(code[[2L]], at)
  indices <- arguments_of(code)[-1L]
  indices <- indices[!(names(indices) %||% character(length(indices))) %in% c("drop", "exact")]
  inside <- at
  if (may_be_data_table(code[[2L]], at)) {
    inside[c("table", "data")] <- list(basis %||% at$table, code[[2L]])
  }
  found <- lapply(indices, basis_of, inside)
  # data.table makes new columns in its second index.
  makes <- vapply(indices, call_name, "") %in% c(".", "list", ":=")
  if (length(indices) && is_end(indices[[1L]])) {
    basis <- take_end(basis, any(c("length", "nrow", ".N") %in% all.names(indices[[1L]])), at)
  }
  if (length(basis$parts)) {
    basis <- part_of(basis, indexed_names(indices, basis$columns, at))
  }
  if (length(basis$entries)) {
    basis <- taken_entries(basis, code[[2L]], indices, at)
  }
  basis <- without_cutoffs(basis, unlist(Filter(is.character, indices)))
  merge_bases(c(list(basis), found[makes], lapply(found[!makes], without_ratings)))
}

may_be_data_table <- function(code, at) {
  if (call_name(code) == "[") {
    return(may_be_data_table(code[[2L]], at))
  }
  value <- if (state$in_place) value_of(code, at["env"])
  state$in_place && (is.null(value) || inherits(value, "data.table"))
}

# The names that some indices ask for. The last may give the positions of `columns`.
indexed_names <- function(indices, columns, at) {
  names <- lapply(seq_along(indices), function(k) {
    value <- value_of(indices[[k]], at)
    if (is.character(value) || k < length(indices)) {
      return(if (is.character(value)) value)
    }
    if (is.numeric(value) && all(value %in% seq_along(columns))) {
      return(columns[value])
    }
    if (k > 1L && is.symbol(indices[[k]])) intersect(as.character(indices[[k]]), columns)
  })
  names <- unlist(names)
  names[!is.na(names) & nzchar(names)]
}

of_record <- function(code, at, names_symbols = FALSE) {
  given <- arguments_of(code)
  if (call_name(code) == ":=" && is.null(names(given)) && !is.call(given[[1L]])) {
    given <- stats::setNames(given[2L], as.character(given[[1L]]))
  }
  names <- names(given) %||% character(length(given))
  bases <- lapply(given, basis_of, at)
  if (call_name(code) %in% c("c", "list") && !any(nzchar(names))) {
    is_listed <- identical(code, at$listed$code)
    return(joined_entries(bases, if (is_listed) at$listed$value else value_of(code, at)))
  }
  for (k in which(lengths(bases) > 0L)) {
    name <- names[k]
    # A table among the arguments brings its own columns.
    if (!nzchar(name) && names_symbols && is.symbol(given[[k]])) {
      is_spliced <- call_name(code) != "save" && length(bases[[k]]$parts)
      name <- if (is_spliced) "" else as.character(given[[k]])
    }
    if (nzchar(name) && call_name(code) != "rbind") bases[[k]] <- with_part(NULL, name, bases[[k]])
  }
  basis <- merge_bases(bases)
  if (length(basis$parts) && all(nzchar(names(given) %||% ""))) {
    basis$columns <- names
  }
  basis
}

of_changed_table <- function(code, at) {
  at <- within_table(code, at)
  given <- arguments_of(code)[-1L]
  for (k in seq_along(given)) {
    name <- names(given)[k] %||% ""
    basis <- basis_of(given[[k]], at)
    at$table <- if (!nzchar(name)) {
      join_bases(at$table, without_ratings(basis))
    } else if (call_name(code) == "add_row") {
      join_bases(at$table, with_part(NULL, name, basis))
    } else {
      with_part(at$table, name, basis)
    }
  }
  at$table
}

of_rows <- function(code, at) {
  at <- within_table(code, at)
  tests <- lapply(arguments_of(code)[-1L], function(test) without_ratings(basis_of(test, at)))
  numbered <- any(vapply(arguments_of(code)[-1L], function(x) "row_number" %in% all.names(x), NA))
  merge_bases(c(list(if (numbered) take_end(at$table, FALSE, at) else at$table), tests))
}
