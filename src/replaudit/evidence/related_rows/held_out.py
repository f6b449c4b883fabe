"""The splits behind a study's held-out scores, each with all the passes and folds that it has."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from replaudit.provenance import learned_steps
from replaudit.provenance.events import Draw, Fit, Source
from replaudit.provenance.overlap import copied_rows
from replaudit.provenance.provenance import Provenance
from replaudit.provenance.rows import NO_IDS, Ids, as_ids, distinct
from replaudit.provenance.scoring import Scoring

Split = tuple[Ids, Ids]
"""The fitted and the scored source rows of one fold."""

_FEWEST_FOLDS, _MOST_FOLDS = 10, 300
_ROWS_WANTED = 300
_MOST_VARIANTS = 4


@dataclass(frozen=True, eq=False)
class HeldOut:
    """`scorings` are the passes of one score of one model on one data set."""

    provenance: Provenance
    scorings: Sequence[Scoring]

    @property
    def fit(self) -> Fit:
        return self.scorings[0].fits[0]

    @cached_property
    def identity(self) -> object:
        first = self.scorings[0]
        return first.fits, len(self.scorings), self.provenance.scored_rows(first).tobytes()

    def variants(self) -> list[Fit]:
        """A loop may try other features in each pass, and an ensemble has several models."""
        fits = [fit for scoring in self.scorings for fit in scoring.members]
        first = {fit.features.columns: fit for fit in reversed(fits)}
        widest = sorted(first, key=lambda columns: (-len(columns), first[columns].id))
        return list(dict.fromkeys([self.fit, *(first[each] for each in widest[:_MOST_VARIANTS])]))

    def folds(self) -> list[tuple[Scoring, Fit]]:
        """Of very many, enough to score some hundreds of rows, spread from first to last."""
        way = self.fit.site, self.fit.model
        every = [(s, fit) for s in self.scorings for fit in s.fits if (fit.site, fit.model) == way]
        rows = max(len(self.provenance.tested_rows(*every[0])), 1)
        count = min(len(every), int(np.clip(_ROWS_WANTED / rows, _FEWEST_FOLDS, _MOST_FOLDS)))
        return [every[k] for k in np.linspace(0, len(every) - 1, count).round().astype(int)]

    def outcome_splits(self) -> list[Split]:
        index = self.provenance.index
        return [
            (index.source_rows(index.main(fit.outcome)), self.provenance.tested_rows(scoring, fit))
            for scoring, fit in self.folds()
        ]

    def feature_splits(self) -> list[Split]:
        """Features may come from another file than the outcome, with columns of its own."""
        index = self.provenance.index

        def predicted(scoring: Scoring, fit: Fit) -> Iterator[Ids]:
            for predict in scoring.predictions:
                if predict.fit == fit.id and predict.kind == "new":
                    yield index.source_rows(index.main(index.predicted_for(predict)))

        return [
            (index.source_rows(index.main(fit.features)), distinct(*predicted(scoring, fit)))
            for scoring, fit in self.folds()
        ]

    def repeated_rows(self) -> Ids:
        """The scored rows that are in the fit because the table held them more than once, as when
        overlapping extracts are stacked. The fitted rows then repeat about as often."""
        first, index = self.scorings[0], self.provenance.index
        share = sum(s.in_fit or 0 for s in self.scorings) / max(
            sum(s.rows for s in self.scorings), 1
        )
        outcome, features = index.main(self.fit.outcome), index.main(self.fit.features)
        if not (0 < share < 1 and outcome and features) or self._is_resampled():
            return NO_IDS
        owners = (owner for owner, _, _ in index.owners(as_ids(outcome.rows)))
        kind = first.predictions[0].kind
        if kind == "fitted" or not all(isinstance(o, Source) for o in owners):
            return NO_IDS
        if kind == "out-of-bag":
            return distinct(index.units(outcome.rows)[copied_rows(self.fit)])
        rows = np.array([index.units(outcome.rows), index.units(features.rows)])
        counts = np.unique(rows, axis=1, return_counts=True)[1]
        if counts[counts > 1].sum() / counts.sum() < share / 2:
            return NO_IDS
        return distinct(*(np.intersect1d(*split) for split in self.outcome_splits()))

    def _is_resampled(self) -> bool:
        provenance = self.provenance
        draws = (provenance.trace.get(Draw, number) for number in self.fit.outcome.draws)
        steps = learned_steps.steps(provenance, self.fit)
        return any(step.kind == "oversample" for step in steps) or any(
            learned_steps.copies_rows(draw) for draw in draws if draw
        )


def all_held_out(provenance: Provenance, reported: Sequence[Scoring]) -> list[HeldOut]:
    """Also the scores that are held out but for rows that the table repeats."""
    index = provenance.index
    groups: dict[object, list[Scoring]] = {}
    for scoring in (s for s in reported if s.in_fit is not None and not s.mismatched):
        fit = scoring.fits[0]
        strands = filter(None, map(index.main, (fit.outcome, scoring.labels)))
        sources = frozenset(source for strand in strands for source in index.sources_of(strand))
        # A simulation makes new data in each pass, and its first pass stands for the others.
        data = frozenset(source for source in sources if source.kind in ("file", "bundled"))
        key = scoring.score.site, fit.site, fit.model, fit.outcome.columns, data
        same = groups.setdefault(key, [])
        if not same or data or _sources(provenance, same[0]) == _sources(provenance, scoring):
            same.append(scoring)
    found = []
    for same in groups.values():
        # Copies that oversampling made are that step's fault.
        if any(learned_steps.oversampling(provenance, same[0])):
            continue
        if any(s.in_fit for s in same) and len(HeldOut(provenance, same).repeated_rows()):
            found.append(HeldOut(provenance, same))
        elif apart := [scoring for scoring in same if not scoring.in_fit]:
            found.append(HeldOut(provenance, apart))
    return found


def ends_in_themselves(provenance: Provenance, searches: Sequence[Scoring]) -> list[Scoring]:
    """A search that another model follows may only pick its controls or make its weights."""
    searched = {scoring.fits[0].site for scoring in searches}
    last = max((fit.id for fit in provenance.fits if fit.site not in searched), default=0)
    return [each for each in searches if each.score.id > last and each.score.value is not None]


def _sources(provenance: Provenance, scoring: Scoring) -> list[Source]:
    return provenance.index.sources(provenance.fitted_rows(scoring.fits[0]))
