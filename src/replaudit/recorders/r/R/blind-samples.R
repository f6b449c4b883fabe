# The predictions that a blind rerun compares. Scores are saved by `capsule_score()`.

is_prediction_to_save <- function(place, n) {
  if (!state$pinning || n > sample_limits$rows) {
    return(FALSE)
  }
  count_visit(paste("prediction", place_key(place))) <= capsule_limits$at_a_place
}

unsaved_key <- function(lineage) paste("unsaved", lineage$strands[1L][[1L]]$via[1L])

# `columns` are evaluated only if the prediction whose `lineage` this is still waits for them.
save_predicted <- function(lineage, columns) {
  key <- unsaved_key(lineage)
  if (!is.null(state$reported[[key]]) && length(lineage$strands) == 1L && length(columns)) {
    save_sample(state$reported[[key]], plain_columns(columns, most_classes))
    rm(list = key, envir = state$reported)
  }
}

# Saves the vectors in `value` that hold the whole of a prediction.
sample_prediction <- function(value, lineage) {
  holds_all <- function(x) identical(gethash(state$tags, x)$strands, lineage$strands)
  if (state$pinning) save_predicted(lineage, Filter(holds_all, traced_leaves(value, 1L)))
}

# What a model was given to predict from: its own model frame, or else those columns of `data` that
# may be its features.
given_features <- function(data, fit, model_frame = NULL) {
  if (length(model_frame) && !has_response(model_frame)) {
    return(columns_of(model_frame))
  }
  if (inherits(data, "xgb.DMatrix")) {
    data <- model_of(data)$x
  }
  used <- source_columns(list(fit$features))
  outcome <- source_columns(list(fit$outcome))
  is_outcome <- function(x) {
    own <- source_columns(list(tag_of(x)))
    any(own %in% outcome) && !any(own %in% used)
  }
  if (is.data.frame(data) || is_column(data)) Filter(Negate(is_outcome), columns_of(data))
}

# Values count together with their row, as a stratified split may give the rows in another order.
features_digest <- function(columns, features, n) {
  whole <- length(columns) && all(vapply(columns, function(x) is_column(x) && NROW(x) == n, NA))
  if (whole && sum(lengths(columns)) <= sample_limits$values) {
    rows <- if (strand_length(features) == n) features$strands[[1L]]$rows else seq_len(n)
    salt <- rep(text_number(Sys.getenv("REPLAUDIT_SALT")) / 2^30, n)
    digest_rows(c(columns, list(rank(rows, ties.method = "first"), salt)), n)
  }
}
