import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

PASSES = 2000

d = pd.read_csv("people.csv")
features = [name for name in d if name.startswith("x")]
rng = np.random.default_rng(1)
optimism = []
for _ in range(PASSES):
    drawn = d.iloc[rng.integers(len(d), size=len(d))]
    model = LogisticRegression().fit(drawn[features], drawn.y)
    apparent = roc_auc_score(drawn.y, model.predict_proba(drawn[features])[:, 1])
    optimism.append(apparent - roc_auc_score(d.y, model.predict_proba(d[features])[:, 1]))
print("Optimism:", np.mean(optimism))
