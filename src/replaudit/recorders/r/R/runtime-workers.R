# Carries lineage and places between a study and its workers. A message gains one attribute, which
# a process without the recorder ignores.

parcel_depth <- 10L

is_own_environment <- function(env) {
  !nzchar(environmentName(env)) && !identical(env, state) && !identical(env, environment(record))
}

# The values that travel inside `x`, in an order that is the same on arrival.
contents_of <- function(x, seen) {
  if (typeof(x) == "closure") {
    return(list(environment(x)))
  }
  if (typeof(x) != "environment") {
    return(if (typeof(x) == "list") columns_of(x))
  }
  if (!is_own_environment(x) || !is.null(gethash(seen, x))) {
    return(NULL)
  }
  sethash(seen, x, TRUE)
  names <- sort(setdiff(ls(x, all.names = TRUE, sorted = FALSE), "..."), method = "radix")
  values <- lapply(names, function(name) if (is_settled(name, x)) peek_variable(name, x))
  c(values, list(parent.env(x)))
}

# Looking at an argument that is still a promise would evaluate it ahead of its time.
is_settled <- function(name, env) {
  !bindingIsActive(name, env) &&
    !is_open_argument(name, env) &&
    !eval(as.call(list(missing, as.symbol(name))), env)
}

describe_parcel <- function(x, seen, depth = parcel_depth) {
  lineage <- if (is_column(x)) gethash(state$tags, x)
  if (!is.null(lineage) && is.null(lineage$pending)) {
    lineage <- tag_of(x)
  }
  own <- compact(list(lineage = lineage, fit = model_of(x)))
  if (depth > 0L) {
    inner <- lapply(contents_of(x, seen), describe_parcel, seen, depth - 1L)
    if (length(compact(inner))) own$inner <- inner
  }
  if (length(own)) own
}

restore_parcel <- function(x, description, seen, depth = parcel_depth) {
  set_tag(x, description$lineage)
  remember_model(x, description$fit)
  if (state$worker && is_studys_function(x)) {
    register_received_code(body(x))
  }
  inner <- if (depth > 0L) contents_of(x, seen)
  for (k in seq_along(inner)) {
    restore_parcel(inner[[k]], description$inner[k][[1L]], seen, depth - 1L)
  }
}

# Code that arrives has new addresses, so its statements are found by their content.
register_received_code <- function(code) {
  if (is.call(code)) {
    twin <- gethash(state$twins, code)
    if (!is.null(twin)) {
      sethash(state$statements, code, twin)
    }
    lapply(inner_calls(code), function(k) register_received_code(code[[k]]))
  }
}

# The tasks that one statement hands out are the passes of one loop.
share_loop <- function() {
  mark <- find_mark("callback")
  place <- current_place()
  passes <- current_passes(place)
  if (!is.null(mark$statement) && is.null(mark$shared)) {
    mark$shared <- emit("loop", place = place)
  }
  list(id = mark$shared, passes = passes)
}

# Workers number their passes through a ledger, in the order in which they begin.
join_loop <- function(loop, id) {
  loop$id <- id
  loop$counter <- function() {
    if (!identical(loop$counted, loop$pass)) {
      ledger <- paste0("files/passes-", id)
      append_to(ledger, Sys.getpid())
      path <- trace_path(ledger)
      takers <- readBin(path, "integer", file.size(path), endian = "little")
      loop$number <- max(which(takers == Sys.getpid()))
      loop$counted <- loop$pass
    }
    loop$number
  }
}

task_context <- function() {
  list(
    files = state$files,
    statement = current_mark()$statement$id,
    loop = share_loop(),
    scope = task_scope(),
    bases = task_bases(),
    sealed = identical(find_mark("sealed")$sealed, "fully"),
    shared = mget(c("seeded", "taint", "aliases", "entry"), state, ifnotfound = list(NULL))
  )
}

load_parents_scripts <- function(files) {
  for (file in setdiff(files, state$files)) {
    load_script(file)
    guarded(utils::maphash(state$statements, function(code, statement) {
      statement_key(statement)
      sethash(state$twins, code, statement)
    }))
  }
}

begin_task <- function(context) {
  list2env(context$shared, state)
  state$outer_passes <- context$loop$passes
  depth <- max(which(running_functions() %in% c("workCommand", "workLoop")))
  state$top <- NULL
  receive_bases(context$bases)
  if (state$pinning) open_pins(context$scope)
  mark <- begin_statement(state$scripts[[context$statement %||% "none"]], globalenv(), depth)
  mark$shared <- context$loop$id
  mark$sealed <- if (context$sealed) "fully"
  pin_random_state("task start")
}

pack_message <- function(message, boxed = FALSE) {
  guarded(otherwise = message, {
    context <- if (!boxed && identical(message$type, "EXEC")) task_context()
    if (is.null(context) && !is_main_process()) save_pins()
    contents <- describe_parcel(message, utils::hashtab("address"))
    if (boxed) {
      message <- list(message)
    }
    attr(message, "replaudit") <- list(
      contents = contents,
      context = context,
      boxed = boxed,
      result = take_unsent(),
      predicted = is.null(context) && isTRUE(current_mark()$predicted)
    )
    message
  })
}

unpack_message <- function(message) {
  label <- attr(message, "replaudit", exact = TRUE)
  if (is.null(label)) {
    return(message)
  }
  attr(message, "replaudit") <- NULL
  if (label$boxed) {
    message <- message[[1L]]
  }
  .spare <- message
  .Internal(.addCondHands("error", rescuers, baseenv(), NULL, TRUE))
  load_parents_scripts(if (state$worker) label$context$files)
  guarded({
    if (state$worker && !is.null(label$context)) {
      begin_task(label$context)
    }
    restore_parcel(message, label$contents, utils::hashtab("address"))
    receive_result(label$result)
    mark <- current_mark()
    if (label$predicted && !is.null(mark)) mark$arrived <- c(mark$arrived, list(message))
  })
  message
}

# A library may pool its workers' predictions out of sight. Distinct values give their ids back.
recover_pooled <- function(value, arrived) {
  pieces <- Filter(
    function(x) is.double(x) && is.null(dim(x)) && has_predictions(gethash(state$tags, x)),
    traced_leaves(arrived, 6L)
  )
  pooled <- unlist(pieces, use.names = FALSE)
  if (!is_distinctive(value) || anyDuplicated(pooled) || !all(value %in% pooled)) {
    return(NULL)
  }
  as_inferred(take_rows(concatenate(lapply(pieces, tag_of), lengths(pieces)), match(value, pooled)))
}
