"""The saved rows of some sources as one table, so that values compare across files."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from replaudit.provenance.events import Source
from replaudit.provenance.rows import NO_IDS, Ids
from replaudit.provenance.samples import Column, Floats, Sample


class Records:
    """`coverage` is the share of the largest source's rows that were saved."""

    def __init__(self, sources: Sequence[Source], sample_of: Callable[[Source], Sample]) -> None:
        found = [(source, sample_of(source)) for source in sorted(sources, key=lambda s: s.id)]
        self.unsaved = [source for source, sample in found if not sample.columns]
        saved = [(source, sample) for source, sample in found if sample.columns]
        self.sources = [source for source, _ in saved]
        self.parts = [sample for _, sample in saved]
        self.ids = np.concatenate([NO_IDS, *(s.id + 1 + sample.rows for s, sample in saved)])
        self.coverage = min((len(part.rows) / max(s.rows, 1) for s, part in saved), default=1.0)
        names = dict.fromkeys(column.name for part in self.parts for column in part.columns)
        self.columns = {name: _stacked(name, self.parts) for name in names}
        self.codes = cache(self._codes)

    def at(self, rows: Ids) -> Ids:
        """The positions of some source rows here, or -1."""
        if not len(self.ids):
            return np.full(len(rows), -1)
        found = np.searchsorted(self.ids, rows).clip(max=len(self.ids) - 1)
        return np.where(self.ids[found] == rows, found, -1)

    def taken(self, values: Floats, rows: Ids) -> Floats:
        """One of this table's columns, at some source rows. NaN where they were not saved."""
        return np.append(values, np.nan)[self.at(rows)]

    def _codes(self, name: str) -> Ids:
        return coded(self.columns[name].values)


def all_columns(reads: Sequence[Sample]) -> Sample:
    """Each read of one file may have taken other columns of it."""
    saved = [read for read in reads if read.columns] or reads
    alike = [read for read in saved if np.array_equal(read.rows, saved[0].rows)]
    columns = {name: column for read in alike for name, column in read.named.items()}
    return Sample(saved[0].rows, tuple(columns.values()), saved[0].whole)


def coded(values: Floats) -> Ids:
    """Numbers from 0 in the order of the values, and -1 where one is missing."""
    return np.where(np.isnan(values), -1, np.unique(values, return_inverse=True)[1])


def _stacked(name: str, parts: Sequence[Sample]) -> Column:
    """A part that lacks the column, or has it in another kind, gives missing values."""
    found = [part.named.get(name) for part in parts]
    first = next(column for column in found if column)
    if len(parts) == 1:
        return first
    levels: dict[str, int] = {}
    values = []
    for part, column in zip(parts, found, strict=True):
        if column is None or column.kind != first.kind:
            values.append(np.full(len(part.rows), np.nan))
        elif column.kind == "text":
            codes = [levels.setdefault(level, len(levels) + 1) for level in column.levels]
            values.append(column.mapped(codes))
        else:
            values.append(column.values)
    return Column(name, first.kind, np.concatenate(values), tuple(levels))
