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

json_array <- function(items) paste0("[", paste(items, collapse = ","), "]")

to_json <- function(x) {
  if (is.list(x)) {
    if (is.null(names(x))) {
      return(json_array(vapply(x, to_json, "")))
    }
    x <- x[lengths(x) > 0L]
    members <- sprintf("\"%s\":%s", names(x), vapply(x, to_json, ""))
    return(paste0("{", paste(members, collapse = ","), "}"))
  }
  items <- switch(
    typeof(x),
    character = json_strings(x),
    logical = c("false", "true")[x + 1L],
    integer = sprintf("%d", x),
    double = replace(sprintf("%.15g", x), !is.finite(x), "null")
  )
  if (length(x) == 1L && !is.object(x)) items else json_array(items)
}
