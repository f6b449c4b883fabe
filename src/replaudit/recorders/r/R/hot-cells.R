# The cells that untraced passes wrote to, or added, get the rows that their logs give.

# The stores into the cells of one variable. Later ones may have overwritten earlier ones in any
# order, so cells that two sites give different rows are not known.
settle_cells <- function(sites, logs, before, run) {
  written <- utils::hashtab("address")
  is_growth <- vapply(sites, function(site) site$kind == "growth" && !isTRUE(site$is_list), NA)
  ends <- unlist(lapply(logs[is_growth], `[[`, "sizes"))
  # Copies go last, as they may be of what other sites stored.
  keys <- names(compact(logs))
  for (key in keys[order(lengths(lapply(sites[keys], `[[`, "copies")))]) {
    site <- sites[[key]]
    log <- logs[[key]]
    if (!log$count || site$kind != "cells" && !is_growth[[key]]) {
      next
    }
    x <- probed(site$container %||% site$target, site$home)
    rows <- if (is_growth[[key]]) {
      old <- tags_at(before, site$target)
      starts <- sort(unique(c(old$n %||% old$inner[1L][[1L]]$n %||% 0L, ends)))
      starts <- starts[pmax(match(log$sizes, starts) - 1L, 1L)]
      sizes <- ifelse(duplicated(log$sizes), 0L, log$sizes - starts)
      list(at = sequence(sizes, starts + 1L), sizes = sizes)
    } else {
      probed_positions(
        replace(site$rows, "names", list(if (is.character(log$rows[[1L]])) dimension_names(x))),
        log$rows
      )
    }
    if (length(site$copies)) {
      copy_logged(
        probed(column_code(site$container, site$columns$written), site$home),
        rows,
        log,
        site$copies
      )
    } else {
      store_logged(x, rows, logged_columns(site, log, x), log, written)
    }
  }
}

# As in `x[i] <- x[i - 1]`, where a cell may be a copy of a copy.
copy_logged <- function(x, rows, log, k) {
  from <- probed_positions(log$probes[[k]], log$values[[k]])
  if (!all(c(from$sizes, rows$sizes) == 1L) || anyNA(c(from$at, rows$at))) {
    return(set_tag(x, list(lost = log$lost)))
  }
  index <- seq_along(x)
  to <- rows$at
  from <- from$at
  for (j in seq_along(to)) {
    index[to[j]] <- index[from[j]]
  }
  set_tag(x, take_rows(tag_of(x), index, selected = FALSE))
}

dimension_names <- function(x) if (is.null(dim(x))) names(x) else rownames(x)

logged_columns <- function(site, log, x) {
  if (is.null(site$columns)) {
    return(list(at = seq_len(NCOL(x)), sizes = NCOL(x)))
  }
  values <- if (is.language(site$columns$code)) log$columns else log$columns[1L]
  if (length(unique(values)) == 1L) {
    values <- values[1L]
  }
  probed_positions(replace(site$columns, "names", list(colnames(x))), values)
}

# `columns` has one set of positions for all entries, or a set for each.
store_logged <- function(x, rows, columns, log, written) {
  n <- row_count(x)
  lineages <- logged_lineages(log, seq_len(log$count), rows$sizes)
  old <- column_lineages(x)
  starts <- cumsum(rows$sizes) - rows$sizes
  entry <- rep(seq_along(columns$sizes), columns$sizes)
  part <- (sequence(columns$sizes) - 1L) %% max(length(lineages), 1L) + 1L
  cells <- split(seq_along(entry), columns$at * (length(lineages) + 1L) + part)
  for (own in cells) {
    k <- columns$at[own[1L]]
    if (k > length(old) || !length(lineages)) {
      next
    }
    lineage <- lineages[[part[own[1L]]]]
    at <- rows$at
    if (length(columns$sizes) > 1L) {
      taken <- sequence(rows$sizes[entry[own]], starts[entry[own]] + 1L)
      lineage <- take_rows(lineage, taken, selected = FALSE)
      at <- at[taken]
    }
    key <- if (is.data.frame(x)) .subset2(x, k) else x
    old[k] <- list(overwritten(old[[k]], n, at, lineage, written, key, k))
  }
  if (is.data.frame(x)) {
    changed <- intersect(columns$at, seq_along(old))
    set_column_tags(.subset(x, changed), old[changed])
  } else {
    set_column_lineages(x, old)
  }
}

overwritten <- function(old, n, at, lineage, written, key, k) {
  if (has_rows(lineage)) {
    earlier <- gethash(written, key, list())
    ids <- earlier[k][[1L]] %||% integer(n)
    own <- lineage$strands[[1L]]$rows
    lineage <- unknown_at(lineage, which(ids[at] != 0L & ids[at] != own))
    earlier[[k]] <- replace(ids, at[!is.na(at)], own[!is.na(at)])
    sethash(written, key, earlier)
    is_kept <- !is.na(at) & at <= n & Reduce(`|`, lapply(lineage$strands, function(x) x$rows != 0L))
    lineage <- take_rows(lineage, which(is_kept), selected = FALSE)
    at <- at[is_kept]
  }
  if (isTRUE(old$filler) && has_predictions(lineage)) {
    old <- NULL
  }
  overwrite(old, n, at, lineage)
}
