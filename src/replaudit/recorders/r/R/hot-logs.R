# The logs of untraced passes, and the lineages that they give with the patterns.

# An entry has the values of the probes in use, then the rows and the columns that were written to,
# and then the branch if that matters.
open_logs <- function(run) {
  for (name in run$plan$held) {
    switches[[paste("id of", name)]] <- 0L
  }
  for (site in as.list(run$watch$sites)) {
    if (site$is_logged || site$kind == "result") {
      site$log <- new_log(site$kind == "result", site$kind != "whole" && !is_handed_on(site, run))
      switches[[site$log_name]] <- site$log
    }
  }
}

# A library that does not collect the results has at most the last one left.
is_handed_on <- function(site, run) site$kind == "result" && !isTRUE(run$collects)

# It `keeps` the values too, or else only the last entry if that is all that `counts`.
new_log <- function(keeps, counts) {
  force(keeps)
  force(counts)
  count <- 0L
  sizes <- integer()
  entries <- values <- list()
  function(value, entry, escape = return(value)) {
    k <- count <<- if (counts) count + 1L else 1L
    sizes[k] <<- if (is.null(attributes(value))) length(value) else NROW(value)
    if (keeps) {
      # A lone number has an address only once it is in a list.
      values[k] <<- list(value)
      value <- values[[k]]
    }
    # A probe may fail in a pass that does not use it.
    leave <- function(condition) escape
    .Internal(.addCondHands(c("error", "warning"), list(leave, leave), baseenv(), NULL, TRUE))
    if (!counts) {
      entries <<- list()
    }
    entries[[k]] <<- entry
    value
  }
}

# What a site has logged, with a list for each position in the entries.
close_log <- function(site, run) {
  logged <- environment(site$log)
  site$log <- NULL
  switches[[site$log_name]] <- if (site$kind == "result") {
    tripped_result(run)
  } else {
    function(value, entry) value
  }
  count <- length(logged$sizes)
  width <- length(site$logged_code) - 1L
  entries <- logged$entries[seq_len(count)]
  entries[lengths(entries) != width] <- list(vector("list", width))
  flat <- unlist(entries, recursive = FALSE, use.names = FALSE)
  fields <- lapply(seq_len(width), function(k) flat[seq.int(k, by = width, length.out = count)])
  used <- length(site$used)
  log <- list(count = count, sizes = logged$sizes, kept = logged$values, probes = site$probes)
  log$values[site$used] <- fields[seq_len(used)]
  log[c("rows", "columns", "arms")] <- fields[used + 1:3]
  log[c("patterns", "by_arm", "lost")] <- list(site$patterns, site$arms, lost_in(run))
  log[c("run", "name")] <- list(run, site$name %||% "result")
  list2env(log, parent = emptyenv())
}

lost_in <- function(run) c(list(what = "a long loop"), statement_place(run$statement))

# The lineages of the parts of the values of the entries `taken`, which have `sizes`, end to end.
logged_lineages <- function(log, taken, sizes) {
  if (is.null(log$by_arm)) {
    return(built_lineages(log$patterns, log, taken, sizes))
  }
  arms <- match(as.character(log$arms[taken]), names(log$by_arm), 0L)
  groups <- unname(split(seq_along(taken), arms))
  built <- lapply(groups, function(own) {
    patterns <- if (arms[own[1L]]) log$by_arm[[arms[own[1L]]]] else log$patterns
    built_lineages(patterns, log, taken[own], sizes[own])
  })
  back <- order(order(rep(arms, sizes)))
  totals <- vapply(groups, function(own) sum(sizes[own]), 0)
  lapply(seq_along(log$patterns), function(k) {
    parts <- lapply(built, function(lineages) lineages[k][[1L]])
    whole <- concatenate(lapply(parts, change_strands, columns = NULL), totals)
    whole <- take_rows(whole, back, selected = FALSE)
    for (j in which(!predicted_strands(whole))) {
      named <- lapply(parts, function(x) {
        x$strands[!predicted_strands(x)][j - sum(predicted_strands(whole))][[1L]]$columns
      })
      whole$strands[[j]]["columns"] <- list(unique(unlist(named)))
    }
    whole
  })
}

built_lineages <- function(patterns, log, taken, sizes) {
  at <- list2env(list(log = log, taken = taken, sizes = sizes), parent = emptyenv())
  lapply(patterns, function(pattern) {
    lineage <- pattern$template
    for (k in seq_along(lineage$strands)) {
      origin <- if (pattern$is_explained) pattern$origins[[k]]
      # The columns of a table share their ids, but each holds predictions of its own.
      known <- if (is.null(origin$like)) position_of(origin, at$origins) else 0L
      if (!known) {
        at$origins <- c(list(origin), at$origins)
        at$ids <- c(list(origin_ids(origin, at)), at$ids)
      }
      lineage$strands[[k]]$rows <- at$ids[[max(known, 1L)]]
      lineage$strands[[k]] <- with_read_columns(lineage$strands[[k]], origin, at)
      if (!is.null(origin$labels)) {
        labels <- origin$labels[pmin(sequence(sizes), length(origin$labels))]
        lineage$strands[[k]] <- stack_strand(lineage$strands[[k]], labels)
      }
      if (!is.null(origin$like) || !is.null(origin$made)) {
        lineage$strands[[k]]$via <- max(lineage$strands[[k]]$rows, 0L) - sum(sizes)
      }
    }
    if (isTRUE(pattern$is_lone) && any(sizes > 1L)) {
      lineage <- without_longer_values(lineage, pattern, sizes)
    }
    if (!pattern$is_explained) {
      lineage$lost <- lineage$lost %||% log$lost
      lineage$forecast <- has_predictions(lineage)
    }
    if (!is.null(pattern$columns)) {
      lineage <- with_piece_columns(
        lineage,
        log$values[[pattern$columns$sources[[1L]]$probe]][taken]
      )
    }
    for (origin in pattern$step_origins) {
      is_own <- vapply(lineage$steps, identical, NA, origin$step)
      lineage$steps <- c(lineage$steps[!is_own], grouped_step(origin, at))
    }
    if (length(lineage)) lineage
  })
}

# One row is the same reversed, sorted or repeated. New ids, as of predictions, have no order.
without_longer_values <- function(lineage, pattern, sizes) {
  if (!has_rows(lineage)) {
    lineage$strands <- list(new_strand(integer(sum(sizes)), NULL))
  }
  for (k in seq_along(lineage$strands)) {
    origin <- pattern$origins[k][[1L]]
    if (is.null(origin$like) && is.null(origin$made)) {
      lineage$strands[[k]]$rows[rep(sizes > 1L, sizes)] <- -1L
    }
  }
  lineage
}

with_read_columns <- function(strand, origin, at) {
  probes <- at$log$probes
  indices <- lapply(origin$sources, function(source) probes[[source$probe]]$written)
  for (k in seq_along(probes)) {
    if (probes[[k]]$kind == "column" && position_of(probes[[k]]$written, indices)) {
      read <- probes[[k]]$read(at$log$values[k][[1L]][at$taken])
      strand["columns"] <- list(first(unique(c(strand$columns, read)), 64L))
    }
  }
  strand
}

logged_positions <- function(at, k) {
  key <- paste("probe", k)
  at[[key]] <- at[[key]] %||% probed_positions(at$log$probes[[k]], at$log$values[[k]][at$taken])
}

origin_ids <- function(origin, at) {
  sizes <- at$sizes
  n <- sum(sizes)
  ids <- if (is.null(origin) || !n) {
    rep(-1L, n)
  } else if (!is.null(origin$like) || !is.null(origin$made)) {
    emit_untraced_rows(origin$like, n, at$log) + seq_len(n)
  } else if (!is.null(origin$same)) {
    replace(origin$same[sequence(sizes)], rep(sizes != length(origin$same), sizes), NA)
  } else {
    votes <- lapply(origin$sources, function(x) source_ids(x, logged_positions(at, x$probe), sizes))
    agreed <- function(a, b) replace(replace(a, is.na(a), b[is.na(a)]), which(a != b), -1L)
    if (length(votes) > 1L) Reduce(agreed, votes) else votes[[1L]]
  }
  if (anyNA(ids)) {
    ids[is.na(ids)] <- -1L
  }
  if (!is.null(origin$layout)) {
    ids[which(rep(sizes == length(origin$layout), sizes) & !origin$layout[sequence(sizes)])] <- 0L
  }
  ids
}

# Gives ids to the predictions that untraced passes made, or else to the rows that they made.
emit_untraced_rows <- function(like, n, log) {
  place <- statement_place(log$run$statement)
  fields <- if (is.null(like)) {
    list(kind = "generated", name = log$name, rows = n, columns = as_array(character()))
  } else {
    list(rows = n, kind = "untraced", like = like)
  }
  write_event(if (is.null(like)) "source" else "predict", claim_ids(n + 1L), c(place, fields))
}

with_piece_columns <- function(lineage, pieces) {
  columns <- first(unique(unlist(lapply(pieces, piece_columns))), 2000L)
  own <- source_columns(list(lineage))
  lineage$steps <- lapply(lineage$steps, function(step) {
    if (is.null(own) || all(step$columns %in% own)) changed_step(step, columns = columns) else step
  })
  change_strands(lineage, columns = first(columns, 64L))
}

# One step for all the groups that untraced passes summed up, each as often as they liked.
grouped_step <- function(origin, at) {
  source <- origin$sources[[1L]]
  values <- at$log$values[[source$probe]][at$taken]
  probe <- at$log$probes[[source$probe]]
  found <- probed_positions(probe, if (probe$kind == "piece") values else unique(values))
  rows <- source_ids(source, found, found$sizes)
  groups <- rep(rows[pmax(cumsum(found$sizes) - found$sizes + 1L, 1L)], found$sizes)
  known <- !is.na(rows) & rep(found$sizes > 1L, found$sizes) & !duplicated(rows)
  if (any(known)) changed_step(origin$step, rows = rows[known], groups = groups[known])
}
