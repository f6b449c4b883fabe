"""Steps that a study wrote by hand, recognised by the values that they gave.

A transform is taken only if, on the rows that the step saw, it gives the study's column again.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import chain, product
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import iqr

from replaudit.provenance.rows import Ids, Mask
from replaudit.provenance.samples import Floats
from replaudit.rechecks.corrected import values
from replaudit.rechecks.corrected.score_methods import Classes
from replaudit.rechecks.corrected.values import Values

Statistic = Callable[[Floats], Any]
Transform = Callable[[Mask], Values]
"""A column for all rows, from the rows that it may learn from."""

_WIDEST_GROUPED = 16
_ROWS_COMPARED = 32


def _mode(x: Values) -> Any:
    return next(iter(pd.Series(x).mode()), None)


def _constant(number: float) -> Statistic:
    return lambda x: number


_NOTHING, _ZERO, _ONE = map(_constant, (np.nan, 0, 1))
_FILLS: tuple[Statistic, ...] = (np.nanmean, np.nanmedian, _mode, _ZERO, _NOTHING)
_CENTRES: tuple[Statistic, ...] = (np.nanmean, np.nanmedian, np.nanmin, _ZERO)
_SCALES: tuple[Statistic, ...] = (
    *(partial(np.nanstd, ddof=1), np.nanstd, lambda x: np.nanmax(x) - np.nanmin(x)),
    *(np.nanmax, partial(iqr, nan_policy="omit"), _ONE),
)


def _filled_and_scaled(
    base: Floats, fill: Statistic, centre: Statistic, scale: Statistic, first: bool, rows: Mask
) -> Floats:
    """`first` says that the gaps are filled before the centre and the scale are learned."""
    filled = np.where(np.isnan(base), fill(base[rows]), base)
    seen = filled[rows] if first else base[rows]
    return (filled - centre(seen)) / (scale(seen) or 1)  # type: ignore[no-any-return]


def _filled_text(base: Values, rows: Mask) -> Values:
    return np.where(pd.isna(base), _mode(base[rows]), base)


def _by_group(base: Floats, groups: Ids, summary: str, gaps: bool, rows: Mask) -> Floats:
    """A group's summary, in each row's place or only in the `gaps`."""
    seen = pd.Series(base).where(rows)
    summaries = seen.groupby(groups).transform(summary).fillna(seen.agg(summary))
    return np.where(np.isnan(base) | (not gaps), summaries, base)


@dataclass(frozen=True)
class StepInput:
    """The source's `columns` that a step saw. `seen` marks its rows, and `at` those of a table."""

    columns: Mapping[str, Values]
    seen: Mask
    at: Ids

    def transform(self, column: Values, may_rescale: bool) -> tuple[Transform, set[str]] | None:
        """With the names of the columns that it uses."""
        rescalings = self._rescalings(column) if may_rescale else ()
        for transform, names in chain(self._candidates(column), rescalings):
            if values.same(transform(self.seen)[self.at], column):
                return transform, names
        return None

    def _rescalings(self, column: Values) -> Iterator[tuple[Transform, set[str]]]:
        """A standardised column needs no source: to do so again undoes the first time. That holds
        for one that hides no other step, as an indicator or simulated data do not."""
        if values.is_text(column) or (self.columns and len(np.unique(column)) > 2):
            return
        base = np.full(len(self.seen), np.nan)
        base[self.at] = column
        for scale in _SCALES[:2]:
            yield partial(_filled_and_scaled, base, _NOTHING, np.nanmean, scale, True), set()

    def _candidates(self, column: Values) -> Iterator[tuple[Transform, set[str]]]:
        for name, base in self.columns.items():
            if values.is_text(base):
                yield partial(_filled_text, base), {name}
            elif not values.is_text(column) and _in_line(base[self.at], column):
                fills = _FILLS if np.isnan(base).any() else (_NOTHING,)
                orders = (True, False)[: len(fills)]
                for parts in product(fills, _CENTRES[::-1], _SCALES[::-1], orders):
                    yield partial(_filled_and_scaled, base, *parts), {name}
        if not values.is_text(column):
            yield from self._by_groups(column)

    def _by_groups(self, column: Floats) -> Iterator[tuple[Transform, set[str]]]:
        for by, keys in self.columns.items() if len(self.columns) <= _WIDEST_GROUPED else ():
            groups = pd.factorize(keys, use_na_sentinel=False)[0]
            for name, base in self.columns.items() if 2 * groups.max() < len(groups) else ():
                coded = Classes(base).of_rows
                for summary, gaps in product(("mean", "median"), (False, True)):
                    yield partial(_by_group, coded, groups, summary, gaps), {by, name}

    def top_columns(self, outcome: Values, count: int, rows: Mask) -> list[str]:
        """Those that go most with the outcome. Tests of one column at a time order them alike."""
        target = Classes(outcome).of_rows[rows]
        names = [name for name, column in self.columns.items() if not values.is_text(column)]
        table = np.array([self.columns[name][rows] for name in names])
        with np.errstate(all="ignore"):
            table = table - np.nanmean(table, axis=1, keepdims=True)
            strength = np.nansum(table * (target - target.mean()), 1) ** 2 / np.nansum(table**2, 1)
        return [names[k] for k in np.argsort(-np.nan_to_num(strength), kind="stable")[:count]]


def _in_line(base: Floats, column: Floats) -> bool:
    """A quick test of whether one column may be the other, shifted and scaled."""
    known = np.flatnonzero(np.isfinite(base + column))[:_ROWS_COMPARED]
    x, y = base[known] - base[known[:1]], column[known] - column[known[:1]]
    return bool(x @ y >= (1 - 1e-6) * np.sqrt((x @ x) * (y @ y)))
