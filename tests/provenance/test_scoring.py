import pytest


@pytest.fixture
def model(trace, data):
    return trace.fit(data.rows("1-6"))


@pytest.fixture
def test(data):
    return data.rows("7-10")


@pytest.fixture
def predicted(trace, model, test):
    return trace.predict(model, test["x"])


def test_a_held_out_score(trace, model, predicted, test):
    scoring = trace.scoring(trace.score(predicted, test["y"]))
    assert (scoring.rows, scoring.in_fit, scoring.mismatched) == (4, 0, 0)
    assert (scoring.fits, scoring.evidence) == ((model,), "traced")


def test_rows_that_were_recovered_from_values_are_weaker_evidence(trace, predicted, test):
    assert trace.scoring(trace.score(predicted, test["y"].inferred())).evidence == "inferred"


def test_folds_repeat_one_model(trace, data):
    first, second = (
        trace.predict(trace.fit(data.rows(train)), data.rows(test)["x"])
        for train, test in trace.loop([("6-10", "1-5"), ("1-7", "6-10")])
    )
    scoring = trace.scoring(trace.score(first + second, data["y"]))
    assert (len(scoring.fits), len(scoring.members), scoring.in_fit) == (2, 1, 2)


def test_an_ensemble_has_seen_a_row_once_if_any_member_has(trace, data, test):
    first, second = (trace.predict(trace.fit(data.rows(r)), test["x"]) for r in ("1-8", "8 9"))
    scoring = trace.scoring(trace.score(first | second, test["y"]))
    assert (len(scoring.members), scoring.rows, scoring.in_fit) == (2, 4, 3)


def test_slots_that_were_never_filled_are_not_among_the_rows(trace, data, predicted):
    scoring = trace.scoring(trace.score(predicted.rows("0 0 1-4"), data.rows("5-10")["y"]))
    assert (scoring.rows, scoring.unpredicted, scoring.in_fit) == (4, 2, 0)


def test_a_model_that_was_not_seen_fitted_decides_nothing(trace, test):
    scoring = trace.scoring(trace.test(None, test))
    assert (scoring.fits, scoring.in_fit, scoring.mismatched) == ((), None, None)


def test_predictions_set_by_hand_against_a_feature_are_no_score(trace, predicted, test):
    trace.score(predicted, test["x"], "correlation", by_hand=True)
    assert trace.provenance.scorings == []


def test_the_outcome_of_another_file_may_have_another_name(trace, model):
    other = trace.source("later.csv", columns="x result")
    score = trace.score(trace.predict(model, other["x"]), other["result"], by_hand=True)
    assert trace.scoring(score).in_fit == 0


@pytest.mark.parametrize(("columns", "certain"), [("y", True), ("y x", False)])
def test_an_unfamiliar_form_is_a_score_of_the_outcome_alone(
    trace, predicted, test, columns, certain
):
    trace.score(predicted, test[columns], "score", unfamiliar=True)
    found = trace.provenance
    assert (len(found.scorings), len(found.tentative)) == (certain, not certain)


def test_a_tentative_score_without_the_outcome_is_dropped(trace, predicted, test):
    trace.score(predicted, test["x"], "score", tentative="meeting")
    assert trace.provenance.tentative == []


def test_residuals_that_a_second_model_is_fitted_on_are_an_estimators(trace, predicted, test):
    trace.score(predicted, test["y"], "score", tentative="sum")
    assert len(trace.provenance.tentative) == 1
    trace.fit(predicted, test["x"])
    assert trace.provenance.tentative == []


def test_a_difference_says_nothing_new_once_it_is_in_a_score(trace, predicted, test):
    trace.score(predicted, test["y"], "score", tentative="meeting")
    assert len(trace.provenance.tentative) == 1
    trace.score(predicted.rows("1 2"), test.rows("1 2")["y"])
    assert trace.provenance.tentative == []


def test_a_difference_from_other_labels_is_kept(trace, data, predicted, test):
    trace.score(predicted, data.rows("1-4")["y"], "score", tentative="meeting")
    trace.score(predicted, test["y"])
    assert [each.mismatched for each in trace.provenance.tentative] == [4]


@pytest.mark.parametrize(("metric", "value"), [("hits", 3), ("accuracy", 0.75), ("auc", None)])
def test_a_loop_over_single_rows_gives_one_score(trace, data, model, metric, value):
    for row, hit in trace.loop([("6", 1), ("7", 0), ("8", 1), ("9", 1)]):
        trace.test(model, data.rows(row), metric=metric, value=hit)
    [scoring] = trace.provenance.scorings
    assert (scoring.score.value, scoring.rows, scoring.in_fit) == (value, 4, 1)


def test_leave_one_out_folds_stay_apart(trace, data):
    for train, test in trace.loop([("2 3", "1"), ("1 3", "2"), ("1 2", "3")]):
        trace.test(trace.fit(data.rows(train)), data.rows(test))
    assert [(each.rows, each.in_fit) for each in trace.provenance.scorings] == [(1, 0)] * 3


@pytest.mark.parametrize(("columns", "certain"), [("result", 1), ("result weight", 0)])
def test_an_unfamiliar_form_with_one_column_of_another_file(trace, model, columns, certain):
    other = trace.source("later.csv", columns="x result weight")
    trace.score(trace.predict(model, other["x"]), other[columns], "score", unfamiliar=True)
    assert len(trace.provenance.scorings) == certain


def test_an_unfamiliar_form_without_a_model_is_no_score(trace, test):
    trace.score(test["x"], test["y"], "score", unfamiliar=True)
    assert trace.provenance.scorings == []


def test_labels_without_names_may_be_the_outcome(trace, predicted, test):
    assert trace.scoring(trace.score(predicted, test[""], by_hand=True)).in_fit == 0


@pytest.mark.parametrize(("same_model", "mismatched"), [(True, 0), (False, 3)])
def test_a_prediction_may_be_smoothed_with_its_neighbours_only(trace, same_model, mismatched):
    data = trace.source()
    first, second = (trace.predict(trace.fit(data.rows("1-6")), data["x"]) for _ in range(2))
    blend = first.rows("8-10") | (first if same_model else second).rows("7-9")
    assert trace.scoring(trace.score(blend, data.rows("8-10")["y"])).mismatched == mismatched
