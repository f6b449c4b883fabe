# Matrix.

matrix_hooks <- function(package = "Matrix") {
  list(
    sparse.model.matrix = hook(note_sparse_design, collect_model_frame, when = outside_models),
    Matrix = rowwise_hook("data")
  )
}

note_sparse_design <- function(value, frame, mark) {
  data <- mark$model_frame
  if (row_count(data) == nrow(value)) set_tag(value, frame_design(data)$features)
}
