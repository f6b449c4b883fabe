"""A score with the fits, rows and labels behind it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from replaudit.provenance.events import Fit, Group, Lineage, Predict, Score, Strand, Vector
from replaudit.provenance.overlap import Overlap
from replaudit.provenance.pairing import Pairing
from replaudit.provenance.rows import Ids, Mask, RowIndex, as_ids, distinct
from replaudit.provenance.tallies import whole_scores
from replaudit.provenance.trace import Trace
from replaudit.result import Evidence


@dataclass(frozen=True, eq=False)
class Scoring:
    """`in_fit` and `mismatched` count scored rows; None means that the trace cannot tell.

    `labels` holds only the strands that are the outcome. A score with no `predictions` was
    computed from data alone, or from values whose trace was lost. `unpredicted` counts the elements
    that held no prediction, such as slots that were never filled. They are not among the `rows`.
    """

    score: Score
    labels: Lineage
    predictions: tuple[Predict, ...]
    fits: tuple[Fit, ...]
    rows: int
    in_fit: int | None
    mismatched: int | None
    evidence: Evidence
    unpredicted: int = 0

    @property
    def members(self) -> list[Fit]:
        """The first fit of each model. Folds repeat one model, and an ensemble has several."""
        first: dict[object, Fit] = {}
        for fit in self.fits:
            first.setdefault((fit.site, fit.model, fit.features.columns), fit)
        return list(first.values())


class _Part(NamedTuple):
    """The elements `at` of a score are the `rows` of one prediction."""

    predict: Predict
    fit: Fit | None
    at: Ids
    rows: Ids


class Scorer:
    def __init__(self, trace: Trace, index: RowIndex) -> None:
        self._trace = trace
        self._index = index
        self._pairing = Pairing(trace, index)
        self._overlap = Overlap(trace, index)

    def scorings(self) -> Iterator[Scoring]:
        for score in whole_scores(self._trace, self._index):
            parts = list(self._parts(score))
            fits = tuple(dict.fromkeys(part.fit for part in parts if part.fit))
            if score.unfamiliar and not self._sets_against_outcome(score, fits):
                continue
            labels = self._outcome_strands(score, fits[0]) if fits else score.labels
            if labels.strands or labels.lost or not (score.by_hand and score.labels.strands):
                yield self._scoring(score, labels, parts, fits)

    def _parts(self, score: Score) -> Iterator[_Part]:
        for strand in score.predictions.strands:
            for owner, at, rows in self._index.owners_of(strand.rows):
                if isinstance(owner, Predict):
                    yield _Part(owner, self._trace.get(Fit, owner.fit), at, rows)
                elif isinstance(owner, Group):
                    yield from self._pooled(owner, at, rows)

    def _pooled(self, group: Group, at: Ids, rows: Ids) -> Iterator[_Part]:
        """Predictions averaged by group count as made for the group."""
        for owner, _, _ in self._index.owners(as_ids(group.members)):
            if isinstance(owner, Predict):
                ids = np.arange(group.rows, dtype=np.int32) + group.id + 1
                features = Lineage((Strand(Vector(ids)),))
                pooled = replace(owner, features=features, rows=group.rows)
                yield _Part(pooled, self._trace.get(Fit, owner.fit), at, rows)

    def _outcome_strands(self, score: Score, fit: Fit) -> Lineage:
        """Predictions are also tabulated by region or compared with a feature: that is no score."""
        if not score.by_hand or any(self._is_outcome(s, fit) for s in score.labels.strands):
            return score.labels
        return replace(score.labels, strands=())

    def _sets_against_outcome(self, score: Score, fits: tuple[Fit, ...]) -> bool:
        """Estimators also sum up predictions and their outcome, but then with other variables."""

        def is_only_outcome(label: Strand, fit: Fit) -> bool:
            outcome, named = (_folded(self._columns(s)) for s in (fit.outcome.strands, (label,)))
            own = self._index.sources(self._index.row_set(fit.outcome))
            if set(own).isdisjoint(self._index.sources_of(label)):
                return self._is_outcome(label, fit) and len(named) <= max(len(outcome), 1)
            return bool(named) and named <= outcome

        labels = score.labels.strands
        return bool(fits and labels) and all(is_only_outcome(s, f) for s in labels for f in fits)

    def _is_outcome(self, label: Strand, fit: Fit) -> bool:
        outcome, named = _folded(self._columns(fit.outcome.strands)), self._columns((label,))
        if not (outcome and named) or outcome & _folded(named):
            return True
        sources = self._index.sources(self._index.source_rows(label))
        if any(source.kind in ("generated", "made") for source in sources):
            return True
        elsewhere = not any(outcome & _folded(frozenset(s.columns)) for s in sources)
        return elsewhere and not named <= fit.features.columns

    def _columns(self, strands: tuple[Strand, ...]) -> frozenset[str]:
        behind = (cells.columns for strand in strands for cells in self._index.cells(strand))
        return frozenset[str]().union(*behind, *(strand.columns for strand in strands))

    def _scoring(
        self, score: Score, labels: Lineage, parts: list[_Part], fits: tuple[Fit, ...]
    ) -> Scoring:
        units = [self._index.units(strand.rows) for strand in labels.strands if not labels.lost]
        wrong: list[Mask | None] = []
        seen: list[Mask | None] = []
        for part in parts:
            predict, fit, at, rows = part
            met = [unit[at] for unit in units]
            wrong.append(self._pairing.mismatched(fit, predict, rows, met) if fit else None)
            seen.append(self._seen(score, labels, part, wrong[-1]))
        predictions = tuple({part.predict.id: part.predict for part in parts}.values())
        lineages = [
            *score.lineages, *(p.features for p in predictions), *(fit.outcome for fit in fits)
        ]  # fmt: skip
        inferred = any(
            lineage.strands and all(strand.inferred for strand in lineage.strands)
            for lineage in lineages
        )
        predicted = _count(parts, [np.ones(len(part.at), bool) for part in parts]) or 0
        unpredicted = _unpredicted(score) if parts else 0
        return Scoring(
            score=score,
            labels=labels,
            predictions=predictions,
            fits=fits,
            rows=predicted if unpredicted else score.rows or predicted,
            in_fit=_count(parts, seen),
            mismatched=_count(parts, wrong),
            evidence="inferred" if inferred else "traced",
            unpredicted=unpredicted,
        )

    def _seen(self, score: Score, labels: Lineage, part: _Part, wrong: Mask | None) -> Mask | None:
        if part.fit is None:
            return None
        if part.predict.kind != "out-of-bag" and (wrong is None or not wrong.any()):
            seen = self._overlap.by_labels(part.fit, score, labels, part.at)
            if seen is not None:
                return seen
        return self._overlap.by_features(part.fit, part.predict, part.rows)


def _unpredicted(score: Score) -> int:
    return int(np.all([s.rows.values == 0 for s in score.predictions.strands], axis=0).sum())


def _count(parts: list[_Part], masks: list[Mask | None]) -> int | None:
    """The elements that are marked for any of their predictions, as an ensemble has several."""
    if not parts or any(mask is None for mask in masks):
        return None
    marked = [part.at[mask] for part, mask in zip(parts, masks, strict=True)]
    return len(marked[0] if len(marked) == 1 else distinct(*marked))


def _folded(names: frozenset[str]) -> frozenset[str]:
    return frozenset(name.casefold() for name in names)
