"""Whole audits of Python studies, which are run again with their held-out outcomes shuffled."""

import json
import textwrap

HEAD = """
import numpy as np, pandas as pd
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, SGDClassifier
from sklearn.metrics import accuracy_score, mean_squared_error, roc_auc_score
from sklearn.model_selection import GridSearchCV, KFold, StratifiedKFold, train_test_split
from sklearn.model_selection import cross_val_predict, cross_val_score, cross_validate
d = pd.read_csv("plots.csv")
X, y, crop = d[["rain", "slope"]], d["blight"], d["crop"]
"""


def script(code, head=HEAD):
    return head.lstrip() + textwrap.dedent(code)


def outcomes(audit):
    """What the rerun showed at each line that it tested, or why it showed nothing."""
    tested = [score for score in audit.scores if score.blind]
    found = {(s.file, s.line, s.blind.reason or s.blind.outcome) for s in tested}
    return [outcome for *_, outcome in sorted(found)]


def test_unseeded_models_on_a_stratified_split_are_unchanged(py):
    code = """
    import statsmodels.formula.api as smf
    train, test = train_test_split(d, stratify=y)
    a, b = train[["rain", "slope"]], test[["rain", "slope"]]
    forest = RandomForestClassifier(10).fit(a, train.blight)
    print(roc_auc_score(test.blight, forest.predict_proba(b)[:, 1]))
    print(forest.score(b, test.blight))
    search = GridSearchCV(SGDClassifier(), {"alpha": [0.1, 1]}, cv=3).fit(a, train.blight)
    print((search.predict(b) == test.blight).mean())
    chance = smf.logit("blight ~ rain + soil", train).fit().predict(test)
    print(-np.mean(test.blight * np.log(chance) + (1 - test.blight) * np.log(1 - chance)))
    """
    assert outcomes(py(script(code), blind=600)) == ["unchanged"] * 4


def test_cross_validations_are_unchanged(py):
    code = """
    folds, forest = StratifiedKFold(3, shuffle=True, random_state=1), RandomForestClassifier(5)
    print(cross_val_score(forest, X, y, cv=folds).mean())
    print(cross_validate(forest, X, y, cv=folds, scoring=["roc_auc", "f1"], n_jobs=2))
    chance = cross_val_predict(forest, X, y, cv=folds, method="predict_proba")
    print(roc_auc_score(y, chance[:, 1]))
    tuned = GridSearchCV(SGDClassifier(), {"alpha": [0.1, 1]}, cv=2)
    print(cross_val_score(tuned, X, y, cv=folds, scoring="roc_auc").mean())
    for fitted, tested in folds.split(X, y):
        forest.fit(X.iloc[fitted], y.iloc[fitted])
        print(accuracy_score(y.iloc[tested], forest.predict(X.iloc[tested])))
    """
    assert outcomes(py(script(code), blind=600)) == ["unchanged"] * 5


def test_splits_that_are_stratified_by_hand_are_unchanged(py):
    code = """
    def evaluate(test):
        train = d.drop(test.index)
        model = LogisticRegression().fit(train[["rain", "slope"]], train.blight)
        return model.predict_proba(test[["rain", "slope"]])[:, 1]

    test = d.groupby("blight").sample(frac=0.3)
    print(roc_auc_score(test.blight, evaluate(test)))
    test = pd.concat([d[y == c].sample(frac=0.3) for c in (0, 1)])
    print(roc_auc_score(test.blight, evaluate(test)))
    rng, held = np.random.default_rng(), []
    for c in (0, 1):
        own = np.flatnonzero(y == c)
        rng.shuffle(own)
        held.extend(own[:40])
    test = d.iloc[held]
    print(roc_auc_score(test.blight, evaluate(test)))
    test = d.loc[np.concatenate([rng.choice(d.index[y == c], 40, replace=False) for c in (0, 1)])]
    print(roc_auc_score(test.blight, evaluate(test)))
    test = d.drop(pd.concat([part.sample(frac=0.7) for _, part in d.groupby("blight")]).index)
    print(roc_auc_score(test.blight, evaluate(test)))
    test = pd.concat([train_test_split(d[y == c])[1] for c in (0, 1)])
    print(roc_auc_score(test.blight, evaluate(test)))
    """
    assert outcomes(py(script(code), blind=600)) == ["unchanged"] * 6


def test_workers_are_unchanged(py):
    code = """
    import multiprocessing
    from joblib import Parallel, delayed

    def fit(fitted, tested):
        model = RandomForestRegressor(5).fit(X.iloc[fitted], crop.iloc[fitted])
        return model.predict(X.iloc[tested])

    def one(fitted, tested):
        return mean_squared_error(crop.iloc[tested], fit(fitted, tested))

    def other(fitted, tested):
        return np.mean(np.abs(crop.iloc[tested] - fit(fitted, tested)))

    folds = list(KFold(3, shuffle=True).split(X))
    with multiprocessing.get_context("fork").Pool(2) as pool:
        print(pool.starmap(other, folds))
    print(Parallel(2)(delayed(one)(*fold) for fold in folds))
    """
    assert outcomes(py(script(code), blind=600)) == ["unchanged"] * 2


def test_outcomes_are_shuffled_in_sources_of_any_format(py):
    code = """
    import csv
    import statsmodels.api as sm
    from sklearn import datasets

    def guess(features, outcome):
        a, b, known, held = train_test_split(features, outcome)
        return held, LinearRegression().fit(a, known).predict(b)

    table = np.loadtxt("later.csv", delimiter=",", skiprows=1, usecols=(2, 3, 5))
    print(mean_squared_error(*guess(table[:, :2], table[:, 2])))
    with open("abroad.csv") as file:
        rows = list(csv.DictReader(file))
    rain, crops = [[float(row["rain"])] for row in rows], [float(row["crop"]) for row in rows]
    print(mean_squared_error(*guess(rain, crops)))
    print(mean_squared_error(*guess(*datasets.load_diabetes(return_X_y=True, as_frame=True))))
    engel = sm.datasets.engel.load_pandas()
    print(mean_squared_error(*guess(engel.exog, engel.endog)))
    (a, known), (b, held) = [datasets.make_classification(200) for _ in range(2)]
    print(mean_squared_error(held, LinearRegression().fit(a, known).predict(b)))
    """
    assert outcomes(py(script(code), blind=600)) == ["unchanged"] * 5


def test_a_split_is_followed_from_a_script_into_a_notebook(study):
    split = """
    train, test = train_test_split(d, stratify=y)
    train.to_csv("train.csv", index=False)
    test.to_csv("test.csv", index=False)
    """
    model = """
    import pandas as pd
    from sklearn.ensemble import RandomForestClassifier
    train, test = pd.read_csv("train.csv"), pd.read_csv("test.csv")
    forest = RandomForestClassifier(5).fit(train[["rain", "slope"]], train.blight)
    print(forest.score(test[["rain", "slope"]], test.blight))
    """
    cell = {"cell_type": "code", "source": textwrap.dedent(model), "outputs": [], "metadata": {}}
    notebook = {"cells": [cell], "metadata": {"kernelspec": {"language": "python"}}, "nbformat": 4}
    files = {"1_split.py": script(split), "2_model.ipynb": json.dumps(notebook)}
    assert outcomes(study(files, blind=600)) == ["unchanged"]


def test_outcomes_are_shuffled_in_files_that_are_read_in_pieces(py):
    code = """
    def guess(features, outcome):
        a, b, known, held = train_test_split(features, outcome)
        return held, LinearRegression().fit(a, known).predict(b)

    table = pd.concat([chunk for chunk in pd.read_csv("later.csv", chunksize=30)])
    print(mean_squared_error(*guess(table[["rain"]], table.crop)))
    rain, crops = [], []
    for line in open("abroad.csv").readlines()[1:]:
        fields = line.split(",")
        rain.append([float(fields[2])])
        crops.append(float(fields[5]))
    print(mean_squared_error(*guess(rain, crops)))
    """
    assert outcomes(py(script(code), blind=600)) == ["unchanged"] * 2


OWN = """
Z = np.c_[np.ones(len(d)), (X.to_numpy() - [70, 8]) / [15, 3]]
Z_train, Z_test, y_train, y_test = train_test_split(Z, crop.to_numpy(), random_state=1)
"""


def test_models_that_the_trace_cannot_follow_are_unchanged(py):
    code = """
    class Ridge:
        def fit(self, A, b):
            self.w = np.linalg.solve(A.T @ A + np.eye(3), A.T @ b)
            return self
        def predict(self, A):
            return A @ self.w
    print(mean_squared_error(y_test, Ridge().fit(Z_train, y_train).predict(Z_test)))
    w = np.random.normal(size=3)
    for _ in range(200):
        w -= 0.1 * Z_train.T @ (Z_train @ w - y_train) / len(y_train)
    print("test error", np.mean((Z_test @ w - y_test) ** 2))
    """
    assert outcomes(py(script(code, HEAD + OWN), blind=600, whole=False)) == ["unchanged"] * 2


def test_a_fold_does_not_depend_on_how_much_the_one_before_it_drew(py):
    code = """
    class Drawing(LinearRegression):
        def fit(self, A, b):
            np.random.random(int(np.abs(np.diff(b)).sum()))
            return super().fit(A, b + np.random.normal(size=len(b)))
    folds, b = KFold(3, shuffle=True, random_state=1), crop.to_numpy()
    print(cross_val_score(Drawing(), Z, b, cv=folds).mean())
    rng = np.random.default_rng(1)
    for fitted, tested in folds.split(Z):
        w = np.zeros(3)
        for epoch in range(40 + int(np.abs(np.diff(b[fitted])).sum()) % 50):
            batch = fitted[rng.integers(len(fitted), size=20)]
            w = w - 0.005 * Z[batch].T @ (Z[batch] @ w - b[batch])
        print("test error", mean_squared_error(b[tested], Z[tested] @ w))
    """
    assert outcomes(py(script(code, HEAD + OWN), blind=600, whole=False)) == ["unchanged"] * 2


def test_a_model_that_is_seeded_by_the_clock_is_undecided(py):
    code = """
    import time
    forest = RandomForestRegressor(5, random_state=time.time_ns() % 2**32).fit(Z_train, y_train)
    print(mean_squared_error(y_test, forest.predict(Z_test)))
    """
    audit = py(script(code, HEAD + OWN), blind=600)
    assert outcomes(audit) == ["Its model's settings or seed change from run to run by themselves."]


def test_a_class_that_remembers_its_earlier_fits_is_caught(py):
    code = """
    class Line:
        w = np.zeros(2)
        def fit(self, A, b):
            self.w = (self.w + np.linalg.lstsq(A, b, rcond=None)[0]) / 2
        def predict(self, A):
            return A @ self.w
    A, b, line = X.to_numpy(), crop.to_numpy(), Line()
    for fitted, tested in KFold(3, shuffle=True, random_state=1).split(A):
        line.fit(A[fitted], b[fitted])
        guess = line.predict(A[tested])
        print(mean_squared_error(b[tested], guess))  #> held-out-outcomes-used error
    """
    assert outcomes(py(script(code), blind=600, whole=False)) == ["changed"]


def test_what_is_learned_from_test_outcomes_by_hand_is_caught(py):
    code = """
    w, best = np.zeros(3), np.inf
    for _ in range(500):
        w = w - 0.05 * Z_train.T @ (Z_train @ w - y_train) / len(y_train)
        loss = np.linalg.norm(Z_test @ w - y_test)
        if loss > best - 0.01:
            break
        best = loss
    print("test error", mean_squared_error(y_test, Z_test @ w))  #> held-out-outcomes-used error
    guess = LinearRegression().fit(Z_train, y_train).predict(Z_test)
    print(mean_squared_error(y_test, guess))
    slope = float(np.linalg.lstsq(guess[:, None], y_test, rcond=None)[0][0])
    print(mean_squared_error(y_test, guess * slope))  #> held-out-outcomes-used error
    """
    audit = py(script(code, HEAD + OWN), blind=600, whole=False)
    assert outcomes(audit)[-3:] == ["changed", "unchanged", "changed"]


def test_a_polars_table_is_shuffled_whether_it_is_read_or_scanned(py):
    head = "import polars as pl\nfrom sklearn.linear_model import LinearRegression\n"
    code = """
    for d in [pl.read_csv("plots.csv"), pl.scan_csv("plots.csv").drop_nulls().collect()]:
        a, b = d.head(d.height - 40), d.tail(40)
        model = LinearRegression().fit(a.select("rain", "slope"), a["crop"])
        b = b.with_columns(p=model.predict(b.select("rain", "slope")))
        print(b.select(((pl.col("p") - pl.col("crop")) ** 2).mean()))
    """
    assert outcomes(py(script(code, head), blind=600)) == ["unchanged"]


def test_outcomes_that_serve_other_rows_as_a_baseline_stay_in_place(py):
    code = """
    d["field"] = np.arange(300) // 10
    first = d[::10][["field", "crop"]].rename(columns={"crop": "first"})
    d = d.merge(first, on="field")
    X, gain = d[["rain", "first"]], d.crop - d["first"]
    print(LinearRegression().fit(X[:200], gain[:200]).score(X[200:], gain[200:]))
    """
    assert outcomes(py(script(code), blind=600)) == ["unchanged"]
