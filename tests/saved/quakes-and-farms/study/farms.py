import pandas as pd
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeRegressor

d = pd.read_csv("farms.csv")
train, test = train_test_split(d, random_state=1)

model = DecisionTreeRegressor(random_state=1).fit(train[["rain", "slope"]], train.crop)
print("Test R2:", model.score(test[["rain", "slope"]], test.crop))
