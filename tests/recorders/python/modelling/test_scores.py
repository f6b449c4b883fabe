"""Fits, predictions and scores, as (metric, rows, rows in the fit, mismatched rows)."""

import pytest

from replaudit.provenance.events import Derive, Draw, Gap, Source

PRELUDE = """
    import joblib, patsy
    import statsmodels.api as sm
    import statsmodels.formula.api as smf
    from scipy import stats
    from sklearn import datasets, metrics
    from sklearn.base import BaseEstimator, TransformerMixin, clone
    from sklearn.compose import ColumnTransformer
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.linear_model import LinearRegression, LogisticRegression, SGDClassifier
    from sklearn.model_selection import (
        GridSearchCV, GroupKFold, StratifiedKFold, cross_val_predict, cross_val_score,
        cross_validate, learning_curve, permutation_test_score, train_test_split,
    )
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import LabelEncoder, OneHotEncoder, StandardScaler

    def held_out(df, outcome="won"):
        X, y = df[["x", "z"]].values, df[outcome].values
        model = LogisticRegression() if outcome == "won" else LinearRegression()
        return model.fit(X[:40], y[:40]), X[40:], y[40:]

    class Halve(BaseEstimator, TransformerMixin):
        def fit(self, X, y=None):
            return self
        def transform(self, X):
            return X[:, :] / 2

    class NearestMean:
        def fit(self, X, y):
            self.means = [X[y == k].mean(axis=0) for k in (0, 1)]
            return self
        def predict(self, X):
            return np.argmin([((X - m) ** 2).sum(axis=1) for m in self.means], axis=0)
"""

# Each follows `model, X, y = held_out(df)`, and scores the 20 held-out rows.
CLASSIFIED = {
    "model.score(X, y)": "accuracy",
    "metrics.f1_score(y, model.predict(X))": "f1",
    "metrics.accuracy_score(model.predict(X), y)": "accuracy",
    "metrics.roc_auc_score(y_score=model.decision_function(X), y_true=y)": "auc",
    "metrics.confusion_matrix(y, model.predict_proba(X).argmax(axis=1))": "confusion matrix",
    "metrics.get_scorer('neg_log_loss')(model, X, y)": "log loss",
    "metrics.recall_score(y, [int(p > .5) for p in model.predict_proba(X)[:, 1]])": "recall",
    "metrics.recall_score(y, [1 if b > a else 0 for a, b in model.predict_proba(X)])": "recall",
    "metrics.recall_score(y, [model.predict([row])[0] for row in X])": "recall",
    "metrics.recall_score(y, model.classes_[np.argmax(model.predict_proba(X), 1)])": "recall",
    "metrics.recall_score(y, list(map(round, model.predict_proba(X)[:, 1])))": "recall",
    "np.mean(model.predict(X) != y)": "error rate",
    "(np.where(model.predict_proba(X)[:, 1] > .5, 1, 0) == y).astype(int).sum()": "hits",
    "sum(a == b for a, b in zip(model.predict(X), y))": "hits",
    "sum(1 for a, b in zip(model.predict(X), y) if a == b)": "hits",
    "p = model.predict(X); np.mean([p[i] == y[i] for i in range(len(y))])": "accuracy",
    "p = model.predict(X); ((p == 1) & (y == 1)).sum()": "count",
    "p = model.predict_proba(X)[:, 1]; "
    "-np.mean(y * np.log(p) + (1 - y) * np.log(1 - p))": "log loss",
    "len(y[model.predict(X) == y])": "hits",
    "t = df[40:]; t[t.won != model.predict(X)].shape[0]": "misses",
    "pd.crosstab(model.predict(X), y)": "confusion matrix",
    "t = df[40:].copy(); t['p'] = model.predict(X); t = t.sort_values('x'); "
    "(t.p == t.won).mean()": "accuracy",
    "t = pd.DataFrame({'p': model.predict(X), 'y': y}); t.p.eq(t.y).mean()": "accuracy",
    "t = pd.DataFrame({'p': model.predict(X), 'y': y}); t.to_csv('p.csv'); "
    "t = pd.read_csv('p.csv'); metrics.f1_score(t.y, t.p)": "f1",
    "joblib.dump(model, 'm.joblib'); joblib.load('m.joblib').score(X, y)": "accuracy",
    "copy.deepcopy(model).score(X, y)": "accuracy",
    "pickle.loads(pickle.dumps(model)).score(X, y)": "accuracy",
}
REGRESSED = {
    "np.sqrt(((model.predict(X) - y) ** 2).mean())": "mse",
    "np.abs(y - X @ model.coef_ - model.intercept_).mean()": "mae",
    "t = df[40:]; "
    "metrics.r2_score(y, t.apply(lambda r: model.predict([[r.x, r.z]])[0], axis=1))": "r2",
    "metrics.r2_score(y, df.x[40:].apply(lambda x: model.coef_[0] * x))": "r2",
    "metrics.r2_score(y, sum({k: model.predict(X) for k in 'ab'}.values()) / 2)": "r2",
    "e = y - model.predict(X); e @ e": "sse",
    "np.mean(np.abs((y - model.predict(X)) / y))": "mape",
    "np.corrcoef(model.predict(X), y)": "correlation",
    "stats.pearsonr(y, model.predict(X))": "correlation",
    "statistics.mean((a - b) ** 2 for a, b in zip(model.predict(X), y))": "mse",
    "metrics.r2_score(np.exp(y), np.exp(model.predict(X).reshape(-1, 1)))": "r2",
}

STUDIES = {
    "a counting loop": (
        """
        model, X, y = held_out(df)
        p, right = model.predict(X), 0
        for i in range(len(y)):
            if p[i] == y[i]:
                right += 1
        """,
        [("hits", 20, 0, 0)],
    ),
    "classes appended under a test": (
        """
        model, X, y = held_out(df)
        classes = []
        for p in model.predict_proba(X)[:, 1]:
            if p > 0.5:
                classes.append(1)
            else:
                classes.append(0)
        metrics.accuracy_score(y, classes)
        """,
        [("accuracy", 20, 0, 0)],
    ),
    "labels in another order": (
        """
        model, X, y = held_out(df)
        metrics.accuracy_score(y[::-1], model.predict(X))
        """,
        [("accuracy", 20, 0, 20)],
    ),
    "errors of all rows, reduced on some": (
        """
        model, _, _ = held_out(df, "spend")
        errors = (df.spend - model.predict(df[["x", "z"]].values)) ** 2
        errors[40:].mean(), errors[30:].mean()
        """,
        [("mse", 20, 0, 0), ("mse", 30, 10, 0)],
    ),
    "folds fill an array": (
        """
        X, y, filled = df[["x", "z"]], df.won, np.zeros(len(df))
        for k, (train, test) in enumerate(StratifiedKFold(3, shuffle=True).split(X, y)):
            model = LogisticRegression().fit(X.iloc[train], y.iloc[train])
            filled[test] = model.predict_proba(X.iloc[test])[:, 1]
        metrics.roc_auc_score(y, filled)
        """,
        [("auc", 60, 0, 0)],
    ),
    "folds fill a column": (
        """
        df["fold"], df["p"] = np.arange(60) % 3, np.nan
        for k in range(3):
            model = smf.ols("spend ~ x", df[df.fold != k]).fit()
            df.loc[df.fold == k, "p"] = model.predict(df[df.fold == k])
        ((df.p - df.spend) ** 2).mean()
        """,
        [("mse", 60, 0, 0)],
    ),
    "leave one out into lists": (
        """
        X, y, made, actual = df[["x", "z"]].values[:12], df.spend.values[:12], [], []
        for i in range(12):
            model = LinearRegression().fit(np.delete(X, i, axis=0), np.delete(y, i))
            guess = model.predict(X[i].reshape(1, -1))[0]
            made.append(guess)
            actual.append(y[i])
        metrics.mean_squared_error(actual, made)
        """,
        [("mse", 12, 0, 0)],
    ),
    "leave one out in a function": (
        """
        X, y = df[["x", "z"]].values[:12], df.spend.values[:12]
        def left_out(i):
            kept = np.arange(12) != i
            return float(LinearRegression().fit(X[kept], y[kept]).predict(X[[i]])[0])
        metrics.mean_squared_error(y, [left_out(i) for i in range(12)])
        """,
        [("mse", 12, 0, 0)],
    ),
    "folds extend lists": (
        """
        X, y, made, actual = df[["x", "z"]].values, df.won.values, [], []
        for train, test in GroupKFold(3).split(X, y, df.region):
            made.extend(LogisticRegression().fit(X[train], y[train]).predict(X[test]))
            actual += list(y[test])
        metrics.accuracy_score(actual, made)
        """,
        [("accuracy", 60, 0, 0)],
    ),
    "an average of models": (
        """
        X, y = df[["x", "z"]].values, df.spend.values
        made = [LinearRegression().fit(X[:n], y[:n]).predict(X[40:]) for n in (30, 45)]
        metrics.r2_score(y[40:], np.mean(made, axis=0))
        """,
        [("r2", 20, 5, 0)],
    ),
    "a pipeline over columns": (
        """
        train, test = train_test_split(df, test_size=15, random_state=0)
        columns = [("n", StandardScaler(), ["x"]), ("c", OneHotEncoder(), ["region"])]
        model = make_pipeline(ColumnTransformer(columns), LogisticRegression())
        model.fit(train, train.won).score(test, test.won)
        """,
        [("accuracy", 15, 0, 0)],
    ),
    "text, sparse features and coded labels": (
        """
        X = CountVectorizer().fit_transform(df.region + "x " + df.year.astype(str))
        coder = LabelEncoder()
        y = coder.fit_transform(df.region)
        model = LogisticRegression().fit(X[:45], y[:45])
        metrics.accuracy_score(df.region[45:], coder.inverse_transform(model.predict(X[45:])))
        """,
        [("accuracy", 15, 0, 0)],
    ),
    "out of bag": (
        "RandomForestClassifier(20, oob_score=True).fit(df[['x']], df.won).oob_score_",
        [("accuracy", 60, 0, 0)],
    ),
    "learning in batches": (
        """
        model = SGDClassifier()
        for start in (0, 20):
            model.partial_fit(df[["x"]][start : start + 20], df.won[start : start + 20], [0, 1])
        model.score(df[["x"]][10:], df.won[10:])
        """,
        [("accuracy", 50, 30, 0)],
    ),
    "the study's own estimator": (
        """
        X, y = df[["x", "z"]].values, df.won.values
        (NearestMean().fit(X[:40], y[:40]).predict(X[35:]) == y[35:]).mean()
        """,
        [("accuracy", 25, 5, 0)],
    ),
    "cross-validation in workers, with the study's own step": (
        """
        model = make_pipeline(Halve(), LogisticRegression())
        cross_val_score(model, df[["x"]].values, df.won, cv=3, n_jobs=2, error_score="raise")
        """,
        [("accuracy", 20, 0, 0)] * 3,
    ),
    "several scorers": (
        """
        scoring = ["r2", "neg_mean_squared_error"]
        cross_validate(LinearRegression(), df[["x"]], df.spend, cv=2, scoring=scoring)
        """,
        [("r2", 30, 0, 0), ("mse", 30, 0, 0)] * 2,
    ),
    "cross-validated predictions": (
        "metrics.r2_score(df.spend, cross_val_predict(LinearRegression(), df[['x']], df.spend))",
        [("r2", 60, 0, 0)],
    ),
    "a search": (
        """
        search = GridSearchCV(LogisticRegression(), {"C": [1, 2]}, cv=2)
        search.fit(df[["x"]][:40], df.won[:40])
        search.best_estimator_.score(df[["x"]][30:], df.won[30:])
        """,
        [("accuracy", 20, 0, 0)] * 4 + [("accuracy", 30, 10, 0)],
    ),
    "a learning curve": (
        "learning_curve(LinearRegression(), df[['x']], df.spend, cv=2, train_sizes=[10, 30])",
        [("r2", 30, 0, 0)] * 4,
    ),
    "a permutation test": (
        "permutation_test_score(LinearRegression(), df[['x']], df.spend, cv=2, n_permutations=3)",
        [("r2", 30, 0, 0)] * 2,
    ),
    "a formula drops missing rows": (
        """
        fit = smf.ols("spend ~ np.log(gap) + C(region)", data=df).fit()
        (fit.resid ** 2).mean(), (fit.fittedvalues - df.spend).dropna().abs().mean()
        """,
        [("mse", 54, 54, 0), ("mae", 54, 54, 0)],
    ),
    "arrays drop missing rows": (
        """
        X = sm.add_constant(df[["gap"]].values)
        fit = sm.WLS(df.spend.values, X, weights=df.row.values, missing="drop").fit()
        metrics.r2_score(df.dropna().spend, fit.predict())
        """,
        [("r2", 54, 54, 0)],
    ),
    "intervals and coefficients": (
        """
        train, test = df[:45], df[45:]
        fit = smf.glm("spend ~ x", train).fit()
        metrics.r2_score(test.spend, fit.get_prediction(test).summary_frame()["mean"])
        metrics.r2_score(test.spend, fit.params["Intercept"] + fit.params["x"] * test.x)
        """,
        [("r2", 15, 0, 0)] * 2,
    ),
    "design matrices": (
        """
        y, X = patsy.dmatrices("won ~ gap + x", df)
        fit = sm.Logit(y[:40], X[:40]).fit(disp=0)
        metrics.roc_auc_score(y[40:], fit.predict(X[40:]))
        """,
        [("auc", 14, 0, 0)],
    ),
    "a polynomial": (
        """
        curve = np.poly1d(np.polyfit(df.x[:40], df.spend[:40], 2))
        np.mean((curve(df.x[40:]) - df.spend[40:]) ** 2)
        """,
        [("mse", 20, 0, 0)],
    ),
    "aggregates": (
        """
        years = df.groupby("year").agg(x=("x", "mean"), spend=("spend", "sum")).reset_index()
        model = LinearRegression().fit(years[["x"]][:15], years.spend[:15])
        model.score(years[["x"]][12:], years.spend[12:])
        """,
        [("r2", 8, 3, 0)],
    ),
    "a wide table": (
        """
        wide = df.pivot(index="year", columns="region", values="spend")
        LinearRegression().fit(wide[["a"]][:15], wide.b[:15]).score(wide[["a"]][15:], wide.b[15:])
        """,
        [("r2", 5, 0, 0)],
    ),
    "a fit for each group": (
        """
        def explain(part):
            return LinearRegression().fit(part[["x"]], part.spend).score(part[["x"]], part.spend)
        df.groupby("region")[["x", "spend"]].apply(explain)
        """,
        [("r2", 20, 20, 0)] * 3,
    ),
    "simulated data": (
        """
        rng = np.random.default_rng(0)
        X = rng.normal(size=(80, 3))
        y = X @ np.array([1, 2, 3]) + rng.normal(size=5)[rng.integers(0, 5, 80)]
        model = LinearRegression().fit(X[:50], y[:50])
        model.score(X[50:], y[50:]), model.score(X, y)
        """,
        [("r2", 30, 0, 0), ("r2", 80, 50, 0)],
    ),
    "bundled and generated data": (
        """
        iris = datasets.load_iris()
        for X, y in [(iris.data, iris.target), datasets.make_classification(150)]:
            X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=30)
            LogisticRegression().fit(X_train, y_train).score(X_test, y_test)
        """,
        [("accuracy", 30, 0, 0)] * 2,
    ),
    "a data set of statsmodels": (
        """
        data = sm.datasets.longley.load_pandas()
        fit = sm.OLS(data.endog, data.exog).fit()
        metrics.r2_score(data.data.TOTEMP, fit.fittedvalues)
        """,
        [("r2", 16, 16, 0)],
    ),
    "residuals and weights are no scores": (
        """
        fit = smf.ols("spend ~ x", df).fit()
        fit.resid.std(), fit.resid.mean(), (df.spend / fit.fittedvalues).mean()
        """,
        [],
    ),
}

OTHERS = {
    "bootstrap": """
        rng = np.random.default_rng(1)
        for _ in range(3):
            rows = rng.integers(0, 60, 60)
            LinearRegression().fit(df[["x"]].iloc[rows], df.spend.iloc[rows])
            again = df.sample(frac=1)
            LinearRegression().fit(again[["x"]], again.spend)
        """,
    "split": """
        is_train = np.random.RandomState(0).rand(60) < 0.7
        train, test = df[is_train], df.drop(df.index[np.where(is_train)[0]])
        """,
    "table": """
        model, X, y = held_out(df)
        model.score(X, y), (model.predict(X) == y).mean()
        return metrics.confusion_matrix(y, model.predict(X)).T.tolist()
        """,
    "unknown": """
        model, X, y = held_out(df, "spend")
        np.mean((np.convolve(model.predict(X), [0.5, 0.5], "same") - y) ** 2)
        """,
    "worker": """
        def refit(seed):
            return LinearRegression().fit(df[["x"]], df.spend).coef_
        joblib.Parallel(2)(joblib.delayed(refit)(seed) for seed in range(2))
        """,
    "columns": """
        df["log"] = np.log(df.rename(columns={"size": "area"}).area)
        LinearRegression().fit(df[["x", "z"]].values[:, :1], df.log)
        """,
    "sources": "datasets.load_wine(), pd.DataFrame({'a': np.random.rand(9)}), pd.DataFrame([1, 2])",
}


@pytest.fixture(scope="module")
def outcome(run_studies):
    studies = {name: body for name, (body, _) in STUDIES.items()}
    for lines, column in ((CLASSIFIED, "won"), (REGRESSED, "spend")):
        start = f"model, X, y = held_out(df, {column!r})\n"
        studies |= {line: start + line.replace("; ", "\n") for line in lines}
    return run_studies(studies | OTHERS, PRELUDE)


@pytest.mark.parametrize(("line", "metric"), [*CLASSIFIED.items(), *REGRESSED.items()])
def test_a_held_out_score_is_traced(outcome, line, metric):
    assert [gap.message for gap in outcome(line).events(Gap)] == []
    assert outcome(line).scores == [(metric, 20, 0, 0)]


@pytest.mark.parametrize("name", STUDIES)
def test_a_study_has_its_scores(outcome, name):
    assert [gap.message for gap in outcome(name).events(Gap)] == []
    assert outcome(name).scores == STUDIES[name][1]


def test_only_a_search_is_marked_as_one(outcome):
    study = outcome("a search")
    assert [fit.search for fit in study.fits] == [True] * 4 + [False]
    assert [scoring.score.search for scoring in study.scorings] == [True] * 4 + [False]


def test_fits_have_one_digest_if_they_got_the_same_rows_in_any_order(outcome):
    study = outcome("bootstrap")
    assert len({fit.digest for fit in study.fits[::2]}) == 3
    assert len({fit.digest for fit in study.fits[1::2]}) == 1
    assert [fit.passes[-1][1] for fit in study.fits] == [1, 1, 2, 2, 3, 3]
    draws = study.events(Draw)
    assert [(d.seeded, d.resample.replace) for d in draws[:2]] == [(True, True), (False, False)]
    assert [fit.outcome.draws for fit in study.fits] == [(draw.id,) for draw in draws]


def test_a_draw_reaches_both_parts_of_a_split(outcome):
    study = outcome("split")
    (draw,) = study.events(Draw)
    parts = {derive.name: derive.data.draws for derive in study.events(Derive)}
    assert parts == {"train": (draw.id,), "test": (draw.id,)}


def test_accuracies_come_with_their_table(outcome):
    study = outcome("table")
    assert [list(map(list, s.score.table.counts)) for s in study.scorings] == [study.value] * 3


def test_a_score_of_lost_predictions_is_a_gap(outcome):
    study = outcome("unknown")
    assert study.scorings[0].score.predictions.lost.what == "convolve()"
    assert any("convolve()" in gap for gap in study.recording.gaps)


def test_a_fit_in_a_worker_keeps_its_rows(outcome):
    assert [bool(fit.outcome.lost) for fit in outcome("worker").fits] == [False, False]


def test_columns_keep_the_names_of_their_source(outcome):
    (fit,) = outcome("columns").fits
    assert (fit.outcome.columns, fit.features.columns) == ({"size"}, {"x"})


def test_sources_have_their_kinds(outcome):
    sources = outcome("sources").events(Source)
    assert [(s.kind, s.rows) for s in sources] == [("bundled", 178), ("generated", 9), ("made", 2)]
