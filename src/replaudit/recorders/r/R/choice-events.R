# The calls that choose by ratings, and their `choose` events.

extremes <- c(max = "greatest", which.max = "greatest", min = "least", which.min = "least")

optimisers <- c("optim", "optimize", "optimise", "nlm", "nlminb", "optimx", "DEoptim")

rankers <- c("rank", "frank", "min_rank", "dense_rank", "row_number")

choices_per_place <- 2000L

choosing_rules <- function() {
  c(
    each(names(extremes), of_extreme),
    each(optimisers, of_optimum),
    each(comparisons, of_comparison),
    each(c("sort", "order", "sort.list", rankers), of_sorted),
    each(c("arrange", "setorder", "setkey"), of_sorted_table),
    each(c("slice_max", "slice_min", "top_n"), of_top_rows),
    each(c("head", "first", "slice", "slice_head", "tail", "last", "slice_tail"), of_end),
    list(coords = of_curve_point, rev = of_reversed)
  )
}

# The basis of a choice among some ratings. `values` are the numbers that were compared, if known.
emit_choice <- function(how, ratings, at, values = NULL, side = NULL) {
  values <- if (is.list(values)) unlist(values, use.names = FALSE) else values
  # A row of results that begins with a name has its numbers as text.
  if (is.character(values)) values <- utils::type.convert(as.vector(values), as.is = TRUE)
  behind <- ratings_behind(values, ratings)
  if (!length(ratings) || is.null(behind) && is_no_rating(values)) {
    return(NULL)
  }
  picked <- if (!is.null(side) && length(behind)) {
    finite <- values[is.finite(values)]
    behind[[if (side == "least") which.min(finite) else which.max(finite)]]
  }
  ratings <- sort(unique(unlist(behind)) %||% ratings)
  count <- if (length(values)) length(values) else if (length(ratings) == 1L) points_of(ratings)
  kinds <- key_kinds[unique(ratings %% 8)]
  write <- function(kind) {
    fields <- list(how = how, among = as_array(key_ids(ratings, kind)), by = kind, side = side)
    write_choice(c(fields, list(candidates = count, picked = as_array(key_ids(picked, kind)))), at)
  }
  # A statement is looked at once for each of its events.
  statement <- if (!is.null(at$written)) gethash(state$statements, at$written)
  key <- list("choice", statement$id, at$written, how, side, ratings)
  ids <- recall(key, vapply(kinds, write, 0L, USE.NAMES = FALSE))
  new_basis(as_keys(ids, "chosen"))
}

# Settings stand beside the ratings in a table of results, and are mostly names or whole numbers.
is_no_rating <- function(values) {
  finite <- if (is.numeric(values)) values[is.finite(values)]
  !is.null(values) && (!is.numeric(values) || all(finite %% 1 == 0) && any(abs(finite) > 1))
}

write_choice <- function(fields, at = NULL) {
  state$choosing <- TRUE
  place <- current_place()
  statement <- if (!is.null(at$written)) gethash(state$statements, at$written)
  # An argument is looked at where it is used.
  if (!is.null(statement) && !identical(statement, current_mark()$statement)) {
    is_own <- function(caller) {
      caller[[1L]] == statement$script$file && caller[[2L]] %in% statement$first:statement$last
    }
    outer <- place$callers[-seq_len(Position(is_own, place$callers, nomatch = 1L))]
    place <- c(statement_place(statement), list(callers = outer))
  }
  key <- paste("choose", fields$how, fields$side, place_key(place))
  seen <- state$reported[[key]] %||% c(0L, 0L)
  if (seen[1L] < choices_per_place) {
    seen <- state$reported[[key]] <- c(seen[1L] + 1L, emit("choose", fields, place = place))
    about <- list(place = key, among = as_keys(as.vector(fields$among), fields$by))
    sethash(state$keyed, as_keys(seen[2L], "chosen"), about)
  }
  seen[2L]
}

# `-x` and `desc(x)` turn an order round.
is_turned <- function(code) call_name(code) %in% c("-", "desc") && length(code) == 2L

unturned <- function(code) if (is_turned(code)) code[[2L]] else code

side_of <- function(greatest) if (greatest) "greatest" else "least"

take_extreme <- function(name, basis, code, at) {
  side <- side_of(xor(extremes[[name]] == "greatest", is_turned(code)))
  choice <- emit_choice("extreme", ratings_in(basis), at, value_of(unturned(code), at), side)
  if (startsWith(name, "which")) {
    return(join_bases(without_ratings(basis), choice))
  }
  for (key in choice$keys) {
    sethash(state$keyed, key, c(gethash(state$keyed, key)[c("place", "among")], bound = TRUE))
  }
  join_bases(basis, choice)
}

of_extreme <- function(code, at) {
  given <- arguments_of(code)
  given$na.rm <- NULL
  bases <- lapply(given, basis_of, at)
  rated <- lengths(lapply(bases, ratings_in)) > 0L
  # max(0, r2) only sets a bound.
  if (sum(rated) < min(length(given), 2L)) {
    return(merge_bases(bases))
  }
  numbers <- if (length(given) == 1L) given[[1L]] else as.call(c(quote(c), unname(given)))
  take_extreme(call_name(code), merge_bases(bases), numbers, at)
}

of_optimum <- function(code, at) {
  tried <- new_basis(all_keys(yield_of(at$written)))
  choice <- emit_choice("extreme", ratings_in(tried), at)
  join_bases(without_ratings(of_arguments(code, at)), tried, choice)
}

# pROC's best point, or the one at which a rate has a given value.
of_curve_point <- function(code, at) {
  curve <- basis_of(code[[2L]], at)
  given <- as.list(match.call(function(roc, x, input, ret, ...) NULL, code))
  asked <- lapply(given[c("x", "input", "ret")], value_of, at)
  picks <- any(grepl("^(b(est)?|se(ns.*)?|sp(ec.*)?)$", unlist(asked[1:2])))
  choice <- if (picks) emit_choice("extreme", ratings_in(curve), at)
  join_bases(without_cutoffs(of_arguments(code, at), asked[[3L]]), choice)
}

# A curve's cut-offs are settings, and only its rates are ratings.
without_cutoffs <- function(basis, names) {
  cutoffs <- c("threshold", "thresholds", "alpha.values", "cutoffs")
  if (length(names) && all(names %in% cutoffs)) without_ratings(basis) else basis
}

of_comparison <- function(code, at) {
  sides <- arguments_of(code)
  bases <- lapply(sides, basis_of, at)
  basis <- merge_bases(bases)
  if (isTRUE(basis$sorting$ranks)) {
    return(without_ratings(take_end(basis, startsWith(call_name(code), ">"), at, ranks = TRUE)))
  }
  rated <- lengths(lapply(bases, ratings_in)) > 0L
  left <- new_basis(without_ratings(basis)$keys)
  if (!any(rated) || call_name(code) %in% c("==", "!=")) {
    return(left)
  }
  values <- lapply(sides, value_of, at)
  # A cut-off from a curve is applied to predictions, and chooses nothing more.
  cuts <- any(vapply(values[!rated], function(x) has_predictions(gethash(state$tags, x)), NA))
  if (cuts || any(c("predict", "fitted") %in% all.names(code))) {
    return(left)
  }
  if (!all(rated) && is_idle_guard(code, values, at)) {
    return(left)
  }
  values <- if (all(lengths(values[rated]) > 0L)) values[rated]
  how <- if (all(rated)) "comparison" else "threshold"
  join_bases(left, emit_choice(how, ratings_in(basis), at, values))
}

# A test of one rating that has never held, as `if (error > 1e6) break`, has chosen nothing.
is_idle_guard <- function(code, values, at) {
  known <- all(lengths(values) == 1L, vapply(values, is.numeric, NA))
  holds <- if (known) do.call(call_name(code), values, envir = baseenv())
  if (!isFALSE(holds) && !identical(at$written, at$refuted)) {
    sethash(state$passed, at$written, TRUE)
  }
  is.null(gethash(state$passed, at$written))
}

# The order that the first key of a sort makes, if that is a rating.
sorting_by <- function(key, at, decreasing = FALSE) {
  ratings <- ratings_in(basis_of(key, at))
  if (length(ratings)) {
    state$choosing <- TRUE
    values <- value_of(unturned(key), at)
    list(ratings = ratings, values = values, falling = xor(isTRUE(decreasing), is_turned(key)))
  }
}

of_sorted <- function(code, at) {
  basis <- of_arguments(code, at)
  if (call_name(code) != "sort") {
    basis <- without_ratings(basis)
  }
  sorting <- sorting_by(code[[2L]], at, value_of(as.list(code)$decreasing, at))
  basis$sorting <- if (length(sorting)) c(sorting, ranks = call_name(code) %in% rankers)
  basis
}

of_sorted_table <- function(code, at) {
  at <- within_table(code, at)
  basis <- at$table
  basis$sorting <- if (length(code) > 2L) sorting_by(code[[3L]], at)
  basis
}

of_reversed <- function(code, at) {
  basis <- of_arguments(code, at)
  if (length(basis$sorting)) {
    basis$sorting$falling <- !basis$sorting$falling
  }
  basis
}

of_top_rows <- function(code, at) {
  at <- within_table(code, at)
  given <- arguments_of(code)[-1L]
  unnamed <- given[!nzchar(names(given) %||% character(length(given)))]
  counts <- call_name(code) == "top_n"
  key <- given[["order_by"]] %||% given[["wt"]] %||% rev(first(unnamed, 1L + counts))[1L][[1L]]
  falling <- call_name(code) != "slice_min" && !(counts && is_turned(given[["n"]] %||% given[[1L]]))
  basis <- at$table
  # Without a key, top_n() takes the last column.
  if (counts && !is.language(unturned(key)) && length(basis$columns)) {
    key <- as.symbol(basis$columns[length(basis$columns)])
  }
  basis$sorting <- sorting_by(key, at, falling)
  take_end(basis, FALSE, at)
}

of_end <- function(code, at) {
  basis <- of_rows(code, at)
  take_end(basis, grepl("tail|last", call_name(code)), at)
}

# Whether an index takes the first or the last few. A loop's counter goes through them all.
is_end <- function(index) {
  if (call_name(index) %in% c(":", "seq_len")) {
    return(!call_name(index[[length(index)]]) %in% c("length", "nrow"))
  }
  is.numeric(index) || call_name(index) %in% c("length", "nrow") || identical(index, quote(.N))
}

take_end <- function(basis, last, at, ranks = FALSE) {
  sorting <- basis$sorting
  if (is.null(sorting) || isTRUE(sorting$ranks) != ranks) {
    return(basis)
  }
  basis$sorting <- NULL
  side <- side_of(xor(sorting$falling, last))
  join_bases(basis, emit_choice("order", sorting$ratings, at, sorting$values, side))
}
