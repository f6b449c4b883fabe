import pandas as pd
from sklearn.linear_model import LinearRegression

d = pd.read_csv("people.csv")
d["relative"] = d.groupby("region").x1.transform(lambda x: x / x.abs().max())
regions = d.groupby("region").apply(
    lambda g: pd.Series({"x0": g.x0.mean(), "top": g.relative.max() - g.x2.min()})
)
print(LinearRegression().fit(regions[["top"]], regions.x0).coef_)
