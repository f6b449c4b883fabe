# Reshapes. Each library orders its result in its own way, so the claims are checked by value.

# Row `i` of `result` came from row `positions[i]` of `input`, from one column or from several.
note_lengthened <- function(result, input, positions) {
  if (length(positions) != row_count(result)) {
    return()
  }
  from <- columns_of(input)
  to <- columns_of(result)
  take <- taker(positions, selected = FALSE)
  kept <- Filter(
    function(name) same_values(from[[name]][positions], to[[name]]),
    intersect(names(from), names(to))
  )
  for (name in kept) {
    set_tag(to[[name]], take(tag_of(from[[name]])))
  }
  measures <- from[setdiff(names(from), kept)]
  turn <- stats::ave(positions, positions, FUN = seq_along)
  turns <- split(seq_along(positions), turn)
  for (name in setdiff(names(to), kept)) {
    unused <- names(measures)
    origins <- vapply(
      turns,
      function(rows) {
        found <- Find(
          function(k) same_values(measures[[k]][positions[rows]], to[[name]][rows]),
          unused
        )
        unused <<- setdiff(unused, found)
        found %||% NA_character_
      },
      ""
    )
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
    set_tag(to[[name]], take_rows(whole, order(unlist(turns)), selected = FALSE))
  }
}

# A row of a wide table is the group of the long rows with its keys.
note_widened <- function(result, input, keys) {
  from <- columns_of(input)
  keys <- intersect(keys, names(result))
  measures <- setdiff(names(from), keys)
  origins <- lapply(names(result), function(name) {
    if (name %in% keys) {
      return(name)
    }
    values <- .subset2(result, name)
    holders <- Filter(function(k) all(values[!is.na(values)] %in% from[[k]]), measures)
    if (length(holders)) holders else measures
  })
  if (length(keys)) note_groups_by_key(result, input, from[keys], origins)
}

# A hook for a reshape to long, whose rows run through the input once for each column, or else
# through the columns once for each row.
lengthening_hook <- function(data, by_row = function(frame) FALSE) {
  hook(needs = data, before = function(frame) frame[[data]], after = function(value, frame, input) {
    if (!is.data.frame(input) || !nrow(input)) {
      return()
    }
    times <- row_count(value) %/% nrow(input)
    rows <- seq_len(nrow(input))
    note_lengthened(value, input, if (by_row(frame)) rep(rows, each = times) else rep(rows, times))
  })
}

widening_hook <- function(data) {
  hook(needs = data, before = function(frame) frame[[data]], after = function(value, frame, input) {
    if (is.data.frame(input)) note_widened(value, input, intersect(names(value), names(input)))
  })
}
