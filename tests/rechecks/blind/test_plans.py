"""Which cells a blind rerun shuffles, on traces made by hand."""

import pytest
from traces import UNTRACED, TraceBuilder

from replaudit.evidence.traced_study import TracedStudy
from replaudit.provenance.samples import Samples
from replaudit.rechecks.blind.plans import plans
from replaudit.rechecks.blind.targets import scores_to_test, targets
from replaudit.rechecks.errors import RecheckError


@pytest.fixture
def trace():
    return TraceBuilder()


@pytest.fixture
def planned(trace, tmp_path):
    def planned(accused=()):
        study = TracedStudy(trace.provenance, None, True, None, Samples(tmp_path), None)
        scores = scores_to_test(study, set(map(trace.scoring, accused)))
        return list(plans(study, [each for passes in scores for each in targets(study, passes)]))

    return planned


def test_a_score_of_fitted_rows_is_only_tested_if_it_is_accused(trace, planned):
    data = trace.source()
    score = trace.test(trace.fit(data), data.rows("7-10"))
    assert planned() == []
    assert [trace.numbers(plan.rows) for plan in planned([score])] == [[7, 8, 9, 10]]


def test_one_rerun_serves_all_scores_on_the_same_rows(trace, planned):
    data = trace.source("my data.csv", rows=40)
    for _ in range(3):
        trace.test(trace.fit(data.rows("1-20")), data.rows("21-30"))
    trace.test(trace.fit(data.rows("1-20")), data.rows("31-40"))
    first, second = planned()
    assert (len(first.targets), len(second.targets)) == (3, 1)
    *names, rows, donors = first.text().removesuffix("\n").split("\t")
    assert names == ["file", "my%20data.csv", "", "my%20data.csv", "y"]
    assert rows == "21,22,23,24,25,26,27,28,29,30"
    assert sorted(donors.split(",")) == rows.split(",")
    assert (first.donors != first.rows).all()


def test_one_resample_of_the_test_rows_speaks_for_all(trace, planned):
    data = trace.source(rows=60)
    fit = trace.fit(data.rows("1-20"))
    for rows in ("21-35", "30-45", "33-60"):
        trace.test(fit, data.rows(rows), line=9)
    assert [trace.numbers(plan.rows) for plan in planned()] == [list(range(21, 36))]


def test_the_second_fold_is_shuffled(trace, planned):
    data = trace.source(rows=9)
    for fitted, tested in trace.loop([("4-9", "1-3"), ("1-3 7-9", "4-6"), ("1-6", "7-9")]):
        trace.test(trace.fit(data.rows(fitted)), data.rows(tested))
    assert [trace.numbers(plan.rows) for plan in planned()] == [[4, 5, 6]]


def test_of_pooled_folds_only_one_is_shuffled(trace, planned):
    data = trace.source(rows=6)
    folds = [
        trace.predict(trace.fit(data.rows(fitted)), data.rows(tested)["x"])
        for fitted, tested in trace.loop([("4-6", "1-3"), ("1-3", "4-6")])
    ]
    trace.score(folds[0] + folds[1], data["y"])
    assert [trace.numbers(plan.rows) for plan in planned()] == [[4, 5, 6]]


def test_a_single_row_borrows_the_outcome_of_a_fitted_one(trace, planned):
    data = trace.source()
    trace.test(trace.fit(data.rows("1-5")), data.rows("10"))
    [plan] = planned()
    assert not plan.is_permutation
    assert set(trace.numbers(plan.donors)) <= {1, 2, 3, 4, 5}


def test_a_column_that_is_also_a_feature_stays_in_place(trace, planned):
    data = trace.source(columns="x y")
    model = trace.fit(data.rows("1-6")["x y"], data.rows("1-6")["x"])
    trace.score(trace.predict(model, data.rows("7-10")["x"]), data.rows("7-10")["x y"])
    assert [plan.columns for plan in planned()] == [{"y"}]


def test_an_outcome_that_a_training_row_has_as_its_lag_stays_in_place(trace, planned):
    y = trace.source()["y"]
    model = trace.fit(y.rows("2 3 5 6"), y.rows("1 2 4 5"))
    trace.score(trace.predict(model, y.rows("3 6 7")), y.rows("4 7 8"))
    assert [trace.numbers(plan.rows) for plan in planned()] == [[7, 8]]


def test_an_accused_score_with_untraced_labels_gets_a_reason(trace, planned):
    data = trace.source()
    score = trace.score(trace.predict(trace.fit(data), data["x"]), UNTRACED)
    with pytest.raises(RecheckError, match="does not know the rows"):
        planned([score])


def test_the_labels_of_other_rows_show_nothing_about_a_fit(trace, planned):
    past, later = trace.source("past.csv"), trace.source("later.csv", rows=4)
    score = trace.score(trace.fitted(trace.fit(past)).rows("2 5 7 9"), later["y"])
    with pytest.raises(RecheckError, match="not the outcomes of the rows"):
        planned([score])


def test_out_of_bag_predictions_are_left_to_the_trace(trace, planned):
    data = trace.source()
    trace.score(trace.fitted(trace.fit(data), "out-of-bag"), data["y"])
    with pytest.raises(RecheckError, match="Out-of-bag"):
        planned()
