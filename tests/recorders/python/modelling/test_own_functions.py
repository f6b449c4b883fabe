"""Models that are plain functions. Each is fitted to rows 1 to 45, and scored on 41 to 60."""

from textwrap import dedent

import pytest

from replaudit.provenance.events import Gap, Learn

PRELUDE = """
    def cost(X, y, w):
        return np.mean((X @ w - y) ** 2)

    def gradient(X, y, w):
        return X.T @ (X @ w - y) / len(y)

    def descend(X, y, w, steps=3):
        costs = []
        for _ in range(steps):
            w = w - 0.1 * gradient(X, y, w)
            costs.append(cost(X, y, w))
        return w, costs

    def solve(X, y):
        return np.linalg.inv(X.T.dot(X)).dot(X.T).dot(y)

    def with_ones(X):
        return np.c_[np.ones(len(X)), X]

    def by_columns(X, y):
        w, b = np.zeros((X.shape[0], 1)), 0.0
        for _ in range(3):
            error = 1 / (1 + np.exp(-(np.dot(w.T, X) + b))) - y
            w, b = w - 0.1 * np.dot(X, error.T), b - 0.1 * error.sum()
        return {"w": w, "b": b}

    def classify(found, X):
        chance = 1 / (1 + np.exp(-(np.dot(found["w"].T, X) + found["b"])))
        return (chance > 0.5).astype(int)

    def classify_each(found, X):
        chance, classes = np.dot(found["w"].T, X), np.zeros((1, X.shape[1]))
        for at in range(X.shape[1]):
            if chance[0, at] > 0:
                classes[0, at] = 1
            else:
                classes[0, at] = 0
        return classes

    def row_by_row(X, y):
        w = np.zeros(X.shape[1])
        for at in range(len(y)):
            w += 0.01 * (y[at] - X[at].dot(w)) * X[at]
        return w

    def nearest(X, y, row, k=3):
        return np.mean(y[np.argsort(((X - row) ** 2).sum(axis=1))[:k]])

    def all_nearest(X, y, new):
        return np.array([nearest(X, y, row) for row in new])

    def grow(X, y, depth=2):
        left = X[:, 0] < np.median(X[:, 0])
        if not depth or left.all() or not left.any():
            return {"value": float(y.mean())}
        sides = [grow(X[side], y[side], depth - 1) for side in (left, ~left)]
        return {"cut": float(np.median(X[:, 0])), "sides": sides}

    def walk(tree, row):
        if "value" in tree:
            return tree["value"]
        return walk(tree["sides"][0 if row[0] < tree["cut"] else 1], row)

    def walk_all(tree, X):
        return [walk(tree, row) for row in X]

    def without_last(X, y):
        return solve(X[:-10], y[:-10])

    def first_rows(X, y):
        head = X[:-10]
        return np.linalg.inv(head.T @ head) @ head.T @ y[:-10]

    def all_but(X, y, at):
        rest = np.delete(X, at, 0)
        return np.linalg.solve(rest.T @ rest, rest.T @ np.delete(y, at))

    def hit_rate(X, y, new, actual):
        closest = [np.argmin(np.linalg.norm(X - row, axis=1)) for row in new]
        return sum(int(y[at]) == label for at, label in zip(closest, actual)) / len(actual)

    def describe(X, y):
        return {"width": X.shape[1], "classes": sorted(set(y.tolist()))}

    def by_rule(X, facts):
        return np.array([facts["classes"][int(row[0] > 0)] for row in X])

    def in_batches(X, y, at, size=5):
        w = np.zeros(X.shape[1])
        for _ in range(6):
            for start in range(0, len(at), size):
                batch = at[start : start + size]
                w = w - 0.01 * X[batch].T @ (X[batch] @ w - y[batch])
        return w

    def first_in_batches(X, y):
        return in_batches(X, y, np.arange(45))

    def split_in_batches(X, y):
        watched = y[45:]
        return in_batches(X[:45], y[:45], np.arange(45))

    def watched_in_batches(X, y):
        watched = y[45:]
        return in_batches(X, y, np.arange(45))

    def all_in_batches(X, y):
        return in_batches(X, y, np.arange(60), 7)

    def rate(X, y):
        return X.T @ y
"""

START = """
X, y = df[["x", "z"]].values, df.won.values
a, b, new, actual = X[:45], y[:45], X[40:], y[40:]
"""

MODELS = [
    "w, _ = descend(a, b, np.zeros(2)); np.mean((new @ w - actual) ** 2)",
    "w, _ = descend(a, b, np.zeros(2)); cost(new, actual, w)",
    "np.mean((with_ones(new).dot(solve(with_ones(a), b)) - actual) ** 2)",
    "np.mean(np.abs(classify(by_columns(a.T, b), new.T) - actual))",
    "np.mean((all_nearest(a, b, new) - actual) ** 2)",
    "np.mean(np.abs(classify_each(by_columns(a.T, b), new.T) - actual))",
    "np.mean((new @ row_by_row(a, b) > 0.5) == actual)",
    "hit_rate(a, b, new, actual)",
    "np.mean((np.array(walk_all(grow(a, b), new)) - actual) ** 2)",
]
ROW_BY_ROW = [
    "np.mean((np.array([nearest(a, b, row) for row in X[45:]]) - y[45:]) ** 2)",
    "tree = grow(a, b); np.mean((np.array([walk(tree, row) for row in X[45:]]) - y[45:]) ** 2)",
]
NO_MODELS = [
    "X[:, np.argsort(rate(X, y))[-1:]]",
    "w = first_rows(X, y); np.mean((X[-10:] @ w - y[-10:]) ** 2)",
    "p = X @ first_rows(X, y); np.mean((p[-10:] - y[-10:]) ** 2)",
    "p = np.array([(X @ all_but(X, y, at))[at] for at in range(60)]); np.mean((p - y) ** 2)",
    "np.mean((all_nearest(X, y, X) - y) ** 2)",
    "np.mean(by_rule(X, describe(X, y)) == y)",
    "p = X @ first_in_batches(X, y); np.mean((p[45:] - y[45:]) ** 2)",
    "p = X @ split_in_batches(X, y); np.mean((p[45:] - y[45:]) ** 2)",
    "p = X @ watched_in_batches(X, y); np.mean((p[45:] - y[45:]) ** 2)",
    """
    w = np.zeros(2)
    for start in (0, 20, 40):
        w, _ = descend(X[start : start + 20], y[start : start + 20], w)
    """,
    "w = -0.1 * gradient(X[:20], y[:20], np.zeros(2)); cost(X[20:], y[20:], w)",
]
OTHERS = {
    "scaled": """
        X = (X - X.mean(axis=0)) / X.std(axis=0)
        np.mean((X[45:] @ solve(X[:45], y[:45]) - y[45:]) ** 2)
    """,
    "no function": """
        w = np.zeros(2)
        for at in range(45):
            w += 0.01 * (b[at] - a[at].dot(w)) * a[at]
        np.mean((new @ w - actual) ** 2)
    """,
    "two outcomes": """
        X, y = df[["x", "z", "year"]].values, df[["won", "spend"]].values
        np.mean((X[40:] @ solve(X[:45], y[:45]) - y[40:]) ** 2)
    """,
    "few first": "hit_rate(X[:10], y[:10], new, actual)",
    "own rows": "np.mean((X @ solve(X, y) - y) ** 2)",
    "own rows in batches": "np.mean((X @ all_in_batches(X, y) - y) ** 2)",
    "own rows of a tree": "np.mean((np.array(walk_all(grow(X, y), X)) - y) ** 2)",
    "optimised": """
        from scipy.optimize import minimize
        from sklearn.metrics import mean_squared_error
        found = minimize(lambda w: ((a @ w - b) ** 2).sum(), np.zeros(2))
        mean_squared_error(actual, new @ found.x)
    """,
    "inner part": "np.mean((X[-10:] @ without_last(X, y) - y[-10:]) ** 2)",
    "trained on": """
        w = solve(a, b)
        w = w - 0.1 * (new.T @ actual)
        np.mean((new @ w - actual) ** 2)
    """,
}


@pytest.fixture(scope="module")
def outcome(run_studies):
    studies = {**{code: code for code in [*MODELS, *ROW_BY_ROW, *NO_MODELS]}, **OTHERS}
    return run_studies({name: START + dedent(code) for name, code in studies.items()}, PRELUDE)


@pytest.mark.parametrize("study", NO_MODELS)
def test_no_fit_is_claimed_where_its_rows_are_not_certain(outcome, study):
    assert not outcome(study).fits


def test_weights_that_no_function_gave_leave_a_score_of_lost_predictions(outcome):
    assert outcome("no function").scores == [("mse", 20, None, None)]


def test_weights_that_are_trained_further_are_not_the_fit_s(outcome):
    assert not any(scoring.fits for scoring in outcome("trained on").scorings)


@pytest.mark.parametrize("study", MODELS)
def test_the_rows_that_went_in_and_out_are_known(outcome, study):
    assert [fit.rows for fit in outcome(study).fits] == [45]
    assert [score[1:] for score in outcome(study).scores] == [(20, 5, 0)]


@pytest.mark.parametrize("study", ROW_BY_ROW)
def test_single_rows_are_predicted_by_one_fit(outcome, study):
    assert [fit.rows for fit in outcome(study).fits] == [45]
    assert outcome(study).scores == [("mse", 15, 0, 0)]


def test_a_function_may_fit_several_outcomes_at_once(outcome):
    assert outcome("two outcomes").scores == [("mse", 20, 5, 0)] * 2


def test_weights_from_an_optimiser_are_no_benchmark(outcome):
    assert outcome("optimised").scorings[-1].score.predictions.lost


@pytest.mark.parametrize("study", ["own rows", "own rows in batches", "own rows of a tree"])
def test_a_function_that_keeps_every_row_is_scored_in_sample(outcome, study):
    assert outcome(study).scores == [("mse", 60, 60, 0)]


def test_a_small_first_table_is_not_taken_for_the_test_rows(outcome):
    assert not outcome("few first").fits
    (gap,) = outcome("few first").events(Gap)
    assert "which of its two tables" in gap.message


def test_the_innermost_function_says_which_rows_were_fitted(outcome):
    assert outcome("inner part").scores == [("mse", 10, 0, 0)]


def test_a_step_before_the_split_reaches_the_fit(outcome):
    (fit,) = outcome("scaled").fits
    assert (
        set(fit.features.learned) == {step.id for step in outcome("scaled").events(Learn)} != set()
    )
