import pytest

from replaudit.provenance.earlier_models import earlier_models


def steps(trace, outcome, features):
    """The model and the rows of each step behind a fit."""
    model = trace.fit(outcome, features)
    return [
        (step.step, trace.numbers(trace.provenance.index.row_set(step.data)))
        for step in earlier_models(trace.provenance, model)
    ]


def test_plain_features_have_no_model_behind_them(trace, data):
    assert steps(trace, data["y"], data["x"]) == []


@pytest.mark.parametrize(("rows", "numbers"), [("1-4", [1, 2, 3, 4]), ("7 8", [7, 8])])
def test_a_model_that_imputed_a_feature_learned_from_its_own_rows(trace, data, rows, numbers):
    imputer = trace.fit(data.rows(rows)["x"], data.rows(rows)["y"], "knn")
    train = data.rows("1-3")
    assert steps(trace, train["y"], trace.predict(imputer, train["y"])) == [("knn", numbers)]


@pytest.mark.parametrize(("rows", "found"), [("4-6", []), ("3-5", [("tree", [3, 4, 5])])])
def test_stacking_leaves_each_row_out(trace, data, rows, found):
    base, train = trace.fit(data.rows(rows), model="tree"), data.rows("1-3")
    assert steps(trace, train["y"], trace.predict(base, train["x"])) == found


def test_so_does_stacking_on_out_of_bag_predictions(trace, data):
    assert steps(trace, data["y"], trace.fitted(trace.fit(data), "out-of-bag")) == []


def test_and_cross_fitting_of_another_outcome(trace, data):
    first, second = (
        trace.predict(trace.fit(data.rows(train)["x"], data.rows(train)), data.rows(test))
        for train, test in trace.loop([("6-10", "1-5"), ("1-5", "6-10")])
    )
    assert steps(trace, data["y"], first + second) == []
