# randomForest. Without new data it gives out-of-bag predictions.

random_forest_hooks <- function() {
  fields <- each(c("*", "predicted", "votes"), "out-of-bag")
  list(
    randomForest.formula = fit_hook("randomForest", fields = fields),
    randomForest.default = fit_hook("randomForest", "x", "y", fields),
    na.roughfix.data.frame = rowwise_hook("object"),
    rfImpute.formula = hook(
      sealed = TRUE,
      before = collect_model_frame,
      after = function(value, frame, mark) {
        if (identical(dim(value), dim(mark$model_frame))) {
          set_column_tags(value, column_tags(mark$model_frame))
        }
      }
    )
  )
}
