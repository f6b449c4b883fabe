# Base R: hooks for closures, and for what libraries call on the study's behalf.

is_tagged <- function(name) function(frame, caller) !is.null(gethash(state$tags, frame[[name]]))

base_hooks <- function() {
  blanking <- hook(note_blanked, function(frame) tag_of(frame$x), "x", is_tagged("x"))
  list(
    "[.data.frame" = hook(
      after = note_table_selection,
      before = function(frame) frame$x,
      needs = "x",
      when = has_row_index
    ),
    "$<-.data.frame" = column_hook("name"),
    "[[<-.data.frame" = column_hook(NULL),
    merge.data.frame = hook(
      note_merge,
      when = outside_models,
      needs = c("x", "y"),
      before = function(frame) {
        ensure_source(frame$x, "x")
        ensure_source(frame$y, "y")
        list(frame$x, frame$y)
      }
    ),
    "is.na<-.default" = blanking,
    "is.na<-.factor" = blanking,
    as.data.frame.matrix = copy_hook("x"),
    rbind.data.frame = hook(when = not_from_mask, after = function(value, frame, seen) {
      bind_by_row(value, dots_of(frame))
    }),
    data.frame = hook(when = not_from_mask, after = function(value, frame, seen) {
      pieces <- dots_of(frame)
      if (length(traced_leaves(pieces))) {
        match_columns(value, unlist(lapply(pieces, columns_of), FALSE))
      }
    }),
    transform.data.frame = same_rows_hook("_data", function(frame) frame$e),
    within.data.frame = same_rows_hook("data", function(frame) frame$l),
    subset.default = hook(needs = "x", when = is_tagged("x"), after = function(value, frame, seen) {
      set_tag(value, take_rows(tag_of(frame$x), which(frame$subset), index_draws(frame$subset)))
    }),
    split.default = hook(needs = c("x", "f"), after = note_split, before = function(frame) {
      note_draws(all_draws(column_tags(frame$f)))
      frame$f
    }),
    unsplit = hook(after = note_unsplit),
    mean.default = hook(
      needs = "x",
      when = may_be_scored,
      after = function(value, frame, seen) {
        score_reduction(value, seen, "mean")
        note_reduction(value, "mean", seen)
      },
      before = function(frame) traced_argument("x", frame)
    ),
    table = hook(when = from_study, after = function(value, frame, seen) {
      given <- traced_dots(frame, mark_of(frame)$caller)
      score_pair("confusion matrix", NULL, given)
      set_tag(value, reduced("table", given))
    }),
    simplify2array = hook(
      needs = "x",
      after = function(value, frame, seen) note_simplified(value, seen),
      before = function(frame) frame$x,
      when = has_tagged_parts
    ),
    sapply = hook(when = from_study, after = note_mapped),
    mapply = hook(
      when = function(frame, caller) is_study(caller) || is_studys_function(frame$FUN),
      needs = c("FUN", "..."),
      before = function(frame) trace_elements(frame, dots_of(frame))
    ),
    vapply = hook(
      when = from_study,
      needs = "FUN",
      before = collect_results("FUN"),
      after = note_mapped
    ),
    apply = hook(note_applied, when = from_study, keeps = "X"),
    tapply = hook(note_tapply, when = from_study, keeps = "INDEX"),
    sample = hook(
      when = outside_models,
      after = note_sample,
      needs = "x",
      before = function(frame) traced_argument("x", frame)
    ),
    sample.int = hook(when = outside_models, after = note_pick),
    set.seed = hook(when = from_study, after = function(value, frame, seen) {
      state$seeded <- !is.null(frame$seed)
      state$stale$.Random.seed <- state$taint
    }),
    attachNamespace = hook(function(value, frame, seen) {
      mask_generics()
      note_mentioned_data(state$names)
      watch_metrics(getNamespaceName(frame$ns), state$names)
    }),
    system = prologue(launch_command),
    system2 = prologue(launch_command),
    readRDS = hook(
      needs = "file",
      when = has_study_path,
      before = path_of("file"),
      after = function(value, frame, path) load_objects(list(value), path)
    ),
    saveRDS = hook(needs = "file", before = path_of("file"), after = function(value, frame, path) {
      save_objects(list(frame$object), path)
    }),
    load = hook(needs = "file", before = path_of("file"), after = function(value, frame, path) {
      load_objects(mget(value, frame$envir), path)
    }),
    save = hook(needs = "file", before = path_of("file"), after = note_save)
  )
}

not_from_mask <- function(frame, caller) !from_mask(caller)

from_mask <- function(caller) exists("rule", parent.env(caller), inherits = FALSE)

has_study_path <- function(frame, caller) {
  !is.character(frame$file) || !any(grepl("/(Meta|help)/", frame$file))
}

path_of <- function(name) function(frame) file_path(frame[[name]])

has_tagged_parts <- function(frame, caller) {
  is.list(frame$x) && length(frame$x) && !is.null(gethash(state$tags, .subset2(frame$x, 1L)))
}

may_be_scored <- function(frame, caller) {
  lineage <- gethash(state$tags, frame$x)
  if (is.null(lineage)) {
    return(length(frame$x) > 1L && is_study(caller))
  }
  !is.null(lineage$form) ||
    !is.null(lineage$condition) ||
    !is.null(lineage$mixed) ||
    has_rows(lineage) && reduces_for_study(frame, caller)
}

has_row_index <- function(frame, caller) is_given("i", frame)

# By now the method has turned row names in `i` into positions, and `j` into `sxx` unless it
# returned one column early.
note_table_selection <- function(value, frame, x) {
  if (frame$Narg < 3L) {
    return()
  }
  from <- column_tags(x)
  if (!any(vapply(from, is_traced, NA))) {
    caller <- mark_of(frame)$caller
    if (!is_study(caller) && !from_index_mask(caller)) {
      return()
    }
    if (!outside_models(frame, caller)) {
      return()
    }
    if (from_index_mask(caller)) {
      recover_value(x, substitute(x, caller), current_mark()$env)
    }
    ensure_source(x, "table")
    from <- column_tags(x)
  }
  if (frame$has.j) {
    from <- from[frame$sxx %||% positions_in(length(from), frame$j, names(from))]
  }
  select_rows(value, from, positions_in(row_count(x), frame$i), frame$i)
  if (
    is_column(value) && is.logical(frame$i) && has_rows(tag_of(frame$i)) && has_rows(tag_of(value))
  ) {
    lineage <- tag_of(value)
    lineage$condition <- take_rows(
      merge_lineages(list(tag_of(frame$i))),
      positions_in(row_count(x), frame$i)
    )
    set_tag(value, lineage)
  }
}

from_index_mask <- function(caller) {
  identical(get0("name", parent.env(caller), inherits = FALSE), "[")
}

# Assigning a column strips its names, and so copies it.
column_hook <- function(name) {
  hook(
    needs = c("x", "value"),
    when = is_tagged("value"),
    before = function(frame) {
      list(x = frame$x, value = frame$value)
    },
    after = function(result, frame, seen) {
      target <- if (is.null(name)) frame$i else frame[[name]]
      if (length(target) != 1L || is_given("j", frame)) {
        return()
      }
      set_tag(.subset2(result, target), recycled(tag_of(seen$value), row_count(result)))
      note_join(result, list(lineage_of(seen$x)), keyed = FALSE)
    }
  )
}

same_rows_hook <- function(data, made) {
  hook(needs = data, before = function(frame) frame[[data]], after = function(value, frame, old) {
    match_columns(value, c(made(frame), columns_of(old)))
  })
}

note_merge <- function(value, frame, inputs) {
  note_outer_merge(value, frame, inputs[[1L]], inputs[[2L]])
  note_join(value, lapply(inputs, lineage_of), keyed = TRUE)
}

# merge() pads its unmatched rows with row 1, and then blanks them.
note_blanked <- function(value, frame, lineage) {
  rows <- seq_along(value)
  if (!is_study(mark_of(frame)$caller)) {
    rows[frame$value] <- NA
  }
  set_tag(value, take_rows(lineage, rows, selected = FALSE))
}

note_split <- function(value, frame, groups) {
  lineage <- tag_of(frame$x)
  draws <- all_draws(column_tags(groups))
  if (!is.list(value) || is.null(lineage) && !length(draws)) {
    return()
  }
  rows <- split(seq_along(frame$x), frame$f)
  lineage <- lineage %||% list(positions = TRUE)
  for (k in seq_along(value)) {
    set_tag(value[[k]], take_rows(lineage, rows[[k]], draws))
  }
}

note_unsplit <- function(value, frame, seen) {
  positions <- order(unlist(split(seq_len(row_count(value)), frame$f, drop = frame$drop)))
  if (length(positions) != row_count(value)) {
    return()
  }
  sizes <- vapply(frame$value, row_count, 0L)
  pieces <- lapply(frame$value, column_tags)
  set_column_tags(
    value,
    lapply(seq_along(columns_of(value)), function(k) {
      take_rows(concatenate(lapply(pieces, `[[`, k), sizes), positions)
    })
  )
}

note_simplified <- function(value, pieces) {
  if (!is_column(value)) {
    return()
  }
  if (!is.matrix(value)) {
    return(set_tag(value, end_to_end(pieces)))
  }
  if (is_reduction(tag_of(pieces[[1L]]))) {
    return(set_tag(value, end_to_end(pieces)))
  }
  if (length(pieces) == ncol(value)) set_tag(value, side_by_side(lapply(pieces, tag_of)))
}

is_studys_function <- function(f) typeof(f) == "closure" && is_study(environment(f))

# mapply() and its kin take each element with `[[` in their own frame, out of the masks' reach.
trace_elements <- function(frame, vectors) {
  if (any(vapply(vectors, function(x) has_predictions(gethash(state$tags, x)), NA))) {
    assign("[[", element_mask("[[", `[[`), frame)
  }
}

# vapply() and its kin copy each result out of sight, so the results are kept on the way.
collect_results <- function(name) {
  function(frame) {
    f <- frame[[name]]
    if (!is.function(f)) {
      return(NULL)
    }
    kept <- new.env(parent = emptyenv())
    kept$results <- list()
    frame[[name]] <- function(...) {
      result <- f(...)
      kept$results[length(kept$results) + 1L] <- list(result)
      result
    }
    kept
  }
}

note_mapped <- function(value, frame, kept, x = frame$X) {
  if (!is_column(value)) {
    return()
  }
  if (length(traced_leaves(kept$results))) {
    note_simplified(value, kept$results)
  }
  if (!is.null(tag_of(value))) {
    return()
  }
  # Each call gave a score, so these are no predictions.
  if (is.double(value) && isTRUE(current_mark()$scores >= length(value))) {
    return(set_tag(value, list(typed = TRUE)))
  }
  if (is.data.frame(x) && identical(dim(x), dim(value))) {
    same <- vapply(seq_along(x), function(k) !is_reordering(x[[k]], value[, k]), NA)
    if (all(same)) set_tag(value, as_inferred(side_by_side(parts_of(x))))
  } else if (
    is_column(x) &&
      length(x) == length(value) &&
      (!isTRUE(current_mark()$predicted) || has_predictions(tag_of(x)))
  ) {
    set_tag(value, merge_lineages(list(if (is_traced(tag_of(x))) tag_of(x))))
  }
}

note_applied <- function(value, frame, seen) {
  x <- argument("X", frame)
  lineage <- lineage_of(x)
  if (!is_traced(lineage) || !is_column(value) || length(frame$MARGIN) != 1L) {
    return()
  }
  if (frame$MARGIN == 1L) {
    # A function that picks from its row uses columns that are not known.
    if (is_studys_function(frame$FUN) && any(c("[", "[[") %in% all.names(body(frame$FUN)))) {
      lineage <- change_strands(lineage, columns = NULL)
    }
    if (is.null(dim(value))) set_tag(value, merge_lineages(list(lineage)))
  } else if (identical(dim(value), dim(x))) {
    same <- vapply(seq_len(ncol(x)), function(k) !is_reordering(x[, k], value[, k]), NA)
    steps <- column_function_steps(frame$FUN, x)
    if (all(same)) set_tag(value, with_steps(as_inferred(side_by_side(parts_of(x))), steps))
  } else if (is.null(dim(value)) && !is.null(lineage$form)) {
    kind <- if (identical(frame$FUN, mean)) "mean" else "sum"
    score_reduction(value, x, kind)
  } else {
    set_tag(value, with_steps(NULL, column_function_steps(frame$FUN, x)))
  }
}

note_tapply <- function(value, frame, seen) {
  if (is_column(value) && length(dim(value)) == 1L && is_label(tag_of(frame$X))) {
    keys <- column_tags(argument("INDEX", frame))
    note_groups(value, list(x = frame$X), as.integer(frame$group), list("x"), keys)
  }
}

note_save <- function(value, frame, path) {
  save_objects(mget(frame$list, frame$envir, inherits = TRUE), path)
}
