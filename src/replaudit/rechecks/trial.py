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
from replaudit.rechecks import judging, sources, values
from replaudit.rechecks.capsules import Capsules
from replaudit.rechecks.estimates import Tested, mean_score
from replaudit.rechecks.judging import Classes, Judge
from replaudit.rechecks.labels import as_outcome
from replaudit.rechecks.metrics import Metric
from replaudit.rechecks.obstacle import Obstacle
from replaudit.rechecks.pool import Pool, units_of
from replaudit.rechecks.values import Table, Values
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
class Plan:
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

    same = (each for each in case.reported if way(each) == way(scoring) and judging.reported(each))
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


class Trial:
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
            raise Obstacle("Out-of-bag predictions cannot be replayed.")
        self.pool, self._first = self._pool(first)
        self.judges: list[Judge] = []
        # Later passes may have had features of their own, which were not saved.
        taken = passes if len(passes) <= _MOST_PASSES else passes[:_PASSES_SAMPLED]
        for self.passes in dict.fromkeys((tuple(taken), tuple(passes[:1]))):
            with suppress(*([Obstacle] if len(self.passes) > 1 else [])):
                self.plan = Plan([self._folds(each) for each in self.passes])
                self.judges = self._reproducing()
            if self.judges:
                break
        else:
            raise Obstacle(
                f"Fitting the {self.fit.model} again on the study's own rows did not give the "
                "reported number, so no other number is given."
            )
        self.all_passes = len(passes)

    @property
    def reported(self) -> float:
        return float(np.mean([found[1] for found in map(judging.reported, self.passes) if found]))

    def run(
        self, plan: Plan, features: Callable[[Fold], Table] | None = None, seed: int = 0
    ) -> list[Tested]:
        """`features` gives the pool's features as they should be for a fold."""
        pool, tests = self.pool, []
        clusters = pool.units if plan.clusters is None else plan.clusters
        for folds in plan.scores:
            outputs = [
                self._output(f, features(f) if features else None, plan, seed) for f in folds
            ]
            if len({len(output) for output in outputs}) > 1:
                raise Obstacle("Some classes are too rare to be in every fold.")
            at = np.concatenate([fold.test for fold in folds])
            output = [np.concatenate(parts) for parts in zip(*outputs, strict=True)]
            tests.append(Tested(pool.outcome[at], output, clusters[at]))
        return tests

    def _output(self, fold: Fold, features: Table | None, plan: Plan, seed: int) -> Table:
        if not (len(fold.train) and len(fold.test)):
            raise Obstacle("No rows are left on one side of the split.")
        train = self.pool.training(fold.train, features)
        test = values.taken(features or self.pool.features, fold.test)
        made = self.capsules.refit(self.fit, self.predict, train, test, seed, plan.sampler)
        output = made.get("predictions", [])
        if {*map(len, output)} != {len(fold.test)}:
            raise Obstacle(f"The {self.fit.model} did not predict for every row in the replay.")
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
            raise Obstacle("The score mixes the predictions of several models.")
        if len(parts) > _MOST_FOLDS:
            raise Obstacle(f"The score rests on more than {_MOST_FOLDS} fits or predictions.")
        return parts

    def _units(self, scoring: Scoring, part: _Part) -> Ids:
        """The rows whose outcomes the predictions are meant for."""
        side = scoring.score.predictions if scoring.mismatched else scoring.labels
        return units_of(self.case, side)[part.at]

    def _pool(self, part: _Part) -> tuple[Pool, Fold]:
        pool = Pool.of_fit(self.case, self.capsules, self.fit)
        units, fitted = self._units(self.scoring, part), units_of(self.case, part.fit.outcome)
        count = len(pool)
        train = np.arange(count) if np.array_equal(fitted, pool.units) else None
        if self.predict.kind != "new":
            if train is not None and self.predict.rows == count:
                return pool, Fold(train, part.rows)
            return pool, Fold(pool.at(fitted), pool.at(units))
        tables = self.capsules.described(self.predict)
        if {*map(len, tables.get("features", []))} != {self.predict.rows}:
            raise Obstacle(f"The rows of the prediction at {self.predict.place} were not saved.")
        given = tables.get("outcome", [])
        if len(given) == 1 and len(given[0]) == self.predict.rows:
            outcome = given[0][part.rows]
        else:
            outcome = self._outcome(pool, units, part)
        origins = units_of(self.case, self.predict.features)[part.rows]
        pool = pool.joined(outcome, values.taken(tables["features"], part.rows), units, origins)
        return pool, Fold(pool.at(fitted) if train is None else train, np.arange(count, len(pool)))

    def _outcome(self, pool: Pool, units: Ids, part: _Part) -> Values:
        """The outcome of some scored rows, coded as the fit's is."""
        names = self.fit.outcome.columns
        if found := sources.extended(self.case, pool.units, [pool.outcome], units, names):
            return found[0]
        pair = saved_pair(self.case, self.scoring)
        if not pair or self.scoring.mismatched:
            raise Obstacle("The labels of the scored rows were not saved.")
        labels: Values = pair[0][part.at]
        if not values.is_text(pool.outcome):
            return labels
        levels = np.array(list(set(pool.outcome) - {None}), object)
        classes = Classes(levels)
        at = values.positions_in(classes.coded(levels), classes.coded(labels))
        if (at < 0).any():
            raise Obstacle("The labels of the scored rows are not coded as the outcome is.")
        return levels[at]

    def _folds(self, scoring: Scoring) -> list[Fold]:
        return [
            self._first
            if scoring is self.scoring and part.predict is self.predict
            else Fold(
                *map(
                    self.pool.at,
                    (units_of(self.case, part.fit.outcome), self._units(scoring, part)),
                )
            )
            for part in self._parts(scoring)
        ]

    def _as_reported(self, seed: int = 0) -> Iterator[Tested]:
        """The study's own tests. A misaligned one has the labels that it was given."""
        for scoring, test in zip(self.passes, self.run(self.plan, seed=seed), strict=True):
            if scoring.mismatched:
                if not (pair := saved_pair(self.case, scoring)):
                    raise Obstacle("The labels that the study scored were not saved.")
                at = np.concatenate([part.at for part in self._parts(scoring)])
                given = as_outcome(self.case, scoring, pair[0], test.labels[np.argsort(at)])
                test = Tested(given[at], test.output, test.clusters)
            yield test

    def _classifies_alike(self, judge: Judge, test: Tested) -> bool:
        """Another cut-off than the study's may give as many hits by chance, on other rows."""
        pair = saved_pair(self.case, self.scoring)
        if self.metric.takes != "classes" or len(pair) != 2:
            return True
        at = np.concatenate([part.at for part in self._parts(self.scoring)])
        theirs, ours = pair[1][at].astype(str), judge.reading(test.output).astype(str)
        # The two may have their own names for the classes.
        counts = {len(set(side)) for side in (theirs, ours, zip(theirs, ours, strict=True))}
        return len(counts) == 1 or len(set(theirs)) > len(judge.classes.all)

    def _runs_alike(self, judge: Judge, test: Tested) -> bool:
        """Where the library chooses the direction, the chances of either class give its number."""
        pair = saved_pair(self.case, self.scoring)
        if judge.convention.direction != "auto" or len(pair) != 2 or values.is_text(pair[1]):
            return True
        at = np.concatenate([part.at for part in self._parts(self.scoring)])
        return bool(np.cov(pair[1][at], judge.reading(test.output))[0, 1] >= 0)

    def _convention(self, test: Tested) -> Convention | None:
        """In the outcome's terms. The score's labels may name its classes in the other order."""
        known, pair = self.scoring.score.convention, saved_pair(self.case, self.scoring)
        if not (known and known.positive and pair):
            return known
        at = np.concatenate([part.at for part in self._parts(self.scoring)])
        theirs, ours = (Classes(labels).coded(labels) for labels in (pair[0][at], test.labels))
        if np.array_equal(theirs == theirs.max(), ours == ours.min()):
            return replace(known, positive="last" if known.positive == "first" else "first")
        return known

    def _reproducing(self) -> list[Judge]:
        tests = list(self._as_reported())
        code = judging.Code.behind(self.case, self.scoring)
        classes, known = Classes(self.pool.outcome), self._convention(tests[0])
        every = list(judging.judges(self.metric, classes, tests[0].output, code, known))
        every = [judge for judge in every if self._runs_alike(judge, tests[0])] or every
        scores = np.array([mean_score(judge, tests) for judge in every])
        found = [j for j, s in zip(every, scores, strict=True) if reproduces(s, self.reported)]
        found = [judge for judge in found if self._classifies_alike(judge, tests[0])]
        if found or not every:
            return found
        # A model whose random state could not be saved gives its number only up to its own noise.
        runs = [tests]
        for seed in _NOISE_SEEDS:
            runs.append(list(self._as_reported(seed)))
            if all(map(np.array_equal, runs[-1][0].output, tests[0].output)):
                return []
        spread = np.array([[mean_score(judge, run) for run in runs] for judge in every])
        return [
            judge
            for judge, own in zip(every, spread, strict=True)
            if reproduces(own.mean(), self.reported, _NOISE_WIDTH * own.std(ddof=1))
        ]
