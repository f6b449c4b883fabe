"""Of very many folds that are alike, only some are recorded."""

import pytest

from replaudit.provenance.events import Gap, Untraced

PRELUDE = """
    from sklearn.dummy import DummyRegressor as Mean
    from sklearn.metrics import mean_squared_error
    from sklearn.model_selection import GridSearchCV, LeaveOneOut
    from sklearn.model_selection import cross_val_predict, cross_val_score

    loss = "neg_mean_squared_error"
    pd.DataFrame({"x": np.arange(150), "y": np.arange(150) % 7}).to_csv("long.csv", index=False)
    d = pd.read_csv("long.csv")
    X, y = d[["x"]], d.y
"""

STUDIES = {
    "scores": "cross_val_score(Mean(), X, y, cv=LeaveOneOut(), scoring=loss)",
    "predictions": "mean_squared_error(y, cross_val_predict(Mean(), X, y, cv=LeaveOneOut()))",
    "search": """
        grid = {"strategy": ["mean", "median"]}
        GridSearchCV(Mean(), grid, cv=LeaveOneOut(), scoring=loss, refit=False).fit(X, y)
    """,
    "late copy": """
        e = d.iloc[[*range(150), 127]]
        cross_val_score(Mean(), e[["x"]], e.y, cv=LeaveOneOut(), scoring=loss)
    """,
    "own folds": """
        folds = list(LeaveOneOut().split(X))
        folds[127] = np.arange(150), folds[127][1]
        cross_val_score(Mean(), X, y, cv=folds, scoring=loss)
    """,
}


@pytest.fixture(scope="module")
def outcome(run_studies):
    return run_studies(STUDIES, PRELUDE, allowance=0)


@pytest.mark.parametrize(
    ("name", "traced", "total"),
    [("scores", 104, 150), ("predictions", 104, 150), ("search", 114, 300)],
)
def test_the_first_folds_stand_for_the_rest_with_some_up_to_the_last(outcome, name, traced, total):
    study = outcome(name)
    (run,) = study.events(Untraced)
    assert (run.traced, run.total, len(study.fits)) == (traced, total, traced)
    assert study.fits[-1].passes[-1][1] == total
    assert study.recording.numbers(study.fits[-1].outcome) == list(range(1, 150))
    assert study.events(Gap) == []


def test_pooled_predictions_are_judged_by_those_that_were_recorded(outcome):
    assert outcome("predictions").scores == [("mse", 104, 0, 0)]


@pytest.mark.parametrize(("name", "overlaps"), [("late copy", 2), ("own folds", 1)])
def test_folds_that_may_differ_are_all_recorded(outcome, name, overlaps):
    study = outcome(name)
    assert study.events(Untraced) == []
    assert sum(scoring.in_fit for scoring in study.scorings) == overlaps
