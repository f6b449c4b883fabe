import pandas as pd
from sklearn.linear_model import Ridge
from sklearn.metrics import mean_absolute_error

d = pd.read_csv("people.csv")
features = ["x1", "x2"]
forecasts = []
for origin in range(200, len(d)):
    past = d.iloc[origin - 200 : origin]
    model = Ridge().fit(past[features], past.x0)
    forecasts.append(model.predict(d.iloc[[origin]][features])[0])
print("MAE of the forecasts:", mean_absolute_error(d.x0[200:], forecasts))
