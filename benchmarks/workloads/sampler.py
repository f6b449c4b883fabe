import math
import random

STEPS = 20_000_000


def density(x):
    return math.exp(-abs(x - 2) / 3)


random.seed(1)
current, chain = 0.0, []
for _ in range(STEPS):
    proposed = current + random.gauss(0, 1)
    if random.random() < density(proposed) / density(current):
        current = proposed
    chain.append(current)
print(sum(chain) / len(chain))
