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


@pytest.fixture
def survey():
    """Each outcome rests on b, e and h, which do not stand together."""
    rng = np.random.default_rng(1)
    features, noise = rng.normal(size=(300, 10)), rng.normal(size=(300, 8))
    known = np.column_stack([np.ones(300), features])
    noise -= known @ np.linalg.lstsq(known, noise, rcond=None)[0]
    table = np.column_stack([features, noise + 2 * features[:, [1, 4, 7]].sum(axis=1)[:, None]])
    rows = (",".join(row) for row in table.round(3).astype(str))
    return {"survey.csv": "\n".join(["a,b,c,d,e,f,g,h,i,j,s,t,u,v,w,x,y,z", *rows]) + "\n"}


RANKED_IN_R = """\
set.seed(1)
d <- read.csv("survey.csv")
train <- d[1:200, ]; test <- d[201:300, ]
print(mean((predict(lm(s ~ b + e + h, train), test) - test$s)^2))
print(summary(lm(t ~ ., train[c(letters[1:10], "t")])))
print(cor(train[c(letters[1:10], "t")]))
print(mean((predict(lm(t ~ b + e + h, train), test) - test$t)^2))
print(summary(lm(u ~ ., d[c(letters[1:10], "u")])))
print(mean((predict(lm(u ~ a + e + h, train), test) - test$u)^2))
print(summary(lm(v ~ ., d[c(letters[1:10], "v")])))
print(mean((predict(lm(v ~ b + e + h, train), test) - test$v)^2)) #> leaky-preprocessing warning
print(cor(d[c(letters[1:10], "w")]))
print(mean((predict(lm(w ~ b + e + h, train), test) - test$w)^2)) #> leaky-preprocessing warning
print(randomForest::importance(randomForest::randomForest(d[1:10], d$x, ntree = 30)))
print(mean((predict(lm(x ~ b + e + h, train), test) - test$x)^2)) #> leaky-preprocessing warning
print(coef(glmnet::glmnet(as.matrix(d[1:10]), d$y), s = 0.5))
print(mean((predict(lm(y ~ b + e + h, train), test) - test$y)^2)) #> leaky-preprocessing warning
print(cor(d[c("a", "b", "e", "f", "h", "z")]))
print(mean((predict(lm(z ~ b + e + h, train), test) - test$z)^2))
"""

RANKED_IN_PYTHON = """\
import pandas as pd
import statsmodels.api as sm
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Lasso, Ridge
d = pd.read_csv("survey.csv")
X = d.loc[:, "a":"j"]
def fitted(y, names=("b", "e", "h")):
    return Ridge().fit(d[list(names)][:200], y[:200]), d[list(names)][200:], y[200:]
print(sm.OLS(d.u, X).fit().summary())
print(sm.OLS(d.v, X).fit().summary())
print(X.corrwith(d.w))
print(RandomForestRegressor(10, random_state=0).fit(X, d.x).feature_importances_)
print(Lasso(0.5).fit(X, d.y).coef_)
print(d[["a", "b", "e", "f", "h", "z"]].corr())
print(sm.OLS(d.t[:200], X[:200]).fit().summary(), X[:200].corrwith(d.t[:200]))
m, rest, y = fitted(d.t)
print(m.score(rest, y))
m, rest, y = fitted(d.u, "aeh")
print(m.score(rest, y))
m, rest, y = fitted(d.v)
print(m.score(rest, y)) #> leaky-preprocessing warning
m, rest, y = fitted(d.w)
print(m.score(rest, y)) #> leaky-preprocessing warning
m, rest, y = fitted(d.x)
print(m.score(rest, y)) #> leaky-preprocessing warning
m, rest, y = fitted(d.y)
print(m.score(rest, y)) #> leaky-preprocessing warning
m, rest, y = fitted(d.z)
print(m.score(rest, y))
"""


@pytest.mark.parametrize(
    ("script", "code"), [("study.R", RANKED_IN_R), ("study.py", RANKED_IN_PYTHON)], ids=["R", "py"]
)
def test_the_top_of_a_ranking_on_all_rows_counts(study, survey, script, code):
    findings = study({script: code, **survey}).findings
    notes = [f for f in findings if f.rule == "leaky-preprocessing" and f.severity == "note"]
    assert [each.line for each in notes] == [code.count("\n")]


def test_an_order_counts_if_it_is_rare_and_only_the_whole_series_gave_it(r):
    audit = r("""
        library(forecast)
        search <- function(y, p, q) {
          best <- auto.arima(y, max.p = p, max.q = q, d = 0, seasonal = FALSE, stepwise = FALSE)
          print(arimaorder(best))
        }
        search(LakeHuron, 1, 1)
        m <- Arima(window(LakeHuron, end = 1962), c(1, 0, 1))
        print(accuracy(forecast(m, 10), LakeHuron))
        search(window(sunspot.year, end = 1978), 2, 3)
        m <- Arima(window(sunspot.year, end = 1978), c(2, 0, 3))
        print(accuracy(forecast(m, 10), sunspot.year))
        print(auto.arima(AirPassengers, max.P = 0, max.Q = 0, approximation = FALSE))
        m <- Arima(window(AirPassengers, end = c(1959, 12)), c(2, 1, 1), c(0, 1, 0))
        print(accuracy(forecast(m, 12), AirPassengers)) #> leaky-preprocessing warning
    """)
    (found,) = (each for each in audit.findings if each.severity == "warning")
    assert found.message.startswith("The order (2,1,1)(0,1,0) of the Arima")
