d <- merge(read.csv("people.csv"), read.csv("regions.csv"), by = "region")
features <- c(grep("^x", names(d), value = TRUE), "wealth")
set.seed(1)
picked <- sample(nrow(d), 0.75 * nrow(d))
train <- d[picked, ]
test <- d[-picked, ]
model <- glm(reformulate(features, "y"), binomial, train)
cat("Test accuracy:", mean((predict(model, test, type = "response") > 0.5) == test$y), "\n")
