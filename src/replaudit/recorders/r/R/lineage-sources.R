# Where rows get their identity.

is_made <- function(kind) !kind %in% c("file", "bundled")

# `unused` says that the study has not seen the values yet, and that the caller can replace them.
new_source <- function(
  x,
  kind,
  name,
  key = NULL,
  variant = NULL,
  columns = columns_of(x),
  unused = !is_made(kind)
) {
  n <- row_count(x)
  names <- lapply(seq_along(columns), function(k) {
    column <- columns[[k]]
    own <- names(columns)[k] %||% ""
    if (nzchar(own)) {
      return(own)
    }
    if (is.list(x)) as.character(k) else colnames(column) %||% as.character(seq_len(NCOL(column)))
  })
  if (state$pinning && is_made(kind)) {
    variant <- made_variant()
    if (!unused && !state$blind && !is.null(variant)) pin_holders(columns, names, variant)
  }
  order <- planned_shuffle(kind, name, key, variant, n)
  shuffled <- if (!is.null(order)) shuffled_source(columns, names, order, unused)
  earlier <- if (is_made(kind)) lapply(columns, tag_of)
  columns <- shuffled %||% columns
  id <- emit(
    "source",
    ids = n,
    list(
      kind = kind,
      name = name,
      key = key,
      variant = variant,
      rows = n,
      columns = as_array(unlist(names)),
      shuffled = if (!is.null(shuffled)) TRUE
    )
  )
  sample_source(id, columns, n, made = is_made(kind))
  rows <- new_rows(id, n)
  for (k in seq_along(columns)) {
    draws <- if (kind == "generated") earlier[[k]]$draws
    lineage <- change_strands(rows, columns = first(names[[k]], 64L))
    lineage$draws <- draws
    if (is_made(kind)) {
      lineage$learned <- learned_behind(earlier[[k]])
    }
    if (length(names[[k]]) > 1L) {
      lineage$parts <- lapply(names[[k]], function(name) change_strands(lineage, columns = name))
    }
    set_tag(columns[[k]], lineage)
  }
}

# Makes a source of the columns that have no traced ancestry.
ensure_source <- function(x, name, unused = FALSE) {
  if (!is.data.frame(x) && !is_column(x) || !row_count(x)) {
    return(invisible())
  }
  lineages <- column_tags(x)
  if (all(vapply(lineages, is_traced, NA))) {
    return(if (is.data.frame(x) && "guess" %in% names(all_fields(lineages))) adopt_rows(x))
  }
  # The table of accuracy() holds scores, and no rows of data.
  if (row_count(x) == 2L && "training_row" %in% names(all_fields(lineages))) {
    return(invisible())
  }
  if (is.data.frame(x)) {
    recover_unnamed(x)
  }
  columns <- columns_of(x)
  lineages <- column_tags(x)
  bare <- !vapply(lineages, is_traced, NA) & vapply(columns, is_column, NA)
  if (!any(bare)) {
    return(invisible())
  }
  if (any(vapply(lineages, has_rows, NA))) {
    return(adopt_rows(x))
  }
  if (!all(bare)) {
    return(mark_lost(columns[bare], "a table of untraced columns", lineages))
  }
  kind <- if (length(all_draws(lineages))) "generated" else "made"
  if (!is.list(x) && is.null(dim(x))) {
    names(columns) <- name
  }
  new_source(x, kind, name, columns = columns[bare], unused = unused)
}

# A row of a frequency table stands for as many observations as one of its columns counts. A join
# repeats a row for each of its matches, whose number may equal a column by chance.
note_expansion <- function(result, table, positions) {
  repeats <- isFALSE(is.unsorted(positions)) && is.unsorted(positions, strictly = TRUE) &&
    is.null(find_mark("joining"))
  if (repeats && is.data.frame(result) && is_frequency_table(table, positions)) {
    new_source(result, "made", "counts")
  }
}

# Weights for oversampling have a value for each class, or are worked out from another column. A
# column that tells all rows apart shows records, and no cells.
is_frequency_table <- function(table, positions) {
  times <- tabulate(positions, NROW(table))
  columns <- if (is.data.frame(table)) columns_of(table)
  k <- Position(function(x) is.numeric(x) && same_values(x, times), columns)
  if (is.na(k) || length(unique(times)) < 3L) {
    return(FALSE)
  }
  lineages <- column_tags(table)
  all(vapply(lineages, is_label, NA), vapply(columns[-k], anyDuplicated, 0L) > 0L) &&
    !any(source_columns(lineages[k]) %in% source_columns(lineages[-k]))
}

mark_lost <- function(columns, what, inputs) {
  lost <- lost_lineage(what, compact(inputs))
  for (column in columns) {
    set_tag(column, lost)
  }
}

note_bundled <- function(x, package, name) {
  if (!is.data.frame(x) && !is_column(x) || length(traced_leaves(x))) {
    return()
  }
  key <- paste0(package, "::", name)
  state$bundled[[key]] <- x
  columns <- if (is.null(dim(x))) stats::setNames(list(x), name) else columns_of(x)
  new_source(x, "bundled", key, key, columns = columns)
}

# A data set may be named before its package is loaded, as in `MASS::Boston`.
watch_for_data <- function(names) {
  state$names <- union(state$names, names)
  note_mentioned_data(names)
  for (package in setdiff(names[which(names == "::") + 1L], loadedNamespaces())) {
    setHook(packageEvent(package, "onLoad"), function(...) guarded(note_mentioned_data(names)))
  }
}

# Data sets are promises that nothing announces, so they are looked for by the names in the code.
note_mentioned_data <- function(names) {
  for (package in union(.packages(), intersect(names, loadedNamespaces()))) {
    if (package == "base" || !isNamespaceLoaded(package)) {
      next
    }
    sets <- getNamespaceInfo(package, "lazydata")
    for (name in intersect(names, names(sets))) {
      x <- if (package %in% names || !exists(name, globalenv(), inherits = FALSE)) sets[[name]]
      if (is.matrix(x) || inherits(x, c("data.frame", "ts"))) note_bundled(x, package, name)
      rebind_shuffled(name, c(sets, attached_copy(package)))
    }
  }
}

# A column with no rows of its own belongs to the rows that it was put beside.
adopt_rows <- function(x) {
  columns <- columns_of(x)
  lineages <- lapply(columns, tag_of)
  is_open <- function(lineage) !has_rows(lineage) || !is.null(lineage$guess)
  open <- which(vapply(lineages, is_open, NA) & vapply(columns, is_column, NA))
  if (!length(open)) {
    return(invisible())
  }
  strands <- merge_lineages(lineages)$strands
  hosts <- Filter(function(strand) !strand$predicted, strands)
  if (!length(hosts)) {
    return(invisible())
  }
  for (k in open) {
    own <- lineages[[k]]
    if (is.null(own$lost)) {
      strand <- hosts[[1L]]
      strand["columns"] <- list(names(columns)[k])
      values <- unique(columns[[k]])
      filler <- if (length(values) - (length(values) > 1L && anyNA(values)) == 1L) TRUE
      set_tag(columns[[k]], c(list(strands = list(strand), filler = filler), without_rows(own)))
    } else if (has_rows(own$guess)) {
      fits <- vapply(hosts, function(host) identical(host$rows, own$guess$strands[[1L]]$rows), NA)
      guess <- own$guess
      if (!length(source_columns(list(guess)))) {
        guess <- change_strands(guess, columns = names(columns)[k])
      }
      if (any(fits)) set_tag(columns[[k]], as_inferred(guess))
    }
  }
}

# Records a table that has come to hold more kinds of rows side by side than any of its inputs.
note_join <- function(x, inputs, keyed) {
  count <- function(lineage) sum(!predicted_strands(lineage))
  lineage <- lineage_of(x)
  if (count(lineage) > max(1L, vapply(inputs, count, 0L))) {
    emit_sparingly("join", "", list(data = lineage_json(lineage), keyed = keyed))
  }
}

# Gives the columns of `result` the rows of an aggregate: row `i` of `input` went into `groups[i]`.
# `origins` has, for each column, the names of the input's columns that it came from.
# `keys` are the lineages of what made the groups, if the result has no columns for it.
note_groups <- function(result, input, groups, origins, keys = list()) {
  n <- row_count(result)
  used <- which(!is.na(groups))
  columns <- columns_of(result)
  lineages <- column_tags(input)
  events <- utils::hashtab("identical")
  is_key <- function(name) same_values(columns[[name]][groups[used]], .subset2(input, name)[used])
  keyed <- Filter(is_key, intersect(names(columns), names(lineages)))
  values <- setdiff(intersect(unlist(origins), names(lineages)), keyed)
  note_grouped(c(keys, lineages[keyed]), lineages[values])
  for (k in seq_along(columns)) {
    lineage <- merge_lineages(lineages[intersect(origins[[k]], names(lineages))])
    summarised <- if (!isTRUE(names(columns)[k] %in% keyed)) lineage
    if (!is_traced(lineage)) {
      lineage <- merge_lineages(first(Filter(Negate(has_predictions), compact(lineages)), 1L))
      lineage <- change_strands(lineage, columns = names(columns)[k])
    }
    lineage$strands <- lapply(lineage$strands, function(strand) {
      members <- strand$rows[used]
      id <- gethash(events, members) %||%
        sethash(
          events,
          members,
          emit(
            "group",
            ids = n,
            list(rows = n, members = store_vector(members), groups = store_vector(groups[used]))
          )
        )
      # A group is known only if all its members are.
      rows <- replace(id + seq_len(n), groups[used][members < 0L], -1L)
      new_strand(rows, strand$columns, id, strand$predicted, inferred = strand$inferred)
    })
    if (has_rows(lineage)) {
      id <- lineage$strands[[1L]]$via
      step <- aggregate_step(summarised, c(keys, lineages[keyed]), groups, id)
      lineage <- with_steps(lineage, c(step))
    }
    if (is_traced(lineage)) set_tag(columns[[k]], lineage)
  }
}

# As match(), for the rows of two lists of columns.
match_rows <- function(columns, table = columns) {
  found <- own <- NULL
  for (k in seq_along(table)) {
    known <- comparable(table[[k]])
    codes <- match(known, known)
    sought <- if (missing(table)) codes else match(comparable(columns[[k]]), known)
    if (k > 1L) {
      pairs <- own * (length(known) + 1) + codes
      sought <- match(found * (length(known) + 1) + sought, pairs)
      codes <- match(pairs, pairs)
    }
    found <- sought
    own <- codes
  }
  found
}

# match() would turn dates into text, which is slow.
comparable <- function(x) if (is.object(x) && is.double(x)) as.vector(unclass(x)) else x

# The rows of a list of columns that another of its rows is equal to.
has_twin <- function(columns) {
  codes <- match_rows(columns)
  tabulate(codes, length(codes))[codes] > 1L
}

# As `note_groups()`, where the result has one row for each value of the input's `keys`.
note_groups_by_key <- function(result, input, keys, origins) {
  groups <- rep(1L, row_count(input))
  if (length(keys)) {
    found <- columns_of(result)[names(keys)]
    if (any(has_twin(found))) {
      return(invisible())
    }
    groups <- match_rows(keys, found)
  } else if (row_count(result) != 1L) {
    return(invisible())
  }
  note_groups(result, input, groups, origins)
}
