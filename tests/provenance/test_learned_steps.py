import pytest
from traces import vector

from replaudit.provenance import learned_steps


def leaked(trace, data, step):
    """The test rows, 7 to 10, that a step carried into a fit of rows 1 to 6."""
    model = trace.fit(data.rows("1-6")["y"], data.rows("1-6")["x"].learned(step))
    scoring = trace.scoring(trace.test(model, data.rows("7-10")))
    return trace.numbers(learned_steps.leaked_rows(trace.provenance, step, model, scoring))


def test_the_steps_of_a_fit_are_those_that_can_teach_it(trace, data):
    scaled, median_split = trace.learn(data["x"]), trace.learn(data["y"], "median")
    unknown, copied = trace.learn(data, kind="unknown"), trace.learn(data, kind="oversample")
    outcome = data["y"].learned(median_split).learned(copied)
    model = trace.fit(outcome, data["x"].learned(scaled).learned(unknown))
    assert learned_steps.steps(trace.provenance, model) == [scaled, copied]


@pytest.mark.parametrize(
    ("columns", "across", "used"), [("x y", True, True), ("x y", False, False), ("x", True, False)]
)
def test_a_step_uses_the_outcome_only_across_columns(trace, data, columns, across, used):
    step = trace.learn(data[columns], across=across)
    assert learned_steps.used_outcome(step, trace.fit(data)) == used


@pytest.mark.parametrize(("seen", "rows"), [("1-6", []), ("1-8", [7, 8]), ("1-10", [7, 8, 9, 10])])
def test_a_step_leaks_the_scored_rows_that_it_saw(trace, data, seen, rows):
    assert leaked(trace, data, trace.learn(data.rows(seen)["x"])) == rows


def test_a_step_within_groups_carries_nothing_out_of_a_group(trace, data):
    step = trace.learn(data["x"], groups=vector([1, 1, 1, 1, 1, 2, 2, 3, 3, 3]))
    assert leaked(trace, data, step) == [7]


def test_a_filled_row_leaks_only_the_row_that_filled_it(trace, data):
    step = trace.learn(data.rows("8 10")["x"], "bfill", into=data.rows("6 9"))
    assert leaked(trace, data, step) == [8]


def test_features_in_a_file_of_their_own_leak_for_their_labels(trace):
    x, y = trace.source("x.csv", columns="x"), trace.source("y.csv", columns="y")
    step = trace.learn(x.rows("1-8"))
    model = trace.fit(y.rows("1-6"), x.rows("1-6").learned(step))
    scoring = trace.scoring(trace.score(trace.predict(model, x.rows("7-10")), y.rows("7-10")))
    rows = learned_steps.leaked_rows(trace.provenance, step, model, scoring)
    assert rows.tolist() == y.rows("7 8").ids.tolist()


@pytest.mark.parametrize(("seen", "lines"), [("1-6", []), ("1-10", [2])])
def test_an_unknown_function_of_held_out_rows_is_a_gap(trace, data, seen, lines):
    leaked(trace, data, trace.learn(data.rows(seen)["x"], "embed", kind="unknown"))
    found = learned_steps.unknown_steps(trace.provenance, trace.provenance.scorings)
    assert [remark.line for remark in found] == lines


@pytest.mark.parametrize(("seen", "found"), [("1-6", False), ("1-10", True)])
def test_oversampling_counts_if_it_came_before_the_split(trace, data, seen, found):
    step = trace.learn(data.rows(seen), "SMOTE", kind="oversample")
    scoring = trace.scoring(
        trace.test(trace.fit(data.rows("1-6").learned(step)), data.rows("7-10"))
    )
    assert list(learned_steps.oversampling(trace.provenance, scoring)) == [step] * found


@pytest.mark.parametrize(
    ("population", "replace", "found"), [(20, True, True), (20, False, False), (2, True, False)]
)
def test_rows_drawn_with_replacement_before_the_split(trace, data, population, replace, found):
    draw = trace.draw(20, population, replace)
    drawn = data.drawn(draw)
    scoring = trace.scoring(trace.test(trace.fit(drawn.rows("1-6")), drawn.rows("6-10")))
    assert list(learned_steps.oversampling(trace.provenance, scoring)) == [draw] * found


def test_a_bootstraps_own_resample_is_no_oversampling(trace, data):
    for _ in trace.loop([1]):
        drawn = data.drawn(trace.draw(20, 20, replace=True))
        score = trace.test(trace.fit(drawn.rows("1-6")), drawn.rows("6-10"))
    assert list(learned_steps.oversampling(trace.provenance, trace.scoring(score))) == []


def test_a_training_score_after_oversampling_is_only_in_sample(trace, data):
    train = data.learned(trace.learn(data, "upSample", kind="oversample"))
    scoring = trace.scoring(trace.test(trace.fit(train), train))
    assert list(learned_steps.oversampling(trace.provenance, scoring)) == []
