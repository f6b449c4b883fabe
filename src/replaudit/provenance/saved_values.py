"""The saved values behind a strand or a fit."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice

import numpy as np
import pandas as pd

from replaudit.provenance.events import Fit, Source, Strand
from replaudit.provenance.provenance import Provenance
from replaudit.provenance.rows import UNKNOWN, Ids
from replaudit.provenance.samples import Samples, columns_of, kind_of, levels_of
from replaudit.provenance.source_table import SourceTable

_MOST_FEATURES = 200
_ALL = slice(None)


class SavedValues:
    """In the tables of sources, a blank text is a missing value, as it is to a reader."""

    def __init__(self, provenance: Provenance, samples: Samples) -> None:
        self._index, self._sources = provenance.index, provenance.trace.all(Source)
        self._samples = samples
        self.table = lru_cache(8)(lambda some: SourceTable({s: self._reads(s) for s in some}))

    def _reads(self, source: Source) -> list[pd.DataFrame]:
        reads = {
            each.columns: each
            for each in reversed(self._sources if source.key else [source])
            if self._index.canonical(each) is source and each.rows == source.rows
        }
        return [_without_blanks(self._samples.of(each.id)) for each in reversed(reads.values())]

    def representatives(self, strand: Strand) -> Ids:
        """A source row for each element. An aggregate has one of its members."""
        rows = np.full(strand.rows.size, UNKNOWN)
        for cells in self._index.cells(strand):
            rows[cells.positions[::-1]] = cells.rows[::-1]
        return rows

    def of_fit(self, fit: Fit) -> pd.DataFrame:
        """The outcome and then the features, for the fit's first rows or all. Empty if not known.

        The fit's own sample is best, as it has the features as the model saw them. Where that is
        missing or cut short, the source columns that they came from stand in.
        """
        main, own = self._index.main(fit.outcome), self._samples.of(fit.id)
        if main is None:
            return pd.DataFrame()
        size = main.rows.size
        own = own if len(own) <= size else pd.DataFrame()
        complete = not own.empty and len(own) == size
        if complete and not _is_cut_short(own, fit):
            return own
        outcome, features = next(self.behind([main]), None), self.behind_features(fit, size)
        if outcome is None or (fit.features.strands and not features):
            return own
        if complete and kind_of(own.iloc[:, 0]) == "text":
            outcome = own.iloc[:, 0]
        return pd.concat([outcome, *features], axis=1)

    def behind_features(self, fit: Fit, size: int, at: Ids | slice = _ALL) -> list[pd.Series]:
        strands = [strand for strand in fit.features.strands if strand.rows.size == size]
        return list(islice(self.behind(strands, at), _MOST_FEATURES))

    def behind(self, strands: Sequence[Strand], at: Ids | slice = _ALL) -> Iterator[pd.Series]:
        """The source columns that some strands came from, with a value for each element `at`."""
        for strand in strands:
            frame = self.table(tuple(self._index.sources_of(strand))).frame
            names = [name for name in strand.columns if name in frame][:_MOST_FEATURES]
            taken = frame[names].reindex(self.representatives(strand)[at])
            yield from columns_of(taken.reset_index(drop=True))


def _without_blanks(sample: pd.DataFrame) -> pd.DataFrame:
    sample = sample.copy(deep=False)
    for at, column in enumerate(columns_of(sample)):
        if blanks := [level for level in levels_of(column) if not level.strip()]:
            sample.isetitem(at, column.cat.remove_categories(blanks))
    return sample


def _is_cut_short(own: pd.DataFrame, fit: Fit) -> bool:
    """A vectoriser makes more features of one column than a sample holds."""
    return len(own.columns) > _MOST_FEATURES and 0 < len(fit.features.columns) < _MOST_FEATURES / 4
