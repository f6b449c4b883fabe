"""Distinct rows on the two sides of a split that are copies, one subject or neighbours in time."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from replaudit.evidence.related_rows.held_out import HeldOut, Split
from replaudit.evidence.related_rows.related import RelatedRows, UndecidedError
from replaudit.provenance.events import Fit
from replaudit.provenance.provenance import Provenance
from replaudit.provenance.rows import distinct
from replaudit.provenance.samples import Samples
from replaudit.study.inputs.settings import Settings

if TYPE_CHECKING:
    from replaudit.evidence.related_rows.probes import Prober


class RelatedRowSearch:
    def __init__(self, provenance: Provenance, samples: Samples, settings: Settings) -> None:
        self._provenance, self._samples, self._settings = provenance, samples, settings
        self._index = provenance.index

    @cached_property
    def _prober(self) -> "Prober":
        from replaudit.evidence.related_rows.probes import Prober  # It imports pandas.

        return Prober(self._provenance, self._samples, self._settings)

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
        found = self._prober.related(fit, outcome, splits)
        if found or not (outcome and features):
            return found
        apart = set(self._index.sources_of(outcome)).isdisjoint(self._index.sources_of(features))
        return self._prober.related(fit, features, held_out.feature_splits()) if apart else None

    def of_split(self, fit: Fit, split: Split) -> RelatedRows | None:
        """For other fitted and scored rows than the study's."""
        return self._prober.related(fit, self._index.main(fit.outcome), [split])
