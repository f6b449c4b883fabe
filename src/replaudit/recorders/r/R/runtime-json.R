# JSON, as far as events need it. Named lists are objects, and `I()` keeps one value an array.

json_strings <- function(x) {
  if (any(grepl("[^ !#-[\\]-~]", x, perl = TRUE, useBytes = TRUE))) {
    x <- iconv(enc2utf8(x), "UTF-8", "UTF-8", sub = "?")
    x <- gsub("([\"\\\\])", "\\\\\\1", x)
    for (code in 1:31) {
      x <- gsub(intToUtf8(code), sprintf("\\u%04x", code), x, fixed = TRUE)
    }
  }
  sprintf("\"%s\"", x)
}

json_array <- function(items) sprintf("[%s]", paste0(items, collapse = ","))

# JSON that to_json() passes on as it is.
verbatim <- function(text) `oldClass<-`(text, "json")

to_json <- function(x) {
  if (is.list(x)) {
    return(if (is.null(names(x))) json_array(vapply(x, to_json, "")) else json_object(x))
  }
  if (inherits(x, "json")) {
    x
  } else if (is.integer(x) && length(x) == 1L && !is.object(x)) {
    sprintf("%d", x)
  } else if (is.character(x) && length(x) <= 64L) {
    recall(x, json_vector(x))
  } else {
    json_vector(x)
  }
}

json_object <- function(x) {
  x <- x[lengths(x) > 0L]
  members <- sprintf("\"%s\":%s", names(x), vapply(x, to_json, "", USE.NAMES = FALSE))
  sprintf("{%s}", paste0(members, collapse = ","))
}

json_vector <- function(x) {
  items <- switch(
    typeof(x),
    character = json_strings(x),
    logical = c("false", "true")[x + 1L],
    integer = sprintf("%d", x),
    double = replace(sprintf("%.15g", x), !is.finite(x), "null")
  )
  if (length(x) == 1L && !is.object(x)) items else json_array(items)
}

as_array <- function(x) if (length(x)) `oldClass<-`(x, "AsIs")
