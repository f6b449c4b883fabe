# plyr. Its verbs cut a table into pieces with extract_rows(), and join the results with
# rbind.fill(). The study's own code, which runs on each piece, is traced as any other.

plyr_hooks <- function() {
  c(
    each(c("mapvalues", "revalue"), rowwise_hook("x")),
    list(
      extract_rows = hook(after = function(value, frame, seen) {
        if (is.data.frame(frame$x)) select_rows(value, column_tags(frame$x), frame$i, frame$i)
      }),
      rbind.fill = hook(after = function(value, frame, seen) {
        if (length(frame$dfs) > 1L) bind_by_row(value, frame$dfs)
      }),
      # It binds vectors and matrices by itself.
      list_to_dataframe = hook(after = function(value, frame, seen) {
        if (!all(frame$df)) bind_by_row(value[names(frame$resdf)], frame$res)
      }),
      llply = hook(before = call_verb_as_study, needs = ".fun"),
      ddply = hook(note_piece_summary, function(frame) ensure_source(frame$.data, "x"), ".data"),
      ldply = grouped_hook(hook(note_plyr_results, needs = c(".data", ".fun")), function(frame) {
        verb <- find_mark("name", mark_of(frame)$depth)
        if (!identical(verb$name, "ddply")) {
          return(FALSE)
        }
        rows <- unname(.subset2(frame$.data, "index"))
        code <- piece_call(verb$frame, ".fun")
        pieces_run_untraced(frame, code, ".piece", verb$frame$.data, rows, verb$caller)
      }),
      join = hook(note_keyed_join, source_joined_tables, c("x", "y"), outside_models),
      arrange = choosing_hook(),
      count = hook(needs = "df", when = from_study, after = function(value, frame, table) {
        keys <- columns_of(table)[intersect(names(frame$labels), names(table))]
        score_pair("crosstab", NULL, keys)
        if (length(keys)) note_groups_by_key(value, table, keys, as.list(names(value)))
      })
    )
  )
}

# summarise() and its kin evaluate the study's code where they are called from, and in plyr that is
# out of the masks' reach. So they are called from a scope of the study, with the names that plyr's
# own would have hidden.
call_verb_as_study <- function(frame) {
  verb <- frame$.fun
  verbs <- mget(c("summarise", "mutate", "transform", "subset"), parent.env(frame), inherits = TRUE)
  if (!any(vapply(verbs, identical, NA, verb))) {
    return()
  }
  used <- all.names(substitute(list(...), frame))
  frame$.fun <- function(...) {
    caller <- parent.frame()
    found <- guarded(Filter(function(name) is_bound_within(name, caller), used))
    hidden <- mget(as.character(found), caller, inherits = TRUE)
    scope <- list2env(c(hidden, .verb = verb), parent = globalenv())
    eval(quote(function(...) .verb(...)), scope)(...)
  }
}

# Whether a package's frame finds something else under a name than the study does, masks apart.
is_bound_within <- function(name, env) {
  while (!identical(env, .BaseNamespaceEnv)) {
    if (exists(name, env, inherits = FALSE)) {
      return(TRUE)
    }
    env <- parent.env(env)
  }
  exists(name, baseenv()) && exists(name, globalenv(), inherits = FALSE)
}

# One row for each piece sums that piece up, unless it is simply one of its rows.
note_piece_summary <- function(value, frame, seen) {
  data <- frame$.data
  rows <- .subset2(frame$pieces, "index")
  keys <- names(attr(frame$pieces, "split_labels"))
  made <- column_tags(value)[!names(value) %in% keys]
  if (!length(rows) || length(rows) != nrow(value) || all(vapply(made, has_rows, NA))) {
    return()
  }
  groups <- rep(NA_integer_, nrow(data))
  groups[unlist(rows)] <- rep(seq_along(rows), lengths(rows))
  own <- if (is_studys_function(frame$.fun)) body(frame$.fun)
  code <- as.call(c(list(quote(list), own), dot_codes(frame)))
  origins <- lapply(names(value), function(name) {
    intersect(names_behind(name, code) %||% name, names(data))
  })
  # A column of unknown making could be a mean of predictions, so the safety net must judge it.
  open <- !lengths(origins) & has_predictions(lineage_of(data))
  note_groups(value[!open], data, groups, origins[!open])
}

# The names in whatever some code gives as the argument `name`, or assigns to it.
names_behind <- function(name, code) {
  if (!is.call(code)) {
    return(NULL)
  }
  if (call_name(code) %in% c("<-", "=") && identical(code[[2L]], as.symbol(name))) {
    return(all.names(code[[3L]]))
  }
  if (name %in% names(code) && !identical(code[[name]], as.symbol(name))) {
    return(all.names(code[[name]]))
  }
  unlist(lapply(as.list(code)[inner_calls(code)], names_behind, name = name))
}

note_plyr_results <- function(value, frame, pieces) {
  if (!is.null(mark_of(frame)$term)) {
    data <- .subset2(pieces, "env")$data
    note_bound_results(value, frame, data[names(data) %in% names(attr(pieces, "split_labels"))])
  }
}
