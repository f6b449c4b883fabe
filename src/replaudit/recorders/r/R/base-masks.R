# The base functions that are masked, and the lineage that each one gives.

elementwise_functions <- c(
  "abs",
  "sqrt",
  "exp",
  "expm1",
  "log",
  "log2",
  "log10",
  "log1p",
  "sign",
  "floor",
  "ceiling",
  "trunc",
  "round",
  "signif",
  "sin",
  "cos",
  "tan",
  "tanh",
  "atan",
  "pmin",
  "pmax",
  "is.na",
  "is.finite",
  "as.numeric",
  "as.double",
  "as.integer",
  "as.logical",
  "as.character",
  "as.vector",
  "as.factor",
  "as.ordered",
  "as.Date",
  "as.POSIXct",
  "unname",
  "unclass",
  "drop",
  "I",
  "paste",
  "paste0",
  "tolower",
  "toupper",
  "trimws",
  "substr",
  "substring",
  "nchar",
  "interaction",
  "startsWith",
  "endsWith",
  "difftime",
  "months",
  "weekdays",
  "cumsum",
  "cumprod",
  "cummax",
  "cummin",
  "rank",
  "rowSums",
  "rowMeans",
  "max.col"
)

# Only their first argument has rows, and they may not evaluate the others.
recoding_functions <- c(
  "factor",
  "ordered",
  "droplevels",
  "format",
  "as.matrix",
  "data.matrix",
  "as.array",
  "structure",
  "prop.table",
  "proportions",
  "jitter"
)

attribute_setters <- c(
  "names<-",
  "colnames<-",
  "rownames<-",
  "dimnames<-",
  "levels<-",
  "class<-",
  "attr<-",
  "mode<-",
  "storage.mode<-",
  "dim<-"
)

only_first <- function(frame) seq_len(eval(quote(...length()), frame)) == 1L

first_three <- function(frame) seq_len(eval(quote(...length()), frame)) <= 3L

base_masks <- function() {
  c(
    each(setdiff(recycling, c("ifelse", "pmin", "pmax", "paste", "paste0", "xor")), operator_mask),
    each(elementwise_functions, follow(map_elements)),
    each(recoding_functions, follow(map_elements, only_first)),
    each(c("sub", "gsub", "grepl", "sprintf"), follow(map_elements)),
    each(c("cut", "findInterval", "sweep"), follow(recode_by, first_three)),
    each(c("min", "max", "range", "tabulate"), follow(reduce_all)),
    each(c("which.max", "which.min"), follow(keep_steps)),
    each(c("%in%", "match"), follow(look_up)),
    each(c("which", "order", "setdiff", "intersect", "union"), follow(find_positions)),
    each(
      c("c", "unlist"),
      follow(function(value, arguments, name) {
        if (!is_column(value)) {
          return(NULL)
        }
        if (length(arguments) == 1L && !is.list(arguments[[1L]]) && NCOL(arguments[[1L]]) == 1L) {
          return(tag_of(arguments[[1L]]))
        }
        end_to_end(without_options(arguments, unlist_options))
      })
    ),
    list(
      append = follow(function(value, arguments, name) {
        if (is_column(value) && length(arguments) == 2L) end_to_end(arguments)
      })
    ),
    each(c("rev", "rep", "rep_len"), follow(replay_on_positions)),
    each(c("%*%", "crossprod"), follow(multiply_matrices)),
    each(c("sum", "colSums"), follow(reduce_by("sum"))),
    each(c("body", "deparse", "dput"), written_code_mask),
    each(attribute_setters, replacement_mask(keep_rows)),
    each(c("[<-", "[[<-"), replacement_mask(replace_elements)),
    list(
      "[" = index_mask,
      "[[" = element_mask,
      "!" = operator_mask,
      scale = follow(scale_columns),
      names = names_mask,
      colMeans = follow(reduce_by("mean")),
      xor = follow(function(value, arguments, name) {
        operate(name, value, arguments[[1L]], arguments[[2L]])
      }),
      ifelse = follow(choose_elements, taken_branches),
      norm = follow(function(value, arguments, name) {
        score_spread("error norm", value, arguments[[1L]])
      }),
      sort = follow(sort_elements),
      unique = follow(first_occurrences),
      diff = follow(differences),
      t = follow(transpose),
      matrix = follow(fold_into_matrix),
      replace = follow(replace_by_call),
      rbind = follow(function(value, arguments, name) {
        bind_by_row(value, without_options(arguments, rbind.data.frame))
      }),
      sys.nframe = frame_count_mask
    ),
    each(
      c("cbind", "data.frame", "as.data.frame"),
      follow(function(value, arguments, name) {
        bind_by_column(value, without_options(arguments, table_options), paste0(name, "()"))
      })
    )
  )
}

unlist_options <- function(recursive, use.names) NULL # nolint: object_name_linter.

table_options <- as.function(c(
  formals(data.frame),
  list(deparse.level = 1, optional = FALSE, NULL)
))

map_elements <- function(value, arguments, name) {
  if (!is.data.frame(value)) {
    if (!is_column(value)) {
      return(NULL)
    }
    result <- elementwise(value, arguments, name)
    if (name %in% c("rowSums", "rowMeans")) {
      result$form <- lineage_of(arguments[[1L]])$form
    }
    return(result)
  }
  from <- arguments[[1L]]
  if (is.data.frame(from) && length(from) == length(value)) {
    set_column_tags(value, Map(function(new, old) elementwise(new, list(old), name), value, from))
  }
  NULL
}

# The other arguments are breaks or statistics, and any rows that they have are not the result's.
recode_by <- function(value, arguments, name) {
  steps <- all_steps(Filter(is_reduction, lapply(compact(arguments[-1L]), tag_of)))
  lineage <- map_elements(value, arguments[1L], name)
  if (is.data.frame(value)) {
    set_column_tags(value, lapply(column_tags(value), with_steps, steps))
  }
  with_steps(lineage, steps)
}

reduce_all <- function(value, arguments, name) {
  arguments <- Filter(function(x) is.data.frame(x) || is_column(x), arguments)
  if (name == "max" && length(arguments) == 1L) {
    score_loss(value, arguments[[1L]])
  }
  steps <- lapply(arguments, function(x) c(reduction_step(name, list(x))) %||% tag_of(x)$steps)
  with_steps(NULL, unlist(unname(steps)))
}

keep_steps <- function(value, arguments, name) {
  lineage <- tag_of(arguments[[1L]])
  if (is_reduction(lineage)) list(steps = lineage$steps)
}

# The name of a table's largest count is a mode. Names belong to their vector, so they are copied.
names_mask <- function(name, original) {
  force(original)
  function(x) {
    lineage <- gethash(state$tags, x)
    if (!is_reduction(lineage)) {
      return(original(x))
    }
    value <- original(x)
    guarded(with_tag(c(value), list(steps = lineage$steps)), value)
  }
}

taken_branches <- function(frame) {
  names <- eval(quote(...names()), frame)
  if (!is.null(names) && !all(names == "" | names == c("test", "yes", "no"))) {
    return(TRUE)
  }
  test <- as.logical(eval(quote(..1), frame))
  c(TRUE, any(test, na.rm = TRUE), !all(test, na.rm = TRUE))
}

look_up <- function(value, arguments, name) {
  draws <- draws_only(all_draws(lapply(arguments, tag_of)))
  note_draws(draws$draws)
  merge_lineages(list(tag_of(arguments[[1L]]), draws))
}

find_positions <- function(value, arguments, name) {
  lineages <- lapply(arguments, tag_of)
  mask <- if (name == "which" && is_traced(lineages[[1L]])) lineages[[1L]]
  # length(which(p == y)) is a count of hits.
  if (isTRUE(mask$form %in% c("match", "mismatch", "joint"))) {
    if (any(c("length", "NROW") %in% all.names(current_mark()$statement$code))) {
      score_reduction(length(value), arguments[[1L]], "sum")
    }
  }
  list(draws = all_draws(lineages), positions = TRUE, mask = mask)
}

replay_on_positions <- function(value, arguments, name) {
  lineage <- tag_of(arguments[[1L]])
  if (!has_rows(lineage)) {
    return(lineage %||% draws_only(all_draws(lapply(arguments, tag_of))))
  }
  if (NCOL(arguments[[1L]]) > 1L) {
    lineage <- flat_lineage(arguments[[1L]])
  }
  arguments[[1L]] <- seq_along(arguments[[1L]])
  take_rows(lineage, do.call(get(name, baseenv()), arguments))
}

sort_elements <- function(value, arguments, name) {
  x <- arguments[[1L]]
  lineage <- tag_of(x)
  if (!has_rows(lineage)) {
    return(lineage)
  }
  for (decreasing in c(FALSE, TRUE)) {
    positions <- order(x, decreasing = decreasing)[seq_along(value)]
    if (same_values(x[positions], value)) return(take_rows(lineage, positions))
  }
  lost_lineage("sort()", list(lineage))
}

first_occurrences <- function(value, arguments, name) {
  x <- arguments[[1L]]
  lineage <- tag_of(x)
  if (!has_rows(lineage)) {
    return(lineage)
  }
  positions <- which(!duplicated(x))
  if (length(positions) == row_count(value)) take_rows(lineage, positions, selected = FALSE)
}

differences <- function(value, arguments, name) {
  lineage <- tag_of(arguments[[1L]])
  if (!has_rows(lineage)) {
    return(lineage)
  }
  earlier <- seq_len(row_count(value))
  later <- earlier + strand_length(lineage) - length(earlier)
  merge_lineages(list(take_rows(lineage, later), take_rows(lineage, earlier)))
}

# Rows that have become columns wait for the next t().
transpose <- function(value, arguments, name) {
  lineage <- lineage_of(arguments[[1L]])
  if (!is_traced(lineage)) {
    return(lineage)
  }
  if (!is.null(lineage$upright)) {
    earlier <- function(step) any(vapply(lineage$upright$steps, identical, NA, step))
    added <- Filter(Negate(earlier), lineage$steps)
    return(with_steps(lineage$upright, added))
  }
  if (is.data.frame(arguments[[1L]])) {
    lineage <- side_by_side(parts_of(arguments[[1L]]))
  }
  c(lost_lineage("t()", list(lineage)), list(upright = lineage))
}

fold_into_matrix <- function(value, arguments, name) {
  x <- arguments[[1L]]
  lineage <- if (is_column(x)) tag_of(x)
  if (!has_rows(lineage)) {
    return(lineage)
  }
  if (row_count(x) == nrow(value) && (ncol(value) == 1L || same_values(x, value))) {
    return(lineage)
  }
  lineage <- flat_lineage(x)
  arguments[[1L]] <- seq_along(x)
  positions <- do.call(matrix, arguments)
  side_by_side(lapply(seq_len(ncol(value)), function(k) take_rows(lineage, positions[, k])))
}

replace_by_call <- function(value, arguments, name) {
  replace_elements(value, arguments[[1L]], arguments[2L], arguments[[3L]])
}

keep_rows <- function(result, x, indices, value) {
  if (is.data.frame(x)) {
    return(NULL)
  }
  lineage <- tag_of(x)
  if (has_rows(lineage) && row_count(result) != row_count(x)) {
    lost_lineage("dim<-", list(lineage))
  } else {
    lineage
  }
}

reduce_by <- function(kind) {
  function(value, arguments, name) {
    for (x in columns_of(arguments[[1L]])) {
      score_reduction(value, x, kind)
    }
    reduce_all(value, arguments[1L], name)
  }
}

# Scripts test for zero to learn that they were not sourced.
frame_count_mask <- function(name, original) {
  function() {
    frame <- sys.parent()
    if (frame > 0L) {
      return(frame)
    }
    if (length(find_marks("statement")) && !"source" %in% vapply(sys.calls(), call_name, "")) {
      0L
    } else {
      sys.nframe()
    }
  }
}
