import numpy as np
import pytest
from matching_tables import file

from replaudit.exhibits.matching.rewrites import rewrites
from replaudit.exhibits.outputs import printed_text
from replaudit.exhibits.outputs.output import Output
from replaudit.exhibits.sheet import Sheet


def different(shipped, rerun, columns=("mean", "sd")):
    outputs = [
        Output("t.csv", "file", Sheet(values, list(rows), columns), flag, "t.csv")
        for rows, flag in ((shipped, True), (rerun, False))
        for values in [np.array(list(rows.values()), float)[:, :, None]]
    ]
    return [rewrite.different for rewrite in rewrites(outputs) if rewrite.differs]


SHIPPED = {"a": (1.25, 0.5), "b": (3.5, np.nan)}


@pytest.mark.parametrize(
    "rerun", [SHIPPED, {"a": (1.2500001, 0.5), "b": (3.5, np.nan)}, dict(reversed(SHIPPED.items()))]
)
def test_last_digits_and_the_order_of_rows_are_no_difference(rerun):
    assert different(SHIPPED, rerun) == []


def test_a_clock_reading_is_no_difference():
    assert different(SHIPPED, {"a": (1.25, 9), "b": (3.5, 8)}, ("mean", "fit_time")) == []


def test_another_value_other_labels_and_another_shape_differ():
    assert different(SHIPPED, {"a": (1.25, 0.6), "b": (3.5, np.nan)}) == [[(0, 1, 0)]]
    assert len(different(SHIPPED, {"a": SHIPPED["b"], "b": SHIPPED["a"]})[0]) == 4
    assert different(SHIPPED, {"a": (1.25, 0.5)}) == [()]


def test_the_statistic_of_an_estimate_that_is_zero_is_no_difference():
    shipped, rerun = {"a": (3e-16, 1.2), "b": (0.5, 2)}, {"a": (-1e-15, -0.4), "b": (0.5, 3)}
    assert different(shipped, rerun, ("coef", "z")) == [[(1, 1, 0)]]


def logs(shipped, rerun):
    outputs = [
        Output(part.name, "file", part.sheet, flag, "run.log", part.name, partial=part.partial)
        for text, flag in ((shipped, True), (rerun, False))
        for part in printed_text.read(text)
    ]
    return [len(rewrite.different) for rewrite in rewrites(outputs) if rewrite.differs]


def test_two_excerpts_of_a_long_log_are_not_compared(monkeypatch):
    monkeypatch.setattr(printed_text, "MOST_LINES", 0)
    assert logs("slope 0.317\n", "slope 0.371\n") == []


def test_a_log_may_gain_messages_and_tables():
    means = "      age  size\nnorth 41.2  3.15\nsouth 38.9  2.87\n\n"
    extra = "     a  b  c\nx   11 12 13\ny   14 15 16\nz   17 18 19\n\n"
    shipped = f"made on fr, mar 04, 2016\nslope 0.317\n\n{means}"
    rerun = f"There were 12 warnings\nslope 0.317\n\n{extra}{means}"
    assert logs(shipped, rerun) == []
    assert logs(shipped, rerun.replace("0.317", "0.371").replace("2.87", "2.78")) == [1, 1]


def test_an_outcome_that_is_measured_in_seconds_is_no_clock_reading():
    def differing(column):
        before = file([[0.61], [1.28]], ["Dose", "Age"], [column], path="a.csv", shipped=True)
        after = file([[0.96], [1.28]], ["Dose", "Age"], [column], path="a.csv")
        return [len(each.different) for each in rewrites([before, after])]

    assert differing("Reaction time (seconds) Older group (2)") == [1]
    assert differing("fit_time_seconds") == [0]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("Time difference of {} secs", []),
        ("The model finished in {} seconds", []),
        ("Mean wait in seconds {}", [True]),
        ("Shift of the harvest date {}", [True]),
        ("Mean wait {}", [False]),
    ],
)
def test_a_change_in_seconds_is_shown_unless_a_clock_surely_gave_it(line, expected):
    outputs = [
        Output(part.name, "file", part.sheet, flag, "run.log", part.name)
        for value, flag in ((3.17, True), (4.92, False))
        for part in printed_text.read(line.format(value) + "\n")
    ]
    assert [each.may_be_timings for each in rewrites(outputs) if each.differs] == expected
