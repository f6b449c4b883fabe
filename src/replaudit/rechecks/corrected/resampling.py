"""A loop's fits again, on resamples: the optimism or the spread that it should have found."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TypeVar

import numpy as np
from msgspec.structs import replace

from replaudit.evidence import phrases
from replaudit.provenance.events import Derive, Draw, Fit, Value
from replaudit.provenance.rows import Ids, disjoint
from replaudit.provenance.samples import Floats
from replaudit.rechecks.corrected import score_methods, values
from replaudit.rechecks.corrected.capsules import Capsules
from replaudit.rechecks.corrected.estimates import ScoredRows, estimate, interval, mean_score
from replaudit.rechecks.corrected.model_rows import ModelRows
from replaudit.rechecks.corrected.replayed_score import Fold, FoldPlan, ReplayedScore
from replaudit.rechecks.errors import RecheckError
from replaudit.result import Estimate
from replaudit.rules.case import Case
from replaudit.rules.rule import Doubt

T = TypeVar("T")

_FEWEST_REFITS, _MOST_REFITS = 20, 200
_MOST_TERMS = 30
_RESAMPLES = 1000


def resampled(case: Case, capsules: Capsules, doubt: Doubt) -> tuple[str, list[Estimate], str]:
    """The measure, its estimates and the method."""
    scorable = [(s, found[0]) for s in doubt.scorings if (found := score_methods.reported(s))]
    if not scorable:
        fit = capsules.standing_for(doubt.fits[0])
        return _coefficients(
            _Loop(case, capsules, doubt, fit, ModelRows.of_fit(case, capsules, fit))
        )
    # The score on the original rows, and not the one on a resample.
    first = [pair for pair in scorable if pair[0].fits == scorable[0][0].fits]
    scoring, metric = max(first, key=lambda pair: len(case.provenance.scored_rows(pair[0])))
    replay = ReplayedScore(case, capsules, scoring, metric, alone=True)
    loop = _Loop(case, capsules, doubt, replay.fit, replay.data)
    replay.data = loop.data
    if doubt.cause == "ignored" and scoring.in_fit == scoring.rows:
        return _optimism(replay, loop)
    return _score_spread(replay, loop)


class _Loop:
    """The resamples, as positions in the model's rows."""

    def __init__(
        self, case: Case, capsules: Capsules, doubt: Doubt, fit: Fit, data: ModelRows
    ) -> None:
        self.capsules, self.fit, draw = capsules, fit, doubt.draw
        if not (draw and draw.resample):
            raise RecheckError("The run does not show which rows the loop was meant to draw.")
        summaries = case.provenance.trace.all(Value)
        self.terms = next((each.terms for each in summaries if each.fit == self.fit.id), ())
        size, population = draw.resample.size, draw.resample.population
        rows = _population(case, self.fit, data, population)
        extended = data.extended(case, self.fit, rows)
        if extended is None:
            raise RecheckError("The rows that the loop should have drawn from were not saved.")
        self.data = extended
        at = values.positions_in(extended.units, rows)
        if np.array_equal(rows, data.units[: self.fit.rows]):
            at = np.arange(population)
        self.rows = at[at >= 0]
        passes = min(len(doubt.fits), _MOST_REFITS)
        same = [each for each in case.provenance.trace.all(Draw) if each.site == draw.site]
        picks = capsules.picks(same, size)[:passes]
        varied = len({row.tobytes() for row in picks}) >= max(len(picks) / 2, _FEWEST_REFITS)
        if doubt.cause == "ignored" and varied and 0 <= picks.min() <= picks.max() < population:
            self._which = "of the resamples that the loop drew"
        else:
            rng, count = np.random.default_rng(0), max(passes, _MOST_REFITS // 2)
            repeats = draw.resample.replace or size == population
            picks = np.array([rng.choice(population, size, repeats) for _ in range(count)])
            self._which = "new seeded resamples"
        self._resamples = [row[row >= 0] for row in at[picks]]

    def each(self, refit: Callable[[Ids, int], T]) -> tuple[Floats, str]:
        """The results of `refit`, a row for each resample, in at most half of the time left."""
        stop = self.capsules.seconds_left / 2
        results: list[Floats] = []
        for seed, resample in enumerate(self._resamples, 1):
            if self.capsules.seconds_left < stop and len(results) >= _FEWEST_REFITS:
                break
            # A resample may lack a level of a factor, or a class.
            with suppress(RecheckError):
                if np.isfinite(result := np.array(refit(resample, seed), float)).all():
                    results.append(result)
            self.capsules.check_time()
        if len(results) < max(_FEWEST_REFITS, seed / 2):
            raise RecheckError(f"The {self.fit.model} could not be fitted on most resamples.")
        return np.array(results), f"The model was fitted again on {len(results)} {self._which}."


def _population(case: Case, fit: Fit, data: ModelRows, count: int) -> Ids:
    """The rows that the loop draws from: as many as the draw says, and among them the fit's."""
    index, fitted = case.provenance.index, data.units[: fit.rows]

    def candidates() -> Iterator[Ids]:
        yield from [fitted] * (not fit.outcome.draws or len(np.unique(fitted)) == len(fitted))
        for table in reversed(case.provenance.trace.all(Derive)):
            if table.id < fit.id and not table.passes and (strand := index.main(table.data)):
                yield index.units(strand.rows)
        yield from (source.id + 1 + np.arange(source.rows) for source in index.sources(fitted))

    for rows in candidates():
        if len(rows) == count and np.isin(fitted, rows).all():
            return rows
    raise RecheckError(
        "The loop does not draw the fit's rows, but something else, such as clusters."
    )


def _optimism(replay: ReplayedScore, loop: _Loop) -> tuple[str, list[Estimate], str]:
    """Harrell's: the mean of a refit's score on its resample less that on the original rows."""
    rows = loop.rows
    (apparent,) = replay.run(FoldPlan([[Fold(replay.plan.folds[0].train, rows)]]))

    def optimism(resample: Ids, seed: int) -> float:
        (whole,) = replay.run(FoldPlan([[Fold(resample, rows)]]), seed=seed)
        at = values.positions_in(rows, resample)
        own = ScoredRows(whole.labels[at], whole.output.iloc[at], whole.clusters[at])
        return mean_score(replay.methods[0], [own]) - mean_score(replay.methods[0], [whole])

    found, method = loop.each(optimism)
    shift, name = float(found.mean()), phrases.models([replay.scoring])
    plain = estimate(name, replay.reported, replay.methods, [apparent])
    shifted = {field: getattr(plain, field) - shift for field in ("corrected", "low", "high")}
    corrected = replace(plain, **shifted)
    method += (
        f" Their mean optimism is {shift:.3g}, with a standard error of "
        f"{found.std(ddof=1) / len(found) ** 0.5:.2g}, and is taken off the apparent score."
    )
    return f"optimism-corrected {phrases.spelt_metric(replay.metric.name)}", [corrected], method


def _score_spread(replay: ReplayedScore, loop: _Loop) -> tuple[str, list[Estimate], str]:
    test, scoring = replay.plan.folds[0].test, replay.scoring
    own = scoring.in_fit == scoring.rows
    fixed = disjoint(replay.data.units[test], replay.data.units[loop.rows])

    def score(resample: Ids, seed: int) -> list[float]:
        scored = test if fixed else resample if own else np.setdiff1d(loop.rows, resample)
        tests = replay.run(FoldPlan([[Fold(resample, scored)]]), seed=seed)
        return [mean_score(replay.methods[0], tests)]

    found, method = loop.each(score)
    where = "the same held-out rows" if fixed else "its resample" if own else "the rows it left out"
    method += f" Each was scored on {where}, and their mean score is {found.mean():.3g}."
    measure = f"standard deviation of the {phrases.spelt_metric(replay.metric.name)} over resamples"
    return measure, _spreads([phrases.models([scoring])], found), method


def _coefficients(loop: _Loop) -> tuple[str, list[Estimate], str]:
    fit, capsules, data = loop.fit, loop.capsules, loop.data
    saved = capsules.described(fit)["coefficients"]

    def refit(rows: Ids, seed: int) -> Floats:
        train, test = data.training(rows, data.features), data.features.iloc[rows[:2]]
        found = capsules.refit(fit, None, train, test, seed)["coefficients"]
        if saved.empty or len(found) != len(saved):
            raise RecheckError(f"The loop has no score, and the {fit.model} has no coefficients.")
        return values.of_column(found[0])

    own = refit(np.arange(fit.rows), 0)
    if not values.same(values.of_column(saved[0]), own):
        raise RecheckError(f"Fitting the {fit.model} again did not give the study's coefficients.")
    names = _term_names(loop, len(own))
    kept = [k for k, name in enumerate(names) if np.isfinite(own[k])]
    kept.sort(key=lambda k: "intercept" in names[k].lower() or names[k] == "const")
    kept = kept[:_MOST_TERMS]
    found, method = loop.each(lambda rows, seed: refit(rows, seed)[kept])
    method += " Every pass of the study's loop gave the same coefficients."
    return "bootstrap standard error", _spreads([names[k] for k in kept], found), method


def _term_names(loop: _Loop, count: int) -> list[str]:
    terms = list(loop.fit.terms)
    options = (loop.terms, terms, ["(Intercept)", *terms])
    numbered = [f"coefficient {number + 1}" for number in range(count)]
    return next((list(names) for names in options if len(names) == count), numbered)


def _spreads(names: list[str], found: Floats) -> list[Estimate]:
    """The study's loop repeats one fit, so the spread that it reports is 0."""
    picks = np.random.default_rng(0).integers(len(found), size=(_RESAMPLES, len(found)))
    estimates = []
    for name, column in zip(names, found.T, strict=True):
        low, high = interval(column[picks].std(axis=1, ddof=1)[None])
        spread = float(column.std(ddof=1))
        estimates.append(Estimate(name=name, reported=0, corrected=spread, low=low, high=high))
    return estimates
