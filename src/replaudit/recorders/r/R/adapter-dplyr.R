# dplyr. Its verbs reach rows through vctrs, which leaves summaries, joins and vector functions.

dplyr_hooks <- function() {
  watch_data_mask(asNamespace("dplyr")$DataMask)
  ranks <- c("ntile", "min_rank", "dense_rank", "percent_rank", "cume_dist")
  c(
    each(c("summarise.data.frame", "summarise.grouped_df"), hook(after = note_summary)),
    each(c("recode", "recode_factor", "case_match"), rowwise_hook(".x")),
    each(c("between", "na_if", "cummean"), rowwise_hook("x")),
    each(ranks, rowwise_hook("x", rank_lineage)),
    each(paste0(c("arrange", "filter", "slice_max", "slice_min"), ".data.frame"), choosing_hook()),
    list(
      mutate_col = hook(note_mutation, collect_reductions),
      group_modify.grouped_df = grouped_hook(
        hook(note_grouped_results, needs = c(".data", ".f")),
        modifies_untraced
      ),
      do.grouped_df = grouped_hook(hook(note_grouped_results, needs = ".data"), function(frame) {
        codes <- dot_codes(frame)
        length(codes) == 1L && is.null(names(codes)) &&
          pieces_run_untraced(frame, codes[[1L]], ".", frame$.data, rows_of_groups(frame$.data))
      }),
      join_mutate = hook(note_dplyr_join, source_joined_tables, c("x", "y")),
      bind_cols = hook(after = function(value, frame, seen) {
        note_join(value, lapply(frame$dots, lineage_of), keyed = FALSE)
      }),
      lag = shift_hook(-1L),
      lead = shift_hook(1L),
      if_else = rowwise_hook(c("condition", "true", "false"), elementwise),
      case_when = hook(when = from_study, after = function(value, frame, seen) {
        set_tag(value, elementwise(value, c(frame$conditions, frame$values), "case_when"))
      }),
      coalesce = hook(when = from_study, after = function(value, frame, seen) {
        given <- c(frame$values, list(frame$default))
        set_tag(value, elementwise(value, given, "coalesce"))
      }),
      count.data.frame = hook(needs = "x", when = from_study, after = function(value, frame, x) {
        keys <- intersect(names(value), names(x))
        score_pair("crosstab", NULL, columns_of(x)[keys])
      })
    )
  )
}

shift_hook <- function(direction) {
  hook(needs = "x", when = is_tagged("x"), after = function(value, frame, x) {
    if (!is.null(frame$order_by)) {
      return(set_tag(value, lost_lineage("order_by", list(tag_of(x)))))
    }
    set_tag(value, shifted_rows(tag_of(x), length(x), direction * frame$n))
  })
}

# A new column that no known function made is recovered from the columns that its code names.
note_mutation <- function(value, frame, seen) {
  code <- unclass(frame$dot)[[2L]]
  scope <- model_scope(frame$data, attr(frame$dot, ".Environment"))
  for (k in seq_along(frame$quosures_results)) {
    column <- frame$quosures_results[[k]]$result
    set_tag(column, mark_of(frame)$lineages[k][[1L]])
    if (!is_column(column) || !is.null(tag_of(column))) {
      next
    }
    earlier <- Filter(function(x) is_column(x) && !identical(x, column), as.list(value))
    own <- across_one(code, attr(frame$quosures[[k]], "dplyr:::data")$column)
    recover_value(column, own, list2env(earlier, parent = scope))
    guess <- tag_of(column)$guess
    if (has_rows(guess)) set_tag(column, as_inferred(guess))
  }
  results <- lapply(frame$quosures_results, `[[`, "result")
  rowless <- vapply(results, function(x) is_column(x) && !is_traced(tag_of(x)), NA)
  note_verb_reductions(frame, results, frame$data)
  # dplyr has recycled each group's value out of sight, and a later expression may use that.
  if (length(frame$rows) > 1L && is.null(mark_of(frame)$lineages)) {
    for (made in frame$quosures_results[rowless]) {
      lapply(made$chunks, tag_untagged, rowless_lineage(made$result))
    }
  }
}

rowless_lineage <- function(x) c(without_rows(tag_of(x)), list(typed = TRUE))

# The selection of an across() names other columns than the one that its function was given.
across_one <- function(code, column) {
  if (call_name(code) != "across" || is.null(column)) {
    return(code)
  }
  code <- match.call(function(.cols, .fns, ...) NULL, code)
  as.call(c(code[[1L]], as.symbol(column), as.list(code)[-1L][names(code)[-1L] != ".cols"]))
}

note_summary <- function(value, frame, seen) {
  data <- frame$.data
  if (!length(traced_leaves(data))) {
    return()
  }
  rows <- frame$by$data$.rows
  if (length(rows) != row_count(value)) {
    return()
  }
  groups <- rep(NA_integer_, row_count(data))
  groups[unlist(rows)] <- rep(seq_along(rows), lengths(rows))
  codes <- dot_codes(frame)
  origins <- lapply(names(value), function(name) {
    if (name %in% names(codes)) {
      all.vars(codes[[name]])
    } else {
      names(data)[startsWith(name, names(data))]
    }
  })
  note_groups(value, data, groups, origins)
}

# A key is that of the left table, but in the rows that only the right one has.
note_dplyr_join <- function(value, frame, inputs) {
  added <- frame[["new_rows"]]
  kept <- setdiff(seq_len(nrow(value)), added)
  for (name in if (length(added)) frame[["merge"]]) {
    left <- tag_of(inputs[[1L]][[name]])
    keys <- frame$vars
    right <- tag_of(inputs[[2L]][[keys$y$key[[match(name, names(keys$x$key))]]]])
    if (has_rows(left) && has_rows(right)) {
      sides <- list(take_rows(left, frame$x_slicer[kept]), take_rows(right, frame$y_slicer[added]))
      both <- concatenate(sides, c(length(kept), length(added)))
      set_tag(value[[name]], take_rows(both, order(c(kept, added))))
    }
  }
  note_keyed_join(value, frame, inputs)
}

# Each verb evaluates the study's code on all groups through one of these methods of its mask.
watch_data_mask <- function(class) {
  for (name in grep("^eval_all", names(class$public_methods), value = TRUE)) {
    method <- class$public_methods[[name]]
    choice <- if (name == "eval_all_mutate") mutation_runs_untraced else mask_runs_untraced
    test <- as.call(list(choice, quote(environment())))
    class$public_methods[[name]] <- with_body(method, as.call(list(run_groups, test, body(method))))
  }
}

mutation_runs_untraced <- function(frame) {
  untraced <- mask_runs_untraced(frame, mutating = TRUE)
  sizes <- lengths(unclass(parent.env(frame)$private$rows))
  if (!untraced && any(sizes > 1L)) guarded(spread_lone_values(frame, sizes))
  untraced
}

# dplyr would recycle `y[1]` out of sight. The study's code gains no frame, which errors would name.
spread_lone_values <- function(frame, sizes) {
  group <- new.env(parent = emptyenv())
  group$number <- 0L
  filled <- function() {
    value <- group$value
    n <- sizes[group$number <- group$number + 1L]
    if (length(value) != 1L || n < 2L || !has_rows(gethash(state$tags, value))) {
      return(value)
    }
    recycle <- asNamespace("vctrs")$vec_recycle
    guarded(with_tag(recycle(value, n), spread(tag_of(value), n)), value)
  }
  kept <- as.call(list(`$<-`, group, quote(value), unclass(frame$quo)[[2L]]))
  code <- as.call(list(`{`, kept, as.call(list(filled))))
  frame$quo <- asNamespace("rlang")$quo_set_expr(frame$quo, code)
}

mask_runs_untraced <- function(frame, mutating = FALSE) {
  mask <- parent.env(frame)$private
  count <- length(mask$rows)
  count >= fewest_untraced_groups && guarded(otherwise = FALSE, {
    # What the verb's earlier expressions did: `traced`, or left the pieces of `bare` untagged.
    past <- attr(mask, "replaudit") %||% list(data = mask$current_data)
    code <- frame$quo %||% as.call(c(quote(list), frame$quos))
    open <- has_many_groups(count) && (mutating || is.null(past$traced))
    read <- if (open) computed_from(code, baseenv(), mask$current_data)
    untraced <- !is.null(read) && (!mutating || follow_mutation(code, mask, read))
    if (!untraced && !is.null(past$bare)) {
      tag_mask_pieces(mask, past)
    }
    past$bare <- if (untraced) c(past$bare, read)
    past$traced <- if (!untraced) TRUE
    attr(mask, "replaudit") <- past
    untraced
  })
}

tag_mask_pieces <- function(mask, past) {
  for (name in names(mask$current_data)) {
    column <- mask$current_data[[name]]
    touched <- name %in% past$bare || !identical(column, past$data[[name]])
    if (touched && row_count(column) == mask$size) {
      from <- lapply(column_tags(column), `%||%`, list(typed = TRUE))
      tag_each_piece(mask$chops[[name]], from, mask$rows, selected = FALSE)
    }
  }
}

# Works out the new column's lineage for `note_mutation()`, or says that it cannot.
follow_mutation <- function(code, mask, read) {
  rows <- unclass(mask$rows)
  verb <- find_mark("reductions")
  if (all(lengths(rows) <= 1L) && !any(picking_calls %in% all.names(code))) {
    # Whatever is computed from a single row is of that row.
    lineage <- merge_lineages(lapply(mask$current_data[read], lineage_of))
    outside <- lapply(inputs_of(unclass(code)[[2L]], attr(code, ".Environment")), lineage_of)
    lineage <- with_steps(lineage, all_steps(outside[!names(outside) %in% read]))
    known <- !any(vapply(outside[!names(outside) %in% read], is_traced, NA))
  } else {
    term <- grouped_term(code, NULL, mask$current_data, rows)
    known <- !is.null(term) || all(lengths(rows) <= 1L)
    lineage <- take_rows(spread_in(term, lengths(rows)), order(unlist(rows)), selected = FALSE)
  }
  if (known && !is.null(verb)) {
    verb$lineages <- replace(as.list(verb$lineages), verb$frame$k, list(lineage))
  }
  known
}

rows_of_groups <- function(data) columns_of(attr(data, "groups")$.rows)

keys_of_groups <- function(data) columns_of(data)[names(data) %in% names(attr(data, "groups"))]

note_grouped_results <- function(value, frame, data) {
  note_bound_results(value, frame, keys_of_groups(data))
}

modifies_untraced <- function(frame) {
  data <- frame$.data
  piece <- columns_of(data)[isTRUE(frame$.keep) | !names(data) %in% names(keys_of_groups(data))]
  f <- frame$.f
  rows <- rows_of_groups(data)
  if (inherits(f, "formula")) {
    return(pieces_run_untraced(frame, f[[2L]], c(".", ".x"), piece, rows, environment(f)))
  }
  # The second argument, which holds the keys, is not followed.
  is_studys_function(f) && !any(names(formals(f))[-1L] %in% all.names(plain_body(f))) &&
    pieces_run_untraced(frame, as.call(list(f, quote(.x))), ".x", piece, rows)
}
