"""The study's values. A table is a data frame whose columns go by position. A column that is taken
from it is an array: floats with NaN, or texts with None, where one is missing."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from replaudit.provenance.rows import Ids
from replaudit.provenance.samples import Floats, columns_of, kind_of, numbers_of

Values = NDArray[Any]

_TRUTHS = {"true": 1.0, "false": 0.0}
_FORMULAS: tuple[Callable[[Floats], Floats], ...] = (np.positive, np.log, np.log1p, np.sqrt)
# A lookup with a row of its own for nearly every value would explain anything.
_ROWS_A_LEVEL = 4


def of_column(column: pd.Series) -> Values:
    return (
        numbers_of(column) if kind_of(column) != "text" else column.to_numpy(object, na_value=None)
    )


def of_table(table: pd.DataFrame) -> list[Values]:
    return list(map(of_column, columns_of(table)))


def as_table(columns: Iterable[Values]) -> pd.DataFrame:
    return pd.DataFrame(dict(enumerate(columns)))


def beside(columns: Iterable[Values], table: pd.DataFrame) -> pd.DataFrame:
    return pd.concat([as_table(columns), table.reset_index(drop=True)], axis=1, ignore_index=True)


def is_text(values: Values) -> bool:
    return bool(values.dtype == object)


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
