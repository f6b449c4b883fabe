"""PDF pages: characters into words, words into lines, lines into tables and prose."""
