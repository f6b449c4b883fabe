"""Each case in which a prediction is aligned with its label, beside its misaligned twin."""

import pytest


def mismatched(trace, model, features, labels):
    return trace.scoring(trace.score(trace.predict(model, features), labels)).mismatched


@pytest.mark.parametrize(("labels", "wrong"), [("9 7 8 10", 0), ("7-10", 3), ("1-4", 4)])
def test_the_same_source_row(trace, data, labels, wrong):
    model = trace.fit(data.rows("1-6"))
    assert mismatched(trace, model, data.rows("9 7 8 10")["x"], data.rows(labels)["y"]) == wrong


def test_the_same_row_of_a_second_read(trace, data):
    assert mismatched(trace, trace.fit(data), data["x"], trace.source()["y"]) == 0


def test_an_element_without_a_row_is_not_misaligned(trace, data):
    assert mismatched(trace, trace.fit(data), data.rows("1-3")["x"], data.rows("0 2 4")["y"]) == 1


@pytest.mark.parametrize(
    ("keyed", "labels", "wrong"), [(True, "3 1 2", 0), (True, "3 2 1", 2), (False, "3 1 2", 3)]
)
def test_a_join_by_key(trace, data, keyed, labels, wrong):
    features = trace.source("test.csv", rows=3, columns="id x")
    answers = trace.source("answers.csv", rows=5, columns="id y")
    trace.join(features, answers.rows("3 1 2"), keyed)
    assert mismatched(trace, trace.fit(data), features["x"], answers.rows(labels)["y"]) == wrong


def test_two_rows_are_not_the_same_for_having_looked_up_the_same_row(trace, data):
    joined = trace.join(data, trace.source("regions.csv", rows=1).rows([1] * 10))
    model = trace.fit(data.rows("1-6")["y"], joined.rows("1-6")["x"])
    assert mismatched(trace, model, joined.rows("7-10")["x"], data.rows("8 7 9 10")["y"]) == 2


@pytest.mark.parametrize(("labels", "wrong"), [("7-9", 0), ("8-10", 3), ("7 10 9", 1)])
def test_the_distance_at_which_the_fit_paired_them(trace, data, labels, wrong):
    model = trace.fit(data.rows("2-6")["y"], data.rows("1-5")["x"])
    assert mismatched(trace, model, data.rows("6-8")["x"], data.rows(labels)["y"]) == wrong


def test_a_lag_among_features_of_the_own_row_excuses_no_shift(trace, data):
    model = trace.fit(data.rows("2-6")["y"], data.rows("1-5")["y"] | data.rows("2-6")["x"])
    assert mismatched(trace, model, data.rows("7-9")["x"], data.rows("8-10")["y"]) == 3


@pytest.mark.parametrize(("labels", "wrong"), [("1-4", 0), ("2 1 3 4", 2)])
def test_row_i_of_a_file_of_features_and_of_a_file_of_outcomes(trace, data, labels, wrong):
    x, y = trace.source("x.csv", 4, "x"), trace.source("y.csv", 4, "y")
    assert mismatched(trace, trace.fit(data), x, y.rows(labels)) == wrong


def test_files_of_different_lengths_are_not_parallel(trace, data):
    x, y = trace.source("x.csv", 4, "x"), trace.source("y.csv", 5, "y")
    assert mismatched(trace, trace.fit(data), x, y.rows("1-4")) == 4


def test_files_that_each_hold_features_and_outcome_are_not_parallel(trace, data):
    one, other = trace.source("a.csv", 4), trace.source("b.csv", 4)
    assert mismatched(trace, trace.fit(data), one["x"], other["y"]) == 4


def test_the_training_file_is_not_parallel_to_the_tests_outcomes(trace, data):
    assert mismatched(trace, trace.fit(data), data["x"], trace.source("y.csv", 10, "y")) == 10


@pytest.mark.parametrize(("labels", "wrong"), [("8 9", 0), ("7 10", 0), ("9 8", 2), ("7 8", 1)])
def test_an_average_and_the_label_of_one_of_its_rows(trace, data, labels, wrong):
    predicted = trace.predict(trace.fit(data.rows("1-6")), data.rows("7-10")["x"])
    score = trace.score(trace.group(predicted, [1, 1, 2, 2]), data.rows(labels)["y"])
    assert trace.scoring(score).mismatched == wrong


def test_another_table_may_list_the_averaged_groups_in_their_order(trace, data):
    predicted = trace.predict(trace.fit(data.rows("1-6")), data.rows("7-10")["x"])
    score = trace.score(trace.group(predicted, [1, 1, 2, 2]), trace.source("groups.csv", 2)["y"])
    assert trace.scoring(score).mismatched is None


@pytest.mark.parametrize(("labels", "wrong"), [("7-9", 0), ("7 8 10", None), ("9 8 7", None)])
def test_typed_in_features_and_a_stretch_of_labels(trace, data, labels, wrong):
    years = trace.source("years", 3, "x", kind="made")
    assert mismatched(trace, trace.fit(data.rows("1-6")), years, data.rows(labels)["y"]) == wrong


@pytest.mark.parametrize(("labels", "wrong"), [("8-10", 0), ("10 9 8", None)])
def test_forecasts_from_forecasts_and_a_stretch_of_labels(trace, data, labels, wrong):
    model = trace.fit(data.rows("2-5")["y"], data.rows("1-4")["y"])
    first = trace.predict(model, data.rows("5-7")["y"])
    assert mismatched(trace, model, trace.predict(model, first), data.rows(labels)["y"]) == wrong


def test_a_fit_that_shows_no_pairing_accuses_nothing(trace, data):
    model = trace.fit(data.rows("3 1 6 2 4")["y"], data.rows("1-5")["x"])
    assert mismatched(trace, model, data.rows("7-10")["x"], data.rows("10 9 8 7")["y"]) is None


def test_unless_its_features_and_its_outcome_were_drawn_apart(trace, data):
    x, y = (data.drawn(trace.draw(10, 10)) for _ in range(2))
    model = trace.fit(y.rows("3 1 6 2 4")["y"], x.rows("1-5")["x"])
    assert mismatched(trace, model, x.rows("7-10")["x"], y.rows("10 9 8 7")["y"]) == 4


@pytest.mark.parametrize(("keyed", "wrong"), [(True, 4), (False, None)])
def test_a_typed_in_lookup_table_leaves_the_pairing_decidable(trace, data, keyed, wrong):
    joined = trace.join(data, trace.source("codes", 2, "x", kind="made").rows([1, 2] * 5), keyed)
    model = trace.fit(data.rows("1-6")["y"], joined.rows("1-6")["x"])
    assert mismatched(trace, model, joined.rows("7-10")["x"], data.rows("10 9 8 7")["y"]) == wrong


@pytest.mark.parametrize(("labels", "wrong"), [("8 10", 0), ("6 8", 2)])
def test_an_average_of_lagged_rows_meets_a_label_at_that_lag(trace, data, labels, wrong):
    model = trace.fit(data.rows("2-5")["y"], data.rows("1-4")["x"])
    means = trace.group(trace.predict(model, data.rows("6-9")["x"]), [1, 1, 2, 2])
    assert trace.scoring(trace.score(means, data.rows(labels)["y"])).mismatched == wrong


def test_the_training_outcomes_are_not_parallel_to_the_tests_features(trace):
    x, y = trace.source("x.csv", columns="x"), trace.source("y.csv", columns="y")
    model = trace.fit(y, x)
    assert mismatched(trace, model, x, y) == 0
    assert mismatched(trace, model, trace.source("new.csv", columns="x"), y) == 10


@pytest.mark.parametrize(("groups", "wrong"), [([1, 1, 2], 0), ([2, 2, 1], 2)])
def test_a_group_that_lacks_one_outcome_is_still_the_group(trace, data, groups, wrong):
    fitted = [trace.group(data.rows("1-6")[name], [1, 1, 2, 2, 3, 3]) for name in "yx"]
    features = trace.group(data.rows("7-10")["x"], [1, 1, 2, 2])
    labels = trace.group(data.rows("7-9")["y"], groups)
    assert mismatched(trace, trace.fit(*fitted), features, labels) == wrong
