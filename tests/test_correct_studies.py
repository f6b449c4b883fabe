"""Whole correct studies, in which no rule may find a fault."""

from textwrap import dedent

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


def test_a_naive_guess_in_a_long_table_of_predictions(r):
    audit = r("""
        library(data.table)
        d <- fread("plots.csv")
        m <- lm(crop ~ rain, d[1:200])
        wide <- d[201:300, .(crop, naive = rain / 2)]
        wide$model <- predict(m, d[201:300])
        print(melt(wide, "crop")[, mean((crop - value)^2), by = variable])
    """)
    assert audit.verdict == "clean"


def test_forecasts_from_lags_that_are_averaged_by_period(py):
    audit = py("""
        import pandas as pd
        from sklearn.linear_model import LinearRegression
        d = pd.read_csv("plots.csv")[["plot", "crop"]]
        d = d.assign(before=d.crop.shift()).dropna()
        model = LinearRegression().fit(d[["before"]][:200], d.crop[:200])
        new = d[200:].assign(guess=model.predict(d[["before"]][200:]))
        means = new.groupby("plot")[["guess", "crop"]].mean()
        print("test MSE", ((means.guess - means.crop) ** 2).mean())
    """)
    assert audit.verdict == "clean"


def test_saved_folds_of_one_candidate_where_the_outcome_has_its_own_file(r):
    r("""
        set.seed(1)
        d <- cbind(read.csv("plots.csv")["rain"], read.csv("abroad.csv")["crop"])
        how <- caret::trainControl("cv", 4, savePredictions = "final")
        m <- caret::train(crop ~ rain, d, "lm", trControl = how)
        print(cor(m$pred$pred, m$pred$obs))
    """)
