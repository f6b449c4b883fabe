"""One model's reported score, set up so that it can be computed again on other folds."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from msgspec.structs import replace

from replaudit.grouping import grouped
from replaudit.provenance.events import Convention, Learn, Lineage
from replaudit.provenance.rows import Ids
from replaudit.provenance.scoring import Predicted, Scoring
from replaudit.rechecks.corrected import score_methods, source_values, values
from replaudit.rechecks.corrected.capsules import Capsules
from replaudit.rechecks.corrected.estimates import ScoredRows, mean_score
from replaudit.rechecks.corrected.metrics import Metric
from replaudit.rechecks.corrected.model_rows import ModelRows
from replaudit.rechecks.corrected.score_methods import Classes, ScoreMethod
from replaudit.rechecks.corrected.source_values import as_outcome, saved_pair, units_of
from replaudit.rechecks.corrected.values import Values
from replaudit.rechecks.errors import RecheckError
from replaudit.rules.case import Case

_MOST_PASSES, _PASSES_SAMPLED = 25, 10
_MOST_FOLDS = 50
_TOLERANCE = 1e-5
_NOISE_SEEDS = range(1, 5)
_NOISE_WIDTH = 4


class Fold(NamedTuple):
    """Positions in the model's rows."""

    train: Ids
    test: Ids


Features = Callable[[Fold], pd.DataFrame]
"""The features of all the model's rows, as they should be for a fold."""


@dataclass(frozen=True)
class FoldPlan:
    """A list of folds for each score, of which the mean is taken. `method` says how they came."""

    scores: Sequence[Sequence[Fold]]
    method: str = ""
    clusters: Ids | None = None
    sampler: Learn | None = None

    @property
    def folds(self) -> list[Fold]:
        return [fold for folds in self.scores for fold in folds]

    @property
    def tested(self) -> Ids:
        return np.concatenate([fold.test for fold in self.folds])


def passes_of(case: Case, scoring: Scoring) -> list[Scoring]:
    """The scores that a loop makes in the same way, each with a fit of its own."""

    def way(each: Scoring) -> object:
        fit = each.fits[0]
        return each.score.site, each.score.metric, fit.site, fit.model, fit.settings

    alike = (s for s in case.reported if way(s) == way(scoring) and score_methods.reported(s))
    passes = [same[0] for same in grouped(alike, lambda each: each.fits[0]).values()]
    return passes if scoring in passes and len(passes) > 1 else [scoring]


def reproduces(score: float, reported: float, noise: float = 0) -> bool:
    return bool(abs(score - reported) <= noise + _TOLERANCE * abs(reported) + 1e-12)


class ReplayedScore:
    """It can be made only if the study's own folds give the study's own number again."""

    def __init__(
        self, case: Case, capsules: Capsules, scoring: Scoring, metric: Metric, alone: bool = False
    ) -> None:
        """Unless `alone`, the other passes of the score's loop are taken with it."""
        self.case, self.capsules, self.metric = case, capsules, metric
        passes = [scoring] if alone else passes_of(case, scoring)
        self.scoring = passes[0]
        first = self._parts(self.scoring)[0]
        self.fit, self.predict = capsules.standing_for(self.scoring.fits[0]), first.predict
        if self.predict.kind == "out-of-bag":
            raise RecheckError("Out-of-bag predictions cannot be replayed.")
        self.data, self._first = self._model_rows(first)
        self.methods: list[ScoreMethod] = []
        # Later passes may have had features of their own, which were not saved.
        taken = passes if len(passes) <= _MOST_PASSES else passes[:_PASSES_SAMPLED]
        for self.passes in dict.fromkeys((tuple(taken), tuple(passes[:1]))):
            with suppress(*([RecheckError] if len(self.passes) > 1 else [])):
                self.plan = FoldPlan(
                    [[self._fold(s, part) for part in self._parts(s)] for s in self.passes]
                )
                self.methods = self._reproducing()
            if self.methods:
                break
        else:
            raise RecheckError(
                f"Fitting the {self.fit.model} again on the study's own rows did not give the "
                "reported number, so no other number is given."
            )
        self.all_passes = len(passes)

    @property
    def reported(self) -> float:
        scores = filter(None, map(score_methods.reported, self.passes))
        return float(np.mean([value for _, value in scores]))

    def run(
        self, plan: FoldPlan, features: Features | None = None, seed: int = 0
    ) -> list[ScoredRows]:
        data, tests = self.data, []
        clusters = data.units if plan.clusters is None else plan.clusters
        for folds in plan.scores:
            outputs = [self._output(fold, features, plan, seed) for fold in folds]
            if len({len(output.columns) for output in outputs}) > 1:
                raise RecheckError("Some classes are too rare to be in every fold.")
            at = np.concatenate([fold.test for fold in folds])
            tests.append(ScoredRows(data.outcome[at], pd.concat(outputs), clusters[at]))
        return tests

    def _output(
        self, fold: Fold, features: Features | None, plan: FoldPlan, seed: int
    ) -> pd.DataFrame:
        if not (len(fold.train) and len(fold.test)):
            raise RecheckError("No rows are left on one side of the split.")
        table = features(fold) if features else self.data.features
        train, test = self.data.training(fold.train, table), table.iloc[fold.test]
        made = self.capsules.refit(self.fit, self.predict, train, test, seed, plan.sampler)
        if len(made["predictions"]) != len(fold.test):
            raise RecheckError(f"The {self.fit.model} did not predict for every row in the replay.")
        return made["predictions"]

    def _parts(self, scoring: Scoring) -> list[Predicted]:
        parts = self.case.provenance.scorer.parts(scoring.score)
        ways = {(fit.site, fit.settings) for fit in scoring.fits}
        strand, *others = scoring.score.predictions.strands
        plain = sum(len(part.at) for part in parts if part.fit and not part.group)
        if others or len(ways) != 1 or plain != np.count_nonzero(strand.rows.values > 0):
            raise RecheckError("The score mixes the predictions of several models.")
        if len(parts) > _MOST_FOLDS:
            raise RecheckError(f"The score rests on more than {_MOST_FOLDS} fits or predictions.")
        return parts

    def _fitted(self, part: Predicted) -> Ids:
        return units_of(self.case, part.fit.outcome if part.fit else Lineage())

    def _units(self, scoring: Scoring, part: Predicted) -> Ids:
        """The rows whose outcomes the predictions are meant for."""
        side = scoring.score.predictions if scoring.mismatched else scoring.labels
        return units_of(self.case, side)[part.at]

    def _model_rows(self, part: Predicted) -> tuple[ModelRows, Fold]:
        data = ModelRows.of_fit(self.case, self.capsules, self.fit)
        units, fitted = self._units(self.scoring, part), self._fitted(part)
        count = len(data.units)
        train = np.arange(count) if np.array_equal(fitted, data.units) else None
        if self.predict.kind != "new":
            if train is not None and self.predict.rows == count:
                return data, Fold(train, part.rows)
            return data, Fold(data.at(fitted), data.at(units))
        tables = self.capsules.described(self.predict)
        if len(tables["features"]) != self.predict.rows:
            raise RecheckError(
                f"The rows of the prediction at {self.predict.place} were not saved."
            )
        if tables["outcome"].shape == (self.predict.rows, 1):
            outcome = values.of_column(tables["outcome"][0])[part.rows]
        else:
            outcome = self._outcome(data, units, part)
        origins = units_of(self.case, self.predict.features)[part.rows]
        data = data.joined(
            values.beside([outcome], tables["features"].iloc[part.rows]), units, origins
        )
        return data, Fold(
            data.at(fitted) if train is None else train, np.arange(count, len(data.units))
        )

    def _outcome(self, data: ModelRows, units: Ids, part: Predicted) -> Values:
        """The outcome of some scored rows, coded as the fit's is."""
        names = self.fit.outcome.columns
        if found := source_values.extended(self.case, data.units, [data.outcome], units, names):
            return found[0]
        pair = saved_pair(self.case, self.scoring)
        if not pair or self.scoring.mismatched:
            raise RecheckError("The labels of the scored rows were not saved.")
        labels: Values = pair[0][part.at]
        if not values.is_text(data.outcome):
            return labels
        levels = np.array(list(set(data.outcome) - {None}), object)
        classes = Classes(levels)
        at = values.positions_in(classes.of_rows, classes.coded(labels))
        if (at < 0).any():
            raise RecheckError("The labels of the scored rows are not coded as the outcome is.")
        return levels[at]

    def _fold(self, scoring: Scoring, part: Predicted) -> Fold:
        if scoring is self.scoring and part.predict is self.predict:
            return self._first
        return Fold(self.data.at(self._fitted(part)), self.data.at(self._units(scoring, part)))

    def _order(self, scoring: Scoring) -> Ids:
        """For each row that the replay tests, its place in the study's score."""
        return np.concatenate([part.at for part in self._parts(scoring)])

    @cached_property
    def _saved(self) -> list[Values]:
        """The first pass's labels and predictions, in the order of the replay."""
        return [column[self._order(self.scoring)] for column in saved_pair(self.case, self.scoring)]

    def _as_reported(self, seed: int = 0) -> Iterator[ScoredRows]:
        """The study's own tests. A misaligned one has the labels that it was given."""
        for scoring, test in zip(self.passes, self.run(self.plan, seed=seed), strict=True):
            if scoring.mismatched:
                if not (pair := saved_pair(self.case, scoring)):
                    raise RecheckError("The labels that the study scored were not saved.")
                at = self._order(scoring)
                given = as_outcome(self.case, scoring, pair[0], test.labels[np.argsort(at)])
                test = ScoredRows(given[at], test.output, test.clusters)
            yield test

    def _classifies_alike(self, method: ScoreMethod, test: ScoredRows) -> bool:
        """Another cut-off than the study's may give as many hits by chance, on other rows."""
        pair = self._saved
        if self.metric.takes != "classes" or len(pair) != 2:
            return True
        theirs, ours = pair[1].astype(str), method.reading(test.output).astype(str)
        # The two may have their own names for the classes.
        counts = {len(set(side)) for side in (theirs, ours, zip(theirs, ours, strict=True))}
        return len(counts) == 1 or len(set(theirs)) > len(method.classes.all)

    def _runs_alike(self, method: ScoreMethod, test: ScoredRows) -> bool:
        """Where the library chooses the direction, the chances of either class give its number."""
        pair = self._saved
        if method.convention.direction != "auto" or len(pair) != 2 or values.is_text(pair[1]):
            return True
        return bool(np.cov(pair[1], method.reading(test.output))[0, 1] >= 0)

    def _convention(self, test: ScoredRows) -> Convention | None:
        """In the outcome's terms. The score's labels may name its classes in the other order."""
        known, pair = self.scoring.score.convention, self._saved
        if not (known and known.positive and pair):
            return known
        theirs, ours = (Classes(labels).of_rows for labels in (pair[0], test.labels))
        if np.array_equal(theirs == theirs.max(), ours == ours.min()):
            return replace(known, positive="last" if known.positive == "first" else "first")
        return known

    def _reproducing(self) -> list[ScoreMethod]:
        tests = list(self._as_reported())
        case, scoring, output = self.case, self.scoring, tests[0].output
        classes, known = Classes(self.data.outcome), self._convention(tests[0])
        every = list(score_methods.possible(case, scoring, self.metric, classes, output, known))
        every = [method for method in every if self._runs_alike(method, tests[0])] or every
        found = [each for each in every if reproduces(mean_score(each, tests), self.reported)]
        found = [method for method in found if self._classifies_alike(method, tests[0])]
        if found or not every:
            return found
        # A model whose random state could not be saved gives its number only up to its own noise.
        runs = [tests]
        for seed in _NOISE_SEEDS:
            runs.append(list(self._as_reported(seed)))
            if runs[-1][0].output.equals(output):
                return []
        spread = np.array([[mean_score(method, run) for run in runs] for method in every])
        return [
            method
            for method, own in zip(every, spread, strict=True)
            if reproduces(own.mean(), self.reported, _NOISE_WIDTH * own.std(ddof=1))
        ]
