"""Why a step has other rows than the one before it, in the words of the report."""

import json

import numpy as np
import pytest

from replaudit.provenance import listing
from replaudit.provenance.events import Place
from replaudit.provenance.row_changes import RowChanges
from replaudit.provenance.samples import Samples
from replaudit.report.html.row_counts import explanation


@pytest.fixture
def people(trace):
    return trace.source("people.csv", 100, "x y z")


@pytest.fixture
def told(trace, tmp_path):
    """The sentence on each step, by its label. The first source lacks values in the given rows."""

    def told(**holes):
        values = np.ones((len(holes), 100))
        for column, rows in zip(values, holes.values(), strict=True):
            column[np.array(rows) - 1] = np.nan
        (tmp_path / "1.columns").write_text(json.dumps([{"name": name} for name in holes]))
        values.astype("<f8").tofile(tmp_path / "1.values")
        changes = RowChanges(trace.provenance, Samples(tmp_path))
        nodes = listing.graph(trace.provenance, changes).nodes
        return {node.label: explanation(node.change) for node in nodes if node.change}

    return told


def test_the_same_rows_in_any_order_need_no_reason(trace, people, told):
    model = trace.fit(trace.table("sorted", people.rows("51-100 1-50")))
    trace.score(trace.fitted(model), people["y"])
    assert told(z=[1, 2]) == {}


def test_a_filter_and_then_missing_values(trace, people, told):
    adults = trace.table("adults", people.rows("1-94"))
    trace.fit(adults.rows("13-94"))
    assert told(x=range(1, 13), z=[100]) == {
        "adults": "94 rows, from the 100 of people.csv: 6 are left out by a filter.",
        "lm": "82 rows, from the 94 of adults: 12 are left out with missing values in x.",
    }


@pytest.mark.parametrize(
    "holes", [{"z": range(1, 21)}, {"x": range(1, 31)}, {}], ids=["unused", "filled", "unsaved"]
)
def test_a_column_that_cannot_be_the_cause_is_not_blamed(trace, people, told, holes):
    trace.fit(people.rows("21-100"))
    assert told(**holes)["lm"].endswith(
        ": 20 are left out by a selection or for values that became missing."
    )


def test_a_column_that_few_rows_lack_is_not_named(trace, people, told):
    trace.fit(people.rows("10-100"))
    assert told(y=range(1, 10))["lm"].endswith(": 9 are left out with missing values.")


def test_only_the_columns_that_ten_rows_lack_are_named(trace, people, told):
    trace.fit(people.rows("12-100"))
    assert told(x=[11], y=range(1, 11))["lm"].endswith("missing values in y and 1 other column.")


def test_a_fold_is_a_split(trace, people, told):
    trace.test(trace.fit(people.rows("21-100")), people.rows("1-20"))
    assert told(x=range(1, 11)) == {
        "lm": "80 rows, from the 100 of people.csv: 20 are left out by a split.",
        "predictions": "20 rows, from the 100 of people.csv: 80 are left out by a split.",
    }


def test_a_fit_may_lose_rows_for_several_reasons(trace, people, told):
    trace.fit(people.rows("31-100"), weightless=5)
    assert told(y=range(1, 11))["lm"].endswith(
        ": 10 are left out with missing values in y, 5 are given no weight and 15 are left out by "
        "a selection or for values that became missing."
    )


def test_a_table_of_complete_rows(trace, people, told):
    trace.fit(trace.table("complete", people.rows("26-100")))
    assert told(x=range(1, 16), z=range(16, 26))["complete"].endswith(
        ": 25 are left out with missing values in x and z."
    )


def test_a_resample_repeats_rows(trace, people, told):
    trace.fit(people.rows("1-60 1-40").drawn(trace.draw(100, 100, replace=True)))
    assert told()["lm"] == (
        "100 rows, from the 100 of people.csv: 40 are left out by a random draw and 40 are repeats."
    )


def test_a_join_repeats_rows(trace, people, told):
    visits = trace.source("visits.csv", 5, "w").rows([1, 2, 3, 4, 5] * 22)
    trace.fit(trace.table("both", trace.join(people.rows("1-100 1-10"), visits)))
    assert told() == {
        "both": "110 rows, from the 100 of people.csv: 10 are repeats made by a join."
    }


def test_rows_that_a_join_left_without_values(trace, people, told):
    regions = trace.source("regions.csv", 5, "w").rows([0] * 20 + [1, 2, 3, 4] * 20)
    trace.join(people, regions)
    trace.fit(people.rows("21-100")["y"], regions.rows("21-100"))
    assert told()["lm"].endswith(": 20 are left out with missing values in w.")


def test_groups_and_sources_put_end_to_end(trace, people, told):
    trace.fit(trace.group(people.rows("1-90"), [1, 2, 3] * 30))
    trace.fit(trace.table("waves", people + trace.source("later.csv", 50)))
    assert told() == {
        "aggregated": "3 rows, made by grouping 90 of the 100 of people.csv.",
        "waves": "150 rows, from the 150 of people.csv and later.csv together.",
    }


def test_a_score_of_traced_and_untraced_passes(trace, people, told):
    model = trace.fit(people)
    made = trace.collect(lambda n: trace.predict(model, people.rows([n])), range(1, 101), "1-30")
    trace.score(made, people["y"])
    assert told()["mse"] == (
        "100 rows, from the 30 of predictions, pooled from 30 passes or parts: "
        "70 are from passes that were not traced."
    )


def test_fits_have_their_outcome_and_callers(trace, people):
    for outcome, rows in trace.loop([("y", "1-90"), ("z", "1-100"), ("y", "1-95"), ("y", "1-80")]):
        some = people.rows(rows)
        trace.fit(some[outcome], some["x"], callers=(Place("main.R", 7),))
    fits = listing.fits(trace.provenance)
    assert [(fit.outcome, fit.change and fit.change.dropped) for fit in fits] == [
        *((("y",), 10), (("z",), None), (("y",), None), (("y",), 20))
    ]
    assert {fit.callers for fit in fits} == {("main.R:7",)}


def test_the_outcome_of_a_long_table_is_the_column_that_its_rows_came_from(trace, people):
    trace.fit(trace.stack(people, "y z").rows("101-200"), people["x"])
    assert listing.fits(trace.provenance)[0].outcome == ("z",)
