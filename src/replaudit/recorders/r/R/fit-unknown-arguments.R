# The arguments of a fit or a prediction that its adapter does not list as understood. One that
# carries rows, positions, weights or a fitted model may change which rows are used, so the rows
# are then unknown.

# The promises of a call's other arguments, taken before the function can assign to them.
other_arguments <- function(frame, depth, caller, understood) {
  codes <- as.list(match.call(sys.function(depth), sys.call(depth), FALSE, caller))[-1L]
  names <- names(codes)[!vapply(codes, is_plain_setting, NA)]
  names <- names[!names %in% c(understood, "...")]
  list(
    frame = frame,
    names = names,
    promises = share_bindings(names, frame),
    understood = understood,
    dots = "..." %in% names(codes)
  )
}

is_plain_setting <- function(code) {
  is.atomic(code) && length(code) < smallest_source || is.null(code) || call_name(code) == "~"
}

# `read()` gives an argument's value. The library has nearly always evaluated it by now. One that
# only has a meaning inside `data` stands for the columns that it names.
argument_value <- function(read, code, data = NULL) {
  random <- random_state()
  on.exit(if (!is.null(random)) list2env(list(.Random.seed = random), globalenv()))
  tryCatch(read(), error = function(e) {
    if (is.data.frame(data)) columns_of(data)[intersect(all.vars(code), names(data))]
  })
}

# The values in a frame's `...`, but for those at `taken` and those named `understood`.
other_dots <- function(frame, understood, taken = NULL, data = NULL) {
  codes <- dot_codes(frame)
  names <- names(codes) %||% character(length(codes))
  open <- which(!names %in% understood & !vapply(codes, is_plain_setting, NA))
  open <- open[!open %in% taken]
  values <- lapply(open, function(k) {
    argument_value(function() eval(as.symbol(sprintf("..%d", k)), frame), codes[[k]], data)
  })
  stats::setNames(values, names[open])
}

other_values <- function(others) {
  frame <- others$frame
  delayedAssign("data", if (is_given("data", frame)) argument_value(function() frame$data, NULL))
  named <- lapply(stats::setNames(nm = others$names), function(name) {
    code <- do.call(substitute, list(as.symbol(name), others$promises))
    argument_value(function() others$promises[[name]], code, data)
  })
  c(named, if (others$dots) other_dots(frame, others$understood, data = data))
}

# The words for the first of `values` that may change the rows of a design, if there is one.
unknown_argument <- function(values, design) {
  for (k in seq_along(values)) {
    name <- names(values)[k]
    value <- values[[k]]
    keeps_all <- grepl("weight", name) && is.numeric(value) && isTRUE(all(unclass(value) > 0))
    if (!keeps_all && carries_rows(value, design)) {
      return(if (nzchar(name)) sprintf("the argument `%s`", name) else "an unnamed argument")
    }
  }
  NULL
}

carries_rows <- function(x, design, depth = 3L) {
  if (is.data.frame(x) || is_column(x)) {
    return(is_row_data(x, design))
  }
  if (!is.null(model_of(x)) || is.list(x) && is.object(x) && !is.null(predict_method(x))) {
    return(TRUE)
  }
  is.list(x) &&
    depth > 0L &&
    any(vapply(first(columns_of(x), 100L), carries_rows, NA, design, depth - 1L))
}

# A row of a grid of settings is traced too, but it is short and has none of the model's columns.
is_row_data <- function(x, design) {
  lineage <- lineage_of(x)
  n <- row_count(x)
  if (!is.null(lineage$fit)) {
    return(TRUE)
  }
  if (n < smallest_source) {
    modelled <- source_columns(list(design$outcome, design$features))
    return(length(dim(x)) == 2L && any(source_columns(list(lineage)) %in% modelled))
  }
  is_traced(lineage) || is.data.frame(x) || !is.character(x) && n >= design$rows || is_index(x)
}

# A short run such as 1:25 lists the sizes to try.
is_index <- function(x) {
  is.numeric(x) && !anyNA(x) && !has_fractions(x) && all(x != 0) && !anyDuplicated(x) &&
    !(length(x) <= 100L && all(x == seq_along(x)))
}

# The design with its rows lost, if the running fit has an argument that is not understood.
understood_design <- function(design) {
  mark <- find_mark("noting")
  if (!is.null(mark) && is.null(mark$unknown)) {
    mark$unknown <- list(unknown_argument(other_values(mark$others), design))
  }
  what <- design$unknown %||% mark$unknown[[1L]]
  if (!is.null(what)) {
    design$unknown <- what
    design$outcome <- design$features <- lost_lineage(what)
    design$left_out <- design$given <- NULL
  }
  design
}

# An argument that a function may take by name, or pass on in its `...`.
passed_argument <- function(name, frame) {
  names <- if (exists("...", frame, inherits = FALSE)) eval(quote(...names()), frame)
  if (!name %in% names) {
    return(traced_argument(name, frame))
  }
  traced_dots(frame, mark_of(frame)$caller, names %in% name)[[name]]
}
