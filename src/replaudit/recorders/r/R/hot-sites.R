# The places where watched passes store values.
#
# A *site* is one assignment, or the result of a callback. Its `kind` says where its value goes:
#   whole   it becomes a variable, or a fixed part of one
#   cells   it goes into some rows of a vector, a matrix or a table
#   growth  it is put after the earlier ones, by c() or rbind()
#   slot    it becomes an element of a list, or a column of a table, that differs from pass to pass
#   result  it is collected by the library that called back
#   other   none of these

sightings_per_pass <- 3L
kept_sightings <- 12L
most_parts_watched <- 32L
growing_calls <- c("c", "append", "rbind", "bind_rows", "rbind.fill")

# The assignment `code` is about to store `value`. A whole variable is seen afterwards instead, once
# the safety net has been over it.
watch_store <- function(code, value, env, runs, is_done = FALSE) {
  is_written <- !is.null(gethash(state$statements, code))
  if (!is_written || is_done != (is.symbol(code[[2L]]) && !is_growth(code))) {
    return()
  }
  key <- as.character(number_of(code))
  for (run in runs) {
    site <- run$watch$sites[[key]] <- run$watch$sites[[key]] %||% new_site(code, env, run, key)
    see_value(site, value, env, run)
  }
}

site_of <- function(code, run) run$watch$sites[[as.character(number_of(code))]]

is_growth <- function(code) {
  value <- code[[3L]]
  call_name(value) %in%
    growing_calls &&
    length(value) > 2L &&
    identical(value[[2L]], code[[2L]]) &&
    !"after" %in% names(value)
}

new_site <- function(code, env, run, key) {
  name <- assigned_name(code)
  home <- if (call_name(code) == "<<-") home_of(name, enclosing(env)) %||% globalenv() else env
  is_own <- identical(env, run$env) && run$is_in_place
  site <- blank_site(code[[3L]], if (is_own) run$code else find_mark("body")$body, key)
  list2env(list(name = name, home = home, target = code[[2L]], kind = "whole"), site)
  site$lasts <- is_within(run$env, home)
  if (site$lasts) {
    run$watch$variables[[name]] <- home
  }
  if (is_growth(code)) {
    site$kind <- "growth"
  } else if (is.call(code[[2L]])) {
    list2env(destination(code[[2L]], env), site)
  }
  # The passes of a run do not add up in a variable that each of them makes anew.
  if (!site$lasts || is_made_anew(name, run)) {
    site$is_passing <- !is.symbol(code[[2L]]) || site$kind != "whole"
    list2env(list(kind = "whole", target = as.symbol(name)), site)
  }
  site
}

whole_sites <- function(name, run) {
  is_whole <- function(site) identical(site$target, as.symbol(name)) && site$kind == "whole"
  Filter(function(site) site$lasts && is_whole(site) && !site$is_passing, as.list(run$watch$sites))
}

is_made_anew <- function(name, run) {
  any(vapply(whole_sites(name, run), function(site) site$passes > run$watch$passes, NA))
}

blank_site <- function(value, scope, key) {
  flags <- each(c("has_rows", "has_predictions", "has_model", "is_logged", "is_passing"), FALSE)
  fields <- list(
    value = value,
    scope = scope,
    log_name = paste0("log", key),
    passes = 0L,
    size = 0L
  )
  list2env(
    c(fields, flags, list(sightings = list(), logged_code = quote(list(NULL, NULL)))),
    parent = emptyenv()
  )
}

is_within <- function(env, home) {
  identical(env, home) || !identical(env, emptyenv()) && is_within(parent.env(env), home)
}

is_fixed_path <- function(code) {
  is_named <- call_name(code) == "[[" && length(code) == 3L && is.atomic(code[[3L]])
  is.symbol(code) || (call_name(code) == "$" || is_named) && is_fixed_path(code[[2L]])
}

# Where the `target` of an assignment lies: in which `container`, and at which rows and columns.
destination <- function(target, env) {
  name <- call_name(target)
  if (is_fixed_path(target)) {
    return(list(kind = "whole"))
  }
  container <- target[[2L]]
  inner <- call_name(container)
  # As in `names(x)[2] <- "a"`.
  if (!name %in% c("[", "[[", "$") || !inner %in% c("", "[", "[[", "$")) {
    return(list(kind = "whole", is_passing = TRUE))
  }
  given <- lapply(seq_along(target)[-(1:2)], function(k) {
    if (!is_empty_argument(target, k)) target[[k]]
  })
  if (name == "$") {
    given <- list(if (length(container) == 4L) container[[3L]], as.character(target[[3L]]))
  } else if (inner == "[[" && !is_fixed_path(container) && length(given) == 1L) {
    given <- c(given, container[[3L]])
  }
  is_nested <- !is_fixed_path(container)
  container <- if (is_nested) container[[2L]] else container
  x <- if (is_fixed_path(container)) probed(container, env)
  is_known <- is.data.frame(x) || !is_nested && (is.atomic(x) || is.null(x) || is.list(x))
  if (!is_known || !length(given) %in% 1:2 || !all(vapply(given, is_pure, NA))) {
    return(list(kind = "other"))
  }
  found <- list(kind = "cells", container = container)
  is_table <- is.data.frame(x)
  if (is.list(x) && (length(given) == 1L || is_table && is.null(given[[1L]]))) {
    is_one <- is_table || name == "[["
    column <- index_probe(given[[length(given)]], x, env, 2L)
    return(replace(found, c("kind", "columns"), list(if (is_one) "slot" else "other", column)))
  }
  if (is.list(x) && !is_table || length(dim(x)) > 2L || length(given) == 1L && NCOL(x) > 1L) {
    return(list(kind = "other"))
  }
  found$rows <- index_probe(given[[1L]] %||% call(":", 1L, NROW(x)), x, env)
  found$columns <- if (length(given) == 2L) {
    index_probe(given[[2L]] %||% call(":", 1L, NCOL(x)), x, env, 2L)
  }
  found
}

# Keeps a sighting of a site: the parts of its value, and the values of its probes.
see_value <- function(site, value, env, run) {
  if (!identical(site$pass, run$passes)) {
    site$pass <- run$passes
    site$passes <- site$passes + 1L
    site$recent <- NULL
    cells <- if (site$kind == "cells") lapply(list(site$rows$code, site$columns$code), probed, env)
    site$first_cells <- first(unique(c(site$first_cells, list(cells))), 2L)
  }
  arm <- switches$arm %||% "none"
  if (site$is_passing || sum(site$recent == arm) >= sightings_per_pass) {
    return()
  }
  site$recent <- c(site$recent, arm)
  sighting <- list(arm = arm, parts = lapply(stored_parts(site, value, env), unstacked))
  lineages <- lapply(sighting$parts, `[[`, "lineage")
  site$size <- max(site$size, row_count(value), if (is.list(value)) 2L)
  site$has_rows <- site$has_rows || holds_rows(sighting$parts)
  site$has_predictions <- site$has_predictions || any(vapply(lineages, has_predictions, NA))
  site$has_model <- site$has_model || holds_model(value)
  watch <- run$watch
  watch$with_rows <- union(watch$with_rows, if (site$has_rows) site$name)
  watch$with_models <- union(
    watch$with_models,
    if (site$has_model || site$has_predictions) site$name
  )
  if (is.null(site$is_moving) && (site$has_rows || site$kind == "cells")) {
    site$is_moving <- reads_moving_rows(site, env, run)
    is_variable <- site$kind == "whole" && is.symbol(site$target) && site$lasts
    watch$unsteady <- union(watch$unsteady, if (site$is_moving && is_variable) site$name)
  }
  has_steps <- site$kind != "whole" && length(all_steps(lineages)) > 0L
  if (is.null(site$probes) && (site$has_rows || has_steps)) {
    tests <- if (!is.null(site$decided)) lapply(calls_named(site$scope, "if"), `[[`, 2L)
    code <- if (length(tests)) as.call(c(quote(c), site$value, tests)) else site$value
    list2env(probes_for(code, site$scope, env, run), site)
    site$index_names <- unlist(lapply(site$probes, function(probe) all.vars(probe$code)))
  }
  site$probes <- if (length(site$probes)) {
    lapply(site$probes, with_lasting_bases, env, run)
  } else {
    site$probes
  }
  sighting$values <- lapply(site$probes, probe_value, env)
  sighting$made <- run$made
  sighting$copied <- if (site$kind == "cells" && site$has_rows) copied_cells(site, sighting, env)
  same <- which(vapply(site$sightings, `[[`, "", "arm") == arm)
  dropped <- if (length(same) >= kept_sightings) same[kept_sightings %/% 2L] else 0L
  site$sightings <- c(site$sightings[seq_along(site$sightings) != dropped], list(sighting))
}

# The probes that show the value to be that of another cell of the very vector that it goes into.
copied_cells <- function(site, sighting, env) {
  own <- probed(column_code(site$container, site$columns$written), env)
  if (
    !is.atomic(own) ||
      !is.null(dim(own)) ||
      !is.null(dim(probed(site$container, env))) && is.matrix(probed(site$container, env))
  ) {
    return(NULL)
  }
  which(vapply(
    seq_along(site$probes),
    function(k) {
      probe <- site$probes[[k]]
      at <- sighting$values[[k]]
      is_cell <- probe$kind == "index" && is.numeric(at) && length(at) == 1L && NCOL(own) == 1L
      is_cell &&
        identical(probe[["base"]], column_code(site$container, site$columns$written)) &&
        identical(
          part_rows(list(lineage = without_empty_rows(take_rows(tag_of(own), at)))),
          part_rows(sighting$parts[[1L]])
        )
    },
    NA
  ))
}

stored_parts <- function(site, value, env) {
  if (site$kind == "growth") {
    before <- NROW(probed(site$target, env))
    site$is_list <- is.list(value) && !is.data.frame(value)
    if (site$is_list) {
      site$is_ragged <- isTRUE(site$is_ragged) || length(value) != before + 1L
      return(parts_in(value[[length(value)]]))
    }
    added <- seq_len(max(row_count(value) - before, 0L)) + before
    return(lapply(column_lineages(value), function(lineage) {
      list(
        lineage = without_empty_rows(take_rows(lineage, added, selected = FALSE)),
        n = length(added)
      )
    }))
  }
  if (site$kind != "cells") {
    return(parts_in(value))
  }
  count <- function(probe) probed_positions(probe, list(probed(probe$code, env)))$sizes
  n <- count(site$rows)
  width <- if (is.null(site$columns)) 1L else count(site$columns)
  lineages <- if (n == 1L && is.null(tag_of(value)) && !is.null(live_decision())) {
    site$decided <- TRUE
    list(as_inferred(live_decision()))
  } else if (is.list(value)) {
    column_tags(value)
  } else if (width > 1L && length(value) == n * width && is_traced(tag_of(value))) {
    if (is.matrix(value)) parts_of(value) else laid_out(tag_of(value), n, width)
  } else {
    list(flat_lineage(value))
  }
  lapply(unname(lineages), function(lineage) {
    list(lineage = without_empty_rows(recycled(lineage, n)), n = n)
  })
}

# c(x[i], y[i]) has ids of its own. A pattern is of the rows behind them, and has their `labels`.
unstacked <- function(part) {
  if (has_rows(part$lineage)) {
    part$lineage$strands <- lapply(part$lineage$strands, function(strand) {
      stack <- Find(function(x) all((strand$rows - x$id) %in% seq_along(x$rows)), state$stacks)
      at <- strand$rows - stack$id
      if (is.null(stack)) {
        strand
      } else {
        replace(strand, c("rows", "labels"), list(stack$rows[at], stack$labels[at]))
      }
    })
  }
  part
}

without_empty_rows <- function(lineage) {
  if (has_rows(lineage)) {
    lineage$strands <- Filter(function(strand) any(strand$rows != 0L), lineage$strands)
  }
  lineage
}
