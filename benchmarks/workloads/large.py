import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split

d = pd.read_csv("people.csv").merge(pd.read_csv("regions.csv"), on="region")
features = [name for name in d if name.startswith("x")] + ["wealth"]
train, test = train_test_split(d, random_state=1)
model = RandomForestClassifier(4, max_depth=6, random_state=1).fit(train[features], train.y)
print("Test AUC:", roc_auc_score(test.y, model.predict_proba(test[features])[:, 1]))
