# The side table: the lineage of each traced vector or matrix, under its address.
#
# Attributes would be printed and compared. The table's reference makes R copy a vector before it
# changes it, so an address keeps its meaning. Only data.table writes in place.

is_column <- function(x) is.atomic(x) && !is.null(x) || isS4(x) && inherits(x, "Matrix")

row_count <- function(x) if (is.object(x) || is.array(x)) NROW(x) else length(x)

spots <- 0:7 / 7

spot_values <- function(x) {
  if (!isS4(x)) `attributes<-`(.subset(x, 1.5 + spots * (length(x) - 1)), NULL)
}

tag_of <- function(x) {
  lineage <- gethash(state$tags, x)
  if (is.null(lineage)) {
    return(NULL)
  }
  if (!is.null(lineage$spot) && !identical(lineage$spot, spot_values(x))) {
    return(lost_lineage("a change in place", list(lineage)))
  }
  if (!is.null(lineage$bundle)) {
    bundle <- lineage$bundle
    return(if (is.null(bundle$whole)) unbundled(x, bundle) else lone_tag(x, bundle))
  }
  if (!is.null(lineage$pending)) {
    lineage <- emit_pending(lineage$pending)
    set_tag(x, lineage)
    sample_prediction(x, lineage)
  }
  lineage
}

# R shares one TRUE, one FALSE and one NA among all comparisons, so a lone logical is copied.
with_tag <- function(x, lineage) {
  if (is.null(lineage)) {
    return(x)
  }
  if (is_shared(x)) {
    x <- c(x)
  }
  set_tag(x, lineage)
  x
}

is_shared <- function(x) is.logical(x) && length(x) == 1L && is.null(attributes(x))

set_tag <- function(x, lineage) {
  if (is.null(lineage) || !(is.atomic(x) || is_column(x)) || !length(x)) {
    return(invisible())
  }
  if (is.logical(x) && !is.null(gethash(shared_logicals, x))) {
    return(invisible())
  }
  if (state$in_place || !is.null(lineage$spot)) {
    lineage$spot <- if (state$in_place) spot_values(x)
  }
  lineage$age <- state$observations
  sethash(state$tags, x, lineage)
  state$held <- state$held + length(x) + entry_weight
  invisible()
}

shared_logicals <- local({
  table <- utils::hashtab("address")
  for (value in list(1 == 1, 1 == 2, 1 < NA)) {
    utils::sethash(table, value, TRUE)
  }
  table
})

# The columns of a table, or a vector as its own only column.
columns_of <- function(x) {
  if (is.list(x)) .subset(x, seq_along(unclass(x))) else list(x)
}

column_tags <- function(x) {
  columns <- columns_of(x)
  lineages <- lapply(columns, gethash, h = state$tags)
  fields <- names(all_fields(lineages))
  if (any(fields == "spot", fields == "pending")) lapply(columns, tag_of) else lineages
}

set_column_tags <- function(x, lineages) {
  columns <- columns_of(x)
  for (k in seq_along(lineages)) {
    set_tag(columns[[k]], lineages[[k]])
  }
}

lineage_of <- function(x) if (is.list(x) && is.data.frame(x)) joint_lineage(x) else tag_of(x)

# The lineage of some columns, matrices and tables side by side.
joint_lineage <- function(values) {
  nested <- any(vapply(columns_of(values), is.list, NA))
  merge_lineages(if (nested) lapply(columns_of(values), lineage_of) else column_tags(values))
}

# The traced vectors that a value holds.
traced_leaves <- function(x, depth = 3L) {
  if (!is.list(x)) {
    return(if (!is.null(gethash(state$tags, x))) list(x))
  }
  if (depth == 0L) {
    return(NULL)
  }
  unlist(lapply(first(columns_of(x), 2000L), traced_leaves, depth - 1L), recursive = FALSE)
}

has_traced_leaf <- function(x) {
  is.list(x) && length(unclass(x)) && !is.null(gethash(state$tags, .subset2(x, 1L))) ||
    length(traced_leaves(x)) > 0L
}

# Should the variable be an argument that is evaluated only now, its code is traced as any other.
peek_variable <- function(name, env) {
  busy <- state$busy
  state$busy <- FALSE
  began <- .Internal(Sys.time())
  on.exit({
    state$busy <- busy
    if (busy) state$tracing <- state$tracing - (.Internal(Sys.time()) - began)
  })
  tryCatch(get0(name, env), error = function(e) NULL)
}
