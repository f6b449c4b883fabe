STEPS <- 130000000

state <- 0.3
total <- 0
for (step in seq_len(STEPS)) {
  state <- 3.9 * state * (1 - state)
  if (state > 0.5) total <- total + sqrt(state) / (1 + step %% 7)
}
print(total)
