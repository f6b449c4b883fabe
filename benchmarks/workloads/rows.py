import pandas as pd
from sklearn.linear_model import LinearRegression

d = pd.read_csv("people.csv")
d["band"] = 0.0
for i in d.index:
    if d.loc[i, "x1"] > 1:
        d.loc[i, "band"] = 2
    elif d.loc[i, "x1"] > d.loc[i, "x2"]:
        d.loc[i, "band"] = 1
print(LinearRegression().fit(d[["band", "x2"]], d.x0).coef_)
