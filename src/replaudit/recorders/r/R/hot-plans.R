# What must hold before a run is let go, and all that its untraced passes need.

predicting_calls <- "predict|fitted|resid|forecast|augment"

# A plan has an `objection` if the run must stay traced, and `loses` if a value that is used later
# would be lost.
new_plan <- function(run) {
  watch <- run$watch
  plan <- list2env(list(loses = FALSE, settled = list()), parent = emptyenv())
  units <- c(list(run$code), lapply(as.list(watch$functions), `[[`, "written"))
  plan$changing <- c(run$variable, unlist(lapply(units, assigned_names)))
  sites <- as.list(watch$sites)
  lapply(sites, explain_site, run)
  plan$by_arm <- any(vapply(sites, function(site) site$is_logged && length(site$arms) > 0L, NA))
  used <- unlist(lapply(unname(sites), function(site) site$probes[site$used]), FALSE)
  plan$held <- unlist(lapply(used, `[[`, "name"))
  plan_functions(plan, run)
  if (!is.null(run$plain_loop)) {
    at <- list2env(list(plan = plan, run = run, own = TRUE))
    plan$loop <- run$plain_loop(plain_form(run$code, at), at)
  }
  for (site in Filter(function(site) is_beyond_summary(site, run), sites)) {
    if (site$has_predictions || site$has_model && may_predict_later(run)) {
      plan$objection <- "models or predictions that are kept"
    }
    plan$loses <- plan$loses || site$has_rows && may_need_rows(run)
  }
  called <- unlist(lapply(Filter(is.call, units), called_names))
  plan$must_be_seen <- any(called %in% setdiff(unreadable_calls, binding_calls))
  for (objection in names(objections)) {
    if (objections[[objection]](run, Filter(is.call, units))) plan$objection <- objection
  }
  plan
}

is_beyond_summary <- function(site, run) {
  if (!site$lasts || !site$has_rows && !site$has_model || !is_used_later(site$name, run)) {
    return(FALSE)
  }
  if (is_handed_on(site, run) && !site$has_model) {
    return(FALSE)
  }
  if (site$kind != "whole") {
    return(!site$is_explained || site$has_model || site$is_logged && !isTRUE(site$is_placed))
  }
  is_number <- site$size == 1L && !site$has_predictions && !site$has_model
  is_known <- !site$has_model && (site$is_logged || is_steady(site, run))
  !is_renewed(site, run) && !is_number && !is_known
}

# The last pass is traced, and makes it anew.
is_renewed <- function(site, run) {
  ends_traced <- !is.na(run$total) && !any(c("break", "return") %in% all.names(run$code))
  ends_traced && site$passes >= run$watch$passes
}

# A mistake here costs time or makes a gap, and no more.
is_used_later <- function(name, run) {
  is.null(name) || sum(script_names(run) == name) > sum(all.names(run$code) == name)
}

may_need_rows <- function(run) {
  names <- c(state$names, script_names(run))
  has_modelling_names(names) || any(grepl("write|save|export|source|net$|boost|[fF]orest", names))
}

has_modelling_names <- function(names) any(grepl(paste0("^~$|fit|train|", predicting_calls), names))

may_predict_later <- function(run) {
  count <- function(names) sum(grepl(predicting_calls, names))
  count(script_names(run)) > count(all.names(run$code)) ||
    any(grepl(predicting_calls, setdiff(state$names, script_names(run))))
}

script_names <- function(run) {
  script <- run$statement$script
  script$names <- script$names %||% all.names(script$code)
}

# The variables that `code` assigns in its own frame, or only those that it assigns `whole`.
assigned_names <- function(code, whole = FALSE) {
  found <- Filter(function(store) !whole || !is.call(store[[2L]]), own_assignments(code))
  counters <- if (is.call(code)) lapply(calls_named(code, "for"), `[[`, 2L)
  unique(c(vapply(found, assigned_name, ""), as.character(counters)))
}

own_assignments <- function(code) {
  if (!is.call(code)) {
    return(NULL)
  }
  walk <- function(code) {
    inner <- if (call_name(code) != "function") lapply(as.list(code)[inner_calls(code)], walk)
    c(if (!is.null(assigned_name(code))) list(code), unlist(unname(inner), recursive = FALSE))
  }
  recall_of_code("own assignments", code, walk(code))
}
