# Can a justice's vote be predicted from what is known before the argument?
library(caTools)
library(rpart)
library(randomForest)
library(caret)
set.seed(1994)

cases <- read.csv("data/votes.csv", stringsAsFactors = TRUE)
cases$docket <- NULL
in_training <- sample.split(cases$vote, SplitRatio = 0.7)
training <- cases[in_training, ]
holdout <- cases[!in_training, ]

tree <- rpart(vote ~ ., data = training, minbucket = 20)
tree_votes <- predict(tree, holdout, type = "class")
print(table(predicted = tree_votes, cast = holdout$vote))

forest <- randomForest(vote ~ ., data = training, ntree = 150, nodesize = 20)
cat("Held-out accuracy, forest:", mean(predict(forest, holdout) == holdout$vote), "\n")

# The tree's complexity is chosen by cross-validation within the training cases.
tuned <- train(
  vote ~ ., data = training, method = "rpart",
  tuneGrid = data.frame(cp = c(0.002, 0.01, 0.05, 0.2)),
  trControl = trainControl(method = "cv", number = 5)
)
cat("Held-out accuracy, tuned tree:", mean(predict(tuned, holdout) == holdout$vote), "\n")
