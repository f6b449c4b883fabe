# Do random forests forecast the onset of civil war better than logits?
setwd("D:/projects/onset-forecasts")
library(randomForest)
library(ROCR)
set.seed(2001)

past <- read.csv("data/onsets_1961_2000.csv")
later <- read.csv("data/onsets_2001_2012.csv")

capacity <- glm(onset ~ log_income + log_population + mountains + unstable, binomial, past)
resources <- glm(onset ~ log_income + log_population + exports + growth, binomial, past)
forest <- randomForest(
  factor(onset) ~ log_income + log_population + growth + mountains + exports + democracy + unstable,
  data = past, ntree = 200, sampsize = c(120, 40)
)

# Out-of-sample forecasts, 2001 to 2012
chosen <- sample(nrow(past), nrow(later))
forecasts <- data.frame(
  capacity = predict(capacity, type = "response")[chosen],
  resources = predict(resources, type = "response")[chosen],
  forest = predict(forest, type = "prob")[chosen, "1"]
)

for (model in names(forecasts)) {
  auc <- performance(prediction(forecasts[[model]], later$onset), "auc")@y.values[[1]]
  cat("Out-of-sample AUC,", model, round(auc, 3), "\n")
}

write.csv(cbind(onset = later$onset, forecasts), "forecasts.csv", row.names = FALSE)
