# mice. complete() and with() fill each table through single.complete().

mice_hooks <- function() {
  list(
    mice = model_hook(sealed = "fully", function(value, frame, mark) {
      state$seeded <- state$seeded || !anyNA(frame$seed)
      draws <- own_draws("mice", mark)
      learned <- note_imputation(value)
      save_capsule(learned, step_capsule(frame, value$data, list(data = TRUE)))
      remember_model(value, list(learned = learned, draws = draws, rows = 0L))
    }),
    single.complete = hook(keeps = "data", sealed = TRUE, after = note_completion)
  )
}

# The step saw the columns that it filled and those that it filled them from.
note_imputation <- function(imputed) {
  data <- imputed$data
  ensure_source(data, "data")
  open <- colnames(imputed$where)[colSums(imputed$where) > 0L]
  blocks <- vapply(imputed$blocks, function(block) any(block %in% open), NA)
  methods <- imputed$method[blocks & nzchar(imputed$method)]
  modelled <- names(methods)[!methods %in% c("mean", "sample") & !startsWith(methods, "~")]
  predictors <- imputed$predictorMatrix
  rows <- intersect(modelled, rownames(predictors))
  used <- colnames(predictors)[colSums(predictors[rows, , drop = FALSE] != 0) > 0L]
  columns <- intersect(names(data), c(unlist(imputed$blocks[names(methods)]), used))
  seen <- merge_lineages(column_tags(data)[columns])
  if (any(imputed$ignore)) {
    seen <- take_rows(seen, which(!imputed$ignore))
  }
  emit_learned("mice", seen, across = length(modelled) > 0L)
}

note_completion <- function(value, frame, seen) {
  imputed <- mark_of(frame)$caller$data
  if (!inherits(imputed, "mids")) {
    return()
  }
  # One that was edited or combined since is recorded where it is first used.
  if (is.null(model_of(imputed))) {
    remember_model(imputed, list(learned = note_imputation(imputed), rows = 0L))
  }
  step <- model_of(imputed)
  tag_imputed(value, argument("data", frame), step$learned, step$draws)
}

# Each cell of an imputed table is still its row's cell.
tag_imputed <- function(output, input, learned, draws) {
  if (!is.data.frame(output)) {
    return(apply_learned(output, input, learned))
  }
  for (name in intersect(names(output), names(input))) {
    old <- .subset2(input, name)
    lineage <- tag_of(old)
    if (is_traced(lineage) && !same_values(old, .subset2(output, name))) {
      lineage <- with_draws(with_learned(lineage, learned), draws)
    }
    set_tag(.subset2(output, name), lineage)
  }
}
