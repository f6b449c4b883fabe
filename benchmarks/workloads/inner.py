import pandas as pd
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split

PASSES = 500

d = pd.read_csv("people.csv")
features = [name for name in d if name.startswith("x")]
train, test = train_test_split(d, random_state=1)
model = LogisticRegression().fit(train[features], train.y)
found = permutation_importance(model, test[features], test.y, n_repeats=PASSES, random_state=1)
print(found.importances_mean)
