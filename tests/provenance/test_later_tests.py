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
