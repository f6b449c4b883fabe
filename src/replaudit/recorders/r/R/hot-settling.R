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

# It is another value now. A lone datum is of a row that is not known, and a `total` is of none.
as_changed <- function(run, had_rows, total) {
  function(old, x) {
    lineage <- old$lineage
    if (!is_traced(lineage) && !(had_rows && is.null(old))) {
      return(as_before(old, x))
    }
    if (length(x) == 1L && !has_predictions(lineage)) {
      return(
        if (total || !has_rows(lineage)) {
          without_rows(lineage)
        } else {
          unknown_at(as_before(old, x), 1L)
        }
      )
    }
    c(
      without_rows(lineage),
      list(lost = lineage$lost %||% lost_in(run), forecast = has_predictions(lineage))
    )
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
  x <- probed(
    site$container %||% if (site$kind == "other") as.symbol(site$name) else site$target,
    site$home
  )
  is_astray <- site$kind == "other" || site$is_logged && !site$is_placed
  if (site$is_passing) {
    return()
  }
  if (is_astray && site$has_rows) {
    lose_all(x, site, run)
  } else if (
    site$kind == "whole" && isTRUE(log$count > 0L) && !midway && identical(log$sizes, row_count(x))
  ) {
    tag_piece(x, log, 1L)
  } else if (site$kind == "whole") {
    is_same <- is_steady(site, run) && !midway
    changed <- as_changed(run, site$has_rows && !is_same, is_total(site$name, run))
    renew <- function(old, x) {
      if (is_same && identical(old$n, row_count(x))) as_before(old, x) else changed(old, x)
    }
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

is_total <- function(name, run) {
  any(vapply(whole_sites(name, run), function(site) name %in% all.vars(site$value), NA))
}

lose_all <- function(x, site, run, depth = 2L) {
  lost <- list(lost = lost_in(run), forecast = site$has_predictions)
  if (is.list(x) && depth > 0L) {
    for (value in columns_of(x)) {
      lose_all(value, site, run, depth - 1L)
    }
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

# A check has shown that a pattern which stood for untraced passes does not always hold.
lose_refuted <- function(run) {
  if (!is.null(run$watch)) {
    trusted <- Filter(function(site) is_trusted(site, run), as.list(run$watch$sites))
    lapply(trusted, explain_site, run)
  }
  for (site in run$refuted) {
    x <- if (site$kind == "result") {
      run$results
    } else {
      probed(site$container %||% site$target, site$home)
    }
    if (is.data.frame(x) && is.character(site$columns$code)) {
      x <- .subset(x, site$columns$code)
    }
    for (leaf in unlist(lapply(columns_of(x), columns_of), FALSE)) {
      set_tag(leaf, list(lost = lost_in(run), forecast = site$has_predictions))
    }
  }
  run$refuted <- NULL
}
