"""A verdict of `clean` says that the paper was checked."""

from types import SimpleNamespace

import pytest

from replaudit.pipeline.accounts import paper_unconfirmed
from replaudit.result import Table
from replaudit.result.text_results import TextNumber, TextResult


def gaps(matched, unmatched, tables):
    statuses = ["matched"] * matched + ["unmatched"] * unmatched
    numbers = tuple(TextNumber(text="0.41", start=0, status=each) for each in statuses)
    result = TextResult(text="", file="p.tex", numbers=numbers)
    table = {"label": "Table 1", "caption": "", "file": "p.tex", "matched": 0, "reproduced": True}
    listed = [Table(status=status, cells=cells, **table) for status, cells in tables]
    return [
        each.message for each in paper_unconfirmed(SimpleNamespace(whole=True), listed, [result])
    ]


@pytest.mark.parametrize(
    ("matched", "unmatched", "tables"),
    [(1, 6, []), (20, 12, []), (2, 25, [("matched", 60), ("inconclusive", 8)])],
)
def test_a_few_numbers_without_a_source_are_no_gap(matched, unmatched, tables):
    assert gaps(matched, unmatched, tables) == []


def test_a_paper_that_was_mostly_not_followed_is_a_gap():
    assert gaps(5, 22, [])[0].startswith("22 of the 27 numbers")
    assert gaps(3, 0, [("matched", 6), ("inconclusive", 40)])[0].startswith("40 of the 49 numbers")
