"""Columns of the study's values: floats with NaN, or texts with None, where one is missing."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from replaudit.provenance.rows import Ids, Mask
from replaudit.provenance.samples import Column, Floats

Values = NDArray[Any]
Table = list[Values]

_TRUTHS = {"true": 1.0, "false": 0.0}
_FORMULAS: tuple[Callable[[Floats], Floats], ...] = (np.positive, np.log, np.log1p, np.sqrt)
# A lookup with a row of its own for nearly every value would explain anything.
_ROWS_A_LEVEL = 4


def of_column(column: Column) -> Values:
    if column.kind != "text":
        return column.values
    codes = np.nan_to_num(column.mapped(range(1, len(column.levels) + 1)))
    return np.take(np.array([None, *column.levels], object), codes.astype(int))


def is_text(values: Values) -> bool:
    return bool(values.dtype == object)


def missing(values: Values) -> Mask:
    return np.array([v is None for v in values], bool) if is_text(values) else np.isnan(values)


def as_numbers(values: Values) -> Values:
    """The factor level "1", the truth value "TRUE" and the number 1 are one value."""
    if not is_text(values):
        return values
    try:
        read = {
            t: _TRUTHS[t.lower()] if t.lower() in _TRUTHS else float(t) for t in set(values) if t
        }
    except ValueError:
        return values
    return np.array([read.get(text, np.nan) for text in values])


def same(left: Values, right: Values) -> bool:
    left, right = as_numbers(left), as_numbers(right)
    if is_text(left) or is_text(right):
        return np.array_equal(left, right)
    size = np.abs(np.nan_to_num(left)).max(initial=0)
    return np.allclose(left, right, rtol=0, atol=1e-6 * size, equal_nan=True)


def taken(table: Sequence[Values], positions: Ids | Mask) -> Table:
    return [column[positions] for column in table]


def positions_in(known: Values, wanted: Values) -> Ids:
    """Where each wanted number first stands among the known ones, or -1."""
    distinct, first = np.unique(known, return_index=True)
    at = np.searchsorted(distinct, wanted).clip(max=len(distinct) - 1)
    return np.where(distinct[at] == wanted, first[at], -1)


def recoded(before: Values, after: Values, others: Values) -> Values | None:
    """What the recoding that made `after` of `before` makes of `others`, if it is a plain one."""
    before, others = as_numbers(before), as_numbers(others)
    if is_text(before) == is_text(after) and is_text(before) == is_text(others):
        if is_text(before) and same(before, after):
            return others
        with np.errstate(all="ignore"):
            for formula in () if is_text(before) else _FORMULAS:
                if same(formula(before), after):
                    return formula(others)
    lookup = dict(zip(map(str, before), after, strict=True))
    if len(lookup) * _ROWS_A_LEVEL > len(before) or not lookup.keys() >= set(map(str, others)):
        return None
    again, found = (np.array([lookup[str(v)] for v in x], after.dtype) for x in (before, others))
    return found if same(again, after) else None
