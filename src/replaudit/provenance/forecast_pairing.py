"""Whether a forecast met the outcome of the period that it was made for."""

from collections.abc import Iterator
from functools import cached_property
from itertools import product

import numpy as np

from replaudit.provenance.events import Derive, Lineage, Strand
from replaudit.provenance.periods import Periods
from replaudit.provenance.rows import Ids, Mask, RowIndex, as_ids, distinct
from replaudit.provenance.trace import Trace

_MOST_TABLES = 32


class ForecastPairing:
    """The trace has no dates. It knows periods by the order of the rows in the study's tables."""

    def __init__(self, trace: Trace, index: RowIndex) -> None:
        self._trace = trace
        self._index = index

    def mismatched(
        self, periods: Periods, rows: Ids, scored: Lineage, labels: Lineage, at: Ids
    ) -> Mask | None:
        """Which of a forecast's `rows` met another period's label, or None if we cannot tell.

        They stand `at` some elements of the `scored` values. A level that adds up several forecast
        changes is for the period of the last, so any one of them may be the one that matches.
        """
        made = [self._index.units(each.rows)[at] for each in scored.strands]
        met = [self._index.units(label.rows)[at] for label in labels.strands]
        right = np.all([units == 0 for units in met], axis=0)
        for reached, units in product(made, met):
            right |= (units == reached) & (reached > 0)
        wrong = np.zeros_like(right)
        for label in labels.strands:
            if not right.all():
                agrees, early, late = self._by_tables(periods, rows, label, at)
                right, wrong = right | agrees, wrong | early | (late & (len(made) < 2))
        if (wrong & ~right).any() or right.all():
            return np.asarray(wrong & ~right)
        in_step = any(_in_step(periods, rows, as_ids(each.rows)[at]) for each in labels.strands)
        return np.zeros_like(right) if in_step else None

    def _by_tables(
        self, periods: Periods, rows: Ids, label: Strand, at: Ids
    ) -> tuple[Mask, Mask, Mask]:
        """The labels that some table shows to be of the right period, an earlier or a later one."""
        start, fitted = map(self._index.units_of, (periods.start[rows], periods.fitted))
        ahead, scored = periods.ahead[rows], self._index.units(label.rows)
        met, known = scored[at], (start > 0) & (scored[at] > 0)
        right, late = known & (ahead == 0) & (met == start), np.zeros_like(known)
        # Periods that were filled in, with no row or with another's, upset any count of rows.
        is_repeated = len(distinct(fitted[fitted > 0])) < np.count_nonzero(fitted > 0)
        is_countable = not is_repeated and fitted.all() and scored.all()
        # Nothing that the model was fitted on lies after its last row.
        early = known & np.isin(met, fitted) & ((ahead == 0) | np.isin(start, fitted[-1:]))
        early &= not is_repeated
        known &= ~early
        for table in self._tables(periods.start[rows], periods.stride):
            first, last = _positions(table, start), _positions(table, met)
            held, shift = known & (first >= 0) & (last >= 0), last - first - ahead
            right |= held & (shift == 0)
            if right.all():
                break
            if is_countable and held.any() and _continues(table, fitted):
                # Further off lies another series, which may well have the same periods.
                held &= np.abs(shift) < len(fitted)
                # A row that is passed over may be no period, such as a holiday with no value.
                due = table[np.minimum(first + ahead, len(table) - 1)]
                is_steady = (shift == shift[0]).all() if len(at) > 1 else np.isin(due, scored)
                early, late = early | (held & (shift < 0)), late | (held & is_steady)
        return right, early, late

    def _tables(self, ids: Ids, stride: int) -> Iterator[Ids]:
        """The tables that may say in which order a series runs."""
        yield from self._named
        for owner, _, _ in self._index.owners(ids):
            units = self._index.units_of(owner.id + 1 + np.arange(owner.rows))
            yield units if stride > 0 else units[::-1]

    @cached_property
    def _named(self) -> list[Ids]:
        """A table in an order that was drawn at random is no series."""
        strands = (each.data.strands for each in self._trace.all(Derive) if not each.data.draws)
        vectors = dict.fromkeys(each[0].rows for each in strands if each and each[0].rows.size)
        longest = sorted(vectors, key=lambda vector: -vector.size)[:_MOST_TABLES]
        return [self._index.units_of(as_ids(each)) for each in longest]


def _positions(table: Ids, units: Ids) -> Ids:
    """Where each unit first stands in a table, or -1."""
    candidates = np.flatnonzero(np.isin(table, units))[::-1]
    found = dict(zip(table[candidates].tolist(), candidates.tolist(), strict=True))
    return np.array([found.get(unit, -1) for unit in units.tolist()], np.int64)


def _continues(table: Ids, fitted: Ids) -> bool:
    """Whether the fitted series is an unbroken stretch of a table."""
    first = np.flatnonzero(np.isin(table, fitted[:1]))[:1]
    return len(first) > 0 and np.array_equal(table[first[0] : first[0] + len(fitted)], fitted)


def _in_step(periods: Periods, rows: Ids, labels: Ids) -> bool:
    """Labels that no table relates to the series belong to it if both sides run the same way."""
    held = labels > 0
    steps = np.sign(np.diff(labels[held])) * np.sign(periods.stride)
    return bool(held.any() and (steps * np.diff(rows[held]) >= 0).all())
