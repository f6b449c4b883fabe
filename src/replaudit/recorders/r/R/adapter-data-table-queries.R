# The `j` of data.table's x[i, j, by]. It runs on copies of the chosen rows, which each group
# overwrites, and its result is copied in C. So the copies are tagged just before it runs, and the
# result's lineages are kept just after.

# Rewrites the two places where `[.data.table` evaluates `j`.
watch_j <- function(code) {
  if (identical(code, call("=", quote(jval), quote(eval(jsub, SDenv, parent.frame()))))) {
    here <- quote(environment())
    before <- as.call(list(enter_j, here))
    return(call("{", before, code, as.call(list(leave_j, here, quote(jval)))))
  }
  if (call_name(code) == ".Call" && identical(code[[2L]], quote(Cdogroups))) {
    slot <- Position(function(part) identical(part, quote(jsub)), as.list(code))
    code[[slot]] <- as.call(list(watched_groups, quote(environment())))
    test <- as.call(list(query_runs_untraced, quote(environment())))
    return(as.call(list(run_groups, test, code)))
  }
  for (k in inner_calls(code)) {
    if (any(c("jval", "Cdogroups") %in% all.names(code[[k]]))) code[[k]] <- watch_j(code[[k]])
  }
  code
}

watched_groups <- function(frame) {
  code <- frame$jsub
  .spare <- code
  .Internal(.addCondHands("error", rescuers, baseenv(), NULL, TRUE))
  if (state$busy || all(called_names(code) %in% c("list", ".External", summary_calls))) {
    return(code)
  }
  kept <- as.call(list(`<-`, quote(.j.value), code))
  after <- as.call(list(leave_j, frame, quote(.j.value)))
  as.call(list(`{`, as.call(list(enter_j, frame, TRUE)), kept, after, quote(.j.value)))
}

query_runs_untraced <- function(frame) {
  guarded(has_many_groups(length(frame$len__)) && !frame$byjoin && follow_query(frame), FALSE)
}

# Works out the lineages of what `j` gives in all groups, as one piece, or says that it cannot.
follow_query <- function(frame) {
  query <- mark_of(frame)
  code <- with_plain_means(frame$jsub)
  columns <- query$seen$columns
  if (is.null(query) || is.null(computed_from(code, frame$SDenv, columns))) {
    return(FALSE)
  }
  sizes <- frame$len__
  rows <- sequence(sizes, frame$f__)
  if (length(frame$o__)) {
    rows <- frame$o__[rows]
  }
  tables <- if (".SD" %in% all.names(code)) list(.SD = columns[names(frame$SDenv$.SD)])
  term <- grouped_term(code, frame$SDenv, columns, split_by_sizes(rows, sizes), tables)
  if (is.null(frame$lhs)) {
    sizes <- term$sizes %||% 1L
  }
  lineages <- lapply(term$columns %||% compact(list(term)), spread_in, sizes)
  piece <- list(rows = rows, size = sum(sizes), lineages = lineages)
  query$pieces <- if (length(lineages)) list(piece)
  length(lineages) > 0L
}

split_by_sizes <- function(x, sizes) {
  groups <- rep.int(seq_along(sizes), sizes)
  unname(split(x, structure(groups, levels = as.character(seq_along(sizes)), class = "factor")))
}

# data.table has swapped mean() for a copy in C.
with_plain_means <- function(code) {
  if (call_name(code) == ".External" && identical(code[[2L]], quote(Cfastmean))) {
    return(call("mean", code[[3L]], na.rm = code[[4L]]))
  }
  if (".External" %in% all.names(code)) {
    for (k in inner_calls(code)) code[[k]] <- with_plain_means(code[[k]])
  }
  code
}

enter_j <- function(frame, grouped = FALSE) guarded(tag_copies(frame, grouped))

leave_j <- function(frame, value) guarded(keep_piece(mark_of(frame), value))

tag_copies <- function(frame, grouped) {
  query <- mark_of(frame)
  rows <- if (grouped) frame$SDenv$.I + 0L else frame$irows
  if (is.null(query) || is.null(rows)) {
    return()
  }
  query$rows <- replace(rows, rows == 0L, NA)
  copies <- columns_of(frame$SDenv$.SDall)
  tag_checked_copies(copies, "^x[.]", query$seen, query$rows)
  if (!grouped && is_join(frame)) {
    open <- Filter(function(copy) is.null(tag_of(copy)), copies)
    tag_checked_copies(open, "^i[.]", table_before(frame, "i"), joined_rows(frame))
  }
}

tag_checked_copies <- function(copies, prefix, old, rows) {
  take <- taker(rows, statement_draws())
  for (k in seq_along(copies)) {
    name <- intersect(c(names(copies)[k], sub(prefix, "", names(copies)[k])), names(old$columns))
    if (length(name) && same_values(old$columns[[name[1L]]][rows], copies[[k]])) {
      set_tag(copies[[k]], take(old$lineages[[name[1L]]]))
    }
  }
}

keep_piece <- function(query, value) {
  if (is.null(query) || is.null(value) || !is.list(value) && !is_column(value)) {
    return()
  }
  columns <- columns_of(value)
  piece <- list(
    rows = query$rows,
    size = max(lengths(columns), 0L),
    lineages = lapply(columns, tag_of),
    tables = lapply(columns, function(column) {
      if (is.list(column) && length(column) == 1L && is.data.frame(column[[1L]])) {
        column_tags(column[[1L]])
      }
    })
  )
  query$pieces[[length(query$pieces) + 1L]] <- piece
}

# The lineage of each column that `j` gave, group after group, or NULL where it summarised them.
picked_lineages <- function(frame) {
  if (isTRUE(frame$GForce)) {
    return(replayed_lineages(frame))
  }
  pieces <- Filter(function(piece) piece$size > 0L, mark_of(frame)$pieces)
  sizes <- vapply(pieces, function(x) if (is.null(frame$lhs)) x$size else length(x$rows), 0L)
  lapply(seq_along(if (length(pieces)) pieces[[1L]]$lineages), function(k) {
    fill <- if (length(frame$byval)) spread else recycled
    parts <- Map(function(piece, n) fill(piece$lineages[[k]], n), pieces, sizes)
    if (all(vapply(parts, is_traced, NA))) concatenate(parts, sizes)
  })
}

compiled_pickers <- c("ghead", "gtail", "gfirst", "glast", "g[", "g[[", "gshift")

# These never return to R, but only move values, and so can be run again on row numbers.
replayed_lineages <- function(frame) {
  codes <- if (call_name(frame$jsub) == "list") as.list(frame$jsub)[-1L] else list(frame$jsub)
  # No `fill` is taken for one of these.
  numbers <- seq_len(nrow(frame$x)) + 1 / pi
  lapply(unname(codes), function(code) {
    if (!call_name(code) %in% compiled_pickers || !is.symbol(code[[2L]])) {
      return(NULL)
    }
    name <- as.character(code[[2L]])
    shadow <- list2env(stats::setNames(list(numbers), name), parent = frame$thisEnv)
    code$fill <- NULL
    moved <- asNamespace("data.table")$gforce(
      shadow,
      code,
      frame$o__,
      frame$f__,
      frame$len__,
      frame$irows
    )
    at <- match(unlist(moved), numbers)
    # `:=` fills each group with its one value.
    if (!is.null(frame$lhs) && length(at) == length(frame$len__)) {
      at <- rep(at, frame$len__)
    }
    take_rows(mark_of(frame)$seen$lineages[[name]], at)
  })
}

# The rows of `x` that a grouped `:=` wrote to, in the order of `picked_lineages()`.
assigned_rows <- function(frame) {
  if (isTRUE(frame$GForce)) frame$jrows else unlist(lapply(mark_of(frame)$pieces, `[[`, "rows"))
}

# A group's table may be kept whole in a list column, as split() does.
tag_nested_tables <- function(columns, pieces) {
  for (k in which(vapply(columns, is.list, NA) & lengths(columns) == length(pieces))) {
    for (group in seq_along(pieces)) {
      set_column_tags(columns[[k]][[group]], pieces[[group]]$tables[[k]])
    }
  }
}
