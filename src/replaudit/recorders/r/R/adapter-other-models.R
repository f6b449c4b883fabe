# Packages whose models need no more than one entry.

other_models <- function() {
  list(
    MASS = list(
      lda.formula = fit_hook("lda"),
      qda.formula = fit_hook("qda"),
      polr = fit_hook("polr"),
      glm.nb = fit_hook("glm.nb"),
      rlm.formula = fit_hook("rlm")
    ),
    e1071 = list(
      svm.formula = fit_hook("svm"),
      svm.default = fit_hook("svm", "x", "y"),
      naiveBayes.formula = fit_hook("naiveBayes"),
      naiveBayes.default = fit_hook("naiveBayes", "x", "y")
    ),
    mgcv = list(gam = fit_hook("gam")),
    quantreg = list(rq = fit_hook("rq")),
    class = list(knn = hook(note_neighbours, keeps = c("train", "test", "cl"), sealed = TRUE)),
    nnet = list(multinom = fit_hook("multinom"), nnet.formula = fit_hook("nnet"))
  )
}

# knn() fits and predicts in one call.
note_neighbours <- function(value, frame, seen) {
  fit <- emit_fit("knn", given_design("train", "cl", frame), call_settings(frame))
  features <- predict_features(traced_argument("test", frame), NULL, length(value))
  set_tag(value, emit_prediction(fit$id, length(value), features, "new"))
}
