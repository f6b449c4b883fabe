import pytest

from replaudit.provenance.later_tests import later_tests


def found(trace, data, score):
    """The later tests of a score that used rows 5 and 6."""
    provenance, used = trace.provenance, data.rows("5 6").ids
    later = later_tests(
        provenance.index, trace.scoring(score), used, provenance.scorings, provenance.scored_rows
    )
    return [each.score for each in later]


@pytest.mark.parametrize(
    ("fitted", "tested", "is_test"),
    [("1-4", "7-10", True), ("5 6", "7-10", True), ("1-4", "6-10", False), ("7 8", "9 10", False)],
)
def test_it_shares_training_rows_and_avoids_the_used_ones(trace, data, fitted, tested, is_test):
    first = trace.test(trace.fit(data.rows("1-4")), data.rows("5 6"))
    second = trace.test(trace.fit(data.rows(fitted)), data.rows(tested))
    assert found(trace, data, first) == [second] * is_test


def test_an_earlier_test_is_none(trace, data):
    model = trace.fit(data.rows("1-4"))
    trace.test(model, data.rows("7-10"))
    assert found(trace, data, trace.test(model, data.rows("5 6"))) == []


def search(trace, data, single=True):
    """A library's two folds within rows 1 to 6."""
    return [
        trace.test(trace.fit(data.rows(train)), data.rows(test), search=True, single=single)
        for train, test in trace.loop([("1-3", "4-6"), ("4-6", "1-3")])
    ]


def are_searches(trace, scores):
    return [trace.scoring(score).score.search for score in scores]


@pytest.mark.parametrize("single", [True, False])
def test_only_a_search_that_chooses_nothing_gives_the_studys_result(trace, data, single):
    assert are_searches(trace, search(trace, data, single)) == [not single] * 2


@pytest.mark.parametrize(("tested", "stays"), [("7-10", True), ("1-6", False), ("6-10", False)])
def test_such_a_search_stays_one_if_the_model_is_tested_on_other_rows(trace, data, tested, stays):
    folds = search(trace, data)
    trace.test(trace.fit(data.rows("1-6")), data.rows(tested))
    assert are_searches(trace, folds) == [stays] * 2


def test_a_loop_may_score_the_training_rows_before_the_test(trace, data):
    folds, model = search(trace, data), trace.fit(data.rows("1-6"))
    for rows in trace.loop(["1-6", "7-10"]):
        trace.test(model, data.rows(rows))
    assert are_searches(trace, folds) == [True, True]


def test_the_test_of_a_model_of_other_data_does_not_count(trace, data):
    folds, other = search(trace, data), trace.source("e.csv")
    trace.test(trace.fit(other.rows("1-6")), other.rows("7-10"))
    assert are_searches(trace, folds) == [False, False]
