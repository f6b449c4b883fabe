# Base R's data frames: selecting rows, assigning columns, merging and splitting.

# A model's frame gets its rows from the hook of model.frame(), missing values dropped.
selects_rows <- function(frame, caller) is_given("i", frame) && !is_model_na_action(caller)

# By now the method has turned row names in `i` into positions, and `j` into `sxx` unless it
# returned one column early.
note_table_selection <- function(value, frame, x) {
  if (frame$Narg < 3L) {
    return()
  }
  picked <- if (frame$has.j) frame$sxx %||% positions_in(length(x), frame$j, names(x))
  picked_tags <- function() column_tags(if (frame$has.j) .subset(x, picked) else x)
  from <- picked_tags()
  if (is.null(Find(is_traced, from)) && is.null(Find(is_traced, column_tags(x)))) {
    key <- unlist(lapply(column_tags(x), `[[`, "training_row"))[1L]
    if (!is.null(key)) {
      numbers <- unlist(Filter(is.numeric, as.list(value)))
      return(tag_untagged(value, select_accuracy(numbers, key)))
    }
    caller <- mark_of(frame)$caller
    if (!is_study(caller) && !from_index_mask(caller) || !outside_models(frame, caller)) {
      return()
    }
    if (from_index_mask(caller)) {
      recover_value(x, substitute(x, caller), current_mark()$env)
    }
    ensure_source(x, "table")
    from <- picked_tags()
  }
  positions <- positions_in(row_count(x), frame$i)
  select_rows(value, from, positions, frame$i, x)
  is_masked <- is_column(value) && is.logical(frame$i) && has_rows(tag_of(frame$i))
  if (is_masked && has_rows(tag_of(value))) {
    lineage <- tag_of(value)
    lineage$condition <- take_rows(merge_lineages(list(tag_of(frame$i))), positions)
    set_tag(value, lineage)
  }
  by <- chooser_of(frame$i, row_count(x))
  if (!is.null(by) && (has_predictions(by) || has_models() && any(vapply(from, is_forecast, NA)))) {
    remember_choice(value, take_rows(by, positions))
  }
}

from_index_mask <- function(caller) {
  identical(get0("name", parent.env(caller), inherits = FALSE), "[")
}

# Assigning a column strips its names, and so copies it.
column_hook <- function(name) {
  before <- function(frame) list(x = frame$x, value = frame$value)
  after <- function(result, frame, seen) {
    target <- frame[[name]]
    if (length(target) == 1L && !is_given("j", frame)) {
      lineage <- recycled(tag_of(seen$value), row_count(result))
      set_tag(.subset2(result, target), lineage)
      if (!brings_no_rows(lineage, seen$x)) {
        note_join(result, list(lineage_of(seen$x)), keyed = FALSE)
      }
    }
  }
  hook(after, before, c("x", "value"), is_tagged("value"))
}

# Whether a table's first or last column has all the rows of `lineage` already.
brings_no_rows <- function(lineage, table) {
  ends <- if (length(table)) .subset(table, c(1L, length(table)))
  held <- lapply(c(tag_of(ends[[1L]])$strands, tag_of(ends[[2L]])$strands), `[[`, "rows")
  for (strand in lineage$strands) {
    if (!strand$predicted && position_of(strand$rows, held) == 0L) return(FALSE)
  }
  TRUE
}

same_rows_hook <- function(data, made) {
  hook(needs = data, after = function(value, frame, old) {
    match_columns(value, c(made(frame), columns_of(old)))
  })
}

source_joined_tables <- function(frame) {
  mark <- mark_of(frame)
  mark$joining <- TRUE
  ensure_source(frame$x, "x")
  ensure_source(frame$y, "y")
  list(frame$x, frame$y)
}

note_keyed_join <- function(value, frame, inputs) {
  note_join(value, lapply(inputs, lineage_of), keyed = TRUE)
}

note_merge <- function(value, frame, inputs) {
  note_outer_merge(value, frame, inputs[[1L]], inputs[[2L]])
  note_keyed_join(value, frame, inputs)
}

# merge() pads its unmatched rows with row 1, and then blanks them.
note_merge_padding <- function(value, frame, lineage) {
  rows <- seq_along(value)
  if (!is_study(mark_of(frame)$caller)) {
    rows[frame$value] <- NA
  }
  set_tag(value, take_rows(lineage, rows, selected = FALSE))
}

note_split <- function(value, frame, groups) {
  lineage <- tag_of(frame$x)
  draws <- all_draws(column_tags(groups))
  ranking <- Find(is_forecast, column_tags(groups))
  if (!is.list(value) || is.null(lineage) && !length(draws) && is.null(ranking)) {
    return()
  }
  if (is_study(mark_of(frame)$caller)) {
    note_meeting(c(list(lineage), column_tags(groups)))
  }
  rows <- split(seq_along(frame$x), frame$f)
  lineage <- lineage %||% list(positions = TRUE, ranking = ranking)
  tag_each_piece(value, list(lineage), rows, draws)
}

note_unsplit <- function(value, frame, seen) {
  positions <- order(unlist(rows_by(frame$f, row_count(value))))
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

# Groups that were drawn, or that predictions made, are left to the hook of split.default().
table_splitting_hook <- function() {
  after <- function(value, frame, x) {
    if (isTRUE(mark_of(frame)$untraced)) {
      rows <- split(seq_len(nrow(x)), frame$f, drop = frame$drop)
      tag_each_piece(value, column_tags(x), rows, statement_draws())
    }
  }
  grouped_hook(hook(after, needs = c("x", "f", "drop"), when = from_study), function(frame) {
    keys <- columns_of(frame$f)
    lineages <- column_tags(frame$x)
    mark <- mark_of(frame)
    mark$untraced <- all(vapply(keys, is.atomic, NA)) && !length(dot_codes(frame)) &&
      has_many_groups(count_of_groups(keys)) && !state$pinning &&
      all(vapply(lineages, has_rows, NA)) && !bears_on_scores(list(frame$x, keys)) &&
      !length(all_draws(column_tags(keys)))
  })
}
