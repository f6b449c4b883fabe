"""Boosters, scipy's bootstrap, unknown models, and libraries that cannot be traced."""

import json
from textwrap import dedent

import pytest
from recording import record

from replaudit.provenance.events import Source
from replaudit.provenance.samples import Samples

PRELUDE = """
import lightgbm as lgb
import xgboost as xgb
from scipy import stats
from sklearn.linear_model import LogisticRegression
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
BOOTSTRAP = """
    p = LogisticRegression().fit(X, y).predict(T)
    options = {"paired": True, "n_resamples": 5, "method": "percentile", "random_state": 0}
    ours = stats.bootstrap((t, p), lambda a, b: accuracy_score(a, b), **options)
    plain = stats.bootstrap((t, p), accuracy_score, **options)
    return [list(each.bootstrap_distribution) for each in (ours, plain)]
    """

STAND_INS = {
    "torch": """
        class Tensor:
            def backward(self): pass
        def tensor(values): return Tensor()
        """,
    "keras": """
        class Sequential:
            def fit(self, x, y): pass
            def evaluate(self, x, y): return 0.5
        """,
    "polars": """
        class DataFrame: pass
        def read_csv(path): return DataFrame()
        """,
    "meanmodel": """
        class Mean:
            def fit(self, X, y): self.mean = y.mean(); return self
            def predict(self, X): return X.values[:, 0] * 0 + self.mean
        """,
}


@pytest.fixture(scope="module")
def outcome(run_studies):
    bodies = {name: body for name, (body, _) in BOOSTERS.items()} | {"bootstrap": BOOTSTRAP}
    start = "X, y, T, t = parts(df)\n"
    return run_studies({name: start + dedent(body) for name, body in bodies.items()}, PRELUDE)


@pytest.mark.parametrize("name", BOOSTERS)
def test_boosters(outcome, name):
    found = outcome(name)
    assert [(s.rows, s.in_fit, bool(s.score.search)) for s in found.scorings] == BOOSTERS[name][1]
    assert found.recording.gaps == []


def test_a_bootstrap_scores_its_own_resamples(outcome):
    found = outcome("bootstrap")
    assert found.value[0] == found.value[1]
    resampled = [s for s in found.scorings if s.score.passes]
    assert [s.score.value for s in resampled] == found.value[0]
    assert {(s.in_fit, s.mismatched) for s in found.scorings} == {(0, 0)}


@pytest.fixture
def with_stand_in(towns, python, tmp_path_factory, monkeypatch):
    def run(library, code):
        installed = tmp_path_factory.mktemp("installed")
        (installed / f"{library}.py").write_text(dedent(STAND_INS[library]))
        monkeypatch.setenv("PYTHONPATH", str(installed))
        start = f"import pandas as pd, {library}\ndf = pd.read_csv('towns.csv')\n"
        (towns / "study.py").write_text(start + code)
        recording = record(towns, "study.py", python)
        assert recording.status == 0, recording.stderr
        return recording

    return run


@pytest.mark.parametrize(
    ("library", "code"),
    [
        ("torch", "torch.tensor(df.x.values).backward()"),
        (
            "keras",
            "m = keras.Sequential()\nm.fit(df[['x']], df.won)\nm.evaluate(df[['x']], df.won)",
        ),
        ("polars", "polars.read_csv('towns.csv')"),
    ],
)
def test_a_library_that_is_not_traced_is_named(with_stand_in, library, code):
    (gap,) = with_stand_in(library, code).gaps
    assert f"{library} is not traced" in gap


def test_an_unknown_model_needs_no_adapter(with_stand_in):
    code = "m = meanmodel.Mean().fit(df[['x']][:40], df.spend[:40])\n"
    recording = with_stand_in("meanmodel", code + "abs(m.predict(df[['x']]) - df.spend).mean()")
    assert (recording.scores(), recording.gaps) == ([(60, 40, 0)], [])


def test_samples_hold_a_source_and_the_first_fold(towns, python):
    (towns / "study.py").write_text(
        "import pandas as pd\n"
        "from sklearn.linear_model import RidgeClassifier\n"
        "from sklearn.model_selection import KFold, cross_val_score\n"
        "df = pd.read_csv('towns.csv', index_col='region')\n"
        "cross_val_score(RidgeClassifier(), df[['size']], df.won, cv=KFold(3))\n"
        "print(df.won.tolist())\n"
    )
    recording = record(towns, "study.py", python, towns / "trace")
    samples, provenance = Samples(towns / "trace"), recording.provenance
    (source,) = provenance.trace.all(Source)
    columns = samples.of(source.id)
    assert columns["region"][:3].tolist() == [*"bca"]
    assert columns["gap"].isna().sum() == 6
    won, size = samples.whole(provenance.fits[0].id)
    assert list(map(int, won)) == json.loads(recording.stdout)[20:]
    assert size.tolist() == [row + 0.5 for row in range(21, 61)]
    assert samples.whole(provenance.fits[1].id) == []
