# The code of untraced passes: the study's own, compiled, with three kinds of additions.
#
# A *wire* stands for a branch that no watched pass took, and takes tracing up again. A *guard* then
# hands each statement after it to the recorder. A *log* keeps the indices of a store.

loop_keywords <- c("for", "while", "repeat")
jumps <- c("break", "next", "return")

# Untraced, they make only values with no tags, which the safety net finds.
binding_calls <- c("assign", "delayedAssign", "list2env", "eval")

# What they do cannot be read from the code, or must be seen each time.
unreadable_calls <- c(
  c(binding_calls, "makeActiveBinding", "attach", "detach"),
  c("source", "sys.source", "load", "library", "require", "data", "quit", "q", "system", "system2"),
  c(":=", "set", "setattr", "setnames", "setDT", "setDF"),
  c("setorder", "setorderv", "setkey", "setkeyv"),
  c("mclapply", "mcmapply", "mcparallel", "parLapply", "parSapply", "clusterApply", "future"),
  c("%dopar%", "%dorng%", "%dofuture%", "future_lapply", "future_map")
)

# A function that is written in one of these is run, and is not kept or shown.
applying_calls <- c(
  c("lapply", "sapply", "vapply", "mapply", "Map", "apply", "Reduce", "Filter", "replicate"),
  c("map", "map_dbl", "map_chr", "map_lgl", "map_int", "map_dfr", "unlist", "do.call", "(")
)

switch_call <- function(name, ...) as.call(list(call("$", switches, as.symbol(name)), ...))

is_held <- function() call("$", switches, quote(held))

# `at` has the `plan` and the `run`, says whether the code is the run's `own`, and gathers as
# `settled` the last assignment to each variable so far, where that is sure to have run.
plain_form <- function(code, at, valued = FALSE) {
  if (!is.call(code)) {
    return(code)
  }
  name <- call_name(code)
  if (name == "{") {
    plain_block(code, at, valued)
  } else if (name == "if" || name == "switch") {
    plain_branches(code, at, valued)
  } else if (name %in% loop_keywords) {
    plain_inner_loop(code, at)
  } else if (!is.null(assigned_name(code))) {
    plain_assignment(code, at, valued)
  } else if (name == "function") {
    inner <- list2env(list(plan = at$plan, run = at$run, own = FALSE, body = code[[3L]]))
    code[3L] <- list(plain_form(code[[3L]], inner, TRUE))
    code
  } else if (name %in% c(transparent_calls, applying_calls, "%do%")) {
    unsettle(at, code)
    for (k in setdiff(inner_calls(code), 1L)) {
      code[[k]] <- plain_form(code[[k]], at, TRUE)
    }
    unsettle(at, code)
    code
  } else {
    code
  }
}

unsettle <- function(at, code) at$settled[assigned_names(code)] <- NA

# Whether tracing may have been taken up again once the plain form `made` has run.
may_trip <- function(made, at) any(all.names(made) %in% c("wired", at$plan$wired_callees))

traced_call <- function(code, at, valued, ...) {
  number <- number_of(code)
  at$plan$settled[[as.character(number)]] <- at$settled
  switch_call("traced", number, valued, ..., if (any(jumps[1:2] %in% all.names(code))) quote(break))
}

plain_block <- function(code, at, valued) {
  guarding <- FALSE
  for (k in inner_calls(code)) {
    part <- code[[k]]
    last <- valued && k == length(code)
    traced <- if (guarding) traced_call(part, at, last)
    made <- plain_form(part, at, last)
    code[[k]] <- if (guarding) call("if", is_held(), traced, made) else made
    guarding <- guarding || may_trip(made, at)
  }
  code
}

plain_branches <- function(code, at, valued) {
  made <- code
  before <- at$settled
  for (k in arms_of(code)) {
    at$settled <- before
    arm <- arm_key(code, k)
    if (is.null(at$run$watch$arms[[arm]]) && needs_wire(code, k, at, valued)) {
      at$plan$settled[[arm]] <- before
      made[[k]] <- switch_call("wired", number_of(code), k, valued, quote(break))
    } else {
      taken <- if (k <= length(code)) plain_form(code[[k]], at, valued) else quote(invisible())
      passed <- if (k > length(code)) decided_logs(code[[3L]], at)
      if (length(passed)) {
        made[[k]] <- as.call(c(quote(`{`), passed, taken))
      } else if (at$plan$by_arm) {
        made[[k]] <- call("{", call("$<-", switches, quote(arm), arm), taken)
      } else if (k <= length(code)) {
        made[k] <- list(taken)
      }
    }
  }
  at$settled <- before
  unsettle(at, code)
  made
}

# In `if (p[i] > 0.5) class[i] <- 1`, the cells that are passed over are decided as well.
decided_logs <- function(arm, at) {
  sites <- lapply(own_assignments(arm), site_of, at$run)
  lapply(Filter(function(site) isTRUE(site$decided) && site$is_logged, sites), function(site) {
    switch_call(site$log_name, 0, site$logged_code)
  })
}

arms_of <- function(code) {
  if (call_name(code) == "if") 3:4 else setdiff(which(nzchar(as.character(code))), 1:2)
}

arm_key <- function(code, k) paste(number_of(code), k)

plain_inner_loop <- function(code, at) {
  last <- length(code)
  unsettle(at, code)
  before <- at$settled
  rest <- traced_call(code, at, FALSE)
  body <- code[[last]]
  made <- plain_form(body, at)
  at$settled <- before
  if (!may_trip(made, at)) {
    code[last] <- list(made)
    return(code)
  }
  # Its remaining passes become a run of their own, where they can be told.
  if (call_name(code) == "while") {
    code[[2L]] <- call("if", is_held(), call("{", rest, FALSE), code[[2L]])
  } else if (call_name(code) == "repeat") {
    made <- call("if", is_held(), call("{", rest, quote(break)), made)
  } else if (is_range(code[[3L]]) && !any(all.vars(code[[3L]]) %in% assigned_names(code))) {
    within <- call("$<-", switches, quote(within), TRUE)
    made <- call("if", is_held(), call("{", within, rest, quote(break)), made)
  } else {
    made <- call("if", is_held(), traced_call(body, at, FALSE), made)
  }
  code[[last]] <- made
  code
}

is_range <- function(code) call_name(code) %in% c(":", "seq_len", "seq_along") && is_pure(code)

plain_assignment <- function(code, at, valued) {
  made <- code
  value <- plain_form(code[[3L]], at, TRUE)
  trips <- may_trip(value, at)
  site <- site_of(code, at$run)
  if (trips) {
    kept <- call("$", switches, quote(value))
    traced <- traced_call(code, at, valued, given = kept)
    keep <- call("[[<-", switches, "value", value)
    value <- kept
  }
  if (isTRUE(site$is_logged)) {
    value <- switch_call(site$log_name, value, site$logged_code)
    site$is_placed <- TRUE
  }
  made[3L] <- list(value)
  name <- assigned_name(code)
  if (at$own && !valued && name %in% at$plan$held) {
    made <- call("{", made, call("[[<-", switches, paste("id of", name), stored_id(site, at$run)))
  }
  for (earlier in names(at$settled)) {
    indices <- at$run$watch$sites[[as.character(at$settled[[earlier]])]]$index_names
    if (name %in% indices) at$settled[[earlier]] <- NA
  }
  at$settled[name] <- if (is.symbol(code[[2L]])) number_of(code) else NA
  if (trips) call("{", keep, call("if", is_held(), traced, made)) else made
}

# The compiler puts base functions in line only while their masks are away.
byte_compiled <- function(code, env) {
  recall(list("compiled", code), unmasked(compiler::compile(code, env, list(suppressAll = TRUE))))
}

# The plain forms of the study's functions that the watched passes ran, under their keys.
plan_functions <- function(plan, run) {
  bodies <- run$watch$functions
  form <- function(made) {
    at <- list2env(list(plan = plan, run = run, body = made$written, formals = names(made$formals)))
    at$own <- run$is_in_place && identical(made$written, run$code)
    plain_form(made$written, at, TRUE)
  }
  callees <- named_callees(run)
  # A function may trip in another that it calls.
  repeat {
    forms <- eapply(bodies, form)
    wired <- names(Filter(function(made) may_trip(made, list(plan = plan)), forms))
    names <- vapply(Filter(function(callee) any(callee$key == wired), callees), `[[`, "", "name")
    if (all(names %in% plan$wired_callees)) {
      break
    }
    plan$wired_callees <- unique(names)
  }
  makers <- Map(
    function(made, key) {
      code <- call("function", bodies[[key]]$formals, made)
      if (length(unique(all.names(code))) > 2L) byte_compiled(code, bodies[[key]]$home) else code
    },
    forms,
    names(forms)
  )
  plan$bodies <- list2env(lapply(makers, function(maker) .Internal(bodyCode(eval(maker)))))
  plan$callees <- lapply(callees, function(callee) {
    callee$plain <- callee$plain %||% eval(makers[[callee$key]], environment(callee$f))
    callee
  })
}

# The functions that are called by name, and that are quicker under another binding: the study's
# own, and the hooked ones of attached packages.
named_callees <- function(run) {
  units <- c(list(list(written = run$code, home = run$env)), as.list(run$watch$functions))
  passed <- unlist(lapply(units, function(unit) all.vars(unit$written)))
  found <- lapply(units, function(unit) {
    names <- if (is.call(unit$written)) setdiff(called_names(unit$written), c("", passed))
    lapply(setdiff(names, names(unit$formals)), named_callee, unit$home, run)
  })
  names <- unlist(lapply(units, function(unit) all.names(unit$written)))
  # Between a library's calls its own work is traced, and needs base R's hooks.
  c(
    unique(compact(unlist(unname(found), recursive = FALSE))),
    if (!is.null(run$keyword)) base_callees(names)
  )
}

# A hook that is off still costs a call, and may make R copy a column that it would change in place.
base_callees <- function(names) {
  hooked <- recall("base hooks", names(base_hooks()))
  wanted <- hooked[sub("(<-)?[.](default|data.frame|int)$", "", hooked) %in% names]
  callee <- function(name, home) {
    f <- home[[name]]
    plain <- if (is.function(f) && is_hooked(f)) gethash(state$unpatched, f)
    if (!is.null(plain)) list(name = name, home = home, f = f, plain = plain)
  }
  compact(c(lapply(wanted, callee, baseenv()), lapply(wanted, callee, .__S3MethodsTable__.)))
}

named_callee <- function(name, env, run) {
  while (!identical(env, .AutoloadEnv) && !identical(env, emptyenv())) {
    f <- if (exists(name, env, inherits = FALSE) && !is_open_argument(name, env)) env[[name]]
    if (typeof(f) == "closure") {
      key <- function_key(plain_body(f))
      callee <- list(name = name, home = env, f = f, key = key, plain = gethash(state$unpatched, f))
      is_hook <- !is.null(callee$plain) && is_hooked(f) && !is_study(env)
      return(if (is_hook || length(key) && !is.null(run$watch$functions[[key]])) callee)
    }
    env <- parent.env(env)
  }
}

function_key <- function(body) if (is.call(body)) gethash(state$instrumented, body)[["key"]]
