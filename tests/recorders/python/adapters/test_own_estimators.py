"""The study's own estimator classes. Each is fitted to rows 1 to 45, and scored on 41 to 60."""

import pytest

PRELUDE = """
    from sklearn.base import BaseEstimator, RegressorMixin
    from sklearn.linear_model import LinearRegression
    from sklearn.metrics import mean_squared_error
    from sklearn.utils import check_array, check_X_y, column_or_1d
    from sklearn.utils.validation import validate_data

    class Wrapper(RegressorMixin, BaseEstimator):
        def fit(self, X, y):
            X, y = check_X_y(X, y)
            self.inner_ = LinearRegression().fit(X, column_or_1d(y))
            return self
        def predict(self, X):
            return self.inner_.predict(check_array(X))

    class Halves(RegressorMixin, BaseEstimator):
        def fit(self, X, y):
            X, y = validate_data(self, X, y)
            self.parts_ = [LinearRegression().fit(X[k::2], y[k::2]) for k in (0, 1)]
            return self
        def predict(self, X):
            return np.mean([part.predict(X) for part in self.parts_], axis=0)

    class Descent:
        def train(self, X, y):
            self.w, self.losses = np.zeros(X.shape[1]), []
            for _ in range(3):
                self.w -= 0.01 * X.T @ (self.predict(X) - y)
                self.losses.append(mean_squared_error(y, self.predict(X)))
            return self
        def predict(self, X):
            return X @ self.w

    class OfTable:
        def fit(self, table):
            self.inner = LinearRegression().fit(table[["x"]], table.won)
            return self
        def predict(self, table):
            return self.inner.predict(table[["x"]])

    class ByRegion:
        def fit(self, table):
            self.means = table.groupby("region").won.mean()
            return self
        def predict(self, table):
            return table.region.map(self.means)

    class Nearest:
        def fit(self, X, y):
            self.X, self.y = X, y
            return self
        def predict_row(self, row):
            return self.y[np.argmin(((self.X - row) ** 2).sum(axis=1))]
        def predict(self, X):
            return np.array([self.predict_row(row) for row in X])
"""

START = """
X, y = df[["x", "z"]].values.round(), df.won.values
a, b, new, actual = X[:45], y[:45], X[40:], y[40:]
"""

STUDIES = [
    "mean_squared_error(actual, Wrapper().fit(a.astype(object), list(b)).predict(new))",
    "Wrapper().fit(a, b).score(new, actual)",
    "mean_squared_error(actual, Halves().fit(a, b).predict(new))",
    "mean_squared_error(actual, OfTable().fit(df[:45]).predict(df[40:]))",
    "Halves().fit(a, b).score(new, actual)",
    "mean_squared_error(actual, Descent().train(a, b).predict(new))",
    "m = Descent().train(new, actual).train(a, b); mean_squared_error(actual, m.predict(new))",
    "mean_squared_error(actual, Nearest().fit(a, b).predict(new))",
    "m = Nearest().fit(a, b); mean_squared_error(actual, [m.predict_row(row) for row in new])",
]
UNKNOWN = "mean_squared_error(actual, ByRegion().fit(df).predict(df[40:]))"


@pytest.fixture(scope="module")
def outcome(run_studies):
    return run_studies({study: START + study for study in [*STUDIES, UNKNOWN]}, PRELUDE)


def test_only_a_model_whose_outcome_is_not_known_leaves_a_gap(outcome):
    (gap,) = outcome(UNKNOWN).recording.gaps
    assert "ByRegion.fit(), whose outcome is not known" in gap


@pytest.mark.parametrize("study", STUDIES)
def test_the_one_score_has_the_rows_that_were_fitted(outcome, study):
    assert [score[1:] for score in outcome(study).scores] == [(20, 5, 0)]


HOLDING = """
    class Holding:
        def fit(self, X, y):
            self.w = np.linalg.solve(X[:45].T @ X[:45], X[:45].T @ y[:45])
            return self
        def predict(self, X):
            return X @ self.w

    class Splitting(Holding):
        def fit(self, X, y):
            from sklearn.model_selection import train_test_split
            a, self.new, b, self.actual = train_test_split(X, y)
            self.w = np.linalg.solve(a.T @ a, a.T @ b)
            return self
"""


def test_a_class_that_holds_rows_out_itself_is_not_said_to_have_fitted_them(run_studies):
    studies = {
        "tail": "mean_squared_error(y[45:], Holding().fit(X, y).predict(X[45:]))",
        "split": "m = Splitting().fit(X, y); mean_squared_error(m.actual, m.predict(m.new))",
        "outside": "mean_squared_error(y[50:], Holding().fit(X[:50], y[:50]).predict(X[50:]))",
        "inside": "mean_squared_error(y[:20], Holding().fit(X, y).predict(X[:20]))",
    }
    outcome = run_studies({name: START + code for name, code in studies.items()}, PRELUDE + HOLDING)
    in_fit = {name: [score[2] for score in outcome(name).scores] for name in studies}
    assert in_fit == {"tail": [None], "split": [None], "outside": [0], "inside": [20]}
    gaps = outcome("tail").recording.gaps
    assert len(gaps) == 2
    assert all("may hold out some of its rows" in gap for gap in gaps)
