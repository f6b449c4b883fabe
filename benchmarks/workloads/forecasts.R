d <- read.csv("people.csv")
errors <- c()
for (origin in 200:(nrow(d) - 1)) {
  model <- lm(x0 ~ x1 + x2, d[(origin - 199):origin, ])
  errors <- c(errors, d$x0[origin + 1] - predict(model, d[origin + 1, ]))
}
cat("RMSE of the forecasts:", sqrt(mean(errors^2)), "\n")
