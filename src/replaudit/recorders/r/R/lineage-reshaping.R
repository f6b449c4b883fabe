# Reshapes. Each library orders its result in its own way, so the claims are checked by value.

# Row `i` of `result` came from row `positions[i]` of `input`, from one column or from several.
# Where the library says so, `cells[i]` is the name of the column that was stacked there.
note_lengthened <- function(result, input, positions, cells = NULL) {
  if (length(positions) != row_count(result)) {
    return()
  }
  from <- columns_of(input)
  to <- columns_of(result)
  take <- taker(positions, selected = FALSE)
  kept <- Filter(
    function(name) same_values(from[[name]][positions], to[[name]]),
    setdiff(intersect(names(from), names(to)), cells)
  )
  for (name in kept) {
    set_tag(to[[name]], take(tag_of(from[[name]])))
  }
  measures <- from[if (is.null(cells)) setdiff(names(from), kept) else unique(cells)]
  turn <- if (is.null(cells)) {
    replace(positions, order(positions), sequence(tabulate(positions)))
  } else {
    match(cells, names(measures))
  }
  turns <- split(seq_along(positions), turn)
  for (name in setdiff(names(to), kept)) {
    origins <- stacked_columns(to[[name]], measures, positions, turns)
    if (anyNA(origins)) {
      # It names the columns that were stacked.
      constant <- all(vapply(turns, function(rows) length(unique(to[[name]][rows])) == 1L, NA))
      host <- merge_lineages(first(lapply(measures, tag_of), 1L))
      if (constant && has_rows(host)) {
        set_tag(to[[name]], change_strands(take(host), columns = name))
      }
      next
    }
    pieces <- Map(
      function(rows, k) take_rows(tag_of(measures[[k]]), positions[rows]),
      turns,
      origins
    )
    whole <- concatenate(pieces, lengths(turns))
    set_tag(to[[name]], take_rows(whole, order(order(turn)), selected = FALSE))
  }
}

# The column of `measures` that each turn's rows of `values` hold, or NA. Look-alikes go in order.
stacked_columns <- function(values, measures, positions, turns) {
  unused <- names(measures)
  vapply(
    turns,
    function(rows) {
      found <- Find(function(k) same_values(measures[[k]][positions[rows]], values[rows]), unused)
      unused <<- setdiff(unused, found)
      found %||% NA_character_
    },
    ""
  )
}

# A row of a wide table is the group of the long rows with its keys. `spread` has the columns that
# gave the cells, perhaps under the names of the columns that they became.
note_widened <- function(result, input, keys, spread = NULL) {
  from <- columns_of(input)
  keys <- intersect(keys, names(result))
  measures <- intersect(spread %||% setdiff(names(from), keys), names(from))
  origins <- lapply(names(result), function(name) {
    if (name %in% keys) {
      return(name)
    }
    if (name %in% names(spread)) {
      return(spread[[name]])
    }
    values <- .subset2(result, name)
    holds <- function(k) all(values[!is.na(values)] %in% from[[k]])
    holders <- if (length(measures) > 1L) Filter(holds, measures)
    if (length(holders)) holders else measures
  })
  if (length(keys)) note_groups_by_key(result, input, from[keys], origins)
}

# A hook for a reshape to long, whose rows run through the input once for each column, or else
# through the columns once for each row. `stacked` names those columns, if they become one.
lengthening_hook <- function(data, stacked, by_row = function(frame) FALSE) {
  hook(needs = data, after = function(value, frame, input) {
    if (!is.data.frame(input) || !nrow(input)) {
      return()
    }
    names <- stacked(frame)
    turns <- seq_len(if (is.null(names)) row_count(value) %/% nrow(input) else length(names))
    rows <- rep(seq_len(nrow(input)), length(turns))
    cells <- rep(names, each = nrow(input))
    at <- if (by_row(frame)) order(rows) else seq_along(rows)
    if (length(cells) > row_count(value)) {
      at <- at[!unlist(lapply(columns_of(input)[names], is.na), use.names = FALSE)[at]]
    }
    note_lengthened(value, input, rows[at], cells[at])
  })
}

widening_hook <- function(data, spread) {
  hook(needs = data, after = function(value, frame, input) {
    if (is.data.frame(input)) {
      formulas <- calls_named(sys.call(mark_of(frame)$depth), "~")
      crossed <- intersect(unlist(lapply(formulas, all.vars)), names(input))
      note_meeting(column_tags(input)[crossed])
      note_widened(value, input, intersect(names(value), names(input)), spread(frame))
    }
  })
}
