"""Oversampling that is written by hand. The trace must count the copies that a split parts."""

import pytest

PRELUDE = """
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import KFold, train_test_split
    from sklearn.utils import resample
    rng = np.random.default_rng(0)

    def split_and_score(X, y):
        a, b, fitted, actual = train_test_split(np.asarray(X), np.asarray(y), random_state=0)
        LogisticRegression().fit(a, fitted).score(b, actual)
        return int(np.isin(b[:, 0].round(), a[:, 0].round()).sum())
"""

START = "X, y = df[['row', 'x']].values, df.won.values; few = X[y == 1]\n"
NOISY = "few + rng.normal(0, 0.01, few.shape)"

BEFORE_THE_SPLIT = [
    "u = pd.concat([df, resample(df[df.won == 1], random_state=0)]); X, y = u[['row', 'x']], u.won",
    "u = df.groupby('won').sample(50, replace=True, random_state=0); X, y = u[['row', 'x']], u.won",
    "X, y = np.vstack([X, np.repeat(few, 2, axis=0)]), np.append(y, np.ones(2 * len(few)))",
    f"X, y = np.vstack([X, {NOISY}]), np.r_[y, [1] * len(few)]",
]

OTHERS = {
    "after": f"""{START}few = X[:40][y[:40] == 1]
more, labels = np.vstack([X[:40], {NOISY}]), np.r_[y[:40], np.ones(len(few))]
LogisticRegression().fit(more, labels).score(X[40:], y[40:])""",
    "filled": f"""{START}df["p"] = np.nan
for a, b in KFold(3).split(X):
    df.loc[b, "p"] = LogisticRegression().fit(X[a], y[a]).predict(X[b])
(df.p == df.won).mean()""",
}


@pytest.fixture(scope="module")
def outcome(run_studies):
    studies = {each: f"{START}{each}\nreturn split_and_score(X, y)" for each in BEFORE_THE_SPLIT}
    return run_studies(studies | OTHERS, PRELUDE)


def test_copies_of_the_fitted_rows_leave_the_others_held_out(outcome):
    assert outcome("after").scores == [("accuracy", 20, 0, 0)]
    assert outcome("after").recording.gaps == []


def test_a_column_of_missing_values_takes_the_predictions_that_fill_it(outcome):
    assert outcome("filled").scores == [("accuracy", 60, 0, 0)]


@pytest.mark.parametrize("study", BEFORE_THE_SPLIT)
def test_copies_on_both_sides_of_a_split_are_in_the_fit(outcome, study):
    (scoring,) = outcome(study).scorings
    assert scoring.in_fit == outcome(study).value > 0
