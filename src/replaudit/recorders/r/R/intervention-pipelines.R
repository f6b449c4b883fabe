# Pipelines of targets and drake. Their own package orders, seeds and stores the targets, but in
# this process, and each command runs as a statement of the study.

pipeline_starts <- c("_targets.R" = "targets::tar_make", "_drake.R" = "drake::r_make")

# These scripts only describe a pipeline. This gives the code that builds it, or NULL.
pipeline_start <- function(path) {
  start <- pipeline_starts[match(tolower(basename(path)), tolower(names(pipeline_starts)))]
  argument <- if (identical(names(start), "_drake.R")) "source" else "script"
  if (!is.na(start)) sprintf("%s(%s = %s)", start, argument, deparse(path))
}

pipeline_stand_ins <- function() {
  graphs <- c("vis_drake_graph", "sankey_drake_graph")
  list(
    targets = c(
      prompts("tar_visnetwork", "tar_glimpse", "tar_watch"),
      each(c("tar_make_future", "tar_make_clustermq"), make_in_turn),
      list(tar_source = source_each)
    ),
    tarchetypes = each(c("tar_render", "tar_knit", "tar_quarto"), document_target),
    drake = c(
      prompts(graphs, paste0("r_", graphs)),
      list(r_make = make_from_script, get_tangled_text = function(doc) {
        read_code(plain_code_of(doc) %||% doc)
      })
    )
  )
}

watch_pipelines <- function() {
  watch_package("targets", function() {
    recall_stale_targets()
    list(
      callr_outer = prologue(begin_targets),
      build_eval_fce17be7 = prologue(function(frame, caller) {
        command <- as.expression(frame$expr)[[1L]]
        value <- run_target(targets::tar_name(), command, frame$envir, state$target_store)
        is_file <- identical(targets::tar_definition()$settings$format, "file")
        answer(if (is_file && is.character(value)) map_paths(value, namesake_path) else value)
      })
    )
  })
  watch_package("drake", function() {
    recall_stale_targets()
    list(
      make_impl = prologue(begin_drake),
      conclude_build = hook(after = note_stored_target),
      drake_with_call_stack_8a6af5 = prologue(function(frame, caller) {
        env <- frame$config$envir_subtargets
        within_local <- eval(frame$config$spec[[frame$target]]$command_build, env)
        answer(run_target(frame$target, within_local[[2L]], env))
      })
    )
  })
}

# targets ----

# targets reads these for its own books.
is_pipelines_record <- function(path) grepl("^/proc/|/meta/(meta|process|progress|crew)$", path)

make_in_turn <- function(names = NULL, ..., script = targets::tar_config_get("script"),
                         store = targets::tar_config_get("store")) {
  code <- as.call(list(targets::tar_make, substitute(names), script = script, store = store))
  eval(code, parent.frame())
}

source_each <- function(files = "R", envir = globalenv(), change_directory = FALSE) {
  listed <- lapply(files, function(file) {
    if (dir.exists(file)) list.files(file, recursive = TRUE, full.names = TRUE) else file
  })
  for (file in grep("[.][rR]$", Filter(file.exists, unique(unlist(listed))), value = TRUE)) {
    source(file, envir, chdir = change_directory)
  }
}

# The document runs once all targets are built, so that none which it loads can be missing.
document_target <- function(name, path = ".", ..., working_directory = NULL) {
  given <- dot_codes(environment())
  folder <- working_directory %||% getwd()
  later <- function(params) {
    state$target_documents <- c(state$target_documents, list(list(path, params, folder)))
    path
  }
  key <- paste0(".document_", substitute(name))
  assign(key, later, .AutoloadEnv)
  params <- given$params %||% given$execute_params
  targets::tar_target_raw(as.character(substitute(name)), call(key, params))
}

run_target_documents <- function() {
  documents <- state$target_documents
  state$target_documents <- NULL
  for (document in documents) {
    files <- document[[1L]]
    if (dir.exists(files)) files <- list.files(files, "^[^_].*[.][qR]md$", full.names = TRUE)
    for (file in files) {
      env <- new.env(parent = globalenv())
      render_document(file, params = document[[2L]], envir = env, knit_root_dir = document[[3L]])
    }
  }
}

# Every function of targets that reads `_targets.R` comes through here, to start another process.
begin_targets <- function(frame, caller) {
  if (!is.null(state$target_store)) {
    return()
  }
  given <- mget(names(formals(targets:::callr_outer)), frame)
  is_making <- identical(given$fun, "tar_make")
  targets::tar_option_set(error = "continue", memory = "persistent")
  state$target_store <- given$store
  on.exit(state$target_store <- NULL)
  pipeline <- script_value(given$script)
  before <- options(replaudit.pipeline = pipeline)
  on.exit(options(before), add = TRUE)
  writeLines("getOption(\"replaudit.pipeline\")", given$script <- tempfile(fileext = ".R"))
  given[c("callr_function", "callr_arguments", "envir")] <- list(NULL, list(), globalenv())
  if (!is_making) {
    return(answer(do.call(targets:::callr_outer, given, quote = TRUE)))
  }
  if (!is.null(given$targets_arguments$use_crew)) given$targets_arguments$use_crew <- FALSE
  if (is_first_build(given$store)) unlink(file.path(given$store, "meta"), recursive = TRUE)
  stopped <- catch_overflow(do.call(targets:::callr_outer, given, quote = TRUE), error = identity)
  note_unbuilt(given$store, stopped)
  run_target_documents()
  answer(invisible())
}

# Commands have reported their own failures. These are targets that could not be stored or loaded.
note_unbuilt <- function(store, stopped) {
  outer <- state$taint
  on.exit(state$taint <- outer)
  meta <- if (dir.exists(file.path(store, "meta"))) {
    targets::tar_meta(fields = "error", complete_only = TRUE, store = store)
  }
  follows <- startsWith(as.character(meta$error), "could not load dependency")
  for (k in order(follows)) {
    name <- meta$name[k]
    state$taint <- outer %||% state$stale[[name]] %||% if (follows[k]) failure_cause()
    place <- target_place(name)
    note_failure(simpleError(meta$error[k]), place)
    mark_stale_target(name, state$taint %||% failure_cause())
  }
  if (inherits(stopped, "error")) {
    state$taint <- outer %||% if (state$failed) failure_cause()
    note_failure(stopped)
  }
}

# drake ----

make_from_script <- function(source = NULL, ...) {
  config <- script_value(source %||% getOption("drake_source", "_drake.R"))
  invisible(drake::make_impl(config))
}

begin_drake <- function(frame, caller) {
  settings <- list(parallelism = "loop", jobs = 1L, keep_going = TRUE, lock_envir = FALSE)
  frame$config$settings[names(settings)] <- settings
  cache <- frame$config$cache
  if (is_first_build(cache$path)) {
    cache$unlock()
    cache$clear(namespace = "meta")
  }
}

# drake writes its values in a way of its own, and reads them back with readRDS().
note_stored_target <- function(value, frame, seen) {
  cache <- frame$config$cache
  name <- frame$build$target
  if (cache$exists(name)) {
    path <- file.path(cache$path, "data", paste0(cache$get_hash(name), ".rds"))
    save_objects(list(frame$build$value), path)
  }
}

# Both ----

# The value of a script's last statement. If that failed, there is nothing to build.
script_value <- function(path) {
  script <- load_script(input_path(path))
  value <- run_script(script, globalenv(), printing = FALSE)
  if (is.null(value) && state$failed) invokeRestart("next_statement")
  value
}

# The results that came with the study must not pass for those of the rerun.
is_first_build <- function(store) {
  ledger <- trace_path("files", "pipelines")
  store <- join_parts("", path_parts(in_full(store)))
  is_first <- !file.exists(ledger) || !store %in% readLines(ledger)
  if (is_first) {
    append_to("files/pipelines", charToRaw(paste0(store, "\n")))
    intervene("Every target of the pipeline was built anew, one after another in this process.")
  }
  is_first
}

# A failed command gives NULL, and what is made from that is stale.
run_target <- function(name, command, env, store = NULL) {
  script <- target_script(name, command)
  script$is_target <- TRUE
  env <- new.env(parent = env)
  cause <- state$taint %||% guarded(stale_input(command, env))
  value <- withCallingHandlers(attempt_statement(script, 1L, env), error = report_failure)
  if (!isTRUE(script$finished)) cause <- cause %||% failure_cause()
  cause <- cause %||% state$stale[[name]]
  if (is.null(cause)) {
    return(value)
  }
  shipped <- file.path(store, "objects", name)
  # Only data whose own input is missing stand. A shipped result must not pass for the rerun's.
  kept <- if (length(shipped) && is_shipped(shipped) && !is.null(state$missing_file)) {
    tryCatch(readRDS(shipped), error = function(e) NULL)
  }
  if (!is.data.frame(kept)) {
    mark_stale_target(name, cause)
    return(value)
  }
  state$stale[[name]] <- NULL
  guarded(emit_kept(shipped, statement_place(script$statements[[1L]])))
  kept
}

# Documents that run later load the same targets. A branch leaves its whole target stale.
mark_stale_target <- function(name, cause) {
  names <- unique(c(name, sub("_[0-9a-f]{8,16}$", "", name)))
  state$stale[names] <- list(cause)
  known <- stale_targets()
  known[names] <- list(cause)
  guarded(saveRDS(known, trace_path("files", "stale-targets")))
}

stale_targets <- function() {
  ledger <- trace_path("files", "stale-targets")
  if (file.exists(ledger)) unserialize(memDecompress(readBin(ledger, "raw", 2^24), "gzip"))
}

recall_stale_targets <- function() {
  known <- stale_targets()
  state$stale[names(known)] <- known
}

# A script of one statement, `name <- command`, at the lines where the study wrote the command.
target_script <- function(name, command) {
  found <- guarded(written_command(name, command))
  place <- found %||% current_place()
  path <- file.path(state$root, place$file %||% state$entry)
  above <- character((place$line %||% 1L) - 1L)
  if (is.null(found$text)) {
    code <- as.expression(call("<-", as.symbol(name), command))
    return(load_script(path, code, c(above, "NULL")))
  }
  load_script(path, lines = c(above, sprintf("`%s` <- %s", name, found$text)))
}

target_place <- function(name) {
  (guarded(written_command(name, NULL)) %||% current_place())[c("file", "line")]
}

# The place of the target's name, and the text of its command if that was built as it is written.
written_command <- function(name, command) {
  found <- NULL
  for (plan in state$plans) {
    tokens <- plan$tokens
    # Branches are named after their target.
    named <- tokens$token %in% c("SYMBOL", "SYMBOL_SUB") &
      startsWith(paste0(name, "_"), paste0(tokens$text, "_"))
    for (row in which(named)[order(-nchar(tokens$text[named]))]) {
      parts <- command_parts(tokens, row)
      if (length(parts)) found <- found %||% list(file = plan$file, line = tokens$line1[row])
      for (part in parts) {
        text <- utils::getParseText(tokens, tokens$id[part])
        if (identical(tryCatch(str2lang(text), error = identity), command)) {
          return(list(file = plan$file, line = tokens$line1[part], text = text))
        }
      }
    }
  }
  found
}

# If the token in this row names a target: the argument after it, and that one's own arguments.
command_parts <- function(tokens, row) {
  parts_below <- function(id) which(tokens$parent == id & !tokens$terminal)
  is_keyword <- tokens$token[row] == "SYMBOL_SUB"
  own <- if (is_keyword) row else match(tokens$parent[row], tokens$id)
  parts <- parts_below(tokens$parent[own])
  callee <- if (tokens$parent[own] > 0L) utils::getParseText(tokens, tokens$id[parts[1L]]) else ""
  is_target <- grepl(planning_calls, callee) && is_keyword == endsWith(callee, "_plan") &&
    (is_keyword || own == parts[2L])
  following <- if (is_target) first(parts[parts > own], 1L)
  c(following, if (length(following)) parts_below(tokens$id[following]))
}

planning_calls <- "^(\\w+::)?(drake_plan|tar_(plan|target|file|rep|render|knit|quarto)\\w*)$"

note_plan <- function(script, tokens) {
  if (any(grepl(planning_calls, script$calls$name))) {
    state$plans[[script$file]] <- state$plans[[script$file]] %||%
      list(file = script$file, tokens = tokens)
  }
}
