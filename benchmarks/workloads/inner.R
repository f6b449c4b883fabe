library(randomForest)

d <- read.csv("people.csv")
d$y <- factor(d$y)
set.seed(1)
forest <- randomForest(y ~ . - region, d, ntree = 30)
for (feature in grep("^x", names(d), value = TRUE)) {
  print(range(do.call(partialPlot, list(forest, d, feature, plot = FALSE))$y))
}
