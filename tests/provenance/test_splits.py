"""A split is two disjoint row sets of one data set that one draw made, or whose names say so."""

import pytest
from traces import numbered

from replaudit.provenance.splits import Splits


def splits(trace):
    """The names of each split's training part and its held-out part."""
    return [(s.training.table.name, s.held_out.table.name) for s in Splits(trace.provenance).all]


def test_names_that_say_so(trace, data):
    trace.table("train", data.rows("1-3"))
    trace.table("test", data.rows("4-10"))
    assert splits(trace) == [("train", "test")]


def test_one_draw_of_which_the_smaller_part_is_held_out(trace, data):
    drawn = data.drawn(trace.draw(7, 10))
    trace.table("a", drawn.rows("2 5 9"))
    trace.table("b", drawn.rows("1 3 4 6-8 10"))
    assert splits(trace) == [("b", "a")]
    assert not Splits(trace.provenance).all[0].named


def test_a_splitters_own_word_outranks_the_names(trace, data):
    trace.table(None, data.rows("1-7"), part="train")
    trace.table(None, data.rows("8-10"), part="test")
    trace.table("test", data.rows("1-7"))
    trace.table("train", data.rows("8-10"))
    [split] = Splits(trace.provenance).all
    assert (trace.numbers(split.held_out.rows), split.named) == ([8, 9, 10], True)


def test_parts_that_share_a_row_are_no_split(trace, data):
    trace.table("train", data.rows("1-7"))
    trace.table("test", data.rows("7-10"))
    assert splits(trace) == []


def test_parts_of_two_data_sets_are_no_split(trace, data):
    trace.table("train", data.rows("1-7"))
    trace.table("test", trace.source("e.csv").rows("8-10"))
    assert splits(trace) == []


def test_subgroups_are_no_split(trace, data):
    trace.table("women", data.rows("1-7"))
    trace.table("men", data.rows("8-10"))
    assert splits(trace) == []


def test_two_draws_are_no_split(trace, data):
    trace.table("a", data.rows("1-7").drawn(trace.draw(7, 10)))
    trace.table("b", data.rows("8-10").drawn(trace.draw(3, 10)))
    assert splits(trace) == []


def test_subgroups_of_a_random_subsample_are_no_split(trace, data):
    sample = trace.table("few", data.rows("1-8").drawn(trace.draw(8, 10)))
    trace.table("women", sample.rows("1-5"))
    trace.table("men", sample.rows("6-8"))
    assert splits(trace) == []


def test_a_bootstrap_and_the_rows_that_it_missed_are_no_split(trace, data):
    drawn = data.drawn(trace.draw(10, 10, replace=True))
    trace.table("a", drawn.rows("1-7 1-3"))
    trace.table("b", drawn.rows("8-10"))
    assert splits(trace) == []


def test_the_first_pass_speaks_for_a_loop(trace, data):
    for train, test in trace.loop([("1-7", "8-10"), ("4-10", "1-3")]):
        trace.table("train", data.rows(train))
        trace.table("test", data.rows(test))
    assert [trace.numbers(s.held_out.rows) for s in Splits(trace.provenance).all] == [[8, 9, 10]]


@pytest.mark.parametrize(
    ("scored", "found"), [("7-10", True), ("7-9", True), ("7 8", False), ("6-10", False)]
)
def test_scored_rows_amount_to_a_part_if_they_are_most_of_it(trace, data, scored, found):
    trace.table("test", data.rows("7-10"))
    assert bool(Splits(trace.provenance).held_out_part(data.rows(scored).ids)) == found


def test_a_whole_file_is_no_part_under_any_name(trace, data):
    trace.table("test", data)
    assert Splits(trace.provenance).held_out_part(data.ids) is None


@pytest.mark.parametrize(
    ("others", "fitted", "apart"),
    [("1-6", "1-10", True), ("1-4", "1-10", False), ("1-6", "7-10", False)],
)
def test_a_scored_part_is_held_out_if_the_other_fitted_rows_were_set_apart_too(
    trace, data, others, fitted, apart
):
    trace.table("early", data.rows(others))
    late = trace.table("late", data.rows("7-10"))
    part = Splits(trace.provenance).set_apart(late.ids, data.rows(fitted).ids)
    assert (part and trace.numbers(part.rows)) == (numbered("7-10") if apart else None)


@pytest.mark.parametrize(("is_drawn", "found"), [(True, [("a", "test")]), (False, [])])
def test_one_name_needs_a_draw_and_may_then_be_of_the_larger_part(trace, data, is_drawn, found):
    drawn = data.drawn(trace.draw(3, 10))
    trace.table("a", drawn.rows("1-3"))
    trace.table("test", (drawn if is_drawn else data).rows("4-10"))
    assert splits(trace) == found
