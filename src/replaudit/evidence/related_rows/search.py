"""Distinct rows on the two sides of a split that are copies, one subject or neighbours in time."""

from collections.abc import Sequence
from functools import lru_cache, partial

from replaudit.evidence.related_rows.folds import Folds
from replaudit.evidence.related_rows.held_out import HeldOut, Split
from replaudit.evidence.related_rows.probes import ColumnRoles, Probes
from replaudit.evidence.related_rows.related import RelatedRows, UndecidedError
from replaudit.provenance.events import Fit, Source, Strand
from replaudit.provenance.provenance import Provenance
from replaudit.provenance.rows import distinct
from replaudit.provenance.saved_values import SavedValues
from replaudit.study.inputs.settings import Settings


class RelatedRowSearch:
    def __init__(self, provenance: Provenance, values: SavedValues, settings: Settings) -> None:
        self._index, self._values = provenance.index, values
        self._roles = lru_cache(8)(lambda some: ColumnRoles(values.table(some), settings))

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
        rows = self._values.representatives(strand)
        values = partial(self._values.of_fit, fit)
        return next(Probes(roles, folds, fit, rows, values).findings(), None)


def _is_data(source: Source) -> bool:
    """What a script makes up is probed only where it was saved."""
    return source.kind in ("file", "bundled")
