# glmnet.

glmnet_hooks <- function() {
  list(
    glmnet = fit_hook("glmnet", "x", "y"),
    cv.glmnet = fit_hook("glmnet", "x", "y", also = function(model, frame, design, draws) {
      folds <- fold_rows(frame$foldid)
      note_folds(
        "glmnet",
        design,
        folds$train,
        folds$test,
        tolower(names(model$name)),
        draws = draws
      )
      list(model$glmnet.fit)
    })
  )
}
