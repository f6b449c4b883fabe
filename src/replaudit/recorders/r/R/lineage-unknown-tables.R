# The tables that a function with no adapter returns. Where some columns show which rows of its
# input a table holds, the other columns are taken to be of those rows too.

oversampling_calls <- "smote|smogn|adasyn|^(ADAS|ANS|R?SLS)$|over_?sampl|upsampl|mwmote"

has_named_columns <- function(x) {
  is.data.frame(x) || is.matrix(x) && is.atomic(x) && !is.null(colnames(x))
}

# The plain columns of a table or matrix by name, each with its lineage.
named_columns <- function(x) {
  if (is.data.frame(x)) {
    return(Filter(function(column) is.atomic(column) && NCOL(column) == 1L, columns_of(x)))
  }
  parts <- parts_of(x)
  columns <- lapply(seq_len(ncol(x)), function(k) with_tag(as.vector(x[, k]), parts[[k]]))
  stats::setNames(columns, colnames(x))
}

# `value` is a table, or a list that holds some, as the results of imputers do.
recover_tables <- function(value, inputs, code, draws) {
  inputs <- Filter(function(x) has_named_columns(x) && has_rows(lineage_of(x)), inputs)
  results <- if (is.data.frame(value) || !is.list(value)) list(value) else columns_of(value)
  sampler <- first(grep(oversampling_calls, called_names(code), TRUE, value = TRUE), 1L)
  for (result in Filter(has_named_columns, first(results, 32L))) {
    for (input in inputs) {
      if (!length(untagged_leaves(result)) || max(ncol(result), ncol(input)) > 2000L) {
        next
      }
      if (length(sampler)) {
        recover_oversampled(result, input, sampler)
        next
      }
      if (is.data.frame(result) && is.data.frame(input)) {
        recover_table(result, input, draws)
      }
      recover_other_columns(result, input, code, draws)
    }
  }
}

recover_other_columns <- function(result, input, code, draws) {
  to <- named_columns(result)
  from <- Filter(function(x) has_rows(tag_of(x)), named_columns(input))
  # Only the columns that came back are known to have gone in. In `d[k] <- f(d[k])` the rest stayed.
  held <- utils::hashtab("address")
  lapply(to, sethash, h = held, value = TRUE)
  went_in <- names(from) %in% names(to) & !lengths(lapply(from, gethash, h = held))
  positions <- if (length(from) && !has_predictions(lineage_of(input))) kept_rows(to, from)
  if (is.null(positions)) {
    return()
  }
  if (!identical(positions, seq_len(nrow(input)))) {
    take <- taker(positions, draws)
    from <- lapply(from, function(x) with_tag(x[positions], take(tag_of(x))))
  }
  lineages <- Map(to, names(to), f = function(column, name) {
    tag_of(column) %||% remade_column(column, name, from, from[went_in], code, draws)
  })
  if (is.data.frame(result)) Map(set_tag, to, lineages) else set_tag(result, side_by_side(lineages))
}

# The places in `from` of the rows of `to`, if its columns show them.
kept_rows <- function(to, from) {
  ids_of <- function(x) tag_of(x)$strands[[1L]]$rows
  traced <- Filter(function(x) has_rows(tag_of(x)), to)
  for (name in intersect(names(traced), names(from))) {
    ids <- ids_of(to[[name]])
    if (identical(ids, ids_of(from[[name]]))) {
      return(seq_along(ids))
    }
    positions <- match(ids, ids_of(from[[name]]))
    if (!anyNA(positions) && !anyDuplicated(positions) && !anyDuplicated(ids_of(from[[name]]))) {
      return(positions)
    }
  }
  shared <- intersect(names(to), names(from))
  if (length(traced) || !length(shared) || length(to[[1L]]) != length(from[[1L]])) {
    return(NULL)
  }
  any_pair <- function(test) !is.null(Find(function(k) test(to[[k]], from[[k]]), shared))
  if (!any_pair(is_reordering) && any_pair(follows_from)) seq_along(to[[1L]])
}

# Where `old` has values, `new` recodes them, is cut out of them or rises with them.
follows_from <- function(new, old) {
  known <- !is.na(old) & !is.na(new)
  new <- as.vector(new)[known]
  old <- as.vector(old)[known]
  if (length(new) < smallest_source || all(new == new[1L])) {
    return(FALSE)
  }
  if (length(unique(old)) <= length(old) / 2) {
    return(identical(new[match(old, old)], new))
  }
  if (is.character(new) && is.character(old)) {
    return(all(mapply(grepl, first(new, 200L), first(old, 200L), fixed = TRUE, useBytes = TRUE)))
  }
  is.numeric(new) && is.numeric(old) && !is.unsorted(new[order(old)])
}

# The lineage of a column that a function changed, or added to the columns `from`.
remade_column <- function(column, name, from, beside, code, draws) {
  old <- from[[name]]
  if (!is.null(old) && same_values(column, old)) {
    return(as_inferred(tag_of(old)))
  }
  if (!is.null(old) && is_reordering(column, old)) {
    return(lost_lineage(unfollowed_call(code), list(tag_of(old))))
  }
  # A dummy, or a part of a text, is named after its origin or made by a call that names it.
  named <- startsWith(name, names(from)) | names(from) %in% words_in(code)
  old <- old %||% Find(function(x) follows_from(column, x), from[named])
  lineage <- if (is.null(old)) {
    strands <- merge_lineages(lapply(from, tag_of))$strands
    distinct <- vapply(strands, function(strand) length(unique(strand$rows)), 0L)
    change_strands(list(strands = strands[which.max(distinct)]), columns = name)
  } else {
    merge_lineages(list(tag_of(old)))
  }
  inputs <- if (is.null(old)) from else c(list(old), beside[names(beside) != name])
  with_unknown_step(as_inferred(with_draws(lineage, draws)), column, inputs, code)
}

# The rows that came back as they were keep their ids, and show what the sampler saw. The others
# are its own.
recover_oversampled <- function(result, input, name) {
  to <- named_columns(result)
  from <- Filter(function(x) has_rows(tag_of(x)), named_columns(input))
  shared <- intersect(names(to), names(from))
  if (!is.data.frame(result) || !length(shared)) {
    return()
  }
  positions <- match_rows(to[shared], from[shared])
  positions[which(has_twin(from[shared])[positions])] <- NA
  kept <- which(!is.na(positions))
  if (length(unique(positions[kept])) < smallest_source) {
    return()
  }
  draw <- emit_draw(name)
  take <- taker(positions[kept], draw)
  own <- Map(to, names(to), f = function(column, name) {
    same <- function(x) same_values(x[positions[kept]], column[kept])
    old <- from[[name]] %||% Find(same, from[!names(from) %in% shared])
    take(tag_of(old) %||% change_strands(tag_of(from[[shared[1L]]]), columns = name))
  })
  step <- emit_learned(name, merge_lineages(own), across = TRUE, "oversample")
  made <- lapply(to, function(column) with_tag(column[-kept], draws_only(draw)))
  sizes <- c(length(kept), length(made[[1L]]))
  if (sizes[2L]) {
    new_source(list2DF(made), "generated", name, columns = made)
  }
  restore <- taker(order(c(kept, which(is.na(positions)))))
  for (k in seq_along(to)) {
    invented <- change_strands(tag_of(made[[k]]), columns = source_columns(own[k]))
    set_tag(to[[k]], with_learned(restore(concatenate(list(own[[k]], invented), sizes)), step))
  }
}
