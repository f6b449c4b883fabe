"""Distinct rows on the two sides of a split that are copies, one subject or neighbours in time."""

from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from itertools import islice

import numpy as np
import pandas as pd

from replaudit.evidence.related_rows.folds import Folds
from replaudit.evidence.related_rows.held_out import HeldOut, Split
from replaudit.evidence.related_rows.probes import ColumnRoles, Probes
from replaudit.evidence.related_rows.related import RelatedRows, UndecidedError
from replaudit.provenance.events import Fit, Source, Strand
from replaudit.provenance.provenance import Provenance
from replaudit.provenance.rows import UNKNOWN, Ids, distinct
from replaudit.provenance.samples import Samples, columns_of, kind_of
from replaudit.provenance.source_table import SourceTable
from replaudit.study.inputs.settings import Settings

_MOST_FEATURES = 200


class RelatedRowSearch:
    def __init__(self, provenance: Provenance, samples: Samples, settings: Settings) -> None:
        self._index, self._sources = provenance.index, provenance.trace.all(Source)
        self._table = lru_cache(8)(lambda some: SourceTable({s: self._reads(s) for s in some}))
        self._roles = lru_cache(8)(lambda some: ColumnRoles(self._table(some), settings))
        self._samples = samples

    def of_all(
        self, every: Sequence[HeldOut]
    ) -> dict[HeldOut, RelatedRows | UndecidedError | None]:
        """Several metrics of one model on the same rows are probed once."""
        probed: dict[object, RelatedRows | UndecidedError | None] = {}
        for held_out in (each for each in every if each.identity not in probed):
            try:
                probed[held_out.identity] = self._of_score(held_out)
            except UndecidedError as cause:
                probed[held_out.identity] = cause
        return {held_out: probed[held_out.identity] for held_out in every}

    def _of_score(self, held_out: HeldOut) -> RelatedRows | None:
        splits = held_out.outcome_splits()
        if len(repeated := held_out.repeated_rows()):
            scored = distinct(*(rows for _, rows in splits))
            return RelatedRows("copies", (), repeated, scored, lambda rows: rows.astype(float))
        found = (self._of_fit(fit, held_out, splits) for fit in held_out.variants())
        return next(filter(None, found), None)

    def _of_fit(self, fit: Fit, held_out: HeldOut, splits: Sequence[Split]) -> RelatedRows | None:
        outcome, features = self._index.main(fit.outcome), self._index.main(fit.features)
        found = self._probed(fit, outcome, splits)
        if found or not (outcome and features):
            return found
        apart = set(self._index.sources_of(outcome)).isdisjoint(self._index.sources_of(features))
        return self._probed(fit, features, held_out.feature_splits()) if apart else None

    def of_split(self, fit: Fit, split: Split) -> RelatedRows | None:
        """For other fitted and scored rows than the study's."""
        return self._probed(fit, self._index.main(fit.outcome), [split])

    def _reads(self, source: Source) -> list[pd.DataFrame]:
        reads = {
            each.columns: each
            for each in reversed(self._sources if source.key else [source])
            if self._index.canonical(each) is source and each.rows == source.rows
        }
        return [self._samples.of(each.id) for each in reversed(reads.values())]

    def _probed(
        self, fit: Fit, strand: Strand | None, splits: Sequence[Split]
    ) -> RelatedRows | None:
        rows = distinct(*(side for split in splits for side in split))
        every = self._index.sources(rows)
        # Rows that a sampler invented beside real ones have none of their columns.
        roles = self._roles(tuple(filter(_is_data, every)) or tuple(every))
        if unsaved := [each for each in roles.table.unsaved if _is_data(each)]:
            raise UndecidedError(f"the values of {unsaved[0].name} could not be saved")
        folds = Folds(roles.table, splits)
        if strand is None or not len(folds.scored):
            return None
        rows = self._representatives(strand)
        values = partial(self._fitted_values, fit)
        return next(Probes(roles, folds, fit, rows, values).findings(), None)

    def _representatives(self, strand: Strand) -> Ids:
        """A source row for each element. An aggregate has one of its members."""
        rows = np.full(strand.rows.size, UNKNOWN)
        for cells in self._index.cells(strand):
            rows[cells.positions[::-1]] = cells.rows[::-1]
        return rows

    def _fitted_values(self, fit: Fit) -> pd.DataFrame:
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
        outcome = next(self._behind([main]), None)
        strands = [strand for strand in fit.features.strands if strand.rows.size == size]
        features = list(islice(self._behind(strands), _MOST_FEATURES))
        if outcome is None or (fit.features.strands and not features):
            return own
        if complete and kind_of(own.iloc[:, 0]) == "text":
            outcome = own.iloc[:, 0]
        return pd.concat([outcome, *features], axis=1)

    def _behind(self, strands: Sequence[Strand]) -> Iterator[pd.Series]:
        for strand in strands:
            frame = self._table(tuple(self._index.sources_of(strand))).frame
            names = [name for name in strand.columns if name in frame][:_MOST_FEATURES]
            taken = frame[names].reindex(self._representatives(strand))
            yield from columns_of(taken.reset_index(drop=True))


def _is_data(source: Source) -> bool:
    """What a script makes up is probed only where it was saved."""
    return source.kind in ("file", "bundled")


def _is_cut_short(own: pd.DataFrame, fit: Fit) -> bool:
    """A vectoriser makes more features of one column than a sample holds."""
    return len(own.columns) > _MOST_FEATURES and 0 < len(fit.features.columns) < _MOST_FEATURES / 4
