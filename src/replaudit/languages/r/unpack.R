# Writes each RDS or RData file in the working directory as JSON. Runs in the sandbox, on base R.

max_cells <- 1e6
max_depth <- 8L
budget <- new.env()

spend <- function(cells) {
  budget$room <- budget$room - cells
  if (budget$room < 0) stop("it holds more than 1,000,000 values", call. = FALSE)
}

strings <- function(x) {
  x <- iconv(enc2utf8(as.character(x)), "UTF-8", "UTF-8", sub = "?")
  ifelse(is.na(x), "null", paste0("\"", gsub("([\"\\\\])", "\\\\\\1", x), "\""))
}

fields <- function(x) {
  if (is.numeric(x)) ifelse(is.finite(x), sprintf("%.15g", as.double(x)), "null") else strings(x)
}

array_of <- function(items) paste0("[", paste(items, collapse = ","), "]")

object_of <- function(names, items) {
  names <- make.unique(ifelse(is.na(names) | !nzchar(names), seq_along(names), names))
  paste0("{", paste0(strings(names), ":", items, collapse = ","), "}")
}

frame <- function(columns, names, index) {
  spend(sum(lengths(columns)))
  if (!length(columns) || !length(columns[[1L]])) {
    return("null")
  }
  rows <- paste0("[", do.call(paste, c(lapply(unname(columns), fields), sep = ",")), "]")
  index <- if (is.null(index)) "null" else array_of(strings(index))
  object_of(c("columns", "index", "data"), c(array_of(strings(names)), index, array_of(rows)))
}

describe_frame <- function(x, depth) {
  columns <- unclass(x)
  flat <- vapply(columns, function(column) is.atomic(column) && is.null(dim(column)), NA)
  table <- frame(columns[flat], names(columns)[flat], attr(x, "row.names"))
  if (all(flat)) {
    return(table)
  }
  object_of(c("table", names(columns)[!flat]), c(table, describe_each(columns[!flat], depth)))
}

describe_matrix <- function(x) {
  names <- if (is.null(colnames(x))) paste("column", seq_len(ncol(x))) else colnames(x)
  frame(lapply(seq_len(ncol(x)), function(k) unclass(x)[, k]), names, rownames(x))
}

describe_vector <- function(x) {
  spend(length(x))
  if (inherits(x, "knitr_kable") || is.character(x) && any(grepl("\\\\begin\\{|<table", x))) {
    return(strings(paste0(x, "\n", collapse = "")))
  }
  if (!is.null(names(x))) {
    return(object_of(names(x), fields(x)))
  }
  if (length(x) == 1L) fields(x) else array_of(fields(x))
}

describe_list <- function(x, depth) {
  if (inherits(x, "lm")) {
    return(describe(stats::coef(summary(x)), depth))
  }
  fitted <- is.object(x) && "call" %in% names(x)
  x <- unclass(x)
  if (fitted) {
    single <- vapply(x, function(part) is.numeric(part) && length(part) <= 3L, NA)
    x <- x[single | names(x) %in% c("coefficients", "results")]
  }
  items <- describe_each(x, depth)
  if (length(x) && !is.null(names(x))) object_of(names(x), items) else array_of(items)
}

describe_each <- function(x, depth) vapply(x, describe, "", depth + 1L)

describe <- function(x, depth = 0L) {
  spend(1)
  if (depth > max_depth || !(is.atomic(x) || is.list(x)) || !length(unclass(x))) {
    "null"
  } else if (is.data.frame(x)) {
    describe_frame(x, depth)
  } else if (is.list(x)) {
    describe_list(x, depth)
  } else if (is.matrix(x)) {
    describe_matrix(x)
  } else {
    describe_vector(x)
  }
}

content <- function(file) {
  if (endsWith(file, ".rds")) {
    return(readRDS(file))
  }
  objects <- new.env()
  load(file, objects)
  as.list(objects, sorted = TRUE)
}

for (file in list.files()) {
  budget$room <- max_cells
  text <- tryCatch(
    object_of("value", describe(content(file))),
    error = function(e) object_of("error", strings(conditionMessage(e)))
  )
  writeLines(text, sub("[.][a-z]+$", ".json", file), useBytes = TRUE)
}
