# The branches, variables and functions in code that runs once for each group. Each branch counts
# only for the groups that take it, so a mean that fills gaps learns from no group that has none.

block_term <- function(code, scope, ...) {
  term <- new_term(list(NULL))
  for (part in as.list(code)[-1L]) {
    if (any(scope$active)) term <- term_of(part, scope)
  }
  term
}

assigned_term <- function(code, scope, ...) {
  target <- code[[2L]]
  value <- code[[3L]]
  if (call_name(target) == "[" && length(target) == 3L) {
    value <- call("[<-", target[[2L]], target[[3L]], value)
    target <- target[[2L]]
  }
  term <- term_of(value, scope)
  if (call_name(target) %in% c("$", "[[")) {
    term <- with_column_terms(term_of(target[[2L]], scope), each(column_key(target, scope), term))
    target <- target[[2L]]
  }
  name <- if (is.symbol(target)) as.character(target) else give_up()
  earlier <- scope$locals[[name]]
  scope$locals[[name]] <- if (is.null(earlier)) {
    term
  } else {
    either_term(list(term, earlier), list(scope$active, !scope$active), scope)
  }
  term
}

# The term that is each of `terms` in its own groups, which `among` gives.
either_term <- function(terms, among, scope) {
  taken <- vapply(among, any, NA)
  if (sum(taken) < 2L) {
    return(terms[[which.max(taken)]])
  }
  terms <- terms[taken]
  among <- among[taken]
  if (any(vapply(terms, is_table_term, NA))) give_up()
  joined <- joined_term(terms, scope, among = among)
  values <- function() {
    all <- vector("list", length(scope$sizes))
    for (k in seq_along(terms)) {
      all[among[[k]]] <- rep_len(terms[[k]]$values(), length(all))[among[[k]]]
    }
    all
  }
  new_term(values(), joined$lineage, joined$sizes)
}

# The groups in which some element of a test is `wanted`.
groups_where <- function(test, wanted, scope) {
  values <- rep_len(test$values(), length(scope$sizes))
  groups <- rep.int(seq_along(values), lengths(values))
  found <- groups[which(as.logical(unlist(values, use.names = FALSE)) == wanted)]
  scope$active & tabulate(found, length(values)) > 0L
}

# The term of each side of a test, and the groups that are `still` active at its end.
sides_of <- function(test, codes, scope) {
  among <- lapply(c(TRUE, FALSE), groups_where, test = test, scope = scope)
  Map(codes, among, f = function(code, groups) {
    scope$active <- groups
    term <- if (any(groups)) term_of(code, scope) else new_term(list(NA))
    c(term, list(still = scope$active))
  })
}

branching_term <- function(code, scope, ...) {
  sides <- sides_of(term_of(code[[2L]], scope), as.list(code)[3:4], scope)
  among <- lapply(sides, `[[`, "still")
  scope$active <- among[[1L]] | among[[2L]]
  either_term(sides, among, scope)
}

choosing_term <- function(code, scope, name, f) {
  code <- match.call(f, code)
  active <- scope$active
  test <- term_of(code$test, scope)
  terms <- c(list(test), sides_of(test, list(code$yes, code$no), scope))
  scope$active <- active
  made <- rowwise_term(terms)
  new_term(in_each_group(f, terms), made$lineage, made$sizes)
}

returned_term <- function(code, scope, ...) {
  if (is.null(scope$returned)) give_up()
  term <- term_of(code[[2L]], scope)
  scope$returned <- c(scope$returned, list(c(term, list(among = scope$active))))
  scope$active <- logical(length(scope$active))
  term
}

deepest_inlining <- 8L

# A call of one of the study's functions.
inlined_term <- function(f, code, scope) {
  depth <- (scope$depth %||% 0L) + 1L
  if (depth > deepest_inlining) give_up()
  given <- as.list(match.call(f, code))[-1L]
  own <- list(env = environment(f), columns = NULL, returned = list(), depth = depth)
  inner <- list2env(own, list2env(as.list(scope)))
  inner$locals <- lapply(given, term_of, scope)
  defaults <- formals(f)[nzchar(as.character(formals(f)))]
  for (name in setdiff(names(defaults), names(given))) {
    inner$locals[[name]] <- term_of(defaults[[name]], inner)
  }
  returned_term(call("return", plain_body(f)), inner)
  either_term(inner$returned, lapply(inner$returned, `[[`, "among"), scope)
}
