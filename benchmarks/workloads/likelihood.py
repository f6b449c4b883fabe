import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import log_ndtr

PASSES = 100


def deviance(beta):
    index = beta[0] + beta[1] * d.x0 + beta[2] * d.x1 + beta[3] * d.x2
    return -2 * (d.y * log_ndtr(index) + (1 - d.y) * log_ndtr(-index)).sum()


d = pd.read_csv("people.csv")
rng = np.random.default_rng(1)
found = [minimize(deviance, rng.normal(size=4), method="Nelder-Mead") for _ in range(PASSES)]
print(min(found, key=lambda result: result.fun).x)
