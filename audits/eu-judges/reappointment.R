# Is a judge replaced more often when the government at home has changed its politics?
mandates <- read.csv("data/mandates.csv")

politics <- glm(replaced ~ government_shift + cases_led, family = binomial, data = mandates)
careers <- update(politics, . ~ . + age + terms_served + sittings_share)

print(summary(politics))
print(summary(careers))
