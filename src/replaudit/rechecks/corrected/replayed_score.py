"""One model's reported score, set up so that it can be computed again on other folds."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from replaudit.provenance.events import Convention, Fit, Learn, Predict
from replaudit.provenance.rows import Ids, as_ids
from replaudit.provenance.scoring import Scoring
from replaudit.rechecks.corrected import score_methods, source_values, values
from replaudit.rechecks.corrected.capsules import Capsules
from replaudit.rechecks.corrected.estimates import ScoredRows, mean_score
from replaudit.rechecks.corrected.labels import as_outcome
from replaudit.rechecks.corrected.metrics import Metric
from replaudit.rechecks.corrected.model_rows import ModelRows, units_of
from replaudit.rechecks.corrected.score_methods import Classes, ScoreMethod
from replaudit.rechecks.corrected.values import Table, Values
from replaudit.rechecks.errors import RecheckError
from replaudit.rules.case import Case

_MOST_PASSES, _PASSES_SAMPLED = 25, 10
_MOST_FOLDS = 50
_TOLERANCE = 1e-5
_NOISE_SEEDS = range(1, 5)
_NOISE_WIDTH = 4


class Fold(NamedTuple):
    """Positions in the pool."""

    train: Ids
    test: Ids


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


class _Part(NamedTuple):
    """The elements `at` of a score are the `rows` of one prediction."""

    predict: Predict
    fit: Fit
    at: Ids
    rows: Ids


def passes_of(case: Case, scoring: Scoring) -> list[Scoring]:
    """The scores that a loop makes in the same way, each with a fit of its own."""

    def way(each: Scoring) -> object:
        fit = each.fits[0]
        return each.score.site, each.score.metric, fit.site, fit.model, fit.settings

    same = (
        each for each in case.reported if way(each) == way(scoring) and score_methods.reported(each)
    )
    by_fit: dict[Fit, Scoring] = {}
    for each in same:
        by_fit.setdefault(each.fits[0], each)
    passes = list(by_fit.values())
    return passes if scoring in passes and len(passes) > 1 else [scoring]


def saved_pair(case: Case, scoring: Scoring) -> Table:
    """The labels and then the predictions, as they reached the score. Empty if not saved."""
    columns = case.samples.columns(scoring.score.id)
    whole = len(columns) > 1 and len(columns[0].values) == scoring.score.rows
    return list(map(values.of_column, columns)) if whole else []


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
        self.fit, self.predict = capsules.standing_for(first.fit), first.predict
        if self.predict.kind == "out-of-bag":
            raise RecheckError("Out-of-bag predictions cannot be replayed.")
        self.data, self._first = self._model_rows(first)
        self.methods: list[ScoreMethod] = []
        # Later passes may have had features of their own, which were not saved.
        taken = passes if len(passes) <= _MOST_PASSES else passes[:_PASSES_SAMPLED]
        for self.passes in dict.fromkeys((tuple(taken), tuple(passes[:1]))):
            with suppress(*([RecheckError] if len(self.passes) > 1 else [])):
                self.plan = FoldPlan([self._folds(each) for each in self.passes])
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
        return float(
            np.mean([found[1] for found in map(score_methods.reported, self.passes) if found])
        )

    def run(
        self, plan: FoldPlan, features: Callable[[Fold], Table] | None = None, seed: int = 0
    ) -> list[ScoredRows]:
        """`features` gives the pool's features as they should be for a fold."""
        data, tests = self.data, []
        clusters = data.units if plan.clusters is None else plan.clusters
        for folds in plan.scores:
            outputs = [
                self._output(f, features(f) if features else None, plan, seed) for f in folds
            ]
            if len({len(output) for output in outputs}) > 1:
                raise RecheckError("Some classes are too rare to be in every fold.")
            at = np.concatenate([fold.test for fold in folds])
            output = [np.concatenate(parts) for parts in zip(*outputs, strict=True)]
            tests.append(ScoredRows(data.outcome[at], output, clusters[at]))
        return tests

    def _output(self, fold: Fold, features: Table | None, plan: FoldPlan, seed: int) -> Table:
        if not (len(fold.train) and len(fold.test)):
            raise RecheckError("No rows are left on one side of the split.")
        train = self.data.training(fold.train, features)
        test = values.taken(features or self.data.features, fold.test)
        made = self.capsules.refit(self.fit, self.predict, train, test, seed, plan.sampler)
        output = made.get("predictions", [])
        if {*map(len, output)} != {len(fold.test)}:
            raise RecheckError(f"The {self.fit.model} did not predict for every row in the replay.")
        return output

    def _parts(self, scoring: Scoring) -> list[_Part]:
        provenance, strands = self.case.provenance, scoring.score.predictions.strands
        owned = list(provenance.index.owners(as_ids(strands[0].rows)))
        parts = [
            _Part(predict, fit, at, rows)
            for predict, at, rows in owned
            if isinstance(predict, Predict) and (fit := provenance.trace.get(Fit, predict.fit))
        ]
        ways = {(part.fit.site, part.fit.settings) for part in parts}
        if len(strands) > 1 or len(parts) != len(owned) or len(ways) != 1:
            raise RecheckError("The score mixes the predictions of several models.")
        if len(parts) > _MOST_FOLDS:
            raise RecheckError(f"The score rests on more than {_MOST_FOLDS} fits or predictions.")
        return parts

    def _units(self, scoring: Scoring, part: _Part) -> Ids:
        """The rows whose outcomes the predictions are meant for."""
        side = scoring.score.predictions if scoring.mismatched else scoring.labels
        return units_of(self.case, side)[part.at]

    def _model_rows(self, part: _Part) -> tuple[ModelRows, Fold]:
        data = ModelRows.of_fit(self.case, self.capsules, self.fit)
        units, fitted = self._units(self.scoring, part), units_of(self.case, part.fit.outcome)
        count = len(data)
        train = np.arange(count) if np.array_equal(fitted, data.units) else None
        if self.predict.kind != "new":
            if train is not None and self.predict.rows == count:
                return data, Fold(train, part.rows)
            return data, Fold(data.at(fitted), data.at(units))
        tables = self.capsules.described(self.predict)
        if {*map(len, tables.get("features", []))} != {self.predict.rows}:
            raise RecheckError(
                f"The rows of the prediction at {self.predict.place} were not saved."
            )
        given = tables.get("outcome", [])
        if len(given) == 1 and len(given[0]) == self.predict.rows:
            outcome = given[0][part.rows]
        else:
            outcome = self._outcome(data, units, part)
        origins = units_of(self.case, self.predict.features)[part.rows]
        data = data.joined(outcome, values.taken(tables["features"], part.rows), units, origins)
        return data, Fold(data.at(fitted) if train is None else train, np.arange(count, len(data)))

    def _outcome(self, data: ModelRows, units: Ids, part: _Part) -> Values:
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
        at = values.positions_in(classes.coded(levels), classes.coded(labels))
        if (at < 0).any():
            raise RecheckError("The labels of the scored rows are not coded as the outcome is.")
        return levels[at]

    def _folds(self, scoring: Scoring) -> list[Fold]:
        return [
            self._first
            if scoring is self.scoring and part.predict is self.predict
            else Fold(
                *map(
                    self.data.at,
                    (units_of(self.case, part.fit.outcome), self._units(scoring, part)),
                )
            )
            for part in self._parts(scoring)
        ]

    def _as_reported(self, seed: int = 0) -> Iterator[ScoredRows]:
        """The study's own tests. A misaligned one has the labels that it was given."""
        for scoring, test in zip(self.passes, self.run(self.plan, seed=seed), strict=True):
            if scoring.mismatched:
                if not (pair := saved_pair(self.case, scoring)):
                    raise RecheckError("The labels that the study scored were not saved.")
                at = np.concatenate([part.at for part in self._parts(scoring)])
                given = as_outcome(self.case, scoring, pair[0], test.labels[np.argsort(at)])
                test = ScoredRows(given[at], test.output, test.clusters)
            yield test

    def _classifies_alike(self, method: ScoreMethod, test: ScoredRows) -> bool:
        """Another cut-off than the study's may give as many hits by chance, on other rows."""
        pair = saved_pair(self.case, self.scoring)
        if self.metric.takes != "classes" or len(pair) != 2:
            return True
        at = np.concatenate([part.at for part in self._parts(self.scoring)])
        theirs, ours = pair[1][at].astype(str), method.reading(test.output).astype(str)
        # The two may have their own names for the classes.
        counts = {len(set(side)) for side in (theirs, ours, zip(theirs, ours, strict=True))}
        return len(counts) == 1 or len(set(theirs)) > len(method.classes.all)

    def _runs_alike(self, method: ScoreMethod, test: ScoredRows) -> bool:
        """Where the library chooses the direction, the chances of either class give its number."""
        pair = saved_pair(self.case, self.scoring)
        if method.convention.direction != "auto" or len(pair) != 2 or values.is_text(pair[1]):
            return True
        at = np.concatenate([part.at for part in self._parts(self.scoring)])
        return bool(np.cov(pair[1][at], method.reading(test.output))[0, 1] >= 0)

    def _convention(self, test: ScoredRows) -> Convention | None:
        """In the outcome's terms. The score's labels may name its classes in the other order."""
        known, pair = self.scoring.score.convention, saved_pair(self.case, self.scoring)
        if not (known and known.positive and pair):
            return known
        at = np.concatenate([part.at for part in self._parts(self.scoring)])
        theirs, ours = (Classes(labels).coded(labels) for labels in (pair[0][at], test.labels))
        if np.array_equal(theirs == theirs.max(), ours == ours.min()):
            return replace(known, positive="last" if known.positive == "first" else "first")
        return known

    def _reproducing(self) -> list[ScoreMethod]:
        tests = list(self._as_reported())
        code = score_methods.ScoreCode.behind(self.case, self.scoring)
        classes, known = Classes(self.data.outcome), self._convention(tests[0])
        every = list(score_methods.possible(self.metric, classes, tests[0].output, code, known))
        every = [method for method in every if self._runs_alike(method, tests[0])] or every
        scores = np.array([mean_score(method, tests) for method in every])
        found = [j for j, s in zip(every, scores, strict=True) if reproduces(s, self.reported)]
        found = [method for method in found if self._classifies_alike(method, tests[0])]
        if found or not every:
            return found
        # A model whose random state could not be saved gives its number only up to its own noise.
        runs = [tests]
        for seed in _NOISE_SEEDS:
            runs.append(list(self._as_reported(seed)))
            if all(map(np.array_equal, runs[-1][0].output, tests[0].output)):
                return []
        spread = np.array([[mean_score(method, run) for run in runs] for method in every])
        return [
            method
            for method, own in zip(every, spread, strict=True)
            if reproduces(own.mean(), self.reported, _NOISE_WIDTH * own.std(ddof=1))
        ]
