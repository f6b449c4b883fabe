import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression


def spread(row):
    answers = [row["x1"], row["x2"], row["x3"]]
    return 0.0 if max(answers) > 2 else np.std(answers) + np.median(answers)


d = pd.read_csv("people.csv")
d["spread"] = d.apply(spread, axis=1)
print(LinearRegression().fit(d[["spread", "x2"]], d.x0).coef_)
