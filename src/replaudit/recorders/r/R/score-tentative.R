# Wherever predictions come together with data, that is recorded, whatever follows. Such a score is
# tentative, and docs/contributing/trace.md says how the analysis settles it.

# A place that has shown this many has nothing new to show. Single rows add up to one score.
most_comparisons <- c(rows = 500L, vectors = 50L)

# `lineages` stand side by side, and some of them may be of errors, which hold both sides.
note_comparison <- function(lineages, reduction = "none", name = NULL, ...) {
  lineages <- compact(lineages)
  predicted <- vapply(lineages, has_predictions, NA)
  if (!any(predicted)) {
    return(invisible())
  }
  n <- max(vapply(lineages, strand_length, 0L))
  fitting <- vapply(lineages, strand_length, 0L) %in% c(0L, n)
  holding <- vapply(lineages, function(x) is_label(x) || is_compared(x), NA)
  if (!n || !any(predicted & fitting) || !any(holding & fitting) || is_shown_enough(n)) {
    return(invisible())
  }
  sides <- lapply(list(predicted, holding), function(side) merge_lineages(lineages[side & fitting]))
  emit_measure(name, NULL, n, sides[[1L]], sides[[2L]], reduction, ...)
  invisible()
}

is_shown_enough <- function(n) {
  statements <- vapply(find_marks("statement"), function(mark) paste(mark$statement$id), "")
  key <- paste(c("comparison", unique(statements)), collapse = " ")
  state$reported[[key]] <- (state$reported[[key]] %||% 0L) + 1L
  state$reported[[key]] > most_comparisons[[if (n == 1L) "rows" else "vectors"]]
}

# The operands of one operation, unless their predictions have met data before.
note_meeting <- function(lineages) {
  fresh <- function(lineage) is_label(lineage) || has_predictions(lineage) && !is_compared(lineage)
  note_comparison(Filter(fresh, lineages))
}

# A table of `values` by the groups that `keys` make.
note_grouped <- function(keys, values) {
  some <- function(lineages, test) any(vapply(lineages, test, NA))
  by <- if (some(keys, has_predictions)) "prediction" else if (length(keys)) "data" else "number"
  of <- if (some(values, is_label)) "data" else "prediction"
  of <- if (some(values, is_compared)) "compared" else of
  note_comparison(c(keys, values), "groups", operations = c(by, of))
}

# Sorting or filtering a table sets nothing against anything yet. But its columns remember by what
# they were chosen, for the sake of a later mean, as in the precision of the top decile.
remember_choice <- function(table, chooser) {
  if (!has_rows(chooser) || strand_length(chooser) != row_count(table)) {
    return(invisible())
  }
  condition <- c(merge_lineages(list(chooser)), filtered = TRUE)
  opposite <- if (has_predictions(chooser)) is_label else is_forecast
  for (column in columns_of(table)) {
    lineage <- tag_of(column)
    if (has_rows(lineage) && opposite(lineage) && is.null(lineage$condition)) {
      lineage$condition <- condition
      set_tag(column, lineage)
    }
  }
}

# What a mask, or the result of which() or order(), was made of, if it has `n` rows.
chooser_of <- function(index, n) {
  lineage <- if (!is.null(index)) tag_of(index)
  chooser <- if (is.logical(index)) lineage else lineage$mask %||% lineage$ranking
  if (strand_length(chooser) == n) chooser
}

# A hook for a verb that sorts or filters its table by the columns that its code names.
choosing_hook <- function() {
  hook(when = function(frame, caller) has_models(), after = function(value, frame, seen) {
    named <- unlist(lapply(as.list(sys.call(mark_of(frame)$depth))[-1L], all.vars))
    keys <- column_tags(value)[intersect(named, names(value))]
    remember_choice(value, merge_lineages(Filter(is_forecast, keys)))
  })
}

# `if (y[i] > y[j]) if (p[i] > p[j])` sets the two against each other, as a C-index does.
note_test_of_row <- function(lineage, loop) {
  if (!has_models() || strand_length(lineage) != 1L) {
    return()
  }
  side <- if (has_predictions(lineage)) "predictions" else "labels"
  if (!identical(loop$tested$pass, loop$pass)) {
    loop$tested <- list(pass = loop$pass)
  }
  loop$tested[[side]] <- lineage
  if (length(loop$tested) == 3L) note_meeting(loop$tested[-1L])
}

# The variable of `for (x in predictions)` is made out of the masks' reach. This changes the loop's
# `code`, and gives the function that tags the variable of each pass.
watch_loop_variable <- function(code, env) {
  name <- as.character(code[[2L]])
  lineage <- NULL
  keep <- function(values) {
    own <- if (is.atomic(values) && NCOL(values) == 1L) gethash(state$tags, values)
    if (!is.null(own)) lineage <<- guarded(Find(has_predictions, list(tag_of(values))))
    values
  }
  code[[3L]] <- as.call(list(keep, code[[3L]]))
  tag <- function(pass) {
    if (!is.null(lineage)) {
      guarded(assign(name, with_tag(c(env[[name]]), take_rows(lineage, pass)), env))
    }
  }
  list(code = code, tag = tag)
}

has_models <- function() utils::numhash(state$models) > 0L

# outer(p[y == 1], p[y == 0], ">") is the AUC written out.
compare_pairs <- function(value, arguments, name) {
  sides <- lapply(first(arguments, 2L), tag_of)
  chosen <- vapply(sides, function(x) is_forecast(x) && is_label(x$condition), NA)
  if (length(chosen) < 2L || !all(chosen)) {
    return(NULL)
  }
  sizes <- vapply(sides, strand_length, 0L)
  both <- lapply(list(sides, lapply(sides, `[[`, "condition")), concatenate, sizes)
  note_comparison(both, "pairs")
  list(typed = TRUE)
}

# lm(y ~ p) gives a calibration slope or an R2.
note_regression <- function(design) {
  if (length(design$features$strands) == 1L && is_forecast(design$features)) {
    note_comparison(list(design$features, design$outcome), "regression")
  }
}
