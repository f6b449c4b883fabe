# After an untraced stretch, the values that it changed get their tags.

# The tags of a value, in its own shape. They do not keep the value, which may then change in place.
tags_in <- function(x, depth = 2L) {
  if (is_column(x)) {
    return(list(lineage = tag_of(x), n = row_count(x), width = NCOL(x)))
  }
  if (is.data.frame(x) || is.list(x) && !is.object(x) && depth > 0L) {
    list(inner = lapply(inner_values(x, depth), tags_in, depth - 1L))
  }
}

remember_variables <- function(run) {
  homes <- run$watch$variables
  Map(function(name, home) tags_in(settled_variable(name, home)), names(homes), homes)
}

# Gives each vector in `x` that has no tag the lineage `renew(old, vector)`, from its earlier tags.
retag <- function(x, old, renew, depth = 2L) {
  if (is_column(x)) {
    return(if (is.null(gethash(state$tags, x))) set_tag(x, renew(old, x)))
  }
  values <- inner_values(x, depth)
  at <- if (is.null(names(values))) seq_along(values) else match(names(values), names(old$inner))
  is_renamed <- anyNA(at) && length(values) == length(old$inner)
  for (k in seq_along(values)) {
    retag(values[[k]], old$inner[if (is_renamed) k else at[k]][[1L]], renew, depth - 1L)
  }
}

# Its cells may have been written to, and more may have been added.
as_before <- function(old, x) {
  lineage <- old$lineage
  if (length(lineage$parts) && NCOL(x) != old$width) {
    lineage$parts <- NULL
  }
  lineage[c("fit", "pair", "training_row")] <- NULL
  if (has_rows(lineage) && row_count(x) != old$n) {
    lineage <- take_rows(lineage, match(seq_len(row_count(x)), seq_len(old$n)), selected = FALSE)
  }
  if (length(lineage)) lineage
}

# It is another value than before. A lone datum is of a row that is not known, and a `total` of none.
as_changed <- function(run, had_rows, total) {
  function(old, x) {
    lineage <- old$lineage
    if (!is_traced(lineage) && !(had_rows && is.null(old))) {
      return(as_before(old, x))
    }
    if (length(x) == 1L && !has_predictions(lineage)) {
      return(if (total || !has_rows(lineage)) without_rows(lineage) else unknown_at(as_before(old, x), 1L))
    }
    c(without_rows(lineage), list(lost = lineage$lost %||% lost_in(run), forecast = has_predictions(lineage)))
  }
}

settle_variables <- function(run, tripped) {
  sites <- as.list(run$watch$sites)
  logs <- lapply(sites, function(site) if (!is.null(site$log)) close_log(site, run))
  before <- run$stretch$before
  # These go first, as a variable may still hold the last of them.
  for (key in names(sites)) {
    settle_pieces(sites[[key]], logs[[key]], run)
  }
  for (name in names(run$watch$variables)) {
    value <- settled_variable(name, run$watch$variables[[name]])
    own <- names(Filter(function(site) site$lasts && identical(site$name, name), sites))
    for (key in own) {
      settle_whole(sites[[key]], logs[[key]], before[[name]], run, tripped && length(own) > 1L)
    }
    retag(value, before[[name]], as_before)
    settle_cells(sites[own], logs[own], before[[name]], run)
  }
}

# The sites whose values are whole vectors or tables. In `midway` of a pass nothing is steady.
settle_whole <- function(site, log, before, run, midway) {
  x <- probed(site$container %||% if (site$kind == "other") as.symbol(site$name) else site$target, site$home)
  is_astray <- site$kind == "other" || site$is_logged && !site$is_placed
  if (site$is_passing) {
    return()
  }
  if (is_astray && site$has_rows) {
    lose_all(x, site, run)
  } else if (site$kind == "whole" && isTRUE(log$count > 0L) && !midway && identical(log$sizes, row_count(x))) {
    tag_piece(x, log, 1L)
  } else if (site$kind == "whole") {
    is_same <- is_steady(site, run) && !midway
    changed <- as_changed(run, site$has_rows && !is_same, site$name %in% all.vars(site$value))
    renew <- function(old, x) if (is_same && identical(old$n, row_count(x))) as_before(old, x) else changed(old, x)
    retag(x, tags_at(before, site$target), renew)
  } else if (!is.null(site$coarse)) {
    set_tag(x, site$coarse)
  }
}

settle_pieces <- function(site, log, run) {
  if (site$kind == "result") {
    settle_results(site, log, run)
  } else if ((site$kind == "slot" || isTRUE(site$is_list)) && (site$is_placed || !site$is_logged)) {
    settle_slots(site, log, probed(site$container %||% site$target, site$home))
  }
}

lose_all <- function(x, site, run, depth = 2L) {
  lost <- list(lost = lost_in(run), forecast = site$has_predictions)
  if (is.list(x) && depth > 0L) {
    for (value in columns_of(x)) lose_all(value, site, run, depth - 1L)
  } else if (is.null(gethash(state$tags, x))) {
    set_tag(x, lost)
  }
}

# The earlier tags at a fixed path.
tags_at <- function(before, path) {
  if (is.symbol(path)) {
    return(before)
  }
  key <- if (is.symbol(path[[3L]])) as.character(path[[3L]]) else path[[3L]]
  tags_at(before, path[[2L]])$inner[key][[1L]]
}

settle_slots <- function(site, log, x) {
  if (is.null(log)) {
    return(tag_alike(columns_of(x), site))
  }
  at <- if (site$kind == "growth") {
    log$sizes
  } else if (all(lengths(log$columns) == 1L)) {
    slots <- unlist(log$columns)
    if (is.character(slots)) match(slots, names(x)) else as.integer(slots)
  }
  last <- which(!duplicated(at, fromLast = TRUE) & at %in% seq_along(x))
  tag_pieces(.subset(x, at[last]), last, log)
  if (is.null(at) && site$has_rows) lose_all(x, site, log$run)
}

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
      probed_positions(replace(site$rows, "names", list(site$rows$names %then% dimension_names(x))), log$rows)
    }
    if (length(site$copies)) {
      copy_logged(probed(column_code(site$container, site$columns$written), site$home), rows, log, site$copies)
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

`%then%` <- function(x, y) if (!is.null(x)) y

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

# A check has shown that a pattern which stood for untraced passes does not always hold.
lose_refuted <- function(run) {
  if (!is.null(run$watch)) {
    lapply(Filter(function(site) site$is_logged, as.list(run$watch$sites)), explain_site, run)
  }
  for (site in run$refuted) {
    x <- if (site$kind == "result") run$results else probed(site$container %||% site$target, site$home)
    if (is.data.frame(x) && is.character(site$columns$code)) {
      x <- .subset(x, site$columns$code)
    }
    for (leaf in unlist(lapply(columns_of(x), columns_of), FALSE)) {
      set_tag(leaf, list(lost = lost_in(run), forecast = site$has_predictions))
    }
  }
  run$refuted <- NULL
}

# After a wire, the variables that the pass has made in `env` so far get their tags too.
adopt_frame <- function(env, key) {
  if (position_of(env, state$tripped$frames)) {
    return()
  }
  state$tripped$frames <- c(state$tripped$frames, env)
  for (run in state$tripped$runs) {
    settled <- run$plan_before$settled[[key]]
    for (name in names(settled)) {
      site <- run$watch$sites[[as.character(settled[[name]])]]
      x <- settled_variable(name, env)
      if (!is.null(site) && !site$is_passing) {
        adopt_value(x, site, env, run)
      } else if (name %in% run$watch$with_rows && !identical(env, run$env) && length(x) > 1L) {
        lose_all(x, list(has_predictions = name %in% run$watch$with_models), run)
      }
    }
  }
}

adopt_value <- function(x, site, env, run) {
  if (site$kind != "whole" || !length(site$sightings)) {
    return()
  }
  values <- lapply(site$probes, function(probe) list(probe_value(probe, env)))
  patterns <- site_patterns(site$sightings, site, run)
  log <- list(patterns = patterns, probes = site$probes, values = values, lost = lost_in(run), run = run, name = site$name)
  # A running total has been settled as a constant.
  if (all(vapply(patterns, function(pattern) pattern$is_explained && !pattern$is_carried, NA))) {
    tag_piece(x, log, 1L)
  } else if (length(x) > 1L) {
    lose_all(x, site, run)
  }
}

# The right side of an assignment, in which a wire was tripped. A part of it was not traced.
tripped_value <- function(value, code) {
  for (run in state$tripped$runs) {
    site <- run$watch$sites[[as.character(number_of(code))]]
    if (isTRUE(site$has_rows) && !call_name(code[[3L]]) %in% c("if", "switch", "{")) {
      value <- if (is_shared(value)) c(value) else value
      lose_all(value, site, run)
    }
  }
  value
}
