# Masks of base functions. They live in Autoloads, the last stop before base on the search path, so
# the study's code finds them wherever it runs, and packages never do.
#
# A mask that was sent to a process with no recorder only calls the original. Otherwise it starts by
# adding the `restaters`, as withCallingHandlers() would add a frame to each call. These also rescue
# it from a fault, once it has the original's value to `.spare`.
# Unless its frame says `.datatable.aware`, data.table treats its tables as plain data frames.

set_mask <- function(name, mask) {
  state$masks[[name]] <- mask
  assign(name, mask, .AutoloadEnv)
}

is_mask <- function(f) any(vapply(state$masks, identical, NA, f))

# They come back once each who has lifted them has restored them.
lift_masks <- function() {
  if (!state$lifts) {
    rm(list = c(names(state$masks), names(state$listeners)), envir = .AutoloadEnv)
  }
  state$lifts <- state$lifts + 1L
}

restore_masks <- function() {
  state$lifts <- state$lifts - 1L
  if (!state$lifts) list2env(c(state$masks, state$listeners), .AutoloadEnv)
}

unmasked <- function(work) {
  lift_masks()
  on.exit(restore_masks())
  work
}

# Masking costs time, so only the names that a script mentions are masked.
install_masks <- function(names) {
  makers <- recall("masks", base_masks())
  wanted <- c(names, paste0(names, "<-"))
  if (any(c("parse", "str2lang", "as.formula", "formula", "reformulate") %in% names)) {
    wanted <- names(makers)
  }
  for (name in setdiff(intersect(wanted, names(makers)), names(state$masks))) {
    set_mask(name, forceAndCall(2L, makers[[name]], name, get(name, baseenv())))
  }
  if (any(c("base", setdiff(names(state$spares), loadedNamespaces())) %in% names)) {
    set_mask("::", qualified_mask)
  }
  mask_generics()
}

# `base::abs` is the mask too, and a package that is not installed may have stand-ins.
qualified_mask <- function(pkg, name) {
  package <- as.character(substitute(pkg))
  name <- as.character(substitute(name))
  own <- if (package == "base") state$masks else spare_package(package)
  own[[name]] %||% getExportedValue(package, name)
}

# Packages such as Matrix attach generic versions of base functions, ahead of the masks. The
# attached copy is one that only the study sees, so it can be masked where it is.
mask_generics <- function() {
  makers <- recall("masks", base_masks())
  for (env in lapply(grep("^package:", utils::head(search(), -1L)), as.environment)) {
    for (name in intersect(intersect(names(state$masks), names(makers)), names(env))) {
      if (isS4(env[[name]])) rebind(name, forceAndCall(2L, makers[[name]], name, env[[name]]), env)
    }
  }
}

# One table entry for each of `names`.
each <- function(names, entry) stats::setNames(rep(list(entry), length(names)), names)

# The arguments in a frame's `...`, with NULL for one that is left empty or is not `wanted`.
dots_of <- function(frame, wanted = TRUE) {
  codes <- substitute(list(...), frame)
  values <- vector("list", length(codes) - 1L)
  for (k in seq_along(values)[rep_len(wanted, length(values)) %in% TRUE]) {
    dot <- as.symbol(sprintf("..%d", k))
    if (!eval(call("missing", dot), frame)) values[k] <- list(eval(dot, frame))
  }
  names(values) <- names(codes)[-1L]
  values
}

# The arguments of a masked call, after the safety net has seen them.
traced_dots <- function(frame, env, wanted = TRUE) {
  values <- dots_of(frame, wanted)
  codes <- as.list(substitute(list(...), frame))[-1L]
  for (k in seq_along(values)) {
    if (!is.null(values[[k]])) traced_value(values[[k]], codes[[k]], env)
  }
  values
}

# A mask whose `rule(value, arguments, name)` gives the result's lineage, or tags the result itself.
lineage_mask <- function(rule, wanted = function(frame) TRUE) {
  function(name, original) {
    function(...) {
      if (is.null(.AutoloadEnv$.recorder)) return(original(...))
      .Internal(.addCondHands(c("error", "warning"), restaters, baseenv(), NULL, TRUE))
      .datatable.aware <- TRUE # nolint: object_name_linter.
      .spare <- value <- original(...)
      if (!...length() || is_plain_scalar(value, ...)) {
        return(value)
      }
      frame <- environment()
      env <- parent.frame()
      guarded(with_tag(value, rule(value, traced_dots(frame, env, wanted(frame)), name)), value)
    }
  }
}

is_plain_scalar <- function(value, ...) {
  length(value) == 1L &&
    ...length() == 1L &&
    length(..1) == 1L &&
    !is.list(..1) &&
    is.null(gethash(state$tags, ..1))
}

operator_mask <- function(name, original) {
  function(e1, e2) {
    if (is.null(.AutoloadEnv$.recorder)) return(if (missing(e2)) original(e1) else original(e1, e2))
    .Internal(.addCondHands(c("error", "warning"), restaters, baseenv(), NULL, TRUE))
    if (missing(e2)) {
      .spare <- value <- original(e1)
      e2 <- NULL
    } else {
      .spare <- value <- original(e1, e2)
    }
    tags <- state$tags
    if (length(value) < 2L && is.null(gethash(tags, e1)) && is.null(gethash(tags, e2))) {
      return(value)
    }
    env <- parent.frame()
    guarded(otherwise = value, {
      traced_value(e1, substitute(e1), env)
      if (!is.null(e2)) {
        traced_value(e2, substitute(e2), env)
      }
      with_tag(value, operate(name, value, e1, e2))
    })
  }
}

index_mask <- function(name, original) {
  function(x, ...) {
    if (is.null(.AutoloadEnv$.recorder)) return(original(x, ...))
    .Internal(.addCondHands(c("error", "warning"), restaters, baseenv(), NULL, TRUE))
    if (is.list(x)) {
      if (!inherits(x, "data.table")) {
        return(original(x, ...))
      }
      # data.table looks at its caller's frame, and at the variable that it may have to replace.
      code <- sys.call()
      code[[1L]] <- original
      if (!is.symbol(code[[2L]])) {
        code[[2L]] <- x
      }
      return(eval(code, parent.frame()))
    }
    .spare <- value <- original(x, ...)
    if (length(value) < 2L && is.null(gethash(state$tags, x)) || !is_column(x)) {
      return(value)
    }
    frame <- environment()
    env <- parent.frame()
    guarded(otherwise = value, {
      traced_value(x, substitute(x), env)
      with_tag(value, select_elements(value, x, dots_of(frame), substitute(x)))
    })
  }
}

element_mask <- function(name, original) {
  function(x, ...) {
    if (is.null(.AutoloadEnv$.recorder)) return(original(x, ...))
    .Internal(.addCondHands(c("error", "warning"), restaters, baseenv(), NULL, TRUE))
    cell <- ...length() == 2L && is.data.frame(x)
    if (!cell && (!is.atomic(x) || is.null(gethash(state$tags, x)))) {
      return(original(x, ...))
    }
    .spare <- value <- original(x, ...)
    frame <- environment()
    guarded(otherwise = value, {
      indices <- dots_of(frame)
      if (cell) {
        rows <- positions_in(nrow(x), indices[[1L]], row.names(x))
        with_tag(value, take_rows(tag_of(.subset2(x, indices[[2L]])), rows))
      } else {
        with_tag(value, select_elements(value, x, indices, NULL))
      }
    })
  }
}

replacement_mask <- function(rule) {
  function(name, original) {
    function(x, ..., value) {
      if (is.null(.AutoloadEnv$.recorder)) {
        return(if (missing(value)) original(x, ...) else original(x, ..., value = value))
      }
      .Internal(.addCondHands(c("error", "warning"), restaters, baseenv(), NULL, TRUE))
      .datatable.aware <- TRUE # nolint: object_name_linter.
      if (missing(value)) {
        return(original(x, ...))
      }
      tags <- state$tags
      if (is.atomic(x) && length(current_mark()$originals)) {
        guarded(trace_copy(x))
      }
      plain <- is.null(gethash(tags, x)) &&
        is.null(gethash(tags, value)) &&
        !is.data.frame(x) &&
        is.null(state$decision) &&
        (!...length() || missing(..1) || is.null(gethash(tags, ..1)))
      if (plain) {
        return(original(x, ..., value = value))
      }
      result <- original(x, ..., value = value)
      frame <- environment()
      guarded(with_tag(result, rule(result, x, dots_of(frame), value)), result)
    }
  }
}

# The name of a table's largest count is a mode. Names belong to their vector, so they are copied.
names_mask <- function(name, original) {
  function(x) {
    if (is.null(.AutoloadEnv$.recorder)) return(original(x))
    value <- original(x)
    lineage <- gethash(state$tags, x)
    if (is.null(lineage)) {
      return(value)
    }
    .spare <- value
    .Internal(.addCondHands("error", rescuers, baseenv(), NULL, TRUE))
    if (!is_reduction(lineage)) {
      return(value)
    }
    guarded(with_tag(c(value), list(steps = lineage$steps)), value)
  }
}

# Scripts test for zero to learn that they were not sourced.
frame_count_mask <- function(name, original) {
  function() {
    frame <- sys.parent()
    if (frame > 0L) {
      return(frame)
    }
    if (length(find_marks("statement")) && !"source" %in% running_functions()) {
      0L
    } else {
      sys.nframe()
    }
  }
}
