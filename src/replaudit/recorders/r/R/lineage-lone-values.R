# Lists that have a lone value for each row, as lapply() and as.list() make of a column.
#
# Each value has a stub, so it keeps its row wherever it goes. To work out one lineage after another
# is dear, so whatever takes the whole list treats it as one vector.

# A value may be a constant of the code, which all calls share. So copies get the tags.
listed_in_turn <- function(values, lineage, what) {
  copies <- copies_of(values)
  template <- merge_lineages(list(lineage))
  tag_in_turn(copies, template, what)
  bundle <- gethash(state$tags, copies[[1L]])$bundle
  if (!is.null(bundle)) {
    fields <- list(whole = lineage, template = template, list = utils::hashtab("address"))
    list2env(c(fields, looks = 0L), bundle)
    sethash(bundle$list, copies, TRUE)
  }
  copies
}

copies_of <- function(values) {
  if (all(names(all_fields(lapply(values, attributes))) == "names")) {
    return(lapply(values, c))
  }
  lapply(values, function(x) `attributes<-`(c(.subset(x, 1L)), attributes(x)))
}

listing_mask <- function(name, original) {
  function(x, ...) {
    if (is.null(.AutoloadEnv$.recorder)) return(original(x, ...))
    .Internal(.addCondHands(c("error", "warning"), restaters, baseenv(), NULL, TRUE))
    .spare <- value <- original(x, ...)
    if (!is.atomic(x) || is.null(gethash(state$tags, x))) {
      return(value)
    }
    guarded(listed_elements(value, x), value)
  }
}

listed_elements <- function(value, x) {
  is_split <- length(value) == length(x) && all(lengths(value) == 1L) && !is.object(value)
  if (!is_split || !is_traced(tag_of(x))) {
    return(value)
  }
  listed_in_turn(value, flat_lineage(x), "as.list()")
}

# The bundle of some value of the list `x`. A few are tried, as those in use have lost their stubs.
lone_bundle <- function(x) {
  for (value in .subset(x, 1.5 + spots * (length(x) - 1))) {
    bundle <- if (is.atomic(value)) gethash(state$tags, value)$bundle
    if (!is.null(bundle$whole)) return(bundle)
  }
}

is_lone_list <- function(x) {
  is.list(x) && !is.object(x) && length(x) >= fewest_to_join && !is.null(lone_bundle(x)) &&
    all(lengths(x) == 1L) && are_vectors(x)
}

# The lineage of the lone values of `x` end to end, in whatever order and from however many lists.
lone_lineage <- function(x) {
  bundle <- lone_bundle(x)
  if (!is.null(gethash(bundle$list, x))) {
    return(bundle$whole)
  }
  at <- vapply(x, gethash, 0L, h = places_of(bundle), nomatch = 0L, USE.NAMES = FALSE)
  is_own <- at > 0L
  if (identical(at, seq_along(bundle$pieces))) {
    return(bundle$whole)
  }
  own <- take_rows(bundle$whole, at[is_own])
  if (all(is_own)) {
    return(own)
  }
  whole <- concatenate(list(own, end_to_end(x[!is_own])), c(sum(is_own), sum(!is_own)))
  take_rows(whole, order(order(!is_own)))
}

# The position of each value of the `bundle`, under its address.
places_of <- function(bundle) {
  if (is.null(bundle$places)) {
    places <- bundle$places <- utils::hashtab("address", length(bundle$pieces))
    k <- 0L
    for (value in bundle$pieces) sethash(places, value, k <- k + 1L)
  }
  bundle$places
}

# After so many, the values of a list keep their stubs, since a tag for each would slow the sweep.
most_lone_tags <- 1000L

lone_tag <- function(x, bundle) {
  k <- gethash(places_of(bundle), x)
  lineage <- bundle$template
  for (j in seq_along(lineage$strands)) {
    lineage$strands[[j]]$rows <- lineage$strands[[j]]$rows[k]
  }
  if (bundle$looks < most_lone_tags) {
    bundle$looks <- bundle$looks + 1L
    set_tag(x, lineage)
  }
  lineage
}

# The values of the mask's `frame`, if do.call() has spread a list of lone values over its dots.
lone_dots <- function(frame) {
  if (eval(quote(...length()), frame) >= fewest_to_join) {
    values <- as.list(substitute(list(...), frame))[-1L]
    if (is_lone_list(values)) values
  }
}

# Tracing a call on a lone value takes about this long.
seconds_to_trace_a_value <- 2e-4

# If it is too dear to trace `f` on each value of `x`, this gives `values`, which are copies with no
# tags, and a `vector` with their lineage. A function that stores what it is given needs the tags.
untagged_list <- function(x, f) {
  if (!is_lone_list(x) || !allowance_is_spent(length(x) * seconds_to_trace_a_value)) {
    return(NULL)
  }
  stores <- is_studys_function(f) && any(c("<<-", "assign") %in% names_reached(plain_body(f)))
  lineage <- if (!stores) lone_lineage(x)
  if (is_traced(lineage) && !has_predictions(lineage)) {
    list(values = copies_of(x), vector = with_tag(raw(length(x)), lineage))
  }
}

# Hands the function in `frame` such copies as its argument `name`, and gives their vector.
untag_argument <- function(frame, name, f) {
  untagged <- untagged_list(frame[[name]], f)
  if (!is.null(untagged)) {
    frame[[name]] <- untagged$values
    mark <- mark_of(frame)
    mark$vector <- untagged$vector
  }
}

# As `untag_argument()`, for the dots. It gives them, with a vector in place of each such list.
untag_dots <- function(frame, f) {
  dots <- dots_of(frame)
  untagged <- lapply(dots, untagged_list, f)
  at <- which(lengths(untagged) > 0L)
  if (length(at)) {
    handed <- replace(dots, at, lapply(untagged[at], `[[`, "values"))
    frame$... <- do.call(function(...) environment(), handed, quote = TRUE)$...
    dots[at] <- lapply(untagged[at], `[[`, "vector")
    mark <- mark_of(frame)
    mark$vector <- dots[[at[1L]]]
  }
  dots
}

# Reduce() may give one of the copies, all of them end to end, or something new.
note_folded <- function(value, frame, x) {
  vector <- mark_of(frame)$vector
  if (is.null(vector) || !is.atomic(value) || !is.null(tag_of(value))) {
    return(lose_untagged(value, frame))
  }
  values <- unlist(x, use.names = FALSE)
  if (length(value) == 1L) {
    at <- which(values %in% value)
    given <- utils::hashtab("address")
    sethash(given, value, TRUE)
    at <- at[lengths(lapply(x[at], gethash, h = given)) > 0L]
    if (length(at)) set_tag(value, take_rows(tag_of(vector), at[1L]))
  } else if (identical(as.vector(value), values)) {
    set_tag(value, as_inferred(tag_of(vector)))
  }
  lose_untagged(value, frame)
}

# What was made of such copies, and has been given no rows, must not pass for new data.
lose_untagged <- function(value, frame) {
  mark <- mark_of(frame)
  if (is.null(mark$vector) || !is.null(mark$answer) || is.atomic(value) && length(value) < 2L) {
    return()
  }
  lost <- lost_lineage(paste0(mark$name, "()"), list(tag_of(mark$vector)))
  if (is.list(value) && !is.object(value) && are_vectors(value) && all(lengths(value) <= 1L)) {
    at <- which(lengths(value) == 1L & !are_tagged(value))
    lineage <- take_rows(as_inferred(tag_of(mark$vector)), at)
    is_aligned <- length(value) == length(mark$vector) && mark$name != "Reduce"
    if (length(at)) {
      value[at] <- listed_in_turn(value[at], if (is_aligned) lineage else lost, lost$lost$what)
    }
    return(answer_with(frame, value))
  }
  leaves <- leaves_of(if (is.list(value)) unclass(value) else list(value))
  for (leaf in leaves[!are_tagged(leaves)]) set_tag(leaf, lost)
}
