"""Forecasts beside the labels of their own periods, and beside those of others."""

import pytest
from traces import UNTRACED, numbered, vector


@pytest.fixture
def series(trace):
    return trace.source(rows=40)["y"]


def fit(trace, series):
    return trace.fit(series, UNTRACED, model="arima")


def forecast(trace, model, series, steps):
    last = series.rows([len(series)] * steps)
    return trace.predict(model, last, period=last, ahead=vector(range(1, steps + 1)))


def one_step(trace, model, series, rows):
    at = numbered(rows)
    earlier = series.rows([row - 1 for row in at])
    return trace.predict(model, earlier, period=series.rows(at), ahead=vector([0] * len(at)))


def judged(trace, predictions, labels):
    scoring = trace.scoring(trace.score(predictions, labels))
    return scoring.in_fit, scoring.mismatched


def ahead_of(trace, fitted, labels):
    return judged(trace, forecast(trace, fit(trace, fitted), fitted, len(labels)), labels)


@pytest.mark.parametrize(
    ("fitted", "scored", "wrong"),
    [
        ("1-20", "21-24", 0),
        ("1-20", "21 22 24 25", 0),  # A day with no value was dropped.
        ("1-5 8-12 15-19", "22-25", 0),  # So were the weekends.
        ("1 3 5 7 9", "11 13 15", 0),  # Two series take turns.
        ("40 39 38 37 36", "35 34 33", 0),  # The newest row comes first.
        ("1-10", "31-34", 0),  # Another series of the same file.
        ("1-5 0 6-20", "21 0 22 23", 0),  # Missing days were filled in.
        ("1-5 5 6-20", "21 21 22 23", 0),
        ("1-20", "20-23", 4),
        ("1-20", "26-29", 4),
        ("1-40", "37-40", 4),
        ("1-20", "24 23 22 21", 2),
    ],
)
def test_a_forecast_is_for_the_rows_after_its_series(trace, series, fitted, scored, wrong):
    assert ahead_of(trace, series.rows(fitted), series.rows(scored)) == (0, wrong)


@pytest.mark.parametrize(("scored", "wrong"), [("6-8", 0), ("7-9", 3)])
def test_a_sorted_table_gives_the_order(trace, series, scored, wrong):
    ordered = trace.table("ordered", series.rows("7 30 2 19 11 40 5 23 1"))
    assert ahead_of(trace, ordered.rows("1-5"), ordered.rows(scored)) == (0, wrong)


@pytest.mark.parametrize(("scored", "wrong"), [("1-4", 0), ("2 1 4 3", None)])
def test_labels_from_another_file_need_only_be_in_order(trace, series, scored, wrong):
    assert ahead_of(trace, series, trace.source("later.csv")["y"].rows(scored)) == (0, wrong)


@pytest.mark.parametrize(("scored", "wrong"), [("7-9", 0), ("8-10", 3)])
def test_a_series_of_totals(trace, series, scored, wrong):
    totals = trace.group(series, [1 + row // 4 for row in range(40)])
    assert ahead_of(trace, totals.rows("1-6"), totals.rows(scored)) == (0, wrong)


@pytest.mark.parametrize(("scored", "wrong"), [("21", 0), ("20", 1)])
def test_a_change_belongs_to_the_later_of_its_periods(trace, series, scored, wrong):
    changes = series.rows("1-19") | series.rows("2-20")
    assert ahead_of(trace, changes, series.rows(scored)) == (0, wrong)


@pytest.mark.parametrize(
    ("fitted", "scored", "expected"),
    [("1-30", "31-35", (0, 0)), ("1-40", "31-35", (5, 0)), ("1-30", "32-36", (0, 5))],
)
def test_one_step_predictions(trace, series, fitted, scored, expected):
    predictions = one_step(trace, fit(trace, series.rows(fitted)), series, "31-35")
    assert judged(trace, predictions, series.rows(scored)) == expected


def test_a_level_that_adds_up_forecast_changes_is_for_the_last_of_them(trace, series):
    origins = [series.rows(f"1-{last}") for last in (20, 21, 22)]
    made = [forecast(trace, fit(trace, past), past, 2) for past in origins]
    first, second = (made[0].rows([k]) + made[1].rows([k]) + made[2].rows([k]) for k in (1, 2))
    assert judged(trace, first | second, series.rows("22-24")) == (0, 0)
    assert judged(trace, first, series.rows("22-24")) == (0, 2)


def test_to_add_a_forecast_change_to_the_last_level_is_no_score(trace, series):
    changes, levels = series.rows("1-19") | series.rows("2-20"), series.rows("1-20")
    made = [forecast(trace, fit(trace, each), each, 1) for each in (changes, levels)]
    _, doubtful = (trace.score(each, series.rows("20"), tentative="meeting") for each in made)
    assert [each.score.id for each in trace.provenance.tentative] == [doubtful.id]


def test_fitted_periods_are_in_the_fit_whichever_file_gives_their_labels(trace, series):
    predictions = one_step(trace, fit(trace, series), series, "31-40")
    assert judged(trace, predictions, trace.source("test.csv")["y"]) == (10, 0)
