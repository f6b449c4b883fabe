# Base R: hooks for closures, and for what libraries call on the study's behalf.

is_tagged <- function(name) function(frame, caller) !is.null(gethash(state$tags, frame[[name]]))

base_hooks <- function() {
  blanking <- hook(note_merge_padding, function(frame) tag_of(frame$x), "x", is_tagged("x"))
  list(
    "[.data.frame" = hook(note_table_selection, needs = "x", when = selects_rows),
    "$<-.data.frame" = column_hook("name"),
    "[[<-.data.frame" = column_hook("i"),
    merge.data.frame = hook(note_merge, source_joined_tables, c("x", "y"), outside_models),
    "is.na<-.default" = blanking,
    "is.na<-.factor" = blanking,
    as.data.frame.matrix = copy_hook(),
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
    subset.data.frame = choosing_hook(),
    subset.default = hook(needs = "x", when = is_tagged("x"), after = function(value, frame, seen) {
      set_tag(value, take_rows(tag_of(frame$x), which(frame$subset), index_draws(frame$subset)))
    }),
    split.default = hook(needs = c("x", "f"), after = note_split, before = function(frame) {
      note_draws(all_draws(column_tags(frame$f)))
      pin_split(frame)
      frame$f
    }),
    split.data.frame = table_splitting_hook(),
    expand.grid = hook(note_grid, when = from_study),
    "split<-.default" = ave_results_hook(),
    unsplit = hook(after = note_unsplit),
    mean.default = reduction_hook("mean"),
    summary.default = hook(needs = "object", when = from_study, after = function(value, frame, x) {
      if (is.numeric(x)) note_reduction(value, "summary", x)
    }),
    table = hook(when = from_study, after = function(value, frame, seen) {
      given <- traced_dots(frame, mark_of(frame)$caller)
      score_pair("crosstab", NULL, given)
      set_tag(value, reduction_lineage("table", given))
    }),
    simplify2array = hook(needs = "x", when = has_tagged_parts, function(value, frame, pieces) {
      note_simplified(value, pieces)
    }),
    lapply = hook(note_lapplied, begin_lapply, when = maps_rows_or_reduces),
    sapply = hook(
      when = from_study,
      needs = c("FUN", "X"),
      before = untag_elements,
      after = function(value, frame, seen) note_mapped(value, frame, list(results = frame$answer))
    ),
    Reduce = hook(note_folded, when = reduces_lone_values, before = function(frame) {
      untag_argument(frame, "x", frame$f)
      frame$x
    }),
    replicate = hook(note_scores, when = from_study),
    mapply = hook(
      when = function(frame, caller) is_study(caller) || is_studys_function(frame$FUN),
      needs = c("FUN", "..."),
      before = begin_mapply,
      after = note_mapplied
    ),
    vapply = hook(note_mapped, begin_vapply, c("FUN", "X"), from_study),
    apply = hook(note_applied, begin_apply, c("FUN", "X"), from_study, keeps = "X"),
    tapply = grouped_hook(
      hook(note_tapply, needs = c("FUN", "INDEX", "X"), when = from_study, keeps = "INDEX"),
      tapplies_untraced
    ),
    by.data.frame = grouped_hook(
      hook(note_listed_results, needs = c("data", "INDICES", "FUN"), when = from_study),
      by_runs_untraced
    ),
    sample = hook(note_sample, begin_sample, "x", outside_models),
    sample.int = hook(when = outside_models, after = note_pick),
    set.seed = hook(when = from_study, after = function(value, frame, seen) {
      state$seeded <- !is.null(frame$seed)
      state$seed <- frame$seed
      state$stale$.Random.seed <- state$taint
    }),
    attachNamespace = hook(function(value, frame, seen) {
      mask_generics()
      note_mentioned_data(state$names)
      watch_metrics(getNamespaceName(frame$ns), state$names)
    }),
    print.function = prologue(show_as_written),
    as.list.function = prologue(show_as_written),
    formals = see_through_masks,
    "formals<-" = see_through_masks,
    system = prologue(launch_command),
    system2 = prologue(launch_command),
    readRDS = object_file_hook(when = has_study_path, function(value, frame, path) {
      load_objects(list(value), path)
    }),
    saveRDS = object_file_hook(function(value, frame, path) save_objects(list(frame$object), path)),
    load = object_file_hook(function(value, frame, path) {
      load_objects(mget(value, frame$envir), path)
      if (!is.null(path)) restore_named_bases(mget(value, frame$envir), path, frame$envir)
      rebind_shuffled(value, list(frame$envir))
    }),
    save = object_file_hook(function(value, frame, path) {
      save_objects(mget(frame$list, frame$envir, inherits = TRUE), path)
    })
  )
}

not_from_mask <- function(frame, caller) !exists("rule", parent.env(caller), inherits = FALSE)

has_study_path <- function(frame, caller) {
  !is.character(frame$file) || !any(grepl("/(Meta|help)/", frame$file))
}

object_file_hook <- function(after, when = NULL) {
  hook(after, function(frame) file_path(frame$file), "file", when)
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
