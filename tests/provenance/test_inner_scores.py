import pytest

from replaudit.provenance.inner_scores import InnerScores


def inner_scores(trace):
    return InnerScores(trace.provenance, trace.provenance.scorings)


@pytest.fixture
def validation(trace, data):
    return trace.test(trace.fit(data.rows("1-4")), data.rows("5 6"))


@pytest.mark.parametrize(
    ("fitted", "tested", "inner"),
    [
        ("1-6", "7-10", True),
        ("1-4", "7-10", True),
        pytest.param("1-4", "6-10", False, id="the test reuses a row"),
        pytest.param("1-7", "7-10", False, id="the test is not held out"),
        pytest.param("3-6", "7-10", False, id="the model has other rows"),
    ],
)
def test_a_score_within_the_training_rows_of_a_later_test(
    trace, data, validation, fitted, tested, inner
):
    final = trace.test(trace.fit(data.rows(fitted)), data.rows(tested))
    assert inner_scores(trace).is_inner(trace.scoring(validation)) == inner
    assert not inner_scores(trace).is_inner(trace.scoring(final))


def test_a_test_on_another_data_set_makes_no_score_an_inner_one(trace, data, validation):
    trace.test(trace.fit(data.rows("1-6")), trace.source("abroad.csv"))
    assert not inner_scores(trace).is_inner(trace.scoring(validation))


def test_nor_does_a_test_of_another_outcome(trace, data, validation):
    train, test = data.rows("1-6"), data.rows("7-10")
    trace.score(trace.predict(trace.fit(train["x"], train["y"]), test["y"]), test["x"])
    assert not inner_scores(trace).is_inner(trace.scoring(validation))


def test_nor_does_the_next_pass_of_an_expanding_window(trace, data):
    first, _ = (
        trace.test(trace.fit(data.rows(train)), data.rows(test))
        for train, test in trace.loop([("1-4", "5 6"), ("1-6", "7 8")])
    )
    assert not inner_scores(trace).is_inner(trace.scoring(first))


@pytest.mark.parametrize(("tried", "tunes"), [("abc", True), ("aba", False)])
def test_an_inner_score_of_three_settings_only_tunes(trace, data, tried, tunes):
    for settings in trace.loop(tried):
        score = trace.test(trace.fit(data.rows("1-4"), settings=settings), data.rows("5 6"))
    assert not inner_scores(trace).only_tunes(trace.scoring(score))
    trace.test(trace.fit(data.rows("1-6")), data.rows("7-10"))
    assert inner_scores(trace).only_tunes(trace.scoring(score)) == tunes
