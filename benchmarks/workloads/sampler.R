STEPS <- 8000000

density <- function(x) exp(-abs(x - 2) / 3)

set.seed(1)
current <- 0
chain <- numeric(STEPS)
for (step in seq_len(STEPS)) {
  proposed <- current + rnorm(1)
  if (runif(1) < density(proposed) / density(current)) current <- proposed
  chain[step] <- current
}
print(mean(chain))
