# A grouped verb runs the study's code once for each group. With many groups it does so untraced,
# if that code only computes: it neither draws, fits nor scores, and changes nothing outside itself.

fewest_untraced_groups <- 4L
seconds_to_trace_a_group <- 5e-4

# The code runs on each group once for each of some `columns`.
has_many_groups <- function(count, columns = 1L) {
  count >= fewest_untraced_groups && allowance_is_spent(count * columns * seconds_to_trace_a_group)
}

# At most so many groups do some keys make.
count_of_groups <- function(keys) {
  keys <- Filter(is.atomic, columns_of(keys))
  min(prod(vapply(keys, function(key) length(unique(key)), 0L)), lengths(keys))
}

computing_packages <- c(
  c("base", "dplyr", "tidyr", "tibble", "vctrs", "purrr", "data.table", "plyr", "magrittr"),
  c("stringr", "stringi", "forcats", "lubridate")
)

# Their other functions fit, test, draw or read.
computing_functions <- list(
  stats = c(
    c("median", "sd", "var", "mad", "IQR", "quantile", "weighted.mean", "na.omit", "setNames"),
    c("complete.cases", "plogis", "qlogis", "pnorm", "qnorm", "dnorm")
  ),
  utils = c("head", "tail")
)

# These draw, change a table in place, or reach what the code does not name.
reaching_calls <- paste0(
  "sample|jitter|read|load|print|^(set|m?get|eval|parse|exec|invoke|do[.]call|match[.]fun|:=)",
  "|env|^parent[.]|^sys[.]"
)

# They give columns that the code does not name.
picking_calls <- c(
  c("across", "c_across", "pick", "if_any", "if_all", "cur_data", "cur_data_all"),
  c(".data", ".SD")
)

# The names of the `columns` that `code` may read, or NULL if it does more than compute.
computed_from <- function(code, env, columns = list()) {
  walk <- list2env(list(columns = names(columns), read = character(), seen = list()))
  if (computes(code, env, NULL, walk) && !any(vapply(columns[walk$read], bears_on_scores, NA))) {
    walk$read
  }
}

bears_on_scores <- function(x) {
  if (is.list(x)) {
    return(is.object(x) && !is.data.frame(x) || any(vapply(columns_of(x), bears_on_scores, NA)))
  }
  lineage <- gethash(state$tags, x)
  has_predictions(lineage) || !is.null(lineage$fit) || isS4(x) || is.environment(x) ||
    is.language(x) || is.function(x)
}

# `own` are the variables of the function that holds the code.
computes <- function(code, env, own, walk) {
  if (is.function(code)) {
    return(function_computes(code, function_name(code), walk))
  }
  if (inherits(code, "quosure")) {
    return(computes(unclass(code)[[2L]], attr(code, ".Environment"), NULL, walk))
  }
  name <- column_named(code, env, walk$columns)
  if (!is.null(name)) {
    walk$read <- union(walk$read, name)
    return(TRUE)
  }
  if (is.call(code)) {
    return(call_computes(code, env, own, walk))
  }
  if (is.symbol(code)) variable_computes(as.character(code), env, own, walk) else is_constant(code)
}

is_constant <- function(code) is.null(code) || !bears_on_scores(code)

variable_computes <- function(name, env, own, walk) {
  if (name %in% picking_calls) {
    walk$read <- walk$columns
  }
  if (name %in% c(own, "", picking_calls) || !is_study(env)) {
    return(TRUE)
  }
  if (startsWith(name, "..") || is_drawing_argument(name, env)) {
    return(FALSE)
  }
  value <- peek_variable(name, env)
  if (is.function(value)) function_computes(value, name, walk) else is_constant(value)
}

is_drawing_argument <- function(name, env) {
  is_open_argument(name, env) &&
    any(c("sample", generators) %in% names_reached(do.call(substitute, list(as.symbol(name), env))))
}

call_computes <- function(code, env, own, walk) {
  name <- call_name(code)
  parts <- as.list(code)[-1L]
  if (name %in% picking_calls) {
    walk$read <- walk$columns
  }
  if (name == "function") {
    own <- c(own, names(code[[2L]]), local_names(code[[3L]]))
    parts <- c(as.list(code[[2L]]), code[[3L]])
  } else if (name == "$") {
    parts <- parts[1L]
  } else if (name == "~") {
    own <- c(own, ".", ".x", ".y")
  } else if (name %in% c("::", ":::")) {
    return(function_computes(called_function(as.call(list(code)), env), deparse(code[[3L]]), walk))
  } else if (!nzchar(name)) {
    parts <- as.list(code)
  } else if (name != "." && !function_computes(called_function(code, env), name, walk)) {
    return(FALSE)
  }
  all(vapply(seq_along(parts), function(k) computes(parts[[k]], env, c(own, "..."), walk), NA))
}

local_names <- function(code) {
  loops <- lapply(calls_named(code, "for"), function(loop) as.character(loop[[2L]]))
  unlist(c(lapply(assignments_in(code), assigned_name), loops))
}

function_computes <- function(f, name, walk) {
  if (!is.function(f)) {
    return(FALSE)
  }
  if (!is_written_by_study(f)) {
    home <- if (is.primitive(f) || is_mask(f)) "base" else environmentName(topenv(environment(f)))
    if (isS4(f)) {
      home <- f@package
    }
    known <- home %in% computing_packages || name %in% computing_functions[[home]]
    reaches <- grepl(effect_calls, name) || grepl(reaching_calls, name)
    return(known && nzchar(name) && (!reaches || name == "setdiff"))
  }
  if (position_of(f, walk$seen) > 0L) {
    return(TRUE)
  }
  walk$seen <- c(walk$seen, f)
  # It sees the verb's columns only through its arguments, or through pick() and its kin.
  columns <- walk$columns
  on.exit(walk$columns <- columns)
  if (!any(picking_calls %in% all.names(plain_body(f)))) walk$columns <- NULL
  computes(call("function", formals(f), plain_body(f)), environment(f), NULL, walk)
}

called_function <- function(call, env) {
  callee <- call[[1L]]
  if (is.function(callee)) {
    callee
  } else if (is.symbol(callee)) {
    get0(as.character(callee), env, mode = "function")
  } else if (call_name(callee) == "::" && isNamespaceLoaded(as.character(callee[[2L]]))) {
    get0(as.character(callee[[3L]]), asNamespace(as.character(callee[[2L]])))
  }
}

# The name of a function that came as a value, if it is one whose lineage is known.
function_name <- function(f) {
  is_it <- function(name) {
    identical(f, get0(name, globalenv(), "function")) || identical(f, get0(name, home))
  }
  home <- topenv(environment(f) %||% baseenv())
  Find(is_it, names(grouped_rules())) %||% ""
}

# Which of the `columns` some code is: `x`, `.data$x`, `.data[[name]]` or `get(name)`.
column_named <- function(code, env, columns) {
  callee <- call_name(code)
  pronoun <- callee %in% c("$", "[[") && identical(code[[2L]], quote(.data))
  if (pronoun || callee == "get" && length(code) == 2L) {
    code <- code[[length(code)]]
    if (is.symbol(code) && callee != "$") code <- settled_variable(as.character(code), env)
  } else if (!is.symbol(code)) {
    return(NULL)
  }
  name <- if (is.symbol(code) || is.character(code)) as.character(code)
  if (length(name) == 1L && name %in% columns) name
}

# Evaluates `work` with the masks and hooks off, if it is to be `untraced`.
run_groups <- function(untraced, work) {
  if (!untraced) {
    return(work)
  }
  # Compiled now, a function of the study's would pass the masks by for good.
  level <- .Internal(enableJIT(0L))
  lift_masks()
  state$busy <- TRUE
  resume <- function(...) {
    if (untraced) {
      untraced <<- state$busy <- FALSE
      restore_masks()
      .Internal(enableJIT(level))
    }
  }
  on.exit(resume())
  # The handlers that record a failure run before the stack unwinds.
  withCallingHandlers(work, error = resume)
}

# Whether the `FUN` in `frame` may run untraced on the groups that `keys` make of `columns`.
applies_untraced <- function(frame, columns, keys, options = dot_codes(frame)) {
  f <- frame$FUN
  code <- as.call(c(list(if (is.character(f)) as.symbol(f) else f), options))
  width <- if (is.data.frame(columns)) length(columns) else 1L
  has_many_groups(count_of_groups(keys), width) && !bears_on_scores(columns) &&
    !is.null(computed_from(as.call(c(quote(c), as.list(code))), mark_of(frame)$caller))
}

# Lets the function with this `hook` run untraced whenever `test(frame)` says that it may.
grouped_hook <- function(hook, test) {
  is_untraced <- function() {
    mark <- if (!state$busy) mark_of(parent.frame())
    !is.null(mark) && guarded(test(mark$frame), FALSE)
  }
  hook$around <- function(code) as.call(list(run_groups, as.call(list(is_untraced)), code))
  hook
}
