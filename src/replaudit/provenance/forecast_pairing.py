"""Whether a forecast met the outcome of the period that it was made for."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from replaudit.provenance.events import Derive, Strand
from replaudit.provenance.periods import Periods
from replaudit.provenance.rows import Ids, Mask, RowIndex, as_ids
from replaudit.provenance.trace import Trace

_MOST_TABLES = 32


class ForecastPairing:
    """The trace has no dates. It knows periods by the order of the rows in the study's tables."""

    def __init__(self, trace: Trace, index: RowIndex) -> None:
        self._trace = trace
        self._index = index

    def mismatched(
        self, periods: Periods, rows: Ids, labels: Sequence[Strand], at: Ids
    ) -> Mask | None:
        """Which of a forecast's `rows` met another period's label, or None if we cannot tell."""
        reached = self._index.units(periods.reached.strands[0].rows)[rows]
        met = [self._index.units(label.rows)[at] for label in labels]
        right = np.any([(units == reached) & (reached > 0) for units in met], axis=0)
        right |= np.all([units == 0 for units in met], axis=0)
        wrong = np.zeros_like(right)
        for label in labels:
            if not right.all():
                agrees, differs = self._by_tables(periods, rows, label, at)
                right, wrong = right | agrees, wrong | differs
        if (wrong & ~right).any() or right.all():
            return np.asarray(wrong & ~right)
        ids = (as_ids(label.rows)[at] for label in labels)
        in_step = any(_in_step(periods, rows, each) for each in ids)
        return np.zeros_like(right) if in_step else None

    def _by_tables(self, periods: Periods, rows: Ids, label: Strand, at: Ids) -> tuple[Mask, Mask]:
        """The pairs that some table shows to be right, and those that one shows to be wrong."""
        start, fitted = map(self._index.units_of, (periods.start[rows], periods.fitted))
        ahead, scored = periods.ahead[rows], self._index.units(label.rows)
        met, known = scored[at], (start > 0) & (scored[at] > 0)
        right = known & (ahead == 0) & (met == start)
        # Nothing that the model was fitted on lies after its last row.
        wrong = np.isin(met, fitted) & np.where(ahead > 0, np.isin(start, fitted[-1:]), known)
        known &= ~wrong
        for table in self._tables(periods.start[rows], periods.stride):
            first, last = _positions(table, start), _positions(table, met)
            held, late = known & (first >= 0) & (last >= 0), last - first - ahead
            right |= held & (late == 0)
            if right.all():
                break
            if held.any() and _continues(table, fitted):
                # A row that is passed over may be no period, such as a holiday with no value.
                due = table[np.minimum(first + ahead, len(table) - 1)]
                shifted = (late == late[0]).all() if len(at) > 1 else np.isin(due, scored)
                # Further off lies another series, which may well have the same periods.
                wrong |= held & (np.abs(late) < len(fitted)) & ((late < 0) | shifted)
        return right, wrong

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
    return bool(held.any() and (steps == np.sign(np.diff(rows[held]))).all())
