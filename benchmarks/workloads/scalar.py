import math

STEPS = 100_000_000

state, total = 0.3, 0.0
for step in range(STEPS):
    state = 3.9 * state * (1 - state)
    if state > 0.5:
        total += math.sqrt(state) / (1 + step % 7)
print(total)
