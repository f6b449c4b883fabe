"""Python studies that make their own data, which a blind rerun shuffles as they get their ids."""

from textwrap import dedent

HEAD = """\
import numpy as np, pandas as pd
from sklearn.linear_model import LinearRegression
from sklearn.metrics import mean_squared_error
from sklearn.model_selection import train_test_split
rng = np.random.default_rng()
def simulate():
    X = rng.normal(size=(120, 2))
    return X, X @ [1, 2] + rng.normal(size=120)
def guess(a, b, known, held):
    return held, LinearRegression().fit(a, known).predict(b)
"""


def outcomes(audit):
    return [score.blind.reason or score.blind.outcome for score in audit.scores if score.blind]


def test_simulated_outcomes_are_shuffled(py):
    code = """
    print(mean_squared_error(*guess(*train_test_split(*simulate()))))
    X, y = simulate()
    rows = rng.permutation(120)
    print(mean_squared_error(*guess(X[rows[30:]], X[rows[:30]], y[rows[30:]], y[rows[:30]])))
    x = rng.normal(size=120)
    y = 2 * x + rng.normal(size=120)
    d = pd.DataFrame({"x": x, "y": y})
    print(mean_squared_error(*guess(d[["x"]][:90], d[["x"]][90:], d.y[:90], y[90:])))
    d = pd.DataFrame(rng.normal(size=(120, 3)), columns=["a", "b", "y"])
    print(mean_squared_error(*guess(*train_test_split(d[["a", "b"]], d.y))))
    """
    assert outcomes(py(HEAD + dedent(code), blind=600)) == ["unchanged"] * 4


def test_features_may_be_drawn_from_the_outcome_but_a_model_may_not_see_it(py):
    code = """
    d = pd.DataFrame({"y": rng.integers(0, 2, 120)})
    d["x"] = [rng.normal(3 if each else 0) for each in d.y.to_numpy().tobytes()[::8]]
    print(mean_squared_error(*guess(*train_test_split(d[["x"]], d.y))))
    a, b, known, held = train_test_split(*simulate())
    made = guess(a, b, known, held)[1]
    slope = float(np.linalg.lstsq(made[:, None], held, rcond=None)[0][0])
    print(mean_squared_error(held, made * slope))  #> held-out-outcomes-used error
    """
    first, second = outcomes(py(HEAD + dedent(code), blind=600, whole=False))
    assert "made the outcomes itself" in first
    assert second == "changed"
