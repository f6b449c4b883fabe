# Parse R files, and run nothing in them.
#
# Input: for each file, a line with its count of lines, then those lines.
# Output: for each node, its file's number, id, parent, lines, token and text.

print_nodes <- function(number, lines) {
  parsed <- parse(text = lines, keep.source = TRUE, encoding = "UTF-8")
  nodes <- utils::getParseData(parsed)
  if (NROW(nodes) > 0) {
    text <- gsub("[\t\r\n]", " ", nodes$text)
    rows <- paste(
      number, nodes$id, nodes$parent, nodes$line1, nodes$line2,
      nodes$token, text,
      sep = "\t"
    )
    writeLines(rows, useBytes = TRUE)
  }
}

input <- readLines(file("stdin"), encoding = "UTF-8")
at <- 1
number <- 0
while (at <= length(input)) {
  count <- as.integer(input[at])
  try(print_nodes(number, input[at + seq_len(count)]), silent = TRUE)
  at <- at + count + 1
  number <- number + 1
}
