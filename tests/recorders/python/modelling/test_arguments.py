"""The arguments of a library's call that change which rows it fits, and those that do not."""

from textwrap import dedent

import pytest

from replaudit.provenance.events import Draw

PRELUDE = """
import sys, types
import lightgbm as lgb
import statsmodels.api as sm
import statsmodels.formula.api as smf
import xgboost as xgb
from sklearn.calibration import CalibratedClassifierCV
from sklearn.decomposition import PCA
from sklearn.ensemble import HistGradientBoostingClassifier as Hist, VotingClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import *
from sklearn.metrics import accuracy_score, mean_squared_error
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV, KFold
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.semi_supervised import LabelSpreading
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier as Tree

library = sys.modules["library"] = types.ModuleType("library")
exec(compile('''
class Mean:
    def __init__(self, rows=None, target=None, knots=()):
        self.rows, self.target, self.knots = rows, target, knots
    def fit(self, X, y=None, **options):
        self.level_ = 0.5
        return self
    def predict(self, X, **options):
        return X.values[:, 0] * 0 + self.level_
    predict_hazard = predict
''', "<library>", "exec"), vars(library))
Mean = library.Mean

def forest(**settings):
    return RandomForestClassifier(8, random_state=0, **settings)

def error(made, actual):
    mean_squared_error(actual, made)

XGB = {"objective": "binary:logistic", "nthread": 1}
LGB = {"objective": "binary", "num_threads": 1, "verbose": -1, "min_data_in_leaf": 3}
"""
START = """
A, a = df[["x", "z"]], df.won
X, y, T, t = A[:40], a[:40], A[40:], a[40:]
w = df["w"] = (df.row <= 40) * 1.0
"""

# Each score as (rows, rows in the fit, whether it served a search).
HELD_OUT, FITTED, TUNING = (20, 0, False), (20, 20, False), (20, 0, True)
TRACED = {
    "harmless settings": (
        """
        grid, classes = np.logspace(-2, 1, 40), df.won.value_counts().to_dict()
        m = LogisticRegressionCV(Cs=grid, cv=list(KFold(2).split(X)), class_weight=classes)
        m.fit(X, y, sample_weight=X.x.abs()).score(T, t)
        error(Mean(knots=[0.1, 0.5]).fit(X, y, verbose=True, names=["x"]).predict(T, q=[0.5]), t)
        """,
        [HELD_OUT, HELD_OUT],
    ),
    "fitted members are fitted anew": (
        "VotingClassifier([('a', forest().fit(A, a))]).fit(X, y).score(T, t)",
        [HELD_OUT],
    ),
    "a convex model forgets its start": (
        "LogisticRegression(warm_start=True).fit(A, a).fit(X, y).score(T, t)",
        [HELD_OUT],
    ),
    "zero weights": (
        "m = Tree().fit(A, a, w); m.score(T, t); m.score(A, a)",
        [HELD_OUT, (60, 40, False)],
    ),
    "zero weights in folds": (
        """
        folds = [(np.arange(60), np.arange(40, 60))]
        cross_val_score(Tree(), A, a, cv=folds, params={"sample_weight": w})
        """,
        [HELD_OUT],
    ),
    "zero weights in statsmodels": (
        """
        error(smf.wls("spend ~ x", df, weights=df.w).fit().fittedvalues[40:], df.spend[40:])
        error(sm.GLM(a, A, freq_weights=w).fit().predict(T), t)
        error(sm.GLM(a, A, var_weights=w).fit().predict()[40:], t)
        """,
        [HELD_OUT] * 3,
    ),
    "zero weights in boosters": (
        """
        error(xgb.train(XGB, xgb.DMatrix(A, a, weight=w), 2).predict(xgb.DMatrix(T)), t)
        error(lgb.train(LGB, lgb.Dataset(A, a).set_weight(w), 2).predict(T), t)
        """,
        [HELD_OUT] * 2,
    ),
    "zero weights in numpy": (
        "error(np.polyval(np.polyfit(df.x, df.spend, 1, w=w), T.x), df.spend[40:])",
        [HELD_OUT],
    ),
    "zero weights in a score": (
        """
        m = Tree().fit(X, y)
        m.score(A, a, sample_weight=1 - w); accuracy_score(a, m.predict(A), sample_weight=1 - w)
        """,
        [HELD_OUT] * 2,
    ),
    "the best round of a history": (
        """
        own, kept = xgb.DMatrix(X, y), {}
        watched = [(xgb.DMatrix(T[:5], t[:5]), "a"), (xgb.DMatrix(T, t), "b")]
        xgb.train(XGB, own, 2, evals=watched, evals_result=kept, verbose_eval=False)
        kept["a"]["logloss"][-1], np.argmin(kept["b"]["logloss"])
        m = lgb.LGBMClassifier(n_estimators=2, **LGB).fit(X, y, eval_set=[(T, t), (X, y)])
        for name in ("training", "valid_0"):
            np.argmin(m.evals_result_[name]["binary_logloss"])
        xgb.cv(XGB, own, 2, nfold=2)["test-logloss-mean"].idxmin()
        """,
        [TUNING, TUNING, HELD_OUT, HELD_OUT, TUNING, TUNING],
    ),
    "rows without labels": (
        "accuracy_score(t, LabelSpreading().fit(A, a.where(w > 0, -1)).transduction_[40:])",
        [HELD_OUT],
    ),
    "subset": (
        """
        df.index = [0, 1] * 30
        m = smf.ols("spend ~ x + gap", df, (df.row > 20).values).fit()
        error(m.predict(df[:9]), df.spend[:9]); error(m.predict(df[20:29]), df.spend[20:29])
        """,
        [(9, 0, False), (9, 9, False)],
    ),
    "predefined folds": (
        "cross_val_score(Tree(), A, a, cv=PredefinedSplit(np.where(w, -1, 0)))",
        [HELD_OUT],
    ),
    "warm start": (
        "forest(warm_start=True).fit(A, a).set_params(n_estimators=9).fit(X, y).score(T, t)",
        [FITTED],
    ),
    "batches": (
        "SGDClassifier().partial_fit(T[:5], t[:5], [0, 1]).partial_fit(X, y).score(T, t)",
        [(20, 5, False)],
    ),
    "continued boosters": (
        """
        old = xgb.XGBClassifier(n_estimators=2, n_jobs=1).fit(A, a)
        new = xgb.XGBClassifier(n_estimators=2, n_jobs=1)
        new.fit(X, y, xgb_model=old.get_booster()).score(T, t)
        old = lgb.train(LGB, lgb.Dataset(A, a), 2)
        error(lgb.train(LGB, lgb.Dataset(X, y), 2, init_model=old).predict(T), t)
        """,
        [FITTED, FITTED],
    ),
    "saved boosters": (
        """
        xgb.XGBClassifier(n_estimators=2, n_jobs=1).fit(A, a).save_model("all.json")
        m = xgb.XGBClassifier(n_estimators=2, n_jobs=1).fit(X, y)
        m.load_model("all.json"); m.score(T, t)
        m.fit(X, y, xgb_model="all.json").score(T, t)
        lgb.train(LGB, lgb.Dataset(X, y), 2).save_model("some.txt")
        error(lgb.Booster(model_file="some.txt").predict(T), t)
        """,
        [FITTED, FITTED, HELD_OUT],
    ),
    "a line through a histogram": (
        "counts, edges = np.histogram(df.x); np.polyval(np.polyfit(edges[1:], counts, 1), edges)",
        [],
    ),
    "frozen": (
        """
        for rows in (slice(20), slice(60)):
            frozen = FrozenEstimator(forest().fit(A[rows], a[rows]))
            CalibratedClassifierCV(frozen).fit(X[20:], y[20:]).score(T, t)
        cross_val_score(frozen, A, a, cv=PredefinedSplit(np.where(w, -1, 0)))
        frozen = FrozenEstimator(forest().fit(X, y))
        FixedThresholdClassifier(frozen, threshold=0.3).fit(T, t).score(T, t)
        """,
        [HELD_OUT, FITTED, FITTED, HELD_OUT],
    ),
    "stopped by other rows": (
        """
        Hist(max_iter=2, early_stopping=True).fit(X, y, X_val=T, y_val=t)
        m = xgb.XGBClassifier(n_estimators=2, n_jobs=1, early_stopping_rounds=1)
        make_pipeline(m).fit(X, y, xgbclassifier__eval_set=[(T, t)], xgbclassifier__verbose=0)
        GridSearchCV(m, {"max_depth": [2]}, cv=2).fit(X, y, eval_set=[(T, t)], verbose=0)
        """,
        [TUNING] * 3,
    ),
    "one candidate": (
        "GridSearchCV(Tree(), {'max_depth': [2]}, cv=KFold(2)).fit(X, y).best_score_",
        [HELD_OUT] * 2,
    ),
    "left out by a shortcut": (
        """
        RidgeCV([1.0], store_cv_results=True).fit(T, t).cv_results_.mean()
        (sm.OLS(t, T).fit().get_influence().resid_press ** 2).sum()
        sm.OLS(t, T).fit().get_influence().ess_press
        """,
        [HELD_OUT] * 3,
    ),
    "tuned inside": ("LassoCV(cv=2).fit(T, t).alpha_", [TUNING]),
    "outcome by name": (
        """
        table = df[["x", "spend"]]
        m = Mean().fit(table[:40], duration_col="spend")
        error(m.predict_hazard(table[40:]), df.spend[40:])
        error(Mean(target="spend").fit(table).predict(table[40:]), df.spend[40:])
        """,
        [HELD_OUT, FITTED],
    ),
}
UNKNOWN = {
    "keep": "error(Mean().fit(A, a, keep=w > 0).predict(T), t)",
    "rows": "error(Mean(rows=list(range(40))).fit(A, a).predict(T), t)",
    "prior": "error(Mean().fit(X, y, prior=Tree().fit(A, a)).predict(T), t)",
    "order": "error(Mean().fit(A, a).predict(T, order=np.arange(20)[::-1]), t)",
    "coef_init": "SGDClassifier().fit(X, y, coef_init=SGDClassifier().fit(A, a).coef_).score(T, t)",
    "sample_weight": """
        m = make_pipeline(StandardScaler(), SVC()).fit(A, a, svc__sample_weight=w).score(T, t)
        """,
    "eval_set": """
        m = xgb.XGBClassifier(n_estimators=2, n_jobs=1, early_stopping_rounds=1)
        cross_val_score(m, A, a, cv=2, params={"eval_set": [(T, t)], "verbose": 0})
        """,
    "Mean.fit()": "error(Mean().fit(df[['x', 'won']]).predict(T), t)",
}
GAPS = {
    "not fitted in this run": """
        lost = np.fft.ifft(np.fft.fft(df.spend)).real
        mean_squared_error(df.spend[40:], np.polyval(np.polyfit(df.x, lost, 1), T.x))
        """,
    "whether its steps": """
        picks = FunctionTransformer(lambda table: table[:, :1])
        make_pipeline(FunctionTransformer(np.asarray), picks, Tree()).fit(df[["x", "won"]], a)
        """,
    "that another fit gave": "Lasso().fit(X, y).coef_ = Lasso().fit(A, a).coef_",
}
FIXED = [
    *("Lasso()", "ElasticNetCV(cv=2)", "SVC()", "LinearSVC()", "Hist(max_iter=2)"),
    *("LogisticRegression(solver='liblinear')", "SGDClassifier(shuffle=False)"),
    *("make_pipeline(PCA(1), Lasso())", "GridSearchCV(SVC(), {'C': [1, 2]}, cv=KFold(2))"),
]
RANDOM = [
    *("Lasso(selection='random')", "Tree()", "SGDClassifier()", "LinearSVC(dual=True)"),
    "make_pipeline(PCA(1, svd_solver='randomized'), SVC())",
    "GridSearchCV(SVC(), {'C': [1, 2]}, cv=KFold(2, shuffle=True))",
]


@pytest.fixture(scope="module")
def outcome(run_studies):
    bodies = {name: body for name, (body, _) in TRACED.items()} | UNKNOWN | GAPS
    bodies |= {model: f"{model}.fit(X, y)" for model in FIXED + RANDOM}
    return run_studies({name: START + dedent(body) for name, body in bodies.items()}, PRELUDE)


def gaps_of(found):
    return [gap for gap in found.recording.gaps if int(gap.partition(":")[0]) in found.lines]


@pytest.mark.parametrize("name", TRACED)
def test_an_argument_that_is_understood_is_traced(outcome, name):
    found = outcome(name)
    assert gaps_of(found) == []
    assert [(s.rows, s.in_fit, bool(s.score.search)) for s in found.scorings] == TRACED[name][1]


@pytest.mark.parametrize("name", UNKNOWN)
def test_any_other_that_may_matter_is_a_gap_and_no_overlap(outcome, name):
    found = outcome(name)
    named = [gap for gap in found.recording.gaps if f" {name}" in gap]
    assert any(f"study.py:{line}." in gap for gap in named for line in found.lines)
    assert {s.in_fit for s in found.scorings} == {None}


@pytest.mark.parametrize("model", FIXED + RANDOM)
def test_a_fit_rests_only_on_draws_that_can_change_it(outcome, model):
    found = outcome(model)
    drawn = {draw.id for draw in found.events(Draw)} & set(found.fits[-1].draws)
    assert bool(drawn) == (model in RANDOM)


@pytest.mark.parametrize("words", GAPS)
def test_a_model_that_cannot_be_followed_is_a_gap(outcome, words):
    (gap,) = gaps_of(outcome(words))
    assert words in gap
