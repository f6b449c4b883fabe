# Which death sentences are carried out?
library(caTools)
library(ROCR)

defendants <- na.omit(read.csv("data/defendants.csv"))
in_training <- sample.split(defendants$carried_out, SplitRatio = 0.75)
training <- defendants[in_training, ]
holdout <- defendants[!in_training, ]

specification <- carried_out ~ charge + military_court + in_absentia + codefendants + months_on_trial
logit <- glm(specification, binomial, defendants)
print(summary(logit))

auc_on <- function(model, rows) {
  risk <- predict(model, rows, type = "response")
  performance(prediction(risk, rows$carried_out), "auc")@y.values[[1]]
}

# Optimism bootstrap
apparent <- optimism <- numeric(100)
for (b in seq_along(optimism)) {
  resample <- defendants[sample(nrow(defendants), replace = TRUE), ]
  refit <- glm(specification, binomial, defendants)
  apparent[b] <- auc_on(refit, defendants)
  optimism[b] <- auc_on(refit, resample) - apparent[b]
}
cat("Optimism-corrected AUC:", round(mean(apparent - optimism), 3), "\n")

verdicts <- as.integer(predict(logit, defendants, type = "response") > 0.5)
cat("Accuracy:", round(mean(verdicts == defendants$carried_out), 3), "\n")
