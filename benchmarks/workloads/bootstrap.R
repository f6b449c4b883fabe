PASSES <- 2000

d <- read.csv("people.csv")
specification <- reformulate(grep("^x", names(d), value = TRUE), "y")
set.seed(1)
optimism <- numeric(PASSES)
for (b in seq_len(PASSES)) {
  drawn <- d[sample(nrow(d), replace = TRUE), ]
  model <- glm(specification, binomial, drawn)
  apparent <- mean((predict(model, drawn, type = "response") > 0.5) == drawn$y)
  optimism[b] <- apparent - mean((predict(model, d, type = "response") > 0.5) == d$y)
}
cat("Optimism:", mean(optimism), "\n")
