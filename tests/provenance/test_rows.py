import numpy as np
import pytest
from traces import Values, vector

from replaudit.provenance.events import Lineage, Strand
from replaudit.provenance.rows import UNKNOWN, Cells, disjoint, distinct, within


def row_set(trace, values):
    return trace.provenance.index.row_set(values.lineage).tolist()


def units(trace, values):
    return trace.provenance.index.units(values.lineage.strands[0].rows).tolist()


def cells(trace, values):
    """Each element's position, with a source row and the columns behind it."""
    return sorted(
        (position, row, *sorted(each.columns))
        for each in trace.provenance.index.cells(values.lineage.strands[0])
        for position, row in zip(each.positions.tolist(), trace.numbers(each.rows), strict=True)
    )


def test_two_reads_of_the_same_bytes_are_the_same_rows(trace, data):
    copy = trace.source("copy.csv", key="d.csv")
    assert row_set(trace, copy.rows("2 5")) == data.rows("2 5").ids.tolist()
    assert units(trace, copy) == units(trace, data)


def test_a_file_has_the_rows_of_its_longest_read(trace):
    head, whole = trace.source(rows=3), trace.source(rows=10)
    assert row_set(trace, head) == whole.rows("1-3").ids.tolist()


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({}, {"key": "other bytes"}),
        ({"variant": "sheet 1"}, {"variant": "sheet 2"}),
        ({"kind": "generated"}, {"kind": "generated"}),
    ],
)
def test_a_name_does_not_make_the_same_rows(trace, first, second):
    one, other = trace.source(**first), trace.source(**second)
    assert set(row_set(trace, one)).isdisjoint(row_set(trace, other))


def test_an_aggregate_stands_for_the_cells_of_its_members(trace, data):
    means = trace.group(data.rows("1-5")["y"], [2, 1, 2, 3, 1])
    assert cells(trace, means.rows("2 3")) == [(0, 1, "y"), (0, 3, "y"), (1, 4, "y")]


def test_a_long_table_knows_the_column_of_each_row(trace, data):
    long = trace.stack(data.rows("4 7"), "x y")
    assert cells(trace, long) == [(0, 4, "x"), (1, 7, "x"), (2, 4, "y"), (3, 7, "y")]
    assert units(trace, long) == data.rows("4 7 4 7").ids.tolist()


def test_rows_are_known_behind_any_number_of_stacks(trace, data):
    long = data.rows("4 7")
    for _ in range(1500):
        long = trace.stack(long, "x")
    assert cells(trace, long) == [(0, 4, "x"), (1, 7, "x")]
    assert units(trace, long) == data.rows("4 7").ids.tolist()


def test_a_prediction_stands_for_the_row_that_it_was_made_for(trace, data):
    predicted = trace.predict(trace.fit(data), data.rows("9 3 5")["x"])
    assert cells(trace, predicted.rows("3 1")) == [(0, 5), (1, 9)]


def test_inferred_rows_claim_no_column(trace, data):
    assert cells(trace, data.rows("2")["y"].inferred()) == [(0, 2)]


def test_two_aggregations_agree_where_their_members_do(trace, data):
    one = trace.group(data.rows("1-4"), [1, 1, 2, 2])
    same = trace.group(data.rows("4 3 2 1"), [1, 1, 2, 2])
    # Rows 1 and 4 have the same sum of ids as rows 2 and 3.
    other = trace.group(data.rows("1-4"), [1, 2, 2, 1])
    assert units(trace, same) == units(trace, one)[::-1]
    assert len({*units(trace, one), *units(trace, other)}) == 4


def test_a_lookup_table_does_not_say_which_rows_these_are(trace, data):
    regions = trace.source("regions.csv", rows=2).rows("1 1 2")
    assert row_set(trace, regions | data.rows("4-6")) == data.rows("4-6").ids.tolist()


def test_an_element_without_a_row_is_not_an_untraced_one(trace, data):
    first, last = data.ids[[0, -1]].tolist()
    strand = Strand(vector([0, -1, first - 1, first, last, last + 1]))
    assert trace.provenance.index.untraced(strand).tolist() == [0, 1, 1, 0, 0, 1]
    assert units(trace, Values(Lineage((strand,)))) == [0, UNKNOWN, UNKNOWN, first, last, UNKNOWN]


def test_rows_of_several_sources_keep_their_numbers(trace, data):
    both = trace.source("e.csv").rows("1 10") + data.rows("10 1")
    assert trace.numbers(both.ids) == [1, 10, 10, 1]
    assert [source.name for source in trace.provenance.index.sources(both.ids)] == [
        "d.csv",
        "e.csv",
    ]


def test_a_long_chain_of_forecasts_ends_in_unknown_rows(trace, data):
    model, forecast = trace.fit(data), data.rows("10")
    for _ in range(2000):
        forecast = trace.predict(model, forecast)
    assert (row_set(trace, forecast), units(trace, forecast)) == ([], [UNKNOWN])


def test_set_arithmetic():
    none, few, many = np.array([], int), np.array([3, 1]), np.array([5, 3, 1, 3])
    assert distinct(few, many).tolist() == [1, 3, 5]
    assert [within(few, many), within(many, few), within(none, many)] == [True, False, False]
    assert [disjoint(few, many), disjoint(few, few + 1)] == [False, True]


@pytest.mark.parametrize("positions", [[0, 1, 2], [4, 1, 4], []])
def test_cells_give_the_rows_of_some_elements(positions):
    rows, asked = np.arange(30, 30 - len(positions), -1), [4, 1, 0, 1]
    cells = Cells(frozenset(), np.array(positions, int), rows)
    pairs = list(zip(positions, rows, strict=True))
    expected = [(k, row) for k, one in enumerate(asked) for at, row in pairs if at == one]
    assert list(zip(*cells.at(np.array(asked)), strict=True)) == expected
    assert np.flatnonzero(cells.holds(np.arange(40))).tolist() == sorted(rows)
