# Amelia. Each imputation is the whole table, in its order.

amelia_hooks <- function(package = "Amelia") {
  list(amelia.default = model_hook(note_amelia, c("x", "idvars")))
}

note_amelia <- function(value, frame, mark) {
  data <- argument("x", frame)
  tables <- Filter(function(table) identical(dim(table), dim(data)), value$imputations)
  if (!length(tables)) {
    return()
  }
  ensure_source(data, "x")
  aside <- argument("idvars", frame)
  if (is.character(aside)) {
    aside <- match(aside, colnames(data))
  }
  lineages <- column_lineages(data)
  seen <- merge_lineages(lineages[setdiff(seq_along(lineages), aside)])
  draws <- own_draws("amelia", mark)
  learned <- emit_learned("amelia", seen, across = TRUE)
  for (table in tables) {
    tag_imputed(table, data, learned, draws)
  }
}
