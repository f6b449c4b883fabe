"""Ordinary Python that must be left alone, and faults that hide in it."""

from textwrap import dedent

import numpy as np

HEAD = """\
import numpy as np, pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.linear_model import LassoCV, Ridge, SGDRegressor
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
df, xs = pd.read_csv("plots.csv"), ["rain", "slope"]
train, test = train_test_split(df, random_state=1)
"""
# A package that is not the study's, so that its code is out of sight.
LIBRARY = """\
import types
library = types.ModuleType("library")
exec(compile('''
def centre(x): return x - x.mean()
def judge(t): return float((t.guess - t.crop).abs().mean())
''', "<library>", "exec"), vars(library))
"""


def test_correct_studies_are_clean(py):
    code = """
    from sklearn.frozen import FrozenEstimator
    model = Ridge().fit(train[xs].values, train.crop)
    whole = make_pipeline(FunctionTransformer(np.asarray), FrozenEstimator(model))
    print("test", whole.fit(test[xs], test.crop).score(test[xs], test.crop))

    learner, rng = SGDRegressor(random_state=0), np.random.default_rng(0)
    for epoch in range(12):
        order = rng.permutation(len(train))
        learner.partial_fit(train[xs].values[order] / 100, train.crop.values[order])
    for repeat in range(10):
        mixed = train.sample(frac=1, random_state=repeat)
        print(LassoCV(cv=2, alphas=[0.1, 1]).fit(mixed[xs], mixed.crop).coef_)

    class Pick(TransformerMixin, BaseEstimator):
        def fit(self, X, y=None):
            self.scale_ = 2 ** 0.5 * len(xs)
            return self
        def transform(self, X):
            print(X[xs].mean())
            return X[xs] * self.scale_
    print(cross_val_score(make_pipeline(Pick(), Ridge()), df, df.crop, cv=2))
    print(cross_val_score(Ridge(), make_pipeline(Pick()).fit_transform(df), df.crop, cv=2))

    means = {soil: part.crop.mean() for soil, part in train.groupby("soil")}
    a, b = (part.soil.map(means).to_frame() for part in (train, test))
    print(Ridge().fit(a, train.crop).score(b, test.crop))

    counts, edges = np.histogram(df.rain)
    slope, level = np.polyfit(edges[1:], counts, 1)
    print(np.sum((counts - (slope * edges[1:] + level)) ** 2))
    print(cross_val_score(Ridge(), sum(df[x] for x in xs).to_frame(), df.crop, cv=2))

    for column in (0, 1):
        shuffled = test[xs].values.copy()
        rng.shuffle(shuffled[:, column])
        print(model.score(shuffled, test.crop))

    class Experiment:
        def __init__(self, twice=False):
            self.twice = twice
            self.done = False
        def train(self):
            if self.twice:
                Ridge().fit(train[xs], train.crop)
            self.model = Ridge().fit(train[xs], train.crop)
            self.done = True
        def report(self):
            if not self.done:
                self.train()
    experiment = Experiment()
    experiment.train()
    experiment.report()
    """
    assert py(HEAD + dedent(code)).verdict == "clean"


def test_a_choice_does_not_outlive_the_name_that_held_it(py):
    code = """
    for half in (0, 1):
        own = df[df["plot"] % 2 == half]
        tried = {a: cross_val_score(Ridge(a), own[xs], own.crop, cv=2).mean() for a in (0.1, 9)}
        model = Ridge(max(tried, key=tried.get)).fit(own[xs], own.crop)
    for half in (0, 1):
        model = Ridge().fit(train[xs], train.fire)
        df["risk"] = model.predict(df[xs])
    for half in (0, 1):
        inside = df["plot"] % 2 == half
        other = Ridge().fit(df[xs][inside], df.crop[inside])
        print(other.score(df[xs][~inside], df.crop[~inside]))
    """
    py(HEAD + dedent(code))


def test_leaks_are_found_in_dicts_own_steps_and_earlier_models(py):
    code = """
    means = {soil: df.crop[df.soil == soil].mean() for soil in df.soil.unique()}
    X = df.soil.map(means).to_frame()
    print(cross_val_score(Ridge(), X, df.crop, cv=2))  #> leaky-preprocessing error
    means = {soil: part.crop.median() for soil, part in df.groupby("soil")}
    X = pd.DataFrame({"typical": [means[soil] for soil in df.soil]})
    print(cross_val_score(Ridge(), X, df.crop, cv=2))  #> leaky-preprocessing error

    X = make_pipeline(FunctionTransformer(lambda X: X / X.max() + 1)).fit_transform(df[xs])
    print(cross_val_score(Ridge(), X, df.crop, cv=2))  #> leaky-preprocessing warning

    X = df[xs].assign(first=Ridge().fit(df[xs], df.crop).predict(df[xs]))
    print(cross_val_score(Ridge(), X, df.crop, cv=2))  #> leaky-preprocessing error
    """
    py(HEAD + dedent(code))


def test_what_is_out_of_sight_is_not_called_clean(py):
    code = """
    apart = [part.assign(z=library.centre(part.rain)) for part in (train, test)]
    print(Ridge().fit(apart[0][["z"]], train.crop).score(apart[1][["z"]], test.crop))
    df["z"] = library.centre(df.rain)  # gap
    print(cross_val_score(Ridge(), df[["z"]], df.crop, cv=2))

    x, y = library.centre(df.rain.values), library.centre(df.crop.values)
    slope, level = np.polyfit(x[:200], y[:200], 1)
    print(np.mean((level + slope * x[150:] - y[150:]) ** 2))  # gap

    class Extra:
        def __init__(self):
            self.wanted = False
        def run(self):
            if self.wanted:  # gap
                Ridge().fit(df[xs], df.crop)
    Extra().run()

    seen = train.assign(guess=Ridge().fit(train[xs], train.crop).predict(train[xs]))
    print("test error", library.judge(seen))  #> in-sample-score error
    """
    source = HEAD + LIBRARY + dedent(code)
    lines = [n for n, line in enumerate(source.splitlines(), 1) if line.endswith("# gap")]
    assert sorted(gap.line for gap in py(source, whole=False).gaps) == lines


def test_only_a_model_that_draws_is_unseeded_inside_a_cross_validation(py):
    code = """
    from sklearn.ensemble import RandomForestRegressor as Forest
    Ridge().fit(train[xs], train.crop).score(test[xs], test.crop)
    cross_val_score(Ridge(), df[xs], df.crop, cv=2)
    cross_val_score(Forest(2, random_state=0), df[xs], df.crop, cv=2)
    cross_val_score(Forest(2), df[xs], df.crop, cv=2)
    """
    source = HEAD + dedent(code)
    (note,) = [each for each in py(source).findings if each.rule == "unseeded-result"]
    assert note.line == len(source.splitlines())


def places(spots, towns, rng):
    values = 4 * rng.normal(size=36)[towns] + rng.normal(size=len(towns))
    rows = zip(spots, towns, values, rng.normal(size=len(towns)) / 9, strict=True)
    lines = (f"{y:f},{x:f},T{town},{value:f},{size:f}" for (y, x), town, value, size in rows)
    return "\n".join(["lat,lon,town,value,size", *lines])


def test_an_area_is_no_subject_of_a_model_of_coordinates_but_a_station_is(study):
    code = """
    d = pd.read_csv("houses.csv")
    print(cross_val_score(Ridge(), d[["lat", "lon", "size"]], d.value, cv=2))
    d = pd.read_csv("gauges.csv")
    print(cross_val_score(Ridge(), d[["lat", "lon", "size"]], d.value))  #> group-leakage warning
    """
    rng = np.random.default_rng(1)
    spots = rng.uniform(0, 6, (900, 2))
    towns = spots.astype(int) @ [6, 1]
    stations = rng.uniform(0, 6, (36, 2))[towns]
    files = {"houses.csv": places(spots, towns, rng), "gauges.csv": places(stations, towns, rng)}
    study({"study.py": HEAD + dedent(code), **files})
