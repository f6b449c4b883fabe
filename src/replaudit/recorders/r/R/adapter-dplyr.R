# dplyr. Its verbs reach rows through vctrs, which leaves summaries, joins and vector functions.

dplyr_hooks <- function() {
  ranks <- c("ntile", "min_rank", "dense_rank", "percent_rank", "cume_dist")
  c(
    each(c("summarise.data.frame", "summarise.grouped_df"), hook(after = note_summary)),
    each(c("recode", "recode_factor", "case_match"), rowwise_hook(".x")),
    each(c("between", "na_if"), rowwise_hook("x")),
    each(ranks, rowwise_hook("x", rank_lineage)),
    each(paste0(c("arrange", "filter", "slice_max", "slice_min"), ".data.frame"), choosing_hook()),
    list(
      mutate_col = hook(note_mutation, collect_reductions),
      join_mutate = hook(note_keyed_join, source_joined_tables, c("x", "y")),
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
    if (!is_column(column) || !is.null(tag_of(column))) {
      next
    }
    earlier <- Filter(function(x) is_column(x) && !identical(x, column), as.list(value))
    own <- across_one(code, attr(frame$quosures[[k]], "dplyr:::data")$column)
    recover_value(column, own, list2env(earlier, parent = scope))
    guess <- tag_of(column)$guess
    if (has_rows(guess)) set_tag(column, as_inferred(guess))
  }
  note_verb_reductions(frame, lapply(frame$quosures_results, `[[`, "result"), frame$data)
}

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
