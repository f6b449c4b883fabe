# Hooks in the bodies of library functions. A wrapper would break match.call(), update() and
# `subset =`, so the function keeps its formals and its frame, and gains a first statement.

# `after(value, frame, seen)` runs when the function returns. `before(frame)` runs on entry and
# gives `seen`. `when(frame, caller)` is a quick test of whether to look at all. A `sealed` function
# speaks for the sealed functions that it calls.
#
# `keeps` names arguments that `after` reads with `argument()`, and that the function always uses.
# They are left for the function to evaluate, in its own order. `needs` names those that `before`
# reads. They are evaluated on entry, so they must be the ones that the function evaluates first.
# Without a `before`, `seen` is the value on entry of the first of them.
hook <- function(
  after = NULL,
  before = NULL,
  needs = NULL,
  when = NULL,
  sealed = FALSE,
  keeps = NULL
) {
  list(after = after, before = before, needs = needs, when = when, sealed = sealed, keeps = keeps)
}

from_study <- function(frame, caller) is_study(caller)

# Adapters are the functions named `<package>_hooks`, or with a `package` that is spelled otherwise.
install_hooks <- function() {
  recorder <- environment(install_hooks)
  for (name in setdiff(ls(recorder, pattern = "_hooks$"), "install_hooks")) {
    adapter <- recorder[[name]]
    watch_package(formals(adapter)$package %||% sub("_hooks$", "", name), adapter)
  }
  watch_packages(c(other_models(), selector_packages(), metric_packages(), format_packages()))
  watch_packages(statistic_packages())
}

watch_packages <- function(adapters) Map(watch_package, names(adapters), adapters)

watch_package <- function(package, adapter) {
  force(package)
  force(adapter)
  install <- function(...) {
    hooks <- if (is.function(adapter)) adapter() else adapter
    for (target in names(hooks)) {
      patch(package, target, hooks[[target]])
    }
  }
  if (isNamespaceLoaded(package)) {
    return(install())
  }
  setHook(packageEvent(package, "onLoad"), function(...) {
    if (state$busy) install() else guarded(install())
  })
}

rebind <- function(name, value, env) while_unlocked(name, env, assign(name, value, env))

while_unlocked <- function(name, env, change) {
  if (bindingIsLocked(name, env)) {
    unlockBinding(name, env)
    on.exit(lockBinding(name, env))
  }
  invisible(change)
}

# `change` is a hook, a function that rewrites the body, or a `replacement` for the whole function.
# A hook may bring such a rewrite along, as its `prologue`.
patch <- function(package, name, change) {
  namespace <- asNamespace(package)
  original <- get0(name, namespace, inherits = FALSE)
  foreign <- isS4(original) && !inherits(original, "standardGeneric")
  if (!is.function(original) || is.primitive(original) || foreign) {
    return(invisible())
  }
  patched <- asS4(original, FALSE, FALSE)
  if (is.list(change) && !is.null(change$replacement)) {
    patched <- change$replacement
  } else {
    code <- if (is.function(change)) {
      change(body(original))
    } else {
      hooked_body(body(original), c(change, name = name))
    }
    patched <- with_body(patched, code)
    attributes(patched) <- attributes(original)
    patched <- asS4(patched, isS4(original), FALSE)
    sethash(state$unpatched, patched, original)
  }
  for (env in c(namespace, holders_of(package))) {
    if (identical(env[[name]], original)) rebind(name, patched, env)
  }
}

hooked_body <- function(code, hook) {
  leave <- as.call(list(hook_exit(hook)))
  exit <- call("on.exit", leave, add = TRUE)
  code <- (hook$around %||% identity)(keep_exit(code, leave))
  code <- call("{", call("if", as.call(list(hook_entry(hook))), exit), code)
  if (is.null(hook$prologue)) code else hook$prologue(code)
}

is_hooked <- function(f) {
  entry <- if (call_name(body(f)) == "{" && length(body(f)) > 1L) body(f)[[2L]]
  call_name(entry) == "if" && is.call(entry[[2L]]) && is.function(entry[[2L]][[1L]])
}

holders_of <- function(package) {
  tables <- lapply(c("base", "stats", "utils", package), function(name) {
    asNamespace(name)[[".__S3MethodsTable__."]]
  })
  users <- if (package != "base") getNamespaceUsers(package)
  c(
    compact(tables),
    attached_copy(package),
    lapply(users, function(user) parent.env(asNamespace(user)))
  )
}

attached_copy <- function(package) {
  lapply(intersect(paste0("package:", package), search()), as.environment)
}

# The function's own on.exit() must not displace the hook.
keep_exit <- function(code, leave) {
  if (!is.call(code) || !"on.exit" %in% all.names(code) || call_name(code) == "function") {
    return(code)
  }
  if (call_name(code) == "on.exit") {
    return(call("{", code, call("on.exit", leave, add = TRUE)))
  }
  for (k in inner_calls(code)) {
    code[[k]] <- keep_exit(code[[k]], leave)
  }
  code
}

hook_entry <- function(hook) {
  function() {
    if (is.null(.AutoloadEnv$.recorder) || state$busy || state$plain) {
      return(FALSE)
    }
    .spare <- FALSE
    .Internal(.addCondHands("error", rescuers, baseenv(), NULL, TRUE))
    frame <- parent.frame()
    caller <- parent.frame(2L)
    if (!is.null(hook$when) && !hook$when(frame, caller)) {
      return(FALSE)
    }
    depth <- sys.nframe() - 1L
    if (!isFALSE(hook$sealed) && is_sealed_off(caller, depth)) {
      return(FALSE)
    }
    for (name in hook$needs) {
      if (name == "...") {
        dots_of(frame)
      } else if (is_given(name, frame)) {
        frame[[name]]
      }
    }
    mark <- new_mark(depth)
    mark$open <- TRUE
    mark$caller <- caller
    mark$name <- hook$name
    if (length(hook$keeps)) {
      mark$arguments <- keep_arguments(hook$keeps, frame)
    }
    if (!isFALSE(hook$sealed)) {
      mark$sealed <- hook$sealed
    }
    if (!is.null(hook$before)) {
      mark$seen <- guarded(hook$before(frame))
    } else if (length(hook$needs) && is_given(hook$needs[1L], frame)) {
      mark$seen <- frame[[hook$needs[1L]]]
    }
    TRUE
  }
}

hook_exit <- function(hook) {
  function() {
    .spare <- NULL
    .Internal(.addCondHands("error", rescuers, baseenv(), NULL, TRUE))
    mark <- mark_at(sys.nframe() - 1L)
    if (is.null(mark$open)) {
      return()
    }
    mark$open <- NULL
    value <- returnValue(state)
    if (!is.null(hook$after) && !identical(value, state)) {
      guarded(after_hook(hook, value, mark))
      if (state$pinning && !is.null(mark$prediction %||% state$shuffled)) {
        guarded(leave_blindly(value, mark))
      }
    }
    state$top <- mark$below
    if (!is.null(mark$answer)) do.call(return, mark$answer, quote = TRUE, envir = mark$frame)
  }
}

# Called from a hook's `after`, this makes the function return `value` instead.
answer_with <- function(frame, value) {
  mark <- mark_of(frame)
  mark$answer <- list(value)
}

after_hook <- function(hook, value, mark) {
  state$leaving <- TRUE
  on.exit(state$leaving <- FALSE)
  hook$after(value, mark$frame, mark$seen)
  if (length(state$measured)) settle_measured(value)
}

# The mark of the hooked function whose frame this is.
mark_of <- function(frame) {
  mark <- state$top
  while (!is.null(mark) && (is.null(mark$name) || !identical(mark$frame, frame))) {
    mark <- mark$below
  }
  mark
}

generic_name <- function(frame) sub(".default", "", mark_of(frame)$name, fixed = TRUE)
