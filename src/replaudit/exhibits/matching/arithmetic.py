"""Totals, shares and differences that authors work out from the other numbers of a table."""

import re
from collections.abc import Iterator, Mapping
from itertools import permutations

import numpy as np

from replaudit.exhibits.matching.intervals import Floats
from replaudit.exhibits.matching.target import Mask, Target

_TOTAL = re.compile(r"\b(total|all|overall|sum|n)\b", re.IGNORECASE)
_DIFFERENCE = re.compile(r"\b(diff(erence)?|change|gap|gain)\b|Δ", re.IGNORECASE)
_SIZE = re.compile(r"\bn ?= ?(\d[\d,]*)", re.IGNORECASE)


def worked_out(target: Target, known: Mapping[int, float]) -> dict[int, float]:
    """The values of those other numbers that follow from the `known` values."""
    values = np.full(len(target), np.nan)
    values[list(known)] = list(known.values())
    found = {}
    # The grand total follows from the totals, and shares from both.
    for _ in range(3):
        for cell in np.flatnonzero(np.isnan(values)).tolist():
            ways = np.array([*_sums(target, cell, values), *_shares(target, cell, values)])
            if len(ways) and (held := target.holds(np.array([cell]), ways[None])[0]).any():
                values[cell] = found[cell] = float(ways[held.argmax()])
    return found


def _lines(target: Target, cell: int, values: Floats) -> tuple[Mask, Mask]:
    """The known numbers in the same part of an entry, along its row and along its column."""
    peers = np.isfinite(values) & (target.parts == target.parts[cell])
    return (
        peers & (target.rows == target.rows[cell]),
        peers & (target.columns == target.columns[cell]),
    )


def _sums(target: Target, cell: int, values: Floats) -> Iterator[float]:
    names = target.sheet.columns[target.columns[cell]], target.sheet.rows[target.rows[cell]]
    for name, line in zip(names, _lines(target, cell, values), strict=True):
        if _TOTAL.search(name) and line.sum() > 1:
            yield values[line].sum()
        if _DIFFERENCE.search(name):
            yield from (one - other for one, other in permutations(values[line][:4], 2))


def _shares(target: Target, cell: int, values: Floats) -> Iterator[float]:
    """A count's percentage stands right after it."""
    count, sheet = cell - 1, target.sheet
    names = f"{sheet.rows[target.rows[cell]]} {sheet.columns[target.columns[cell]]}"
    said = target.numbers[cell].percent or "%" in f"{names} {target.table.caption}"
    if not (said and cell and target.rows[count] == target.rows[cell] and values[count] % 1 == 0):
        return
    counts = np.where(values % 1 == 0, values, np.nan)
    across, down = _lines(target, count, counts)
    panels = np.array(sheet.panels)[target.rows]
    lines = (across, down, down & (panels == panels[count]))
    # A line that holds its own total sums to twice that.
    wholes = [counts[line].sum() / times for line in lines if line.sum() > 1 for times in (1, 2)]
    wholes += [float(size.replace(",", "")) for size in _SIZE.findall(names)]
    yield from (100 * values[count] / whole for whole in wholes if whole)
