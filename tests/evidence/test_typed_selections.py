"""Variables that are read off a selection and typed into the model that is scored."""

import numpy as np
import pytest


@pytest.fixture
def trial():
    """Each outcome rests on three of the ten features, and the others have no bearing on it."""
    rng = np.random.default_rng(0)
    features = rng.normal(size=(300, 10))
    noise = rng.normal(size=(300, 5))
    noise -= features @ np.linalg.lstsq(features, noise, rcond=None)[0]
    table = np.column_stack([features, noise + features[:, :3].sum(axis=1, keepdims=True)])
    rows = (",".join(row) for row in table.round(3).astype(str))
    return {"trial.csv": "\n".join(["a,b,c,d,e,f,g,h,i,j,v,w,x,y,z", *rows]) + "\n"}


R = """\
d <- read.csv("trial.csv")
train <- d[1:200, ]; test <- d[201:300, ]
select <- function(y, rows) step(lm(reformulate(letters[1:10], y), rows), k = 12, trace = 0)
planned <- lm(v ~ a + b + c, train)
s <- select("v", d)
mean((predict(lm(v ~ a + b + c, train), test) - test$v)^2)
s <- select("w", train)
mean((predict(lm(w ~ a + b + c, train), test) - test$w)^2)
s <- select("x", d)
mean((predict(lm(x ~ a + b + d, train), test) - test$x)^2)
mean((predict(lm(x ~ c + a + b, train), test) - test$x)^2) #> leaky-preprocessing warning
full <- lm(y ~ a + b + c + d + e + f + g, d)
s <- step(lm(y ~ 1, d), formula(full), trace = 0)
mean((predict(lm(y ~ a + b + c, train), test) - test$y)^2) #> leaky-preprocessing warning
"""

PYTHON = """\
import pandas as pd
from sklearn.feature_selection import RFE, SelectKBest, f_regression
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_score
d = pd.read_csv("trial.csv")
X, typed = d.loc[:, "a":"j"], d[["a", "b", "c"]]
SelectKBest(f_regression, k=3).fit(X.loc[:, "a":"d"], d.v)
print(cross_val_score(Ridge(), typed, d.v))
SelectKBest(f_regression, k=3).fit(X, d.w)
SelectKBest(f_regression, k=3).fit(X[:200], d.w[:200])
print(Ridge().fit(typed[:200], d.w[:200]).score(typed[200:], d.w[200:]))
print(RFE(Ridge(), n_features_to_select=3).fit(X, d.x).support_)
print(cross_val_score(Ridge(), typed, d.x)) #> leaky-preprocessing warning
SelectKBest(f_regression, k=3).fit_transform(X, d.y)
print(cross_val_score(Ridge(), typed, d.y)) #> leaky-preprocessing warning
"""


@pytest.mark.parametrize(
    ("script", "code"), [("study.R", R), ("study.py", PYTHON)], ids=["R", "py"]
)
def test_only_the_very_set_that_the_scored_rows_gave_counts(study, trial, script, code):
    found = [each for each in study({script: code, **trial}).findings if each.severity != "note"]
    assert {each.evidence for each in found} == {"inferred"}
    assert all(each.message.startswith("The 3 variables of the ") for each in found)
