# What a failed statement should have replaced is stale, and so is whatever is made from it.
#
# Staleness goes by name, so it covers indices, settings and models as well as data. All lineage is
# lost in the events of a statement that reads a stale name.

in_place_calls <- c(
  "set", "setnames", "setorder", "setorderv", "setkey", "setkeyv", "setcolorder", "setnafill",
  "setattr", "%<>%"
)
path_calls <- c("paste", "paste0", "file.path", "sprintf", "here", "::", "(", "$", "[[", "[")
writing_calls <- "^(f?write|save|export)"
reading_calls <- "^(f?read|load|import|vroom)"

is_whole_assignment <- function(code) !is.null(assigned_name(code)) && !is.call(code[[2L]])

parts_with_names <- function(code) {
  Filter(is.language, as.list(code)[!vapply(as.list(code), identical, NA, quote(expr = ))])
}

# The names that code may read before it has assigned them.
free_names <- function(code) {
  if (!is.call(code)) {
    return(if (is.symbol(code)) as.character(code))
  }
  if (is_whole_assignment(code)) {
    return(if (call_name(code[[3L]]) != "function") free_names(code[[3L]]))
  }
  switch(call_name(code),
    "$" = free_names(code[[2L]]),
    "function" = setdiff(free_names(code[[3L]]), names(code[[2L]])),
    "for" = c(free_names(code[[3L]]), setdiff(free_names(code[[4L]]), as.character(code[[2L]]))),
    "{" = Reduce(function(part, later) {
      union(free_names(part), setdiff(later, if (is_whole_assignment(part)) assigned_name(part)))
    }, parts_with_names(code)[-1L], character(), right = TRUE),
    get = ,
    mget = ,
    eval = c(names(state$stale), all.names(code)),
    unique(unlist(lapply(parts_with_names(code), free_names)))
  )
}

# The code, and the definitions of the study's functions that it may call.
reached_code <- function(code, env) {
  reached <- list(code)
  seen <- character()
  waiting <- free_names(code)
  while (length(waiting)) {
    seen <- c(seen, waiting)
    for (f in lapply(waiting, peek_variable, env)) {
      if (is_studys_function(f)) {
        reached <- c(reached, call("function", formals(f), plain_body(f)))
        waiting <- c(waiting, free_names(reached[[length(reached)]]))
      }
    }
    waiting <- setdiff(waiting, seen)
  }
  reached
}

changed_names <- function(code, local = FALSE) {
  if (!is.call(code)) {
    return(NULL)
  }
  name <- call_name(code)
  own <- if (name == "<<-" || !local && name %in% c("<-", "=")) {
    assigned_name(code)
  } else if (length(code) > 1L && name == "assign") {
    if (is.character(code[[2L]])) code[[2L]] else ls(globalenv())
  } else if (name %in% in_place_calls || name == "[" && ":=" %in% all.names(code)) {
    first(all.vars(code), 1L)
  } else if (name == "attach" && length(code) > 1L && is.symbol(code[[2L]])) {
    names(get0(as.character(code[[2L]]), globalenv()))
  } else if (name %in% c("rm", "remove")) {
    all.vars(code)
  }
  local <- local || name == "function"
  inner <- lapply(inner_calls(code), function(k) changed_names(code[[k]], local))
  unique(c(own, unlist(inner)))
}

# Why a statement's results cannot be trusted, or NULL.
stale_input <- function(code, env) {
  if (length(state$stale)) {
    names <- intersect(unlist(lapply(reached_code(code, env), free_names)), names(state$stale))
    if (length(names)) state$stale[[names[1L]]]
  }
}

mark_stale <- function(names, cause, env) {
  for (name in names) {
    value <- peek_variable(name, env)
    # What does not exist cannot be used.
    if (exists(name, env) && (!is.function(value) || is_studys_function(value))) {
      state$stale[[name]] <- cause
    }
  }
}

failure_cause <- function() c(list(what = "a statement that failed"), state$failed_at[1:2])

settle_statement <- function(script, code, env, finished) {
  if (length(state$backups)) settle_backups(script, code, finished && !state$caught)
  state$caught <- FALSE
  if (!is.null(state$taint)) note_stale_output()
  cause <- if (finished) state$taint else failure_cause()
  if (is.null(cause)) {
    if (length(state$stale)) state$stale[renewed_names(code)] <- NULL
    return()
  }
  reached <- reached_code(code, env)
  called <- unlist(lapply(reached, all.names))
  names <- unlist(lapply(reached, changed_names))
  if (!finished) {
    # Nothing says what a file that was not read would have replaced. A path is taken to hold,
    # or no later script could read a shipped file.
    if (any(c("load", "source") %in% called)) {
      names <- c(names, Filter(function(name) !holds_path(peek_variable(name, env)), ls(env)))
    }
    if ("set.seed" %in% called) {
      state$stale$.Random.seed <- cause
      state$seeded <- TRUE
    }
  }
  mark_stale(names, cause, env)
  lose_files(reached, env, finished = finished)
}

# A stale statement may print, or write to a file that a sound one opened, as after `sink()`.
note_stale_output <- function() {
  state$stale_log_end <- log_size()
  settle_unopened()
  for (number in setdiff(getAllConnections(), 0:2)) {
    about <- summary(getConnection(number))
    is_written <- about$opened == "opened" && about[["can write"]] == "yes"
    if (is_written && is_file(about$description)) {
      emit_write(about$description, statement_place(state$printing))
    }
  }
}

# A `print` event follows its statement, whose taint is gone by then.
staleness_of <- function(event) {
  switch(event,
    write = list(stale = !is.null(state$taint)),
    print = list(stale = isTRUE(state$log_size < state$stale_log_end))
  )
}

holds_path <- function(value) {
  is.character(value) && length(value) > 0L && !anyNA(value) && is_mappable(value[1L]) &&
    (file.exists(value[1L]) || grepl("[/\\\\]", value[1L]))
}

renewed_names <- function(code) {
  if (is_whole_assignment(code)) {
    return(c(assigned_name(code), renewed_names(code[[3L]])))
  }
  if (call_name(code) == "{") unlist(lapply(parts_with_names(code), renewed_names))
}

# The paths that code gives to some `calls`, as far as they can be told without running it.
# NA stands for a file of data whose path cannot be told.
named_paths <- function(code, env, calls) {
  if (!is.call(code)) {
    return(NULL)
  }
  parts <- parts_with_names(code)
  own <- if (grepl(calls, call_name(code))) {
    lapply(c(Filter(is.character, as.list(code)), parts[-1L]), function(part) {
      if (is.call(part) && !all(called_names(part) %in% path_calls)) {
        return(if (!grepl(reading_calls, call_name(part))) files_mentioned(part))
      }
      path <- eval_quietly(part, env)
      if (is.character(path) && length(path) == 1L && is_mappable(path)) path
    })
  }
  is_untold <- !length(unlist(own)) && grepl("^(write[._]|fwrite|save)", call_name(code)) &&
    any(vapply(as.list(code)[-(1:2)], is.call, NA))
  untold <- if (is_untold && calls == writing_calls) NA
  unlist(c(own, untold, lapply(parts, named_paths, env, calls)))
}

# A function that builds a path, as in `output("clean.csv")`, is given the file's name.
files_mentioned <- function(code) {
  names <- grep("[.][[:alpha:]]+$", unlist(Filter(is.character, as.list(code))), value = TRUE)
  unlist(lapply(Filter(is_mappable, names), find_files))
}

# A side record with an impossible count of rows makes either recorder lose the file's lineage.
lose_file <- function(key) {
  writeLines("0\t0\t0", side_path(key, "tsv"))
  file.create(side_path(key, "stale"))
}

settle_file <- function(key) {
  if (is.null(state$taint)) unlink(side_path(key, "stale")) else lose_file(key)
}

lose_files <- function(codes, env, place = statement_place(state$printing), finished = FALSE) {
  paths <- function(calls) {
    named <- unique(unlist(lapply(codes, named_paths, env, calls)))
    # Such a file may be any that this script wrote before.
    named <- c(named[!is.na(named)], if (anyNA(named) && !finished) state$written[[place$file]])
    vapply(named, function(path) if (file.exists(path)) path else local_place(path), "")
  }
  lapply(paths(reading_calls), note_input)
  for (path in paths(writing_calls)) {
    if (!is_file(path)) {
      append_to("files/unwritten", charToRaw(paste0(file_name(path), "\n")))
    } else if (is_as_shipped(path)) {
      emit_kept(path, place)
    } else {
      lose_file(file_key(path))
    }
  }
}

# The top-level statement that holds this one, and those after it.
remaining_statements <- function(statement) {
  Filter(function(later) later$last >= statement$first, statement$script$statements)
}

lose_remaining_files <- function(statement, current = TRUE) {
  for (later in remaining_statements(statement)) {
    if (current || later$first > statement$last) {
      lose_files(reached_code(later$code, globalenv()), globalenv())
    }
  }
}

file_name <- function(path) tolower(sub(".*[/\\\\]", "", path))

# No namesake may stand in for a file that a failed statement left unwritten.
is_unwritten <- function(path) {
  ledger <- trace_path("files", "unwritten")
  file.exists(ledger) && file_name(path) %in% readLines(ledger)
}

# A statement that reads a stale file is stale, and so are the `names` that it loads.
note_staleness <- function(key, path, names = NULL) {
  note_input(path)
  if (file.exists(side_path(key, "stale"))) {
    what <- sprintf("%s, left stale by a failed statement and read", relative_path(path))
    state$taint <- lost_lineage(what)$lost
  }
  state$stale[names] <- if (!is.null(state$taint)) list(state$taint)
}
