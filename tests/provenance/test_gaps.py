import pytest
from traces import UNTRACED

from replaudit.provenance.events import Gap
from replaudit.provenance.gaps import fits_in_doubt, gaps, limits

LOST = "in mix() at study.R:99"


@pytest.fixture
def model(trace, data):
    return trace.fit(data.rows("1-6"))


@pytest.fixture
def test(data):
    return data.rows("7-10")


def causes(trace):
    return [gap.message.partition(": ")[2].removesuffix(".") for gap in gaps(trace.provenance)]


def not_checked(trace):
    return [remark.message for remark in limits(trace.provenance)]


def test_a_held_out_score_leaves_nothing_open(trace, model, test):
    trace.test(model, test)
    assert (causes(trace), not_checked(trace), fits_in_doubt(trace.provenance)) == ([], [], set())


def test_a_lost_outcome_is_one_gap_for_all_passes_and_their_scores(trace, data, test):
    for _ in trace.loop(range(3)):
        trace.test(trace.fit(data["y"].lost(), data["x"]), test)
    assert causes(trace) == [f"the trace lost its outcome {LOST}"]
    assert len(fits_in_doubt(trace.provenance)) == 3


def test_a_smoother_of_lost_rows_is_a_gap_only_once_it_is_scored(trace, data, test):
    trace.predict(trace.fit(data["y"].lost(), data["x"], model="loess"), test["x"])
    scored = trace.fit(data["y"].lost(), data["x"], model="loess")
    trace.test(scored, test)
    assert [gap.line for gap in gaps(trace.provenance)] == [scored.line]


def test_a_recorders_own_gap_puts_the_fit_at_its_place_in_doubt(trace, data, model):
    trace.add(Gap, message="Not followed: its weights.", line=model.line)
    trace.fit(data)
    assert (causes(trace), fits_in_doubt(trace.provenance)) == (["its weights"], {model})


def test_lost_predictions(trace, model, test):
    trace.score(trace.predict(model, test["x"]).lost(), test["y"])
    assert causes(trace) == [f"the trace lost its predictions {LOST}"]


def test_lost_labels(trace, model, test):
    trace.score(trace.predict(model, test["x"]), test["y"].lost())
    assert causes(trace) == [f"the trace lost its labels {LOST}"]


def test_predictions_for_lost_rows(trace, model, test):
    trace.score(trace.predict(model, test["x"].lost(), rows=4), test["y"])
    assert causes(trace) == [f"the trace lost the rows that were predicted {LOST}"]


@pytest.mark.parametrize(("scored", "is_gap"), [("7-10", True), ("1-6", False)])
def test_lost_features_may_hide_a_leak_into_a_held_out_score(trace, data, scored, is_gap):
    train = data.rows("1-6")
    trace.test(trace.fit(train["y"], train["x"].lost()), data.rows(scored))
    assert causes(trace) == [f"the trace lost its model's features {LOST}"] * is_gap


def test_a_model_from_elsewhere(trace, test):
    trace.test(None, test)
    assert causes(trace) == ["its model was not fitted in this run"]


def test_rows_of_no_known_origin(trace, model):
    trace.test(model, trace.source("rebuilt", kind="made"))
    assert causes(trace) == [
        "its rows were built from untraced values, so they may or may not be the fit's"
    ]


@pytest.mark.parametrize(("metric", "is_gap"), [("mse", True), ("correlation", False)])
def test_slots_that_no_model_filled(trace, data, model, test, metric, is_gap):
    predicted = trace.predict(model, test["x"]).rows("0 1-4")
    trace.score(predicted, data.rows("6-10")["y"], metric, by_hand=True, value=0.5)
    assert causes(trace) == ["no model predicted 1 of the 5 values that it scores"] * is_gap


def test_undecided_pairing_is_a_gap_for_a_held_out_score(trace, data, model):
    years = trace.source("years", 3, "x", kind="made")
    trace.score(trace.predict(model, years), data.rows("9 8 7")["y"])
    assert causes(trace) == ["the trace cannot tell whether each prediction met its own label"]


def test_and_only_a_limit_for_a_score_of_the_fits_own_rows(trace, data, model):
    years = trace.source("years", 3, "x", kind="made")
    trace.score(trace.predict(model, years), data.rows("3 2 1")["y"])
    assert causes(trace) == []
    assert not_checked(trace) == [
        "Whether this in-sample mse pairs each prediction with its label is not known."
    ]


def test_a_permutation_test_is_no_gap_beside_the_score_of_the_true_pairs(trace, data, model, test):
    shuffled = data.rows("3 1 6 2 4 5 10 9 8 7")["y"].drawn(trace.draw(10, 10))
    control = trace.fit(shuffled.rows("1-6"), data.rows("1-6")["x"])
    trace.score(trace.predict(control, test["x"]), shuffled.rows("7-10"))
    assert len(causes(trace)) == 1
    trace.test(model, test)
    assert causes(trace) == []


def test_predictions_that_are_read_from_a_file(trace, data, model):
    trace.score(trace.source("saved.csv", columns="predicted"), data["y"])
    [cause] = causes(trace)
    assert cause.startswith("it scores values from saved.csv that no model in this run predicted")


@pytest.mark.parametrize("column", ["y", "x"], ids=["the last outcome", "a marker"])
def test_plain_data_as_a_benchmark(trace, data, model, column):
    trace.score(data.rows("6-9")[column], data.rows("7-10")["y"])
    assert causes(trace) == []
    assert not_checked(trace) == ["This mse scores data from d.csv, and no model's predictions."]


def test_how_separate_files_were_split_is_not_known(trace, model):
    trace.test(model, trace.source("test.csv"))
    assert not_checked(trace) == [
        "d.csv and test.csv were already separate files. How they were split is not known."
    ]


def test_predictions_that_reach_neither_a_score_nor_a_model(trace, model, test):
    trace.predict(model, test["x"], line=20)
    trace.fit(test["y"], trace.predict(model, test["x"]))
    assert [remark.line for remark in limits(trace.provenance)] == [20]


@pytest.mark.parametrize("by_hand", [True, False])
def test_labels_that_have_no_rows(trace, model, test, by_hand):
    trace.score(trace.predict(model, test["x"]), UNTRACED, by_hand=by_hand)
    assert causes(trace) == ["the trace does not know where its labels came from"]


def test_a_naive_guess_that_is_scored_by_the_same_line_as_a_model(trace, model, test):
    trace.score(UNTRACED, test["y"], by_hand=True, line=20)
    assert causes(trace) == ["the trace does not know where its predictions came from"]
    trace.test(model, test, by_hand=True, line=20)
    assert causes(trace) == []


@pytest.mark.parametrize(("column", "is_gap"), [("y", False), ("age", False), ("z", True)])
def test_a_column_of_another_file_is_a_benchmark_if_the_data_have_it(trace, column, is_gap):
    own = trace.source(columns="x age outcome")
    trace.fit(own["outcome"], own["x"])
    other = trace.source("other.csv", columns=f"{column} y")
    trace.score(other[column], other["y"])
    assert len(causes(trace)) == is_gap


def test_a_bootstrap_of_the_outcome_is_no_permutation_test(trace, data, model, test):
    drawn = data.rows("3 1 6 6 2 2 10 9 7 7")["y"].drawn(trace.draw(10, 10, replace=True))
    control = trace.fit(drawn.rows("1-6"), data.rows("1-6")["x"])
    trace.score(trace.predict(control, test["x"]), drawn.rows("7-10"))
    trace.test(model, test)
    assert causes(trace) == ["the trace cannot tell whether each prediction met its own label"]


def test_a_fits_gap_speaks_for_the_gaps_of_its_scores(trace, data, test):
    model = trace.fit(data["y"].lost(), data["x"])
    trace.score(trace.predict(model, test["x"]), test["y"].lost())
    assert causes(trace) == [f"the trace lost its outcome {LOST}"]


def test_a_searchs_scores_have_no_limits_of_their_own(trace, model):
    trace.test(model, trace.source("test.csv"), search=True)
    assert not_checked(trace) == []
