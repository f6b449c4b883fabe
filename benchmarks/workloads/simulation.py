import numpy as np
from sklearn.linear_model import LinearRegression

PASSES = 40_000


def estimate(n, effect):
    treated, age = rng.integers(2, size=n), rng.uniform(20, 70, n)
    outcome = effect * treated + 0.01 * age + rng.normal(size=n)
    return LinearRegression().fit(np.column_stack([treated, age]), outcome).coef_[0]


rng = np.random.default_rng(1)
print("Standard error:", np.std([estimate(200, 0.3) for _ in range(PASSES)]))
