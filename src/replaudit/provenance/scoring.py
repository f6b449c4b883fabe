"""A score with the fits, rows and labels behind it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b
from itertools import product
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from replaudit.grouping import grouped
from replaudit.provenance.events import (
    Fit,
    Group,
    Lineage,
    Place,
    Predict,
    Score,
    Strand,
    Tentative,
)
from replaudit.provenance.forecast_pairing import ForecastPairing
from replaudit.provenance.overlap import Overlap
from replaudit.provenance.pairing import Pairing
from replaudit.provenance.row_by_row_scores import whole_scores
from replaudit.provenance.rows import (
    FIRST_GROUP_UNIT,
    Ids,
    Mask,
    Owner,
    RowIndex,
    as_ids,
    distinct,
    members_of,
)
from replaudit.provenance.superseded_scores import fed_sites, without_superseded
from replaudit.provenance.trace import Trace
from replaudit.provenance.untraced_passes import untraced_elements, with_unknown_rows
from replaudit.result import Evidence


@dataclass(frozen=True, eq=False)
class Scoring:
    """`in_fit` and `mismatched` count scored rows; None means that the trace cannot tell.

    `labels` holds only the strands that are the outcome. A score with no `predictions` was
    computed from data alone, or from values whose trace was lost. `unpredicted` counts the elements
    that held no prediction, such as slots that were never filled. They are not among the `rows`,
    and neither are those that were predicted in `untraced` passes of a loop.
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
    untraced: int = 0
    pooled: tuple["Predicted", ...] = ()
    """The predictions that were averaged by group on their way to the score."""

    @property
    def is_held_out(self) -> bool:
        """No scored row was in the fit, and none is known to have met another row's label."""
        return self.in_fit == 0 and not self.mismatched

    @property
    def all_rows(self) -> int:
        return self.rows + self.untraced

    @property
    def is_untraced(self) -> bool:
        return bool(self.untraced) and not self.rows

    @property
    def crossed(self) -> bool:
        """Whether each prediction met the labels of all the rows."""
        return _is_crossed(self.score)

    @property
    def members(self) -> list[Fit]:
        """The first fit of each model. Folds repeat one model, and an ensemble has several."""
        models = grouped(self.fits, lambda fit: (fit.site, fit.model, fit.features.columns))
        return [same[0] for same in models.values()]


class Predicted(NamedTuple):
    """The elements `at` of a score are the `rows` of one prediction, or their `group`'s average."""

    predict: Predict
    fit: Fit | None
    at: Ids
    rows: Ids
    group: Group | None = None


class Scorer:
    def __init__(self, trace: Trace, index: RowIndex) -> None:
        self._trace = trace
        self._index = index
        self._pairing = Pairing(trace, index)
        self._forecast_pairing = ForecastPairing(trace, index)
        self._overlap = Overlap(trace, index)

    def scorings(self) -> Iterator[Scoring]:
        """Those whose score is `tentative` may yet be part of an estimator."""
        recorded = whole_scores(self._trace, self._index)
        for score in without_superseded(recorded, self._trace, self._index):
            if self._is_training_loss(score):
                continue
            parts = self.parts(score)
            fits = tuple(dict.fromkeys(part.fit for part in parts if part.fit))
            if score.unfamiliar or score.tentative:
                score = replace(score, tentative=self._doubt(score, fits))
            if score.tentative:
                labels = self._compared_outcome(score, parts, fits)
                scoring = self._scoring(score, labels, parts, fits) if labels.strands else None
                if scoring and not _undoes_differences(scoring):
                    yield scoring
                continue
            labels = self._outcome_strands(score, fits[0]) if fits else score.labels
            if labels.strands or labels.lost or not (score.by_hand and score.labels.strands):
                yield self._scoring(score, labels, parts, fits)

    def _is_training_loss(self, score: Score) -> bool:
        """A function that fits by hand measures its own rows, with weights that are not final."""
        if score.predictions.strands or not (score.predictions.lost and score.labels.strands):
            return False
        callers = (score.callers[start:] for start in range(len(score.callers)))
        labels = _digest(score.labels)
        return any((site, labels) in self._fitted for site in callers)

    @cached_property
    def _fitted(self) -> set[tuple[tuple[Place, ...], bytes]]:
        return {(f.site, _digest(f.outcome)) for f in self._trace.all(Fit) if f.outcome.strands}

    def parts(self, score: Score) -> list[Predicted]:
        """Which prediction made each element of a score, as far as the passes were traced."""
        parts = [
            part
            for strand in score.predictions.strands
            for owner, at, rows in self._index.owners_of(strand.rows)
            for part in self._parts(owner, at, rows)
            if part.predict.kind != "untraced"
        ]
        if not (untraced := self.untraced(score)).any():
            return parts
        kept = ((part, ~untraced[part.at]) for part in parts)
        return [p._replace(at=p.at[own], rows=p.rows[own]) for p, own in kept if own.any()]

    def untraced(self, score: Score) -> Mask:
        return untraced_elements(score.predictions, self._index)

    def _parts(self, owner: Owner, at: Ids, rows: Ids) -> Iterator[Predicted]:
        """The predictions behind some rows of a prediction, a shortcut or an average by group."""
        if isinstance(owner, Predict) and owner.kind != "left-out":
            yield Predicted(owner, self._trace.get(Fit, owner.fit), at, rows)
        elif isinstance(owner, Predict) and owner.features.strands:
            for part in self._behind(owner, as_ids(owner.features.strands[0].rows)[rows], at):
                if self._is_all_fitted(part):
                    part = part._replace(predict=replace(part.predict, kind="out-of-bag"))
                yield part
        elif isinstance(owner, Group):
            which, members = members_of(owner, rows)
            for part in self._behind(owner, members, at[which]):
                yield part._replace(group=owner)

    def _behind(self, owner: Owner, ids: Ids, at: Ids) -> Iterator[Predicted]:
        for earlier, among, rows in self._index.owners(ids):
            if earlier is not owner:
                yield from self._parts(earlier, at[among], rows)

    def _is_all_fitted(self, part: Predicted) -> bool:
        seen = self._overlap.by_features(part.fit, part.predict, part.rows) if part.fit else None
        return seen is not None and bool(np.all(seen))

    def _doubt(self, score: Score, fits: tuple[Fit, ...]) -> Tentative | None:
        """What has no known form is a score if only predictions and their outcome made it."""
        if score.tentative in ("sum", "meeting"):
            return score.tentative
        # Estimators also sum up predictions and their outcome, but then with other variables.
        pairs = list(product(score.labels.strands, fits))
        if pairs and all(self._is_only_outcome(*pair) for pair in pairs):
            return None
        return "meeting" if score.tentative else "sum"

    def _compared_outcome(
        self, score: Score, parts: list[Predicted], fits: tuple[Fit, ...]
    ) -> Lineage:
        """The labels that are the outcome. An estimator shows itself by its further models."""
        if not fits:
            lost = score.predictions.lost
            own = (s for s in score.labels.strands if _folded(self._columns((s,))) & self._outcomes)
            return replace(score.labels, strands=tuple(own) if lost else ())
        outcomes = {self._columns(fit.outcome.strands) for fit in fits}
        fed = any(part.predict.site in self._fed for part in parts)
        if len(outcomes) > 1 or (fed and score.metric != "calibration line"):
            return Lineage()
        outcome = _folded(outcomes.pop())
        own = (
            strand
            for strand in score.labels.strands
            if outcome & (_folded(self._columns((strand,))) or outcome)
            or self._is_only_outcome(strand, fits[0])
        )
        return replace(score.labels, strands=tuple(own))

    @cached_property
    def _outcomes(self) -> frozenset[str]:
        fits = {fit.site: fit for fit in self._trace.all(Fit)}.values()
        return _folded(self._columns(tuple(s for fit in fits for s in fit.outcome.strands)))

    @cached_property
    def _fed(self) -> set[tuple[Place, ...]]:
        return fed_sites(self._trace, self._index)

    def _outcome_strands(self, score: Score, fit: Fit) -> Lineage:
        """Predictions are also tabulated by region or compared with a feature: that is no score."""
        if not score.by_hand or any(self._is_outcome(s, fit) for s in score.labels.strands):
            return score.labels
        return replace(score.labels, strands=())

    def _is_only_outcome(self, label: Strand, fit: Fit) -> bool:
        outcome, named = (_folded(self._columns(s)) for s in (fit.outcome.strands, (label,)))
        own = self._index.origins(fit.outcome)
        if set(own).isdisjoint(self._index.sources_of(label)):
            return self._is_outcome(label, fit) and len(named) <= max(len(outcome), 1)
        return bool(named) and named <= outcome

    def _is_outcome(self, label: Strand, fit: Fit) -> bool:
        outcome, named = _folded(self._columns(fit.outcome.strands)), self._columns((label,))
        if not (outcome and named) or outcome & _folded(named):
            return True
        sources = self._index.sources_of(label)
        if any(source.kind in ("generated", "made") for source in sources):
            return True
        elsewhere = not any(outcome & _folded(frozenset(s.columns)) for s in sources)
        return elsewhere and not named <= fit.features.columns

    def _columns(self, strands: tuple[Strand, ...]) -> frozenset[str]:
        behind = (cells.columns for strand in strands for cells in self._index.cells(strand))
        return frozenset[str]().union(*behind, *(strand.columns for strand in strands))

    def _scoring(
        self, score: Score, labels: Lineage, parts: list[Predicted], fits: tuple[Fit, ...]
    ) -> Scoring:
        if (untraced := self.untraced(score)).any():
            labels = with_unknown_rows(labels, untraced)
        units = [self._index.units(strand.rows) for strand in labels.strands if not labels.lost]
        wrong = [self._mismatched(score, labels, units, part) for part in parts]
        seen = [self._seen(score, labels, *pair) for pair in zip(parts, wrong, strict=True)]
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
            rows=predicted if unpredicted or untraced.any() else score.rows or predicted,
            in_fit=_count(parts, seen),
            mismatched=(
                predicted if _is_crossed(score) else _count(parts, _without_smoothing(parts, wrong))
            ),
            evidence="inferred" if inferred else "traced",
            unpredicted=unpredicted,
            untraced=score.untraced + int(untraced.sum()),
            pooled=tuple(part for part in parts if part.group),
        )

    def _mismatched(
        self, score: Score, labels: Lineage, units: list[Ids], part: Predicted
    ) -> Mask | None:
        predict, fit, at, rows, group = part
        if fit and score.one_label:
            return np.zeros(len(at), bool)
        met = [unit[at] for unit in units]
        if fit is None or not met:
            return None
        if group is None and (periods := self._index.forecasts.get(predict.id)):
            return self._forecast_pairing.mismatched(periods, rows, score.predictions, labels, at)
        if group is None:
            wrong = self._pairing.mismatched(fit, predict, rows, met)
            # A group's columns have other members where a value is missing from one of them.
            of_groups = np.any([unit >= FIRST_GROUP_UNIT for unit in met], axis=0)
            if wrong is not None and (wrong & of_groups).any():
                for strand in score.predictions.strands:
                    wrong &= ~(
                        of_groups & self._pairing.sharing_rows(strand, labels.strands, 0)[at]
                    )
            return wrong
        # An average belongs with any label that shares one of its rows, or was joined to it.
        wrong, lag = np.ones(len(at), bool), self._pairing.lag(fit)
        for strand in score.predictions.strands:
            wrong &= ~self._pairing.sharing_rows(strand, labels.strands, lag)[at]
        if not wrong.any():
            return wrong
        pooled = replace(predict, features=score.predictions)
        unjoined = self._pairing.mismatched(fit, pooled, at, met)
        if unjoined is None:
            return None
        wrong &= unjoined
        own, other = (self._index.sources_of(x.strands[0]) for x in (score.predictions, labels))
        # Another table may well list the groups in the same order.
        return None if wrong.any() and set(own).isdisjoint(other) else wrong

    def _seen(
        self, score: Score, labels: Lineage, part: Predicted, wrong: Mask | None
    ) -> Mask | None:
        if part.fit is None:
            return None
        is_labelled = part.predict.kind != "out-of-bag" and not score.one_label
        if is_labelled and (wrong is None or not wrong.any()):
            seen = self._overlap.by_labels(part.fit, score, labels, part.at)
            # The label of a group covers other rows than the one that a member was made for.
            if seen is not None and part.group and seen.any():
                own = self._overlap.by_features(part.fit, part.predict, part.rows)
                return None if own is None else seen & own
            if seen is not None:
                made = part.fit, part.predict, part.rows
                copied = self._overlap.by_typed_labels(*made, labels, part.at)
                return seen | copied | self._overlap.by_periods(*made)
        return self._overlap.by_features(part.fit, part.predict, part.rows)


def _digest(lineage: Lineage) -> bytes:
    return blake2b(lineage.strands[0].rows.values.tobytes(), digest_size=16).digest()


def _is_crossed(score: Score) -> bool:
    return any(strand.crossed for strand in score.predictions.strands)


def _undoes_differences(scoring: Scoring) -> bool:
    """A forecast change is added to an earlier level, which is no label of its own period."""
    return (
        scoring.score.tentative == "meeting"
        and scoring.mismatched != 0
        and bool(scoring.predictions)
        and all(len(each.period.strands) > 1 for each in scoring.predictions)
    )


def _unpredicted(score: Score) -> int:
    return int(np.all([s.rows.values == 0 for s in score.predictions.strands], axis=0).sum())


def _without_smoothing(parts: list[Predicted], wrong: list[Mask | None]) -> list[Mask | None]:
    """A model's prediction for the right row may be blended with its predictions for others."""
    if len(parts) < 2 or any(mask is None for mask in wrong):
        return wrong
    pairs = [(part, mask) for part, mask in zip(parts, wrong, strict=True) if mask is not None]
    if not any(mask.any() for _, mask in pairs):
        return wrong
    by_model = grouped(pairs, lambda pair: pair[0].fit and pair[0].fit.site)
    right = {
        model: distinct(*(part.at[~mask] for part, mask in own)) for model, own in by_model.items()
    }
    return [mask & ~np.isin(part.at, right[part.fit and part.fit.site]) for part, mask in pairs]


def _count(parts: list[Predicted], masks: list[Mask | None]) -> int | None:
    """The elements that are marked for any of their predictions, as an ensemble has several."""
    if not parts or any(mask is None for mask in masks):
        return None
    marked = [part.at[mask] for part, mask in zip(parts, masks, strict=True)]
    return len(marked[0] if len(marked) == 1 and not parts[0].group else distinct(*marked))


def _folded(names: frozenset[str]) -> frozenset[str]:
    return frozenset(name.casefold() for name in names)
