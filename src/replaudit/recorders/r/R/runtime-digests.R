# Digests that only have to tell apart the fits and draws of one audit. R 4.2 hashes only files.

scramble <- function(x) floor(abs(sin(x)) * 2^30)

as_numbers <- function(x) {
  if (is.character(x)) {
    x <- factor(x)
  }
  if (is.factor(x)) {
    x <- vapply(levels(x), text_number, 0, USE.NAMES = FALSE)[x]
  }
  x <- as.double(unclass(x))
  if (!is.finite(sum(x))) {
    x[!is.finite(x)] <- -pi
  }
  x
}

text_number <- function(text) {
  bytes <- as.integer(charToRaw(paste(text, collapse = "\n")))
  sum(scramble(bytes + 257 * seq_along(bytes)))
}

digest_text <- function(text) sprintf("%.0f", text_number(text))

# The step must be no multiple of scramble()'s period, or the order would not count.
digest_sequence <- function(x) {
  sprintf("%.0f", sum(scramble(as_numbers(x) + sqrt(2) * seq_along(x))))
}

# Whole numbers add up exactly, so the order of the rows cannot matter.
digest_rows <- function(columns, n) {
  mixed <- numeric(n)
  k <- 1
  for (column in columns) {
    if (isS4(column)) {
      column <- as.matrix(column %*% sqrt(seq_len(ncol(column)) + 1))
    }
    if (!is.atomic(column) || NROW(column) != n) {
      next
    }
    values <- as_numbers(column)
    for (j in seq_len(length(values) %/% max(n, 1L))) {
      k <- k + 1
      mixed <- mixed + (if (length(values) == n) values else values[(j - 1) * n + 1:n]) * sqrt(k)
    }
  }
  sprintf("%.0f", sum(scramble(mixed)))
}
