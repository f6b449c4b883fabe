# Probes: what must be known of a pass to say which rows it took.
#
# A probe has `code` that is quick and changes nothing. Its `kind` says how that value gives rows:
#   index  it is a subscript of a vector or table
#   key    it is compared with the `keys`, a column
#   names  it is the row names of a part of a table
#   piece  it is the lineage of a value that was made before, such as a part of split()
#   held   it is the id of a lone value that a variable may keep from an earlier pass
#   column it gives no rows, but says which columns the subscript `written` has read
# An index with no `bases`, as in `log(x)[j]`, explains nothing but may contradict another probe.
# Nothing here needs to be right. A probe counts only if it explains what traced passes stored.

pure_calls <- c(
  c("(", "[", "[[", "$", ":", "!", "c", "seq", "seq_len", "seq_along", "length", "nrow", "ncol"),
  c("which", "which.max", "which.min", "match", "%in%", "is.na", "max", "min", "abs", "order"),
  c("rev", "head", "tail", "floor", "ceiling", "round", "as.character", "as.integer", "as.numeric"),
  c(
    "paste",
    "paste0",
    "names",
    "setdiff",
    "rownames",
    "row.names",
    "unique",
    "sort",
    "rep",
    "ifelse",
    "+",
    "-",
    "*",
    "/",
    "%%",
    "%/%",
    "&",
    "|"
  ),
  c("==", "!=", "<", "<=", ">", ">=")
)

most_probes <- 12L

is_pure <- function(code) !is.call(code) || all(called_names(code) %in% pure_calls)

is_empty_argument <- function(code, k) is.symbol(code[[k]]) && !nzchar(as.character(code[[k]]))

# The code in `scope` whose values may reach that of `code`, itself included.
code_behind <- function(code, scope) {
  stores <- own_assignments(scope)
  targets <- vapply(stores, assigned_name, "")
  is_whole <- vapply(stores, function(store) !is.call(store[[2L]]), NA)
  # A variable that the pass does not make anew is read by subscripts, which are probed.
  open <- targets %in% targets[is_whole]
  found <- list(code)
  repeat {
    reached <- open & targets %in% unlist(lapply(found, all.vars))
    if (!any(reached)) {
      return(found)
    }
    found <- c(found, lapply(stores[reached], `[[`, 3L))
    open <- open & !reached
  }
}

# The subscripts in `code`, also those that a function of the study's makes of its arguments.
subscripts_in <- function(code, env, depth = 2L) {
  if (!is.call(code)) {
    return(NULL)
  }
  if (call_name(code) == "%>%" && is.call(code[[3L]])) {
    code <- as.call(append(as.list(code[[3L]]), code[[2L]], 1L))
  }
  name <- call_name(code)
  within <- if (name == "with") with_columns_named(code, env)
  if (!is.null(within)) {
    return(subscripts_in(within, env, depth))
  }
  found <- lapply(as.list(code)[inner_calls(code)], subscripts_in, env, depth)
  f <- if (nzchar(name) && depth > 0L && !is_open_argument(name, env)) get0(name, env, "function")
  own <- if (name %in% c("[", "[[") && length(code) > 2L) {
    list(code)
  } else if (name %in% c("subset", "filter")) {
    test <- with_columns_named(code, env)
    if (!is.null(test)) list(call("[", code[[2L]], test, TRUE))
  } else if (is_studys_function(f) && length(function_key(plain_body(f)))) {
    given <- as.list(tryCatch(match.call(f, code), error = function(e) code[1L]))[-1L]
    hidden <- c(setdiff(names(formals(f)), names(given)), assigned_names(plain_body(f)))
    inner <- subscripts_in(plain_body(f), env, depth - 1L)
    lapply(inner, substituted, c(each(hidden, quote(stop())), given[!names(given) %in% hidden]))
  }
  c(own, unlist(unname(found), recursive = FALSE))
}

# The `code` in `verb(d, code)`, with `d$x` for each column `x`. NULL for any other call.
with_columns_named <- function(code, env) {
  is_named <- length(code) == 3L && is.symbol(code[[2L]])
  table <- if (is_named) settled_variable(as.character(code[[2L]]), env)
  if (is.data.frame(table)) {
    columns <- sapply(names(table), function(x) call("$", code[[2L]], as.symbol(x)))
    substituted(code[[3L]], columns)
  }
}

substituted <- function(code, values) do.call(substitute, list(code, as.list(values)))

# The value of pure code, or NULL.
probed <- function(code, env, escape = return(NULL)) {
  leave <- function(condition) escape
  .Internal(.addCondHands(c("error", "warning"), list(leave, leave), baseenv(), NULL, TRUE))
  eval(code, env)
}

# The probes for the value of `code`, each with the `bases`, the vectors of ids that it picks from.
probes_for <- function(code, scope, env, run) {
  behind <- code_behind(code, scope)
  subscripts <- unique(unlist(lapply(behind, subscripts_in, env), recursive = FALSE))
  readable <- vapply(subscripts, is_pure, NA)
  is_traced_base <- function(x) is_pure(x[[2L]]) && has_rows(base_lineage(probed(x[[2L]], env)))
  # If one of them cannot be probed, another might seem to explain its rows.
  are_all <- !any(vapply(subscripts[!readable], is_traced_base, NA))
  probes <- unique(compact(lapply(subscripts[readable & are_all], subscript_probe, env)))
  # If some must go, it is those whose subscript another has too.
  if (length(probes) > most_probes) {
    probes <- probes[order(duplicated(lapply(probes, `[[`, "code")))]
  }
  names <- unique(unlist(lapply(behind, all.vars)))
  made <- intersect(names, c(assigned_names(scope, whole = TRUE), run$variable))
  tables <- Filter(function(name) is.data.frame(settled_variable(name, env)), made)
  probes <- c(
    probes,
    item_probes(names, scope, env, run),
    unlist(lapply(tables, name_probes, run), FALSE)
  )
  if (run$is_in_place && identical(scope, run$code)) {
    is_lone <- function(name) is.atomic(env[[name]]) && length(env[[name]]) == 1L
    probes <- c(probes, lapply(Filter(is_lone, setdiff(made, run$variable)), held_probe))
  }
  list(
    probes = c(
      first(probes, most_probes),
      baseless_probes(subscripts, probes, env),
      column_probes(subscripts[readable], behind, env)
    ),
    are_all = are_all,
    choices = lapply(unlist(lapply(behind, hidden_choices)), count_sides, scope, env, run),
    behind = behind
  )
}

# The subscripts that pick rows, by more than a constant, from what may have some.
row_subscripts <- function(subscripts, env) {
  picks_rows <- function(x) {
    !is_empty_argument(x, 3L) && length(all.vars(x[[3L]])) && may_have_rows(x[[2L]], env)
  }
  Filter(picks_rows, subscripts)
}

# A value that is computed for a probe has no tag, so its variables are asked.
may_have_rows <- function(code, env) {
  has_some <- function(name) {
    value <- settled_variable(name, env)
    holds_rows(parts_in(if (is.data.frame(value)) first_columns(value) else value))
  }
  any(vapply(all.vars(code), has_some, NA))
}

baseless_probes <- function(subscripts, probes, env) {
  indices <- unique(lapply(row_subscripts(subscripts, env), `[[`, 3L))
  is_new <- function(code) {
    is_pure(code) &&
      is.numeric(probed(code, env)) &&
      !position_of(code, lapply(first(probes, most_probes), `[[`, "written"))
  }
  lapply(Filter(is_new, indices), function(code) {
    list(kind = "index", code = code, written = code, n = 0L)
  })
}

# Whether another pass may read other rows for this site, however alike the watched ones are.
reads_moving_rows <- function(site, env, run) {
  subscripts <- unlist(lapply(code_behind(site$value, site$scope), subscripts_in, env), FALSE)
  changing <- c(run$variable, assigned_names(run$code), assigned_names(site$scope))
  moves <- function(x) {
    is_column <- length(x) == 3L && is_pure(x[[2L]]) && is.data.frame(probed(x[[2L]], env))
    !is_column && (!is_pure(x[[3L]]) || any(all.vars(x[[3L]]) %in% changing))
  }
  any(vapply(row_subscripts(subscripts, env), moves, NA))
}

subscript_probe <- function(subscript, env) {
  base <- probed(subscript[[2L]], env)
  is_by_row <- !is_empty_argument(subscript, 3L)
  picks_piece <- if (length(subscript) == 3L) call_name(subscript) == "[[" else !is_by_row
  if (is.list(base) && picks_piece) {
    return(piece_probe(subscript))
  }
  has_column <- length(subscript) == 4L && !is_empty_argument(subscript, 4L)
  picked <- column_code(subscript[[2L]], if (has_column) subscript[[4L]])
  lineage <- picked_lineage(picked, env)
  if (has_rows(lineage) && is_by_row) {
    about <- list(
      bases = id_vectors(lineage),
      base = picked,
      columns = source_columns(list(lineage))
    )
    c(index_probe(subscript[[3L]], base, env), about)
  }
}

# The item of a loop, or the first argument of a callback, if that is a traced value.
item_probes <- function(names, scope, env, run) {
  item <- setdiff(intersect(names, run$variable), if (run$is_in_place) assigned_names(scope))
  piece <- if (length(item)) {
    if (run$is_in_place) first_tag(env[[item]]) else switches$piece
  }
  if (has_rows(resolved(piece))) list(piece_probe(as.symbol(item), run))
}

# A late pass may read another column: by a subscript that varies, or on the other side of ifelse().
column_probes <- function(subscripts, behind, env) {
  probe <- function(code, subscript, read) {
    list(kind = "column", code = code, written = subscript[[3L]], read = read)
  }
  varying <- lapply(subscripts, function(x) {
    table <- if (length(x) == 4L && is.language(x[[4L]]) && all(nzchar(as.character(x)))) {
      probed(x[[2L]], env)
    }
    if (is.data.frame(table)) {
      tags <- column_tags(table)
      probe(x[[4L]], x, function(values) source_columns(tags[unique(unlist(values))]))
    }
  })
  choices <- Filter(
    function(x) call_name(x) == "ifelse" && length(x) == 4L,
    unlist(lapply(behind, hidden_choices))
  )
  sides <- lapply(choices, function(choice) {
    test <- if (is_pure(choice[[2L]])) choice[[2L]] else c(TRUE, FALSE)
    lapply(3:4, function(k) {
      lapply(Filter(is_pure, subscripts_in(choice[[k]], env)), function(x) {
        columns <- subscript_probe(x, env)$columns
        is_taken <- function(values) (k == 3L) %in% unlist(values)
        if (length(columns)) probe(test, x, function(values) if (is_taken(values)) columns)
      })
    })
  })
  compact(c(varying, unlist(unlist(sides, FALSE), FALSE)))
}

held_probe <- function(name) {
  code <- switch_call("held_id", as.symbol(name), paste("id of", name))
  list(kind = "held", code = code, name = name, bases = list(NULL))
}

# Untraced passes leave the id among the switches, as they assign the variable.
held_id <- function(x, key) {
  ids <- gethash(state$tags, x)$strands[1L][[1L]]$rows
  ids %||% if (switches$held) 0L else switches[[key]] %||% 0L
}

# The code for a column of `base`, if the subscript `column` names one outright.
column_code <- function(base, column) {
  if (is.character(column) || is.numeric(column)) bquote(.(base)[, .(column)]) else base
}

# A column of a matrix is a new vector, which has no tag.
picked_lineage <- function(code, env) {
  is_column_code <- call_name(code) == "[" && length(code) == 4L && is_empty_argument(code, 3L)
  x <- if (is_column_code) probed(code[[2L]], env)
  if (!is.matrix(x)) {
    return(base_lineage(probed(code, env)))
  }
  side_by_side(parts_of(x)[positions_in(ncol(x), probed(code[[4L]], env), colnames(x))])
}

base_lineage <- function(x) if (is.data.frame(x)) joint_lineage(first_columns(x)) else tag_of(x)

id_vectors <- function(lineage) lapply(first(lineage$strands, 4L), `[[`, "rows")

# `axis` says which subscript of `base` the code is.
index_probe <- function(code, base, env, axis = 1L) {
  is_flat <- is.null(dim(base))
  probe <- list(
    kind = "index",
    code = code,
    written = code,
    n = if (is_flat) length(base) else dim(base)[axis],
    names = if (is_flat) {
      names(base)
    } else if (is.character(probed(code, env))) {
      dimnames(base)[[axis]]
    }
  )
  test <- if (call_name(code) == "which" && length(code) == 2L) code[[2L]] else code
  if (call_name(test) %in% c("==", "%in%", "match") && length(test) == 3L) {
    sides <- lapply(as.list(test)[2:3], probed, env)
    long <- match(probe$n, lengths(sides))
    is_key <- !is.na(long) && length(sides[[3L - long]]) == 1L && is.atomic(sides[[long]])
    if (is_key && (long == 2L || call_name(test) != "match")) {
      keyed <- list(kind = "key", code = test[[4L - long]], keys = sides[[long]])
      keyed[c("key_code", "is_first")] <- list(test[[long + 1L]], call_name(test) == "match")
      return(replace(probe, names(keyed), keyed))
    }
  }
  if (is.logical(probed(code, env))) {
    probe$code <- call("which", code)
  }
  probe
}

# A function may assign to its argument, so that is taken as the pass begins.
piece_probe <- function(code, run = NULL) {
  is_argument <- !is.null(run) && !run$is_in_place
  taken <- if (is_argument) call("$", switches, quote(piece)) else switch_call("first_tag", code)
  list(kind = "piece", code = taken, bases = list(NULL), is_argument = is_argument)
}

first_tag <- function(x) {
  x <- if (is.list(x) && length(x)) .subset2(x, 1L) else x
  lineage <- gethash(state$tags, x)
  if (is.null(lineage$bundle)) lineage else list(stubbed = x)
}

resolved <- function(piece) if (is.null(piece$stubbed)) piece else tag_of(piece$stubbed)

# A selection of rows keeps their names, however it was made and sorted.
name_probes <- function(name, run) {
  around <- c(
    settled_variables(run$env),
    if (!identical(run$env, globalenv())) settled_variables(globalenv())
  )
  tables <- Filter(function(x) is.data.frame(x) && is.integer(.row_names_info(x, 0L)), around)
  tables <- first(tables[order(-vapply(tables, nrow, 0L))], 3L)
  unique(lapply(tables, function(table) {
    code <- call("attr", as.symbol(name), "row.names")
    list(
      kind = "names",
      code = code,
      names = attr(table, "row.names"),
      bases = id_vectors(base_lineage(table))
    )
  }))
}

probe_value <- function(probe, env) {
  if (probe$kind != "key" || identical(probed(probe$key_code, env), probe$keys)) {
    probed(probe$code, env)
  }
}

# A probe is of no use for ids that its base no longer has, as passes have moved its rows.
with_lasting_bases <- function(probe, env, run) {
  if (!is.null(probe[["base"]]) && !reads_before_writing(probe, run)) {
    now <- id_vectors(picked_lineage(probe$base, env))
    probe$bases <- Filter(function(ids) position_of(ids, now) > 0L, probe$bases)
  }
  probe
}

# The run may have moved them since the site was last seen.
check_bases <- function(site, run) {
  for (k in seq_along(site$probes)) {
    name <- all.vars(site$probes[[k]][["base"]])[1L]
    if (name %in% names(run$watch$variables)) {
      site$probes[[k]] <- with_lasting_bases(site$probes[[k]], run$watch$variables[[name]], run)
    }
  }
}

# Each pass reads and writes only its own row, which no pass before it has touched.
reads_before_writing <- function(probe, run) {
  is_item <- function(code) is.null(code) || identical(code, as.symbol(run$variable))
  is_own <- function(site) site$kind != "other" && is_item(site$rows$written)
  identical(run$keyword, "for") &&
    is_range(run$loop$code[[3L]]) &&
    !run$variable %in% assigned_names(run$code) &&
    is_item(probe$written) &&
    !length(whole_sites(all.vars(probe$base)[1L], run)) &&
    !any(vapply(own_assignments(run$code), function(x) identical(x[[2L]], probe$base), NA)) &&
    all(unlist(eapply(run$watch$sites, is_own)))
}

# The positions that a probe's `values` stand for, end to end, and how many there are for each.
probed_positions <- function(probe, values) {
  if (probe$kind == "column") {
    return(NULL)
  }
  sizes <- lengths(values)
  flat <- if (probe$kind != "piece") unlist(values, use.names = FALSE)
  if (probe$kind == "index" && is.numeric(flat) && isTRUE(all(flat >= 1))) {
    return(list(at = as.integer(flat), sizes = sizes))
  }
  if (probe$kind == "held") {
    return(list(at = flat, sizes = sizes))
  }
  if (probe$kind == "names" || probe$kind == "index" && is.character(flat)) {
    return(list(at = match(flat, probe$names), sizes = sizes))
  }
  found <- if (probe$kind == "key") {
    keyed_positions(probe, values, flat, sizes)
  } else if (probe$kind == "piece") {
    lapply(values, function(lineage) resolved(lineage)$strands[1L][[1L]]$rows)
  } else {
    lapply(values, function(index) if (!is.null(index)) positions_in(probe$n, index, probe$names))
  }
  list(
    at = if (length(found) == 1L) found[[1L]] else unlist(found, use.names = FALSE),
    sizes = lengths(found)
  )
}

keyed_positions <- function(probe, values, flat, sizes) {
  found <- vector("list", length(values))
  wanted <- unique(as.vector(flat))
  groups <- match(as.vector(probe$keys), wanted, incomparables = NA)
  if (probe$is_first) {
    groups[duplicated(groups)] <- NA
  }
  groups <- structure(groups, levels = as.character(seq_along(wanted)), class = "factor")
  is_one <- sizes == 1L
  keys <- as.vector(flat)[cumsum(sizes)[is_one]]
  found[is_one] <- unname(split.default(seq_along(groups), groups))[match(keys, wanted)]
  found
}

# The ids that a `source` gives for some values of its probe, laid out for values of `sizes`. A
# `shift` moves them within each value, as a lag does. Where they do not fit, they are NA.
source_ids <- function(source, found, sizes) {
  ids <- if (is.null(source$base)) found$at else source$base[found$at]
  if (source$shift == 0L && all(found$sizes == sizes)) {
    return(as.integer(ids))
  }
  own <- rep(found$sizes, sizes)
  within <- sequence(sizes)
  within[own == 1L & source$shift == 0L] <- 1L
  within <- within + source$shift
  is_outside <- within < 1L | within > own
  ids <- as.integer(ids)[rep(cumsum(found$sizes) - found$sizes, sizes) + pmax(within, 1L)]
  ids[is_outside] <- 0L
  ids[own != 1L & own != rep(sizes, sizes)] <- NA
  ids
}
