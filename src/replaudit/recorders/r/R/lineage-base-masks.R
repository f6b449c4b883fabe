# The base functions that are masked, each with the rule that gives its lineage.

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

first_dots <- function(n) function(frame) seq_len(eval(quote(...length()), frame)) <= n

base_masks <- function() {
  c(
    each(c(operators, "!"), operator_mask),
    each(elementwise_functions, lineage_mask(map_elements)),
    each(recoding_functions, lineage_mask(map_elements, first_dots(1L))),
    each(c("sub", "gsub", "grepl", "sprintf"), lineage_mask(map_elements)),
    each(c("cut", "findInterval", "sweep"), lineage_mask(recode_by, first_dots(3L))),
    each(c("min", "max", "range", "tabulate"), lineage_mask(reduce_all)),
    each(c("which.max", "which.min"), lineage_mask(keep_steps)),
    each(c("%in%", "match"), lineage_mask(look_up)),
    each(c("which", "order", "setdiff", "intersect", "union"), lineage_mask(find_positions)),
    each(
      c("c", "unlist"),
      lineage_mask(function(value, arguments, name) {
        if (!is_column(value)) {
          return(NULL)
        }
        lone <- lone_dots(parent.frame())
        if (length(lone) == length(value) && length(lone)) {
          return(lone_lineage(lone))
        }
        if (length(arguments) == 1L && !is.list(arguments[[1L]]) && NCOL(arguments[[1L]]) == 1L) {
          return(tag_of(arguments[[1L]]))
        }
        end_to_end(without_options(arguments, unlist_options))
      })
    ),
    list(
      append = lineage_mask(function(value, arguments, name) {
        if (is_column(value) && length(arguments) == 2L) end_to_end(arguments)
      })
    ),
    each(c("rev", "rep", "rep_len"), lineage_mask(replay_on_positions)),
    each(c("%*%", "crossprod"), lineage_mask(multiply_matrices)),
    each(c("sum", "colSums"), lineage_mask(reduce_by("sum"))),
    each(c("body", "deparse", "dput", "identical", "is.primitive", "args"), written_code_mask),
    each(attribute_setters, replacement_mask(keep_rows)),
    each(c("[<-", "[[<-"), replacement_mask(replace_elements)),
    list(
      "[" = index_mask,
      "[[" = element_mask,
      scale = lineage_mask(scale_columns),
      rank = lineage_mask(rank_lineage),
      names = names_mask,
      as.list = listing_mask,
      colMeans = lineage_mask(reduce_by("mean")),
      xor = lineage_mask(function(value, arguments, name) {
        operate(name, value, arguments[[1L]], arguments[[2L]])
      }),
      ifelse = lineage_mask(elementwise, taken_branches),
      norm = lineage_mask(function(value, arguments, name) {
        euclidean <- isTRUE(toupper(arguments[-1L]) %in% c("2", "F", "E"))
        score_reduction(value, arguments[[1L]], if (euclidean) "length" else "norm")
      }),
      outer = lineage_mask(compare_pairs),
      sort = moving_mask(sort_elements),
      unique = moving_mask(first_occurrences),
      diff = moving_mask(differences),
      t = lineage_mask(transpose),
      matrix = lineage_mask(fold_into_matrix),
      replace = lineage_mask(replace_by_call),
      rbind = lineage_mask(function(value, arguments, name) {
        lone <- lone_dots(parent.frame())
        if (length(lone) == NROW(value) && length(lone)) {
          return(lone_lineage(lone))
        }
        bind_by_row(value, without_options(arguments, rbind.data.frame))
      }),
      sys.nframe = frame_count_mask
    ),
    each(
      c("cbind", "data.frame", "as.data.frame"),
      lineage_mask(function(value, arguments, name) {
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

taken_branches <- function(frame) {
  names <- eval(quote(...names()), frame)
  if (!is.null(names) && !all(names == "" | names == c("test", "yes", "no"))) {
    return(TRUE)
  }
  test <- as.logical(eval(quote(..1), frame))
  c(TRUE, any(test, na.rm = TRUE), !all(test, na.rm = TRUE))
}
