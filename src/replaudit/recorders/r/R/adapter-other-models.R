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
    nnet = list(multinom = fit_hook("multinom"), nnet.formula = fit_hook("nnet"))
  )
}
