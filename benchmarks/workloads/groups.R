library(dplyr)

d <- read.csv("people.csv") |>
  group_by(region) |>
  mutate(above = x1 > median(x1), before = lag(x2), place = min_rank(x3)) |>
  summarise(x0 = mean(x0), above = sum(above * place), before = sd(before, na.rm = TRUE))
print(coef(lm(x0 ~ above + before, d)))
