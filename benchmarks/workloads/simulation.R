PASSES <- 25000

rejects <- function(n, effect) {
  trial <- data.frame(treated = rbinom(n, 1, 0.5), age = runif(n, 20, 70))
  trial$outcome <- effect * trial$treated + 0.01 * trial$age + rnorm(n)
  summary(lm(outcome ~ treated + age, trial))$coefficients["treated", 4] < 0.05
}
set.seed(1)
cat("Power:", mean(replicate(PASSES, rejects(200, 0.3))), "\n")
