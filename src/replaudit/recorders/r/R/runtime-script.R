# Reads the study's scripts and runs them a statement at a time, as Rscript does.

record <- function(arguments) {
  reset_state()
  state$root <- normalizePath(Sys.getenv("REPLAUDIT_ROOT", "."), "/")
  state$folder <- normalizePath(Sys.getenv("REPLAUDIT_TRACE"), "/", mustWork = TRUE)
  state$main_pid <- Sys.getpid()
  command <- read_command(arguments)
  state$worker <- any(grepl("workRSOCK", command$lines, fixed = TRUE))
  state$entry <- if (is.null(command$lines)) relative_path(arguments[1L]) else "-e"
  guarded({
    open_trace()
    watch_whereabouts()
    reg.finalizer(state, emit_end, onexit = TRUE)
    show_own_arguments(command)
    follow_source()
    install_control()
    # The adapters' hooks come later, and so run first.
    if (state$pinning) begin_pins(arguments)
    install_hooks()
    watch_outputs()
    watch_catching()
    install_interventions()
  })
  if (state$worker) {
    return(invisible(eval(parse(text = command$lines), globalenv())))
  }
  globalCallingHandlers(error = report_failure, warning = defer_warning)
  if (is.null(command$lines) && !is.null(plain_code_of(arguments[1L]))) {
    runs_to_end(begin_document(arguments[1L], globalenv()))
  }
  lines <- command$lines %||% pipeline_start(arguments[1L])
  run_script(load_script(arguments[1L], lines = lines), globalenv())
  guarded(note_uncollected())
  if (state$failed) {
    quit("no", 1L)
  }
  invisible()
}

read_command <- function(arguments) {
  lines <- NULL
  while (identical(arguments[1L], "-e")) {
    lines <- c(lines, strsplit(arguments[2L], "\n", fixed = TRUE)[[1L]])
    arguments <- arguments[-(1:2)]
  }
  if (is.null(lines)) {
    return(list(shown = paste0("--file=", arguments[1L]), arguments = arguments[-1L]))
  }
  list(lines = lines, shown = rbind("-e", gsub(" ", "~+~", lines)), arguments = arguments)
}

install_interventions <- function() {
  watch_packages(path_arguments())
  install_stand_ins()
  watch_knitting()
  watch_pipelines()
  if (nzchar(Sys.getenv("REPLAUDIT_OLD_FACTORS"))) restore_old_factors()
  watch_package("base", each(c("quit", "q"), prologue(begin_quit)))
  if (Sys.getenv("REPLAUDIT_SAMPLER") == "Rounding") {
    RNGkind(sample.kind = "Rounding")
  }
}

# Gives the value of the last statement.
run_script <- function(script, env, printing = TRUE) {
  value <- NULL
  for (k in seq_along(script$code)) {
    value <- NULL
    value <- attempt_statement(script, k, env, printing)
    print_warnings()
    sweep_if_due()
  }
  if (!is.null(script$error)) {
    place <- list(file = script$file, line = script$error$line)
    note_failure(simpleError(script$error$message), place)
    guarded(mark_stale(script$error$targets, failure_cause(), env))
    guarded(lose_files(script$error$legible, env, place))
  }
  invisible(value)
}

attempt_statement <- function(script, k, env, printing = FALSE) {
  code <- script$code[[k]]
  if (k == 1L) guarded(note_entry(script))
  if (isTRUE(script$statements[[k]]$first <= script$skipped_lines)) {
    return(invisible())
  }
  if (isTRUE(state$seeks_ofile)) offer_ofile(script, environment())
  if (length(state$path_takers) && !identical(state$attached_then, search())) {
    guarded(watch_attached_takers())
  }
  outer <- state$taint
  on.exit(state$taint <- outer)
  state$taint <- outer %||% guarded(stale_input(code, env))
  state$missing_file <- NULL
  result <- list(visible = FALSE)
  finished <- runs_to_end({
    attach_lacking(script$statements[[k]], env)
    define_lacking(script$statements[[k]], env)
    result <- withVisible(run_statement(script, k, env))
    follow_root_dir(code, env)
    if (printing && result$visible) {
      # Printing may fail or draw, as a plot's does, and that belongs to the statement too.
      begin_statement(script$statements[[k]], env, sys.nframe())
      autoprint(result$value)
      guarded(note_printed(code, env, result$value))
    }
  })
  script$finished <- finished
  guarded(settle_statement(script, code, env, finished))
  if (k == length(script$code)) {
    if (length(script$shrunk)) guarded(settle_shrunk(script))
    guarded(note_costs(script))
  }
  if (result$visible) result$value else invisible(result$value)
}

autoprint <- function(x) {
  # data.table stays quiet after `:=` only if print() is the first call on the stack.
  if (inherits(x, "data.table") && state$in_place && !asNamespace("data.table")$shouldPrint(x)) {
    return()
  }
  # The empty symbol cannot be held in a variable.
  if (is.symbol(x)) {
    return(print(x))
  }
  if (isS4(x)) methods::show(x) else eval(quote(base::print(x)), list(x = x), globalenv())
}

run_statement <- function(script, k, env) {
  statement <- script$statements[[k]]
  mark <- begin_statement(statement, env, sys.nframe())
  mark$runs_script <- TRUE
  guarded(note_outputs(statement))
  guarded(watch_for_data(all.names(statement$code)))
  guarded(watch_for_metrics(all.names(statement$code)))
  .Internal(eval(instrument_safely(script$code[[k]], statement, TRUE, top = TRUE), env, NULL))
}

relative_path <- function(path) {
  path <- normalizePath(path, "/", mustWork = FALSE)
  if (length(state$originals)) path <- state$originals[[path]] %||% path
  prefix <- paste0(state$root, "/")
  if (startsWith(path, prefix)) substring(path, nchar(prefix) + 1L) else path
}

# Rscript runs what comes before a syntax error, so that part is parsed too.
parse_leading <- function(lines, file) {
  read <- function(n) parse(text = lines, n = n, srcfile = srcfilecopy(file, lines))
  tryCatch(list(code = read(-1L)), error = function(e) {
    code <- expression()
    repeat {
      longer <- tryCatch(read(length(code) + 1L), error = function(e) NULL)
      if (length(longer) <= length(code)) {
        break
      }
      code <- longer
    }
    message <- conditionMessage(e)
    line <- regmatches(message, regexec("(?::|line )([0-9]+)", message, perl = TRUE))[[1L]][2L]
    line <- if (is.na(line)) length(lines) else min(as.integer(line), length(lines))
    rest <- lines[seq_along(lines) > max(0L, unlist(lapply(attr(code, "srcref"), `[`, 3L)))]
    targets <- sub("^\\s*([[:alnum:]._]+).*", "\\1", grep("<-|=", rest, value = TRUE))
    legible <- lapply(rest, function(text) tryCatch(str2lang(text), error = function(e) NULL))
    error <- list(message = message, line = line, targets = targets, legible = compact(legible))
    list(code = code, error = error)
  })
}

# The code that runs has no source references, as they change how calls and functions print.
load_script <- function(path, code = NULL, lines = NULL) {
  script <- new.env(parent = emptyenv())
  script$file <- relative_path(path)
  if (is.null(lines)) {
    state$files <- union(state$files, normalizePath(path, "/", mustWork = FALSE))
    lines <- read_code(plain_code_of(path) %||% path)
  }
  located <- parse_leading(lines, script$file)
  script$error <- located$error
  count <- length(located$code)
  script$code <- code %||% if (count) parse(text = lines, n = count, keep.source = FALSE)
  guarded({
    tokens <- utils::getParseData(located$code)
    called <- tokens$token %in% c("SYMBOL_FUNCTION_CALL", "SPECIAL")
    script$calls <- list(name = tokens$text[called], line = tokens$line1[called])
    quoted <- tokens$text[tokens$token == "STR_CONST"]
    script$texts <- unique(gsub("\\\\", "\\", gsub("^.|.$", "", quoted), fixed = TRUE))
    note_plan(script, tokens)
    script$statements <- lapply(seq_len(count), function(k) {
      statement <- new_statement(script, script$code[[k]], attr(located$code, "srcref")[[k]], 0L)
      register_calls(script$code[[k]], located$code[[k]], statement, 0L, once = TRUE)
      statement
    })
    names <- c(all.names(script$code), gsub("[\"'`]", "", tokens$text))
    script$seeks_ofile <- seeks_ofile(names)
    if (script$seeks_ofile) state$seeks_ofile <- TRUE
    install_masks(names)
    note_path_takers(script)
  })
  script
}

# `until` is the last line of the function or the try() that holds the statement, or else 0.
new_statement <- function(script, code, srcref, until) {
  id <- paste(script$file, srcref[1L], srcref[2L])
  fields <- list(script = script, code = code, id = id, first = srcref[1L], last = srcref[3L])
  list2env(c(fields, until = until, note_due = 0))
}

# `once` says that the code is in no loop, and in no function that takes arguments. `loop` is
# the statement of the nearest `for` around it.
register_calls <- function(code, located, statement, until, once, loop = NULL) {
  if (!is.call(code)) {
    return()
  }
  sethash(state$statements, code, statement)
  name <- call_name(code)
  if (name == "return" && until > 0L || name == "next" && !is.null(loop) || once && name == "if") {
    register_skip_point(code, located, statement, loop)
  }
  if (name == "for") {
    loop <- statement
  }
  if (name %in% c("function", "try", "tryCatch", foreach_calls)) {
    until <- statement$last
  }
  if (name == "function") {
    once <- is.null(code[[2L]]) || identical(assigned_name(statement$code), "main")
  }
  once <- once && !name %in% c("for", "while", "repeat", "replicate", foreach_calls)
  srcrefs <- if (name == "{") attr(located, "srcref")
  for (k in inner_calls(code)) {
    inner <- statement
    if (!is.null(srcrefs)) {
      inner <- new_statement(statement$script, code[[k]], srcrefs[[k]], until)
      inner$parent <- statement
    }
    register_calls(code[[k]], located[[k]], inner, until, once, loop)
  }
}

# source() keeps all its options, and only its evaluation of each statement is taken over.
follow_source <- function() {
  followed <- base::source
  environment(followed) <- list2env(list(eval = eval_sourced), parent = .BaseNamespaceEnv)
  rebind("source", followed, baseenv())
}

eval_sourced <- function(expr, envir) {
  frame <- parent.frame()
  if (frame$i == 1L && is.character(frame$ofile)) {
    path <- file.path(frame$owd %||% ".", frame$ofile)
    if (!file.exists(path)) {
      path <- frame$ofile
    }
    if (file.exists(path)) frame$.script <- load_script(path, frame$exprs)
  }
  script <- frame$.script
  if (length(script$statements) != length(frame$exprs)) {
    return(eval(expr, envir))
  }
  attempt_statement(script, frame$i, envir)
}

# source() itself cannot read a document, a file in Latin-1, or one with a syntax error.
begin_source <- function(frame, caller) {
  map_argument(frame, "file", input_path)
  path <- if (is_given("file", frame)) frame$file
  if (!is.character(path) || length(path) != 1L || !utils::file_test("-f", path)) {
    return()
  }
  readable <- is.null(plain_code_of(path)) && all(validUTF8(readLines(path, warn = FALSE))) &&
    !inherits(try(parse(path, keep.source = FALSE), silent = TRUE), "try-error")
  caught <- "tryCatch" %in% running_functions()
  script <- if (!readable) load_script(path)
  if (readable || caught && !is.null(script$error)) {
    return()
  }
  env <- if (is.environment(frame$local)) frame$local else if (frame$local) caller else globalenv()
  # A child is sourced locally, and has the parameters of its parent.
  if (isFALSE(frame$local) && !is.null(plain_code_of(path))) {
    own <- get0("params", env, inherits = FALSE)
    on.exit(if (!is.null(own)) assign("params", own, env))
    leave <- begin_document(path, env)
    on.exit(leave(), add = TRUE)
  }
  said <- Find(function(name) is_given(name, frame), c("print.eval", "echo"))
  run_sourced(script, env, frame, !is.null(said) && frame[[said]])
}

begin_sys_source <- function(frame, caller) {
  map_argument(frame, "file", input_path)
  if (!is_study(caller) || !is_file(file_path(frame$file)) || !is_study(frame$envir)) {
    return()
  }
  run_sourced(load_script(frame$file), frame$envir, frame, printing = FALSE)
}

# Runs the script in the place of the source() or sys.source() whose frame this is.
run_sourced <- function(script, env, frame, printing) {
  force(script)
  if (frame$chdir) {
    before <- setwd(dirname(frame$file))
    on.exit(setwd(before))
  }
  run_script(script, env, printing)
  answer(invisible())
}

show_own_arguments <- function(command) {
  all <- commandArgs()
  all <- all[seq_len(match("--args", all) - 1L)]
  all <- c(all[!startsWith(all, "--file=")], command$shown)
  own <- command$arguments
  all <- c(all, if (length(own)) "--args", own)
  shown <- base::commandArgs
  body(shown) <- call("if", quote(trailingOnly), own, all)
  rebind("commandArgs", shown, baseenv())
}

emit_end <- function(state) {
  state$busy <- FALSE
  guarded(note_outputs())
  guarded(note_attached())
  guarded(save_pins())
  note_whereabouts(NULL)
  guarded({
    names <- sort(loadedNamespaces())
    versions <- lapply(names, function(name) unname(getNamespaceVersion(name)))
    write_event("end", claim_ids(1L), list(packages = stats::setNames(versions, names)))
  })
}
