"""Totals, shares and differences that authors work out from the other numbers of a table."""

import re
from collections.abc import Iterator, Mapping
from itertools import permutations

import numpy as np

from replaudit.exhibits.matching.paper_table import PaperTable
from replaudit.exhibits.sheet import Floats, Mask

_TOTAL = re.compile(r"\b(total|all|overall|sum|n)\b", re.IGNORECASE)
_DIFFERENCE = re.compile(r"\b(diff(erence)?|change|gap|gain)\b|Δ", re.IGNORECASE)
_SIZE = re.compile(r"\bn ?= ?(\d[\d,]*)", re.IGNORECASE)


def worked_out(exhibit: PaperTable, known: Mapping[int, float]) -> dict[int, float]:
    """The values of those other numbers that follow from the `known` values."""
    values = np.full(len(exhibit), np.nan)
    values[list(known)] = list(known.values())
    found = {}
    # The grand total follows from the totals, and shares from both.
    for _ in range(3):
        for cell in np.flatnonzero(np.isnan(values)).tolist():
            ways = np.array([*_sums(exhibit, cell, values), *_shares(exhibit, cell, values)])
            if len(ways) and (held := exhibit.holds(np.array([cell]), ways[None])[0]).any():
                values[cell] = found[cell] = float(ways[held.argmax()])
    return found


def _lines(exhibit: PaperTable, cell: int, values: Floats) -> tuple[Mask, Mask]:
    """The known numbers in the same part of an entry, along its row and along its column."""
    peers = np.isfinite(values) & (exhibit.parts == exhibit.parts[cell])
    return (
        peers & (exhibit.rows == exhibit.rows[cell]),
        peers & (exhibit.columns == exhibit.columns[cell]),
    )


def _sums(exhibit: PaperTable, cell: int, values: Floats) -> Iterator[float]:
    names = reversed(exhibit.names(cell))
    for name, line in zip(names, _lines(exhibit, cell, values), strict=True):
        if _TOTAL.search(name) and line.sum() > 1:
            yield values[line].sum()
        if _DIFFERENCE.search(name):
            yield from (one - other for one, other in permutations(values[line][:4], 2))


def _shares(exhibit: PaperTable, cell: int, values: Floats) -> Iterator[float]:
    """A count's percentage stands right after it."""
    count, sheet = cell - 1, exhibit.sheet
    names = " ".join(exhibit.names(cell))
    said = exhibit.numbers[cell].percent or "%" in f"{names} {exhibit.table.caption}"
    if not (said and cell and exhibit.rows[count] == exhibit.rows[cell] and values[count] % 1 == 0):
        return
    counts = np.where(values % 1 == 0, values, np.nan)
    across, down = _lines(exhibit, count, counts)
    panels = np.array(sheet.panels)[exhibit.rows]
    lines = (across, down, down & (panels == panels[count]))
    # A line that holds its own total sums to twice that.
    wholes = [counts[line].sum() / times for line in lines if line.sum() > 1 for times in (1, 2)]
    wholes += [float(size.replace(",", "")) for size in _SIZE.findall(names)]
    yield from (100 * values[count] / whole for whole in wholes if whole)
