"""The numbers of a table that could bear stars, each with what stands beside it."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from replaudit.exhibits.matching.paper_table import PaperTable
from replaudit.grouping import grouped
from replaudit.words.lists import holds, pattern, spelt

# How many columns to the right of its estimate a number stands, and which part of its cell it is.
Slot = tuple[int, int]

_KINDS = ("standard_error", "test_statistic", "p_value", "interval_end")


@dataclass(frozen=True, eq=False)
class Estimate:
    """`stars` may be printed on any of its numbers. `beside` leaves out the ends of an interval."""

    cell: int
    stars: int
    beside: dict[Slot, int]


def estimates(exhibit: PaperTable) -> list[Estimate]:
    following = [_follows(exhibit, column) for column in range(len(exhibit.sheet.columns))]
    groups: list[list[int]] = []
    for cell in np.lexsort((exhibit.parts, exhibit.columns, exhibit.rows)).tolist():
        last = groups[-1][-1] if groups else None
        joins = (
            last is not None
            and exhibit.rows[last] == exhibit.rows[cell]
            and exhibit.columns[cell] - exhibit.columns[last] <= 1
            and (exhibit.parts[cell] > 0 or following[exhibit.columns[cell]])
        )
        if joins:
            groups[-1].append(cell)
        else:
            groups.append([cell])
    found = [
        _estimate(exhibit, first, rest)
        for first, *rest in groups
        if exhibit.exact[first] and not (exhibit.shared[first] or exhibit.numbers[first].bracketed)
        if not (following[exhibit.columns[first]] or kind_of(exhibit.names(first)[0]))
        if not holds(exhibit.names(first)[0], "test_row")
    ]
    return _unless_starred_elsewhere(exhibit, found)


def _unless_starred_elsewhere(exhibit: PaperTable, found: list[Estimate]) -> list[Estimate]:
    """Under "b, SE, odds ratio", the stars of a coefficient may stand on the ratio."""
    columns = by_column(exhibit, found).values()
    if any(any(e.stars for e in own) and not any(e.beside for e in own) for own in columns):
        return [each for own in columns if any(e.stars for e in own) for each in own]
    return found


def by_column(exhibit: PaperTable, found: Iterable[Estimate]) -> dict[int, list[Estimate]]:
    return grouped(found, lambda each: int(exhibit.columns[each.cell]))


def kind_of(heading: str) -> str | None:
    """The list of words that a heading ends in, as "Model 2 Std. error" does."""
    words = spelt(heading)
    if words.rpartition(" ")[2] in ("t", "z") and not any(map(str.isdigit, heading[-2:])):
        return "p_value" if _ends_in(words, "p_value") else "test_statistic"
    return next((kind for kind in _KINDS if _ends_in(words, kind)), None)


def _ends_in(words: str, name: str) -> bool:
    return any(found.end() == len(words) for found in pattern(name).finditer(words))


def _follows(exhibit: PaperTable, column: int) -> bool:
    """Whether a column only adds to the estimates on its left."""
    cells = np.flatnonzero((exhibit.columns == column) & ~exhibit.shared)
    bracketed = all(exhibit.numbers[cell].bracketed for cell in cells.tolist())
    leads = (exhibit.parts[cells] > 0).any() and not bracketed
    kind = kind_of(exhibit.sheet.columns[column])
    # The name of a group or a variable may end in "SE" or "P" too.
    is_signed = kind in ("standard_error", "p_value") and (exhibit.values[cells] < 0).any()
    return column > 0 and not leads and (bracketed or bool(kind and not is_signed))


def _estimate(exhibit: PaperTable, cell: int, rest: list[int]) -> Estimate:
    stars = max(exhibit.numbers[each].stars for each in (cell, *rest))
    paired = [each for each in rest if _is_an_end(exhibit, cell, each, rest)]
    beside = {
        (int(exhibit.columns[each] - exhibit.columns[cell]), int(exhibit.parts[each])): each
        for each in rest
        if each not in paired
    }
    return Estimate(cell, stars, beside)


def _is_an_end(exhibit: PaperTable, estimate: int, cell: int, rest: list[int]) -> bool:
    own_column = exhibit.columns[cell] != exhibit.columns[estimate]
    if own_column and kind_of(exhibit.names(cell)[1]) == "interval_end":
        return True
    pair = [each for each in rest if exhibit.cell(each) is exhibit.cell(cell)][-2:]
    if len(pair) < 2 or cell not in pair:
        return False
    low, high = exhibit.values[pair]
    return bool(low <= exhibit.values[estimate] <= high)
