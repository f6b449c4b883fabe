# Reads the study's scripts and runs them a statement at a time, as Rscript does.

record <- function(arguments) {
  reset_state()
  state$root <- normalizePath(Sys.getenv("REPLAUDIT_ROOT", "."), "/")
  state$folder <- normalizePath(Sys.getenv("REPLAUDIT_TRACE"), "/", mustWork = TRUE)
  state$main_pid <- Sys.getpid()
  guarded({
    open_trace()
    reg.finalizer(state, emit_end, onexit = TRUE)
    show_own_arguments(arguments)
    follow_source()
    install_control()
    install_hooks()
    watch_outlets()
  })
  globalCallingHandlers(error = report_failure, warning = defer_warning)
  script <- load_script(arguments[1L])
  for (k in seq_along(script$code)) {
    result <- withVisible(run_statement(script, k, globalenv()))
    if (result$visible) {
      autoprint(result$value)
    }
    result <- NULL
    print_warnings()
    sweep_if_due()
  }
  if (!is.null(script$error)) {
    state$failed_at <- list(file = script$file, line = script$error$line)
    stop(script$error$message, call. = FALSE)
  }
  invisible()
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
  begin_statement(statement, env, sys.nframe())
  guarded(note_outlets(statement))
  guarded(watch_for_data(all.names(statement$code)))
  .Internal(eval(instrument(script$code[[k]], statement, valued = TRUE, top = TRUE), env, NULL))
}

relative_path <- function(path) {
  path <- normalizePath(path, "/", mustWork = FALSE)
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
    list(code = code, error = list(message = message, line = line))
  })
}

# The code that runs has no source references, as they change how calls and functions print.
load_script <- function(path, code = NULL) {
  script <- new.env(parent = emptyenv())
  script$file <- relative_path(path)
  lines <- readLines(path, warn = FALSE)
  lines <- iconv(sub("^\ufeff", "", lines, useBytes = TRUE), "UTF-8", "UTF-8", sub = "byte")
  located <- parse_leading(lines, script$file)
  script$error <- located$error
  count <- length(located$code)
  script$code <- code %||% if (count) parse(text = lines, n = count, keep.source = FALSE)
  guarded({
    tokens <- utils::getParseData(located$code)
    called <- tokens$token == "SYMBOL_FUNCTION_CALL"
    script$calls <- list(name = tokens$text[called], line = tokens$line1[called])
    script$statements <- lapply(seq_len(count), function(k) {
      statement <- new_statement(script, script$code[[k]], attr(located$code, "srcref")[[k]])
      register_calls(script$code[[k]], located$code[[k]], statement)
      statement
    })
    install_masks(c(all.names(script$code), gsub("[\"'`]", "", tokens$text)))
  })
  script
}

new_statement <- function(script, code, srcref) {
  id <- paste(script$file, srcref[1L], srcref[2L])
  list2env(list(script = script, code = code, id = id, first = srcref[1L], last = srcref[3L]))
}

register_calls <- function(code, located, statement) {
  if (!is.call(code)) {
    return()
  }
  sethash(state$statements, code, statement)
  srcrefs <- if (call_name(code) == "{") attr(located, "srcref")
  for (k in inner_calls(code)) {
    inner <- statement
    if (!is.null(srcrefs)) {
      inner <- new_statement(statement$script, code[[k]], srcrefs[[k]])
    }
    register_calls(code[[k]], located[[k]], inner)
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
  run_statement(script, frame$i, envir)
}

show_own_arguments <- function(arguments) {
  all <- commandArgs()
  all <- all[seq_len(match("--args", all) - 1L)]
  all[startsWith(all, "--file=")] <- paste0("--file=", arguments[1L])
  own <- arguments[-1L]
  if (length(own)) {
    all <- c(all, "--args", own)
  }
  shown <- base::commandArgs
  body(shown) <- call("if", quote(trailingOnly), own, all)
  rebind("commandArgs", shown, baseenv())
}

emit_end <- function(state) {
  state$busy <- FALSE
  guarded(note_outlets())
  guarded({
    names <- sort(loadedNamespaces())
    versions <- lapply(names, function(name) unname(getNamespaceVersion(name)))
    write_event("end", claim_ids(1L), list(packages = stats::setNames(versions, names)))
  })
}
