"""xgboost and lightgbm: which rows they fit, and which only stop them."""

from textwrap import dedent

import pytest

PRELUDE = """
import lightgbm as lgb
import xgboost as xgb
from sklearn.metrics import accuracy_score, roc_auc_score

XGB = {"objective": "binary:logistic", "nthread": 1}
LGB = {"objective": "binary", "num_threads": 1, "verbose": -1, "min_data_in_leaf": 3}

def parts(df):
    return df[["x", "z"]][:40], df.won[:40], df[["x", "z"]][40:], df.won[40:]
"""

# Each score as (rows, rows in the fit, whether it served a search).
TEST, STOP = (20, 0, False), (20, 0, True)
BOOSTERS = {
    "xgboost, only watched": (
        """
        m = xgb.XGBClassifier(n_estimators=3, n_jobs=1).fit(X, y, eval_set=[(T, t)], verbose=0)
        m.score(T, t)
        """,
        [TEST],
    ),
    "xgboost, stopped": (
        """
        m = xgb.XGBClassifier(n_estimators=3, n_jobs=1, early_stopping_rounds=1)
        m.fit(X, y, eval_set=[(X, y), (T, t)], verbose=0)
        """,
        [STOP],
    ),
    "xgboost's own": (
        """
        train, test = xgb.DMatrix(X, label=y), xgb.DMatrix(T, t)
        m = xgb.train(XGB, train, 3, [(test, "t")], early_stopping_rounds=1, verbose_eval=False)
        roc_auc_score(test.get_label(), m.predict(test))
        """,
        [STOP, TEST],
    ),
    "xgboost's folds": ("xgb.cv(XGB, xgb.DMatrix(X, y), 2, nfold=2)", [TEST, TEST]),
    "lightgbm, stopped": (
        """
        m = lgb.LGBMClassifier(n_estimators=3, **LGB)
        m.fit(X, y, eval_set=[(T, t)], callbacks=[lgb.early_stopping(1, verbose=False)])
        accuracy_score(y, m.predict(X))
        """,
        [STOP, (40, 40, False)],
    ),
    "lightgbm's own": (
        """
        train, stop = lgb.Dataset(X, y), lgb.early_stopping(1, verbose=False)
        m = lgb.train(LGB, train, 3, [train, lgb.Dataset(T, t, train)], callbacks=[stop])
        roc_auc_score(t, m.predict(T))
        """,
        [STOP, TEST],
    ),
    "lightgbm's folds": ("lgb.cv(LGB, lgb.Dataset(X, y), 2, nfold=2)", [TEST, TEST]),
}


@pytest.fixture(scope="module")
def outcome(run_studies):
    bodies = {name: body for name, (body, _) in BOOSTERS.items()}
    start = "X, y, T, t = parts(df)\n"
    return run_studies({name: start + dedent(body) for name, body in bodies.items()}, PRELUDE)


@pytest.mark.parametrize("name", BOOSTERS)
def test_boosters(outcome, name):
    found = outcome(name)
    assert [(s.rows, s.in_fit, bool(s.score.search)) for s in found.scorings] == BOOSTERS[name][1]
    assert found.recording.gaps == []
