# The values that untraced passes leave in a list. Most are bound end to end at once, so they share
# one tag, a *stub*, and get lineages of their own only when those are asked for.

# `taken` are the entries of the `log` that made the `pieces`.
tag_pieces <- function(pieces, taken, log) {
  if (!length(pieces)) {
    return()
  }
  bundle <- list2env(list(pieces = unname(pieces), taken = taken, log = log), parent = emptyenv())
  templates <- lapply(log$patterns, `[[`, "template")
  # What looks past tag_of() sees a value that is lost, and never one with no ancestry.
  stub <- list(bundle = bundle, lost = log$lost, age = state$observations)
  stub$forecast <- any(vapply(templates, has_predictions, NA))
  stub$pending <- TRUE
  stub$number <- state$bundles <- (state$bundles %||% 0L) + 1L
  leaves <- leaves_of(bundle$pieces)
  tags <- state$tags
  for (leaf in leaves) {
    if (
      is.null(gethash(tags, leaf)) &&
        !(is.logical(leaf) && !is.null(gethash(shared_logicals, leaf)))
    ) {
      sethash(tags, leaf, stub)
    }
  }
  state$held <- state$held + sum(lengths(leaves)) + length(leaves)
}

# Gives each of some lone values its element of `lineage`, as if a log had their positions.
tag_in_turn <- function(pieces, lineage, what) {
  origins <- lapply(lineage$strands, function(strand) {
    list(sources = list(list(probe = 1L, base = strand$rows, shift = 0L)))
  })
  log <- list(
    patterns = list(list(template = lineage, origins = origins, is_explained = TRUE)),
    probes = list(list(kind = "index")),
    values = list(seq_along(pieces)),
    lost = lost_lineage(what)$lost
  )
  tag_pieces(pieces, seq_along(pieces), log)
}

are_vectors <- function(pieces) is.atomic(unlist(pieces, FALSE, FALSE))

leaves_of <- function(pieces) {
  if (are_vectors(pieces)) {
    return(pieces[lengths(pieces) > 0L])
  }
  for (depth in 1:3) {
    is_list <- vapply(pieces, is.list, NA)
    if (!any(is_list)) {
      break
    }
    pieces <- c(pieces[!is_list], unlist(lapply(pieces[is_list], unclass), FALSE, FALSE))
  }
  pieces[vapply(pieces, is.atomic, NA) & lengths(pieces) > 0L]
}

# Values with no rows, which depend on what those of the traced passes did.
tag_alike <- function(pieces, site) {
  templates <- compact(lapply(site$patterns, `[[`, "template"))
  lineage <- if (length(templates) == 1L) templates[[1L]] else merge_lineages(templates)
  for (leaf in if (length(lineage) && site$size > 1L) leaves_of(pieces)) {
    if (length(leaf) > 1L && is.null(gethash(state$tags, leaf))) set_tag(leaf, lineage)
  }
}

# Tags the parts of `x`, which the entry `k` of the `log` made.
tag_piece <- function(x, log, k) {
  leaves <- function(x, depth) {
    if (is_column(x)) list(x) else unlist(lapply(inner_values(x, depth), leaves, depth - 1L), FALSE)
  }
  if (is_column(x) && length(log$patterns) == 1L) {
    utils::remhash(state$tags, x)
    return(set_tag(x, logged_lineages(log, k, row_count(x))[[1L]]))
  }
  leaves <- leaves(x, 2L)
  sizes <- vapply(leaves, row_count, 0)
  built <- lapply(stats::setNames(nm = unique(sizes)), logged_lineages, log = log, taken = k)
  is_split <- length(leaves) != length(log$patterns)
  widths <- if (is_split) vapply(leaves, NCOL, 0L) else rep(1L, length(leaves))
  for (j in seq_along(leaves)) {
    own <- built[[as.character(sizes[j])]][sum(widths[seq_len(j - 1L)]) + seq_len(widths[j])]
    is_alike <- sum(widths) == length(log$patterns)
    lineage <- if (is_alike) {
      side_by_side(own)
    } else if (length(leaves[[j]]) > 1L) {
      list(lost = log$lost)
    }
    utils::remhash(state$tags, leaves[[j]])
    set_tag(leaves[[j]], lineage)
  }
}

# The lineage of `x`, which has a stub.
unbundled <- function(x, bundle) {
  if (is.null(bundle$places)) {
    bundle$places <- utils::hashtab("address")
    for (k in seq_along(bundle$pieces)) {
      piece <- bundle$pieces[k]
      for (leaf in if (is.list(piece[[1L]])) leaves_of(piece) else piece) {
        sethash(bundle$places, leaf, k)
      }
    }
  }
  k <- gethash(bundle$places, x)
  tag_piece(bundle$pieces[[k]], bundle$log, bundle$taken[k])
  lineage <- gethash(state$tags, x)
  if (is.null(lineage$bundle)) lineage else lineage[c("lost", "forecast")]
}

fewest_to_join <- 32L

# Pieces that are about to be bound, with one stand-in for each bundle and each series of vectors
# that have no tags. `by_row` says that the pieces are tables.
with_stand_ins <- function(pieces, by_row = FALSE) {
  if (length(pieces) < fewest_to_join) {
    return(pieces)
  }
  is_plain <- if (by_row) {
    vapply(pieces, is.data.frame, NA)
  } else if (are_vectors(pieces)) {
    TRUE
  } else {
    !vapply(pieces, is.list, NA)
  }
  is_plain <- is_plain & lengths(pieces) > 0L
  firsts <- if (by_row) {
    replace(pieces, is_plain, lapply(pieces[is_plain], .subset2, 1L))
  } else {
    pieces
  }
  tags <- lapply(firsts, gethash, h = state$tags)
  numbers <- lapply(tags, `[[`, "number")
  is_bare <- is_plain & !by_row & !lengths(tags) | !lengths(pieces)
  is_stubbed <- is_plain & lengths(numbers) > 0L
  kinds <- replace(-is_bare, is_stubbed, unlist(numbers[is_stubbed]))
  filled <- which(lengths(pieces) > 0L)
  runs <- rle(kinds[filled])
  ends <- cumsum(runs$lengths)
  joined <- lapply(seq_along(ends), function(k) {
    at <- filled[ends[k] - runs$lengths[k] + seq_len(runs$lengths[k])]
    stand_in <- if (runs$values[k] > 0L) {
      joined_bundle(pieces[at], tags[[at[1L]]]$bundle, by_row)
    } else if (runs$values[k] < 0L) {
      raw(sum(lengths(pieces[at])))
    }
    if (is.null(stand_in)) pieces[at] else list(stand_in)
  })
  unlist(joined, recursive = FALSE)
}

joined_bundle <- function(pieces, bundle, by_row) {
  filled <- lengths(bundle$pieces) > 0L
  patterns <- bundle$log$patterns
  width <- if (by_row) unique(lengths(pieces)) else 1L
  if (!identical(unname(pieces), bundle$pieces[filled]) || !identical(width, length(patterns))) {
    return(NULL)
  }
  sizes <- if (by_row) vapply(pieces, .row_names_info, 0L, 2L) else lengths(pieces)
  columns <- lapply(patterns, function(pattern) raw(sum(sizes)))
  set_column_tags(columns, logged_lineages(bundle$log, bundle$taken[filled], unname(sizes)))
  if (by_row) list2DF(stats::setNames(columns, names(pieces[[1L]]))) else columns[[1L]]
}
