# Lineages, and what row operations do to them.
#
# Beside the trace's `strands`, `draws`, `learned` and `lost`, a lineage may have:
#   steps       the reductions that it depends on, which may have no `learn` event yet
#   form, pair  the operations by which predictions have met data, and the two sides of a comparison
#   condition   the lineage of the mask that chose these elements, as in p[y == 1]
#   parts       a lineage for each column of a matrix
#   selected    its rows were picked or pooled, and no variable has named them yet
#   fit         the model whose coefficients these are
#   forecast    what was lost held predictions
#   mixed       what was lost held both predictions and data
#   typed       the net has seen it, and it has no traced ancestry
#   filler      a constant column that waits to be filled
#   coded       it holds only constants, which were stored under masks
#   positions   its values are row numbers, and not data
#   mask        the lineage of the logical vector whose which() this is
#   ranking     the lineage of the predictions whose order() this is
#   first_cell  it is the first element that was stored in a vector which did not exist
#   upright     the lineage before t()
#   pending     a prediction whose event is written when the lineage is first needed
#   guess       the lineage that a lost value has if the unknown function kept the rows in place
#
# A strand of predictions is `compared` once it has been set against data. That outlasts the form.

most_strands <- 16L

new_strand <- function(rows, columns = NULL, via = NULL, predicted = FALSE, inferred = FALSE) {
  list(rows = rows, columns = columns, via = via, predicted = predicted, inferred = inferred)
}

# The lineage of the rows that event `id` made.
new_rows <- function(id, n, columns = NULL, predicted = FALSE) {
  rows <- if (n) (id + 1L):(id + n) else integer()
  list(strands = list(new_strand(rows, columns, id, predicted)))
}

has_rows <- function(lineage) length(lineage$strands) > 0L

is_traced <- function(lineage) length(lineage$strands) > 0L || !is.null(lineage$lost)

strand_length <- function(lineage) {
  if (length(lineage$strands)) length(lineage$strands[[1L]]$rows) else 0L
}

predicted_strands <- function(lineage) {
  predicted <- logical()
  for (strand in lineage$strands) {
    predicted <- c(predicted, strand$predicted)
  }
  predicted
}

has_predictions <- function(lineage) {
  for (strand in lineage$strands) {
    if (strand$predicted) return(TRUE)
  }
  !is.null(lineage$forecast) && lineage$forecast
}

has_data <- function(lineage) {
  !all(predicted_strands(lineage)) || !is.null(lineage$lost) && !isTRUE(lineage$forecast)
}

latest_draws <- function(...) latest_ids(c(...), 8L)

latest_ids <- function(ids, most) {
  if (length(ids) < 2L) {
    return(as.vector(ids))
  }
  ids <- unique.default(ids)
  if (length(ids) > most) sort(ids, decreasing = TRUE)[most:1L] else ids
}

all_draws <- function(lineages) latest_draws(unlist(lapply(lineages, `[[`, "draws")))

draws_only <- function(draws) if (length(draws)) list(draws = draws)

# What a value still depends on when its rows do not carry over.
without_rows <- function(lineage) {
  kept <- lineage[c("draws", "learned", "steps")]
  kept <- kept[lengths(kept) > 0L]
  if (length(kept)) kept
}

lost_lineage <- function(what, inputs = list()) {
  earlier <- compact(lapply(inputs, `[[`, "lost"))
  place <- current_place()
  list(
    lost = if (length(earlier)) earlier[[1L]] else c(list(what = what), place[c("file", "line")]),
    draws = all_draws(inputs),
    learned = latest_learned(unlist(lapply(inputs, `[[`, "learned"))),
    steps = all_steps(inputs),
    forecast = any(vapply(inputs, has_predictions, NA))
  )
}

change_strands <- function(lineage, ...) {
  changes <- list(...)
  for (k in seq_along(lineage$strands)) {
    lineage$strands[[k]][names(changes)] <- changes
  }
  if (!is.null(lineage$parts)) {
    lineage$parts <- lapply(lineage$parts, change_strands, ...)
  }
  lineage
}

as_inferred <- function(lineage) change_strands(lineage, inferred = TRUE)

unknown_at <- function(lineage, unknown) {
  for (k in seq_along(lineage$strands)) {
    lineage$strands[[k]]$rows[unknown] <- -1L
  }
  lineage
}

# Which columns of a table an unknown function used is not known, and the outcome may be one.
without_guessed_columns <- function(lineage, inputs) {
  if (!is.null(lineage$guess) && any(vapply(inputs, function(x) NCOL(x) > 1L, NA))) {
    lineage$guess <- change_strands(lineage$guess, columns = NULL)
  }
  lineage
}

# The fields of some lineages or strands in one list. A wide table has too many for a loop.
all_fields <- function(records) {
  names(records) <- NULL
  unlist(records, recursive = FALSE)
}

# The lineage of values that stand side by side.
merge_lineages <- function(lineages) {
  fields <- all_fields(lineages)
  if (is.null(fields)) {
    return(NULL)
  }
  names <- names(fields)[lengths(fields) > 0L]
  fields <- fields[lengths(fields) > 0L]
  gather <- function(name) unlist(fields[names == name], FALSE, FALSE)
  merged <- list(strands = merge_strands(gather("strands")))
  if (any(names == "draws")) {
    merged$draws <- latest_draws(gather("draws"))
  }
  if (any(names == "learned")) {
    merged$learned <- latest_learned(gather("learned"))
  }
  if (any(names == "steps")) {
    merged$steps <- latest_steps(gather("steps"))
  }
  merged$lost <- fields[["lost"]]
  if (any(names == "forecast") && any(gather("forecast"))) {
    merged$forecast <- TRUE
  }
  merged
}

# Strands of the same rows become one.
merge_strands <- function(strands) {
  merged <- list()
  while (length(strands) && length(merged) < most_strands) {
    if (length(strands) == 1L) {
      return(c(merged, strands))
    }
    rows <- lapply(strands, `[[`, "rows")
    same <- identical(rows, rep(rows[1L], length(rows)))
    if (!same) {
      same <- vapply(rows, identical, NA, rows[[1L]])
    }
    merged[[length(merged) + 1L]] <- united_strand(strands[same])
    strands <- strands[!same]
  }
  merged
}

united_strand <- function(strands) {
  strand <- strands[[1L]]
  if (length(strands) == 1L) {
    return(strand)
  }
  fields <- all_fields(strands)
  gather <- function(name) unlist(fields[names(fields) == name], use.names = FALSE)
  strand[c("columns", "via", "inferred")] <- list(
    first(unique.default(gather("columns")), 64L),
    first(unique.default(gather("via")), 4L),
    any(gather("inferred"))
  )
  strand$compared <- gather("compared")[1L]
  strand
}

# A function that takes `positions` from lineages. A missing position has no row. The columns of a
# table share their ids, so each distinct vector of them is subset once.
taker <- function(positions, draws = NULL, selected = TRUE) {
  sources <- taken <- list()
  gaps <- anyNA(positions)
  take <- function(lineage) {
    if (is.null(lineage)) {
      return(draws_only(draws))
    }
    for (k in seq_along(lineage$strands)) {
      from <- lineage$strands[[k]]$rows
      at <- position_of(from, sources)
      if (at == 0L) {
        rows <- from[positions]
        if (gaps) {
          rows[is.na(rows)] <- 0L
        }
        at <- min(length(sources), most_strands) + 1L
        sources[[at]] <<- from
        taken[[at]] <<- rows
      }
      lineage$strands[[k]]$rows <- taken[[at]]
    }
    if (length(draws)) {
      lineage$draws <- if (is.null(lineage$draws)) draws else latest_draws(lineage$draws, draws)
    }
    if (!is.null(lineage$pair)) {
      lineage$pair <- lapply(lineage$pair, `[`, positions)
    }
    if (!is.null(lineage$parts)) {
      lineage$parts <- lapply(lineage$parts, take)
    }
    if (!is.null(lineage$condition)) {
      lineage$condition <- take(lineage$condition)
    }
    lineage$guess <- if (!selected && !is.null(lineage$guess)) take(lineage$guess)
    lineage$upright <- lineage$first_cell <- NULL
    if (selected) {
      lineage$selected <- TRUE
    }
    lineage
  }
  take
}

take_rows <- function(lineage, positions, ...) taker(positions, ...)(lineage)

# The lineage that a value of `n` rows has, once R has recycled it. A lone datum is a constant.
recycled <- function(lineage, n) {
  is_lone <- n != 1L && strand_length(lineage) == 1L && is.null(lineage$first_cell)
  if (is_lone && !has_predictions(lineage)) without_rows(lineage) else spread(lineage, n)
}

# As `recycled()`, but a lone datum keeps its row.
spread <- function(lineage, n) {
  size <- strand_length(lineage)
  if (size == 0L || size == n) {
    return(lineage)
  }
  take_rows(lineage, rep_len(seq_len(size), n), selected = FALSE)
}

# Whether each element has an id in some strand.
has_ids <- function(lineage) Reduce(`|`, lapply(lineage$strands, function(x) x$rows != 0L))

# The id of an element that no strand speaks for: it has no row, or one that is not known.
absent_id <- function(lineage) if (is.null(lineage$lost) || has_rows(lineage)) 0L else -1L

# The lineage of values put end to end.
concatenate <- function(lineages, sizes) {
  lineages <- lineages[sizes > 0L]
  sizes <- sizes[sizes > 0L]
  present <- compact(lineages)
  if (!length(present)) {
    return(NULL)
  }
  if (length(lineages) == 1L) {
    return(present[[1L]])
  }
  fields <- all_fields(present)
  names <- names(fields)
  whole <- merge_lineages(list(fields[names %in% c("draws", "learned", "lost", "forecast")]))
  whole$steps <- pool_steps(unlist(fields[names == "steps"], use.names = FALSE))
  strands <- joined_alike(lineages) %||% joined_strands(lineages, sizes)
  if (length(strands)) {
    whole$strands <- strands
  }
  forms <- if (any(names == "form")) unique(lapply(Filter(has_rows, present), `[[`, "form"))
  if (length(forms) == 1L) {
    whole$form <- forms[[1L]]
  }
  whole$selected <- TRUE
  whole
}

# The pieces of one column, of which there may be very many, differ in their rows alone.
joined_alike <- function(lineages) {
  strands <- lapply(lineages, `[[`, "strands")
  if (any(lengths(strands) != 1L)) {
    return(NULL)
  }
  strand <- strands[[1L]][[1L]]
  fields <- all_fields(all_fields(strands))
  rows <- names(fields) == "rows"
  if (identical(fields[!rows], rep(strand[names(strand) != "rows"], length(strands)))) {
    list(replace(strand, "rows", list(unlist(fields[rows], use.names = FALSE))))
  }
}

joined_strands <- function(lineages, sizes) {
  strands <- NULL
  absent <- vapply(lineages, absent_id, 0L)
  for (predicted in c(TRUE, FALSE)) {
    sides <- lapply(lineages, function(x) x$strands[predicted_strands(x) == predicted])
    for (k in seq_len(max(lengths(sides)))) {
      pieces <- lapply(sides, function(strands) if (k <= length(strands)) strands[[k]])
      strands <- c(strands, list(join_strands(pieces, sizes, absent)))
    }
  }
  strands
}

join_strands <- function(pieces, sizes, absent) {
  ids_of <- function(piece, size, id) piece$rows %||% rep(id, size)
  rows <- unlist(Map(ids_of, pieces, sizes, absent), use.names = FALSE)
  strand <- united_strand(compact(pieces))
  strand$rows <- rows
  labels <- vapply(pieces, function(piece) paste(piece$columns, collapse = "+"), "")
  if (length(unique(labels[nzchar(labels)])) < 2L || !anyDuplicated(rows[rows > 0L])) {
    return(strand)
  }
  stack_strand(strand, rep(labels, sizes))
}

# Different columns of the same rows are different observations, so they get ids of their own.
stack_strand <- function(strand, labels) {
  columns <- unique(labels)
  n <- length(labels)
  id <- emit(
    "stack",
    ids = n,
    list(
      rows = n,
      members = store_vector(strand$rows),
      columns = as_array(columns),
      which = store_vector(match(labels, columns))
    )
  )
  if (n <= most_parts_watched) {
    stack <- list(id = id, rows = strand$rows, labels = labels)
    state$stacks <- c(list(stack), first(state$stacks, 7L))
  }
  rows <- replace(id + seq_len(n), strand$rows < 0L, -1L)
  new_strand(rows, strand$columns, id, inferred = strand$inferred)
}

# The lineage of `x[positions] <- value`.
overwrite <- function(old, n, positions, value) {
  if (anyNA(positions)) {
    positions <- positions[!is.na(positions)]
  }
  if (!length(positions)) {
    return(old)
  }
  # A recoded or imputed cell is still its row's cell.
  value <- recycled(value, length(positions))
  if (!has_rows(value)) {
    if (strand_length(old) < n && has_rows(old)) {
      old <- take_rows(old, match(seq_len(n), seq_len(strand_length(old))), selected = FALSE)
    }
    whole <- merge_lineages(list(old, value))
    whole$steps <- pool_steps(whole$steps)
    return(whole)
  }
  size <- strand_length(old)
  index <- match(seq_len(n), seq_len(size))
  index[positions] <- size + seq_along(positions)
  kept <- if (size) old else NULL
  # Pooling must not make a stack of a column that is partly filled from its neighbour.
  columns <- unique(unlist(lapply(c(kept$strands, value$strands), `[[`, "columns")))
  unnamed <- lapply(list(kept, value), change_strands, columns = NULL)
  whole <- take_rows(concatenate(unnamed, c(size, length(positions))), index, old$draws)
  if (absent_id(old) < 0L) whole <- unknown_at(whole, -positions)
  for (k in which(!predicted_strands(whole))) {
    whole$strands[[k]]["columns"] <- list(columns)
  }
  if (length(unique(positions)) < n) {
    whole$lost <- whole$lost %||% old$lost
  }
  whole$selected <- NULL
  whole
}
