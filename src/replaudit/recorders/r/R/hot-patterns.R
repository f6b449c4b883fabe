# Patterns: how the lineage of a stored value follows from the probes, in all the sightings of a
# site. Untraced passes log those probes, and their lineages are made from the logs.
#
# A pattern has a `template` lineage and an `origin` for each of its strands:
#   sources    probes and vectors of ids. All explain the sightings, and they must agree later too
#   same       the ids never change
#   predicted  the pass made these predictions, `like` a traced one
#   made       the pass made these rows
# A strand with none of these is not explained, and is lost. A pattern that `is_lone` was seen only
# in values of one row, and says nothing of longer ones.

shifts <- c(0L, -1L, 1L, -2L, 2L, -3L, 3L)

# They may leave the watched groups in order, and not a later one.
sorting_calls <- c("sort", "order", "arrange")

# Of lone numbers they make a lone number.
counting_calls <- c("", "(", "+", "-", "*", "/", "%%", "%/%", "min", "max", "nrow", "length")

explain_site <- function(site, run) {
  rows <- lapply(site$sightings, function(seen) lapply(seen$parts, part_rows))
  site$is_same <- length(unique(rows)) == 1L
  site$is_placed <- site$kind == "result"
  check_bases(site, run)
  was_trusted <- is_trusted(site, run)
  # After a wire a site may need a log for the new branch alone.
  needed_no_log <- !site$is_logged && identical(site$trips, run$trips)
  site$trips <- run$trips
  site$is_explained <- site$is_logged <- FALSE
  is_objective <- is_handed_on(site, run) && site$size == 1L
  is_skipped <- site$kind == "whole" && !needs_last_value(site, run)
  if (site$kind == "other" || is_objective || is_skipped) {
    return()
  }
  patterns <- find_patterns(site, run)
  used <- unlist(lapply(c(patterns, site$patterns), probes_used))
  is_unseen <- function(probe) probe$kind == "column" && !is.language(site$columns$code)
  used <- c(used, if (length(used)) which(vapply(site$probes, is_unseen, NA)))
  site$copies <- copying_probe(site)
  site$coarse <- coarse_lineage(site)
  site$is_explained <- length(site$copies) > 0L ||
    !is.null(site$coarse) ||
    all(vapply(patterns, `[[`, NA, "is_explained")) && !isTRUE(site$is_ragged)
  site$used <- site$copies %||% sort(unique(used))
  site$is_logged <- if (site$kind == "whole") {
    site$is_explained && all(vapply(patterns, is_exact, NA))
  } else {
    is_telling <- site$has_rows || length(used) > 0L || may_widen(site, run)
    is_telling && is.null(site$coarse) && !is_idle(site, run)
  }
  if (was_trusted && (!site$is_explained || needed_no_log && site$is_logged && site$has_rows)) {
    run$refuted <- c(run$refuted, site)
  }
  codes <- lapply(c(site$probes[site$used], list(site$rows, site$columns)), `[[`, "code")
  arm <- if (length(site$arms)) call("$", switches, quote(arm))
  site$logged_code <- as.call(c(quote(list), codes, arm))
}

# Untraced passes have relied on its pattern, be it only in keeping no log.
is_trusted <- function(site, run) {
  isTRUE(site$is_explained) && (site$is_logged || site$kind != "whole") && run$untraced > 0
}

# It has stored one row at a time, but its subscript may pick more, as that of a group does.
may_widen <- function(site, run) {
  if (site$kind != "cells" || !isTRUE(site$is_moving) || !are_lone(site$patterns)) {
    return(FALSE)
  }
  behind <- Filter(is.call, code_behind(site$rows$written, site$scope))
  called <- unlist(lapply(behind, called_names))
  is.list(run$items %||% run$host$frame$X) || !all(called %in% counting_calls)
}

are_lone <- function(patterns) all(vapply(patterns, function(pattern) isTRUE(pattern$is_lone), NA))

is_exact <- function(pattern) pattern$is_explained && !pattern$has_gaps && !pattern$is_carried

# Gives the patterns that count: those of all sightings, or else those of each branch.
find_patterns <- function(site, run) {
  site$patterns <- site_patterns(site$sightings, site, run)
  kinds <- lapply(site$probes[unlist(lapply(site$patterns, probes_used))], `[[`, "kind")
  arms <- vapply(site$sightings, `[[`, "", "arm")
  is_plain <- all(vapply(site$patterns, is_exact, NA)) && !"held" %in% kinds
  site$arms <- if (!is_plain && length(unique(arms)) > 1L) {
    lapply(split(site$sightings, arms), site_patterns, site, run)
  }
  if (length(site$arms)) unlist(unname(site$arms), FALSE) else site$patterns
}

# The probe for the cell that each stored value is a copy of.
copying_probe <- function(site) {
  k <- first(Reduce(intersect, lapply(site$sightings, `[[`, "copied")), 1L)
  probe <- site$probes[k][1L][[1L]]
  is_neighbour <- any(all.vars(probe$written) %in% all.vars(site$rows$written))
  if (is_neighbour && !identical(probe$written, site$rows$written)) k
}

# A variable that each pass makes anew needs no log, if only a traced pass leaves it for later use.
needs_last_value <- function(site, run) {
  if (!site$has_rows || !site$lasts || site$is_passing || is_steady(site, run)) {
    return(FALSE)
  }
  stores <- own_assignments(site$scope)
  k <- match(site$name, vapply(stores, assigned_name, ""))
  read <- unlist(lapply(stores[seq_len(max(k, 0L, na.rm = TRUE))], function(store) {
    all.vars(store[[3L]])
  }))
  branches <- if (is.call(site$scope)) calls_named(site$scope, "if")
  # So may a value of an earlier pass be read, if it is assigned only under a condition.
  read <- c(read, if (site$size == 1L) unlist(lapply(branches, assigned_names, whole = TRUE)))
  is_needed <- site$name %in% read || !is_renewed(site, run) && is_used_later(site$name, run)
  is_needed && length(whole_sites(site$name, run)) == 1L
}

# The code that gives the id of the lone value which an assignment has just stored.
stored_id <- function(site, run) {
  if (!isTRUE(site$has_rows)) {
    return(0L)
  }
  patterns <- site_patterns(site$sightings, site, run)
  is_simple <- length(patterns) == 1L && patterns[[1L]]$is_explained && !patterns[[1L]]$is_carried
  sources <- if (is_simple && length(patterns[[1L]]$origins) == 1L) {
    patterns[[1L]]$origins[[1L]]$sources
  }
  sources <- Filter(function(source) site$probes[[source$probe]]$kind == "index", sources)
  probe <- if (length(sources) == 1L) site$probes[[sources[[1L]]$probe]]
  if (is.null(probe) || !is.null(probe$names)) {
    return(NA_integer_)
  }
  key <- paste("ids for", site$log_name)
  switches[[key]] <- sources[[1L]]$base
  call("[", call("[[", switches, key), probe$code)
}

probes_used <- function(pattern) {
  origins <- c(pattern$origins, pattern$step_origins, list(pattern$columns))
  unlist(lapply(origins, function(origin) lapply(origin$sources, `[[`, "probe")))
}

# Whether a source picks the very rows that its site writes to.
is_own_row <- function(source, site) {
  source$shift == 0L && identical(site$probes[[source$probe]]$written, site$rows$written)
}

# It leaves the rows of its cells as they were, and so needs no log.
is_idle <- function(site, run) {
  if (
    site$kind != "cells" ||
      !site$is_explained ||
      may_widen(site, run) ||
      any(lengths(lapply(site$patterns, `[[`, "step_origins")))
  ) {
    return(FALSE)
  }
  # Each pass goes through the same cells, as a sampler does.
  is_repeated <- site$passes > 1L &&
    length(site$first_cells) == 1L &&
    !site$name %in% run$watch$unsteady
  if (!is_repeated && "column" %in% lapply(site$probes[site$used], `[[`, "kind")) {
    return(FALSE)
  }
  origins <- site$patterns[1L][[1L]]$origins
  if (
    is_repeated ||
      length(site$patterns) != 1L ||
      length(origins) != 1L ||
      is.language(site$columns$code)
  ) {
    return(is_repeated)
  }
  x <- probed(site$container, site$home)
  strands <- tag_of(if (is.data.frame(x)) x[[site$columns$code]] else x)$strands
  is_there <- function(source) {
    is_own_row(source, site) && identical(source$base, strands[[1L]]$rows)
  }
  length(strands) == 1L &&
    length(origins[[1L]]$sources) &&
    all(vapply(origins[[1L]]$sources, is_there, NA))
}

# A wide matrix that is filled cell by cell, as one of distances is, has one lineage for all its
# columns: that of the rows whose numbers are its own.
coarse_lineage <- function(site) {
  x <- if (site$kind == "cells" && !site$has_predictions) probed(site$container, site$home)
  if (!is.matrix(x) || ncol(x) <= most_parts_watched || length(site$patterns) != 1L) {
    return(NULL)
  }
  pattern <- site$patterns[[1L]]
  for (k in seq_along(pattern$origins)) {
    own <- Find(function(source) is_own_row(source, site), pattern$origins[[k]]$sources)
    if (length(own$base) == nrow(x)) {
      strand <- new_strand(own$base, pattern$template$strands[[k]]$columns, inferred = TRUE)
      return(c(list(strands = list(strand)), without_rows(pattern$template)))
    }
  }
}

# A pattern for each part of the site's value. A value with other parts, such as NULL or NA for a
# pass that failed, must have no rows.
site_patterns <- function(sightings, site, run) {
  counts <- lengths(lapply(sightings, `[[`, "parts"))
  full <- counts == max(counts, 0L)
  are_alike <- !any(vapply(sightings[!full], function(seen) holds_rows(seen$parts), NA))
  sightings <- sightings[full]
  found <- lapply(seq_along(site$probes), function(k) {
    values <- lapply(sightings, function(seen) seen$values[k][[1L]])
    probed_positions(site$probes[[k]], values)
  })
  known <- utils::hashtab("identical")
  lapply(seq_len(max(counts, 0L)), function(k) {
    parts <- lapply(sightings, function(seen) seen$parts[[k]])
    at <- list(site = site, run = run, found = found, sightings = sightings, known = known)
    at$sizes <- vapply(parts, `[[`, 0, "n")
    pattern <- part_pattern(lapply(parts, `[[`, "lineage"), at)
    pattern$is_explained <- pattern$is_explained && are_alike
    pattern
  })
}

part_pattern <- function(lineages, at) {
  counts <- lengths(lapply(lineages, `[[`, "strands"))
  fullest <- lineages[[max(which(counts == max(counts)))]]
  # Strands of the same rows have become one, as those of x[i] and x[j] do if i is j.
  strand_of <- function(x, k) x$strands[min(k, max(length(x$strands), 1L))][[1L]]
  kept <- c(
    "strands",
    "draws",
    "learned",
    "steps",
    "lost",
    "forecast",
    "form",
    "positions",
    "typed"
  )
  template <- fullest[names(fullest) %in% c(kept, "selected", "filler")]
  template$lost <- template$lost %||% Find(length, lapply(lineages, `[[`, "lost"))
  pattern <- list(
    template = template,
    has_gaps = any(counts == 0L) && any(counts > 0L),
    is_carried = FALSE,
    is_lone = all(at$sizes <= 1L) && (any(counts > 0L) || isTRUE(at$site$is_moving))
  )
  by_column <- at$site$kind == "cells" && is.language(at$site$columns$code)
  pattern$origins <- lapply(seq_len(max(counts)), function(k) {
    strand_origin(lapply(lineages, strand_of, k), at)
  })
  for (k in seq_len(max(counts))) {
    named <- lapply(lineages[counts == max(counts)], function(x) x$strands[[k]]$columns)
    # Each column of the container keeps the names that it has.
    named <- if (!by_column || length(unique(named)) == 1L) named
    pattern$template$strands[[k]]["columns"] <- list(first(unique(unlist(named)), 64L))
  }
  pattern$columns <- column_origin(lineages, at)
  pattern$step_origins <- step_origins(lineages, template$steps, at)
  pattern$is_explained <- all(lengths(pattern$origins) > 0L) &&
    is_choice_explained(pattern, at$site)
  # Another column in each pass, of which only the first few have been seen.
  columns <- unique(lapply(lineages[counts > 0L], function(x) source_columns(list(x))))
  if (
    !by_column &&
      is.null(pattern$columns) &&
      length(columns) > 3L &&
      length(columns) == sum(counts > 0L)
  ) {
    pattern$is_explained <- FALSE
  }
  if (!pattern$is_explained) carried_pattern(pattern, lineages, at) %||% pattern else pattern
}

# ifelse() picks by the data, and so does an `if` inside a call. No wire can stand for their sides,
# so all that differ must have been seen.
is_choice_explained <- function(pattern, site) {
  kinds <- vapply(site$choices, `[[`, 0L, if (pattern$is_lone) "reading" else "arranging")
  all(kinds <= max(length(pattern$origins), 1L))
}

# How many of the sides of a `choice` differ in the rows that they are reading, and how many in that
# or in how they may be arranging them.
count_sides <- function(choice, scope, env, run) {
  made <- c(run$variable, assigned_names(scope))
  reading <- function(side) {
    behind <- code_behind(side, scope)
    subscripts <- unlist(lapply(behind, subscripts_in, env), FALSE)
    probes <- lapply(Filter(is_pure, subscripts), subscript_probe, env)
    picked <- unlist(lapply(subscripts, all.vars))
    whole <- setdiff(unlist(lapply(behind, all.vars)), c(made, picked))
    read <- list(
      unique(unlist(lapply(behind, indices_in))),
      unique(unlist(lapply(probes, `[[`, "bases"), FALSE)),
      Filter(function(name) may_have_rows(as.symbol(name), env), whole)
    )
    Filter(length, read)
  }
  arranging <- function(side) {
    if (is.call(side) && call_name(choice) %in% c("if", "switch")) {
      setdiff(called_names(side), c("(", "{", "$", operators, elementwise_functions))
    }
  }
  sides <- as.list(choice)[-(1:2)]
  sides <- sides[nzchar(as.character(sides))]
  read <- lapply(sides, reading)
  have_rows <- lengths(read) > 0L | vapply(sides, may_have_rows, NA, env)
  arranged <- Map(c, read, lapply(sides, arranging))[have_rows]
  c(reading = length(unique(read[lengths(read) > 0L])), arranging = length(unique(arranged)))
}

hidden_choices <- function(code, is_hidden = FALSE) {
  name <- call_name(code)
  is_open <- name %in% c("{", "if", "<-", "=", loop_keywords, transparent_calls)
  inner <- if (is.call(code)) {
    lapply(as.list(code)[inner_calls(code)], hidden_choices, is_hidden || !is_open)
  }
  is_choice <- name %in% c("ifelse", "if_else") || is_hidden && name %in% c("if", "switch")
  c(if (is_choice) list(code), unlist(unname(inner)))
}

strand_origin <- function(strands, at) {
  rows <- lapply(strands, `[[`, "rows")
  present <- lengths(rows) > 0L
  predicted <- unique(unlist(lapply(strands, `[[`, "predicted")))
  labels <- unique(lapply(strands[present], `[[`, "labels"))
  if (
    length(predicted) > 1L ||
      length(labels) > 1L ||
      any(lengths(rows)[present] != at$sizes[present])
  ) {
    return(NULL)
  }
  rows[!present] <- lapply(at$sizes[!present], integer)
  ids <- unlist(rows)
  layouts <- unique(lapply(rows[present], `!=`, 0L))
  origin <- list(layout = if (length(layouts) == 1L && !all(layouts[[1L]])) layouts[[1L]])
  origin$labels <- labels[1L][[1L]]
  is_new <- all(ids[ids != 0L] >= at$run$first_id)
  if (predicted && is_new && !is.null(at$run$predicts)) {
    like <- at$run$predicts[at$run$predicts < max(ids)][1L]
    return(if (!is.na(like)) c(origin, like = like))
  }
  is_made <- function(ids, seen) is_run(ids) && (ids[1L] - 1L) %in% seen$made
  if (is_new && all(mapply(is_made, rows[present], at$sightings[present]))) {
    return(c(origin, made = TRUE))
  }
  key <- list(ids, at$sizes)
  fits <- function(expected) {
    !anyNA(expected[ids != 0L]) && all(expected[ids != 0L] == ids[ids != 0L])
  }
  sources <- gethash(at$known, key) %||% sethash(at$known, key, fitting_sources(at, at$sizes, fits))
  if (any(at$sizes > 1L)) {
    sources <- Filter(function(source) follows_sorting(source, at$site), sources)
  }
  if (length(sources)) {
    sources <- likeliest(sources, strands, at$site)
    return(c(origin, list(sources = c(sources, rival_sources(sources, at, fits)))))
  }
  is_same <- sum(present) > 1L && length(unique(rows[present])) == 1L && all(at$sizes[present] > 1L)
  if (is_same && !isFALSE(at$site$are_all)) c(origin, list(same = rows[present][[1L]]))
}

# Row names are sorted with their rows. A subscript must itself be made by each sort.
follows_sorting <- function(source, site) {
  sorts <- function(codes) {
    unlist(lapply(Filter(is.call, codes), function(x) lapply(sorting_calls, calls_named, code = x)))
  }
  probe <- site$probes[[source$probe]]
  probe$kind == "names" ||
    all(sorts(site$behind) %in% sorts(code_behind(probe$written, site$scope)))
}

# A subscript of unknown ids may be the true one, if it has so far picked the same positions as one
# of the `sources`. Where the two part, the rows are not known.
rival_sources <- function(sources, at, fits) {
  probes <- at$site$probes
  source <- Find(function(source) !is.null(source$base), sources)
  taken <- lapply(sources, function(source) probes[[source$probe]]$code)
  is_baseless <- function(probe) {
    probe$kind == "index" && !length(probe$bases) && !position_of(probe$code, taken)
  }
  rivals <- lapply(if (!is.null(source)) which(vapply(probes, is_baseless, NA)), function(k) {
    replace(source, "probe", k)
  })
  Filter(function(rival) fits(source_ids(rival, at$found[[rival$probe]], at$sizes)), rivals)
}

# In x[i - late[i]], the subscript of `late` may seem to fit as well.
likeliest <- function(sources, strands, site) {
  columns <- unlist(lapply(strands, `[[`, "columns"))
  probes <- site$probes[vapply(sources, `[[`, 0L, "probe")]
  is_named <- vapply(probes, function(probe) any(probe$columns %in% columns), NA)
  is_spare <- vapply(probes, function(x) x$kind == "held" && is_set_before(x$name, site), NA)
  is_nameless <- !lengths(lapply(probes, `[[`, "columns"))
  sources[(is_named | is_nameless | !any(is_named)) & (!is_spare | all(is_spare))]
}

# If not, its value is of an earlier pass, and this pass's subscripts fit it only by chance.
is_set_before <- function(name, site) {
  stores <- own_assignments(site$scope)
  own <- position_of(site$value, lapply(stores, `[[`, 3L))
  !own || name %in% vapply(stores[seq_len(own - 1L)], assigned_name, "")
}

# The sources whose ids, laid out for `sizes`, pass the test `fits`.
fitting_sources <- function(at, sizes, fits, tried = if (any(sizes > 1L)) shifts else 0L) {
  probes <- at$site$probes
  for (shift in tried) {
    sources <- lapply(seq_along(probes), function(k) {
      lapply(probes[[k]]$bases, function(base) list(probe = k, base = base, shift = shift))
    })
    sources <- Filter(
      function(source) fits(source_ids(source, at$found[[source$probe]], sizes)),
      unlist(sources, recursive = FALSE)
    )
    if (length(sources)) return(sources)
  }
  list()
}

# A running total counts as its own row's, as in cumsum(). It takes no columns from earlier rows.
carried_pattern <- function(pattern, lineages, at) {
  site <- at$site
  if (!isTRUE(site$are_all) || any(at$sizes != 1L) || site$has_predictions || !is_carrying(site)) {
    return(NULL)
  }
  rows <- lapply(lineages, function(x) unlist(lapply(x$strands, `[[`, "rows")))
  if (all(lengths(rows) < 2L)) {
    return(NULL)
  }
  latest <- vapply(rows, function(ids) max(ids, 0L), 0L)
  fits <- function(expected) isTRUE(all(expected >= latest))
  sources <- Filter(
    function(source) all(unlist(rows) %in% c(0L, source$base)),
    fitting_sources(at, at$sizes, fits)
  )
  own <- Filter(function(source) is_own_row(source, site), sources)
  source <- c(own, sources)[1L][[1L]]
  if (is.null(source)) {
    return(NULL)
  }
  ids <- source_ids(source, at$found[[source$probe]], at$sizes)
  strands <- unlist(
    Map(function(x, id) Filter(function(s) s$rows == id, x$strands), lineages, ids),
    FALSE
  )
  strand <- new_strand(NULL, unique(unlist(lapply(strands, `[[`, "columns"))), inferred = TRUE)
  pattern$template$strands <- list(strand)
  pattern$origins <- list(list(sources = list(source)))
  replace(pattern, c("is_explained", "is_carried"), TRUE)
}

# Its value is made of something that is made of its own earlier value.
is_carrying <- function(site) {
  read <- unlist(lapply(site$behind, all.vars))
  is_kept <- function(store) assigned_name(store) %in% intersect(read, all.vars(store[[3L]]))
  any(vapply(own_assignments(site$scope), is_kept, NA))
}

# In a loop over columns, each value has the columns of the piece that it was made of.
column_origin <- function(lineages, at) {
  columns <- lapply(lineages, function(x) source_columns(list(x)) %||% x$steps[1L][[1L]]$columns)
  is_origin <- function(k) {
    pieces <- lapply(at$sightings, function(seen) seen$values[k][[1L]])
    at$site$probes[[k]]$kind == "piece" && identical(lapply(pieces, piece_columns), columns)
  }
  k <- if (length(unique(columns)) > 1L) Find(is_origin, seq_along(at$site$probes))
  if (!is.null(k)) list(sources = list(list(probe = k)))
}

piece_columns <- function(lineage) source_columns(list(resolved(lineage)))

# The origins of the steps that each pass takes on a group of rows. Of any other step, those of the
# traced passes stand for the rest.
step_origins <- function(lineages, steps, at) {
  compact(lapply(steps, function(step) {
    is_twin <- function(other) other$name == step$name && identical(other$place, step$place)
    twins <- lapply(lineages, function(x) Filter(is_twin, x$steps))
    # What has grown has pooled the latest step with the earlier ones.
    latest <- function(x) {
      if (is.null(x$groups)) x$rows else x$rows[x$groups == x$groups[length(x$groups)]]
    }
    rows <- lapply(twins, function(found) if (length(found)) latest(found[[length(found)]]))
    is_nested <- !is.null(step$groups) && at$site$kind != "growth"
    groups <- unique(rows)
    if (length(groups) < 2L || anyDuplicated(unlist(groups)) || is_nested || !is.null(step$into)) {
      return(NULL)
    }
    sources <- fitting_sources(at, lengths(rows), function(ids) identical(ids, unlist(rows)), 0L)
    if (length(sources)) list(step = step, sources = sources[1L])
  }))
}
