"""A scored row was in the fit if its label's cell was one of the fit's outcomes."""

import random

import pytest
from traces import TraceBuilder


@pytest.mark.parametrize(("tested", "in_fit"), [("7-10", 0), ("5-10", 2), ("1-6", 6), ("6 6 7", 2)])
def test_the_scored_rows_that_were_fitted_are_counted(trace, data, tested, in_fit):
    score = trace.test(trace.fit(data.rows("1-6")), data.rows(tested))
    assert trace.scoring(score).in_fit == in_fit


def test_equal_values_do_not_make_the_same_row(trace, data):
    score = trace.test(trace.fit(data), trace.source("alike.csv"))
    assert trace.scoring(score).in_fit == 0


def test_a_second_read_gives_the_same_rows(trace, data):
    score = trace.test(trace.fit(data.rows("1-6")), trace.source().rows("4-10"))
    assert trace.scoring(score).in_fit == 3


@pytest.mark.parametrize(("tested", "in_fit"), [("4-6", 0), ("3-6", 1)])
def test_the_copies_of_a_row_of_counts_are_new_rows(trace, tested, in_fit):
    """The R recorder gives the expanded table a source of its own."""
    cases = trace.source("counts", rows=6, kind="made")
    score = trace.test(trace.fit(cases.rows("1-3")), cases.rows(tested))
    assert trace.scoring(score).in_fit == in_fit


@pytest.mark.parametrize(("tested", "in_fit"), [("7-10", 0), ("6-10", 1)])
def test_a_lookup_row_on_both_sides_is_no_overlap(trace, data, tested, in_fit):
    regions = trace.source("regions.csv", rows=2).rows([1, 2] * 5)
    joined = trace.join(data, regions)
    score = trace.test(trace.fit(joined.rows("1-6")), joined.rows(tested))
    assert trace.scoring(score).in_fit == in_fit


@pytest.mark.parametrize(("year", "in_fit"), [("y2020", 0), ("y2019", 10)])
def test_another_year_of_a_wide_row_is_another_observation(trace, year, in_fit):
    wide = trace.source(columns="x y2019 y2020")
    model = trace.fit(wide["y2019"], wide["x"])
    score = trace.score(trace.predict(model, wide["x"]), wide[year])
    assert trace.scoring(score).in_fit == in_fit


def test_the_years_stay_apart_in_a_long_table(trace):
    long = trace.stack(trace.source(rows=4, columns="y2019 y2020"), "y2019 y2020")
    train, test = long.rows("1-5"), long.rows("5-8")
    score = trace.score(trace.predict(trace.fit(train, train), test), test)
    assert trace.scoring(score).in_fit == 1


def test_a_lagged_outcome_as_a_feature_is_no_overlap(trace, data):
    y = data["y"]
    model = trace.fit(y.rows("2-6"), y.rows("1-5"))
    score = trace.score(trace.predict(model, y.rows("6-9")), y.rows("7-10"))
    assert trace.scoring(score).in_fit == 0


@pytest.mark.parametrize(("first", "in_fit"), [(7, 0), (6, 1)])
def test_a_change_is_not_the_next_change_with_which_it_shares_a_value(trace, data, first, in_fit):
    changes = data | data.rows("0-9")
    score = trace.test(trace.fit(changes.rows("2-6")), changes.rows(f"{first}-10"))
    assert trace.scoring(score).in_fit == in_fit


def test_an_outcome_drawn_afresh_at_the_same_points_is_new(trace, data):
    first, second = (data["x"].drawn(trace.draw()) for _ in range(2))
    predicted = trace.predict(trace.fit(first, data["x"]), data["x"])
    scores = [trace.score(predicted, labels) for labels in (second, first, data["x"])]
    assert [trace.scoring(score).in_fit for score in scores] == [0, 10, 10]


def test_two_draws_of_rows_make_no_new_outcomes(trace, data):
    train, test = (data.rows(rows) for rows in ("1-6", "5-10"))
    model = trace.fit(train["y"].drawn(trace.draw(6, 10)), train["x"])
    assert trace.scoring(trace.test(model, test.drawn(trace.draw(6, 10)))).in_fit == 2


def test_an_aggregate_was_in_the_fit_if_one_of_its_cells_was(trace, data):
    means = trace.group(data.rows("5-10"), [1, 2, 2, 3, 3, 3])
    assert trace.scoring(trace.test(trace.fit(data.rows("1-6")), means)).in_fit == 2


@pytest.mark.parametrize(("fitted", "in_fit"), [("1-5", 0), ("1-5 2", 2)])
def test_a_row_out_of_bag_is_in_the_fit_only_through_a_copy(trace, data, fitted, in_fit):
    train = data.rows(fitted)
    score = trace.score(trace.fitted(trace.fit(train), "out-of-bag"), train["y"])
    assert trace.scoring(score).in_fit == in_fit


@pytest.mark.parametrize(("fitted", "in_fit"), [("1-5", 0), ("1-5 2", 2)])
def test_so_is_a_residual_over_one_less_leverage(trace, data, fitted, in_fit):
    train = data.rows(fitted)
    shortcut = trace.predict(None, trace.fitted(trace.fit(train)), kind="left-out")
    assert trace.scoring(trace.score(shortcut, train["y"])).in_fit == in_fit


def test_fitted_values_are_in_the_fit(trace, data):
    score = trace.score(trace.fitted(trace.fit(data)), data["y"])
    assert trace.scoring(score).in_fit == 10


@pytest.mark.parametrize(("first_fold", "in_fit"), [("2 4", 0), ("1 2 4", 1)])
def test_an_average_was_in_the_fit_only_if_a_model_saw_its_own_row(trace, data, first_fold, in_fit):
    """Rows 1 and 2 are one subject, and rows 3 and 4 another. Each fold has one row of both."""
    odd = trace.predict(trace.fit(data.rows(first_fold)), data.rows("1 3")["x"])
    even = trace.predict(trace.fit(data.rows("1 3")), data.rows("2 4")["x"])
    labels = trace.group(data.rows("1-4")["y"], [1, 1, 2, 2])
    score = trace.score(trace.group(odd + even, [1, 2, 1, 2]), labels)
    assert trace.scoring(score).in_fit == in_fit


@pytest.mark.parametrize(("made_for", "met", "in_fit"), [("1-4", "7-10", 4), ("7-10", "1-4", 0)])
def test_beside_wrong_labels_the_predicted_rows_count(trace, data, made_for, met, in_fit):
    predicted = trace.predict(trace.fit(data.rows("1-6")), data.rows(made_for)["x"])
    assert trace.scoring(trace.score(predicted, data.rows(met)["y"])).in_fit == in_fit


def test_rows_of_no_known_origin_may_be_the_fits(trace, data):
    score = trace.test(trace.fit(data), trace.source("rebuilt", kind="made"))
    assert trace.scoring(score).in_fit is None


@pytest.mark.parametrize("seed", range(40))
def test_overlap_is_set_arithmetic(seed):
    """Folds pick rows at random, with repeats, from two reads of one file and from another file."""
    rng, trace = random.Random(seed), TraceBuilder()
    files = [(name, rng.randint(3, 12)) for name in ("a.csv", "a.csv", "b.csv")]
    first, second, third = (trace.source(name, rows) for name, rows in files)
    table = first + second + third
    identities = [(name, row) for name, rows in files for row in range(rows)]
    positions = range(1, len(identities) + 1)
    predictions, tested, expected = [], [], 0
    for _ in trace.loop(range(rng.randint(1, 4))):
        train, test = (rng.choices(positions, k=rng.randint(1, 12)) for _ in range(2))
        predictions.append(trace.predict(trace.fit(table.rows(train)), table.rows(test)["x"]))
        fitted = {identities[at - 1] for at in train}
        expected += sum(identities[at - 1] in fitted for at in test)
        tested += test
    order = rng.sample(range(1, len(tested) + 1), len(tested))
    predicted = sum(predictions[1:], predictions[0])
    scoring = trace.scoring(trace.score(predicted.rows(order), table.rows(tested).rows(order)["y"]))
    assert (scoring.rows, scoring.in_fit, scoring.mismatched) == (len(tested), expected, 0)
    assert len(trace.provenance.scored_rows(scoring)) == len({identities[at - 1] for at in tested})


def test_so_may_such_rows_that_are_added_to_the_test_rows(trace, data):
    test = data.rows("7-10") + trace.source("rebuilt", 2, kind="made")
    assert trace.scoring(trace.test(trace.fit(data.rows("1-6")), test)).in_fit is None


def test_the_leverage_shortcut_holds_only_for_the_fits_own_rows(trace, data):
    scored = data.rows("3-7")
    predicted = trace.predict(trace.fit(data.rows("1-5")), scored["x"])
    shortcut = trace.predict(None, predicted, kind="left-out")
    assert trace.scoring(trace.score(shortcut, scored["y"])).in_fit == 3
