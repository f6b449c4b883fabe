"""Loops that are meant to resample, and fit the same data in every pass."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Literal, TypeVar

import numpy as np
from msgspec.structs import replace

from replaudit.evidence.traced_study import TracedStudy
from replaudit.grouping import grouped
from replaudit.languages.statement import Statement
from replaudit.provenance.events import Draw, Event, Fit, Loop, Place, Predict, Value
from replaudit.provenance.rows import disjoint, within
from replaudit.provenance.scoring import Scoring

E = TypeVar("E", bound=Event)
Cause = Literal["ignored", "repeated", "reordered", "stuck", "unevaluated", "undrawn"]

_FEWEST_PASSES = 3
# A loop over a few plots or settings may repeat a fit out of mere wastefulness.
_MANY_PASSES = 10
# A recorder may stop writing a loop's draws after this many.
_RECORDED_DRAWS = 20
_RESAMPLERS = frozenset({
    "sample", "sample.int", "sample_n", "sample_frac", "slice_sample", "resample_bootstrap",
    "resample", "choice", "choices", "permutation",
})  # fmt: skip


@dataclass(frozen=True)
class IdleLoop:
    """One run of a loop whose `fits`, all of one model, repeat each other.

    `drawn` is where the code draws, if it does, and `draw` is one pass's pick of rows, if known.
    """

    loop: Loop
    fits: list[Fit]
    passes: int
    cause: Cause
    scorings: list[Scoring]
    drawn: Draw | Place | None = None
    draw: Draw | None = None


def idle_loops(study: TracedStudy) -> Iterator[IdleLoop]:
    trace = study.provenance.trace
    draws = _by_loop(trace.all(Draw))
    scores = _by_loop(scoring.score for scoring in study.reported)
    scorings = {scoring.score: scoring for scoring in study.reported}
    for loop_id, inside in _by_loop(fit for fit in study.provenance.fits if not fit.search).items():
        if len(inside) < _FEWEST_PASSES or (loop := trace.get(Loop, loop_id)) is None:
            continue
        models = grouped(inside, lambda fit: (fit.site, fit.terms, fit.outcome.columns)).values()
        passes = len(_by_pass(inside, loop))
        constant = [fits for fits in models if _has_same_data(fits, loop, passes)]
        varying = [fits[0] for fits in models if fits not in constant]
        for fits in constant:
            if not any(_serves(study, fits[0], other) for other in varying):
                made = set(fits)
                scored = (scorings[score] for score in scores.get(loop_id, ()))
                own = [scoring for scoring in scored if scoring.fits[0] in made]
                if idle := _Repeats(study, loop, fits, own).idle(draws.get(loop_id, [])):
                    yield idle


def _by_loop(events: Iterable[E]) -> dict[int, list[E]]:
    loops: dict[int, list[E]] = {}
    for event in events:
        for loop_id, _ in event.passes:
            loops.setdefault(loop_id, []).append(event)
    return loops


def _by_pass(events: Iterable[E], loop: Loop) -> list[list[E]]:
    return list(grouped(events, lambda event: dict(event.passes)[loop.id]).values())


def _has_same_data(fits: list[Fit], loop: Loop, passes: int) -> bool:
    """Most passes fit the model, and on the same values as far as digests were taken."""
    made = [[fit.digest for fit in own] for own in _by_pass(fits, loop)]
    known = [digests for digests in made if all(digests)]
    enough = len(known) >= _FEWEST_PASSES and 2 * len(made) > passes
    return enough and all(digests == known[0] for digests in known)


def _is_cut_short(draws: list[Draw]) -> bool:
    """A recorder stopped writing them, or went on to write only those of some later passes."""
    last = draws[-1].passes[-1][1] if draws[-1].passes else 0
    return len(draws) == _RECORDED_DRAWS or len(draws) < last


def _serves(study: TracedStudy, constant: Fit, varying: Fit) -> bool:
    """The constant fit gives the other its outcome, or is the point of comparison for it."""
    provenance = study.provenance
    if any(
        isinstance(owner, Predict) and owner.fit == constant.id
        for strand in varying.outcome.strands
        for owner, _, _ in provenance.index.owners_of(strand.rows)
    ):
        return True
    return (
        (varying.model, varying.features.columns) == (constant.model, constant.features.columns)
        and len(varying.terms) == len(constant.terms)
        and not varying.outcome.columns - constant.outcome.columns - constant.features.columns
        and within(provenance.fitted_rows(varying), provenance.fitted_rows(constant))
    )


@dataclass(frozen=True)
class _Repeats:
    """The `fits` that a loop makes on the same data, and their `scorings` inside it."""

    study: TracedStudy
    loop: Loop
    fits: list[Fit]
    scorings: list[Scoring]

    def idle(self, inside: list[Draw]) -> IdleLoop | None:
        if self._alike and self._estimates_differ():
            return None
        found = partial(IdleLoop, self.loop, self.fits, self._passes)
        for draws in (*grouped(inside, lambda draw: draw.site).values(), *self._drawn_before()):
            if cause := self._cause(draws):
                return found(cause, self.scorings, draws[0], self._one_pick(draws[0]))
        if not (self._alike and self._same_results):
            return None
        if (place := self._unevaluated_draw()) and self._is_deliberate(None):
            return found("unevaluated", self.scorings, place)
        named = self.study.presentation.mentions([self.loop], "bootstrap")
        if named and not inside and self._passes >= _MANY_PASSES and not self._is_predicted:
            return found("undrawn", self.scorings)
        return None

    @cached_property
    def _passes(self) -> int:
        """Those that fit the model, with their share of the passes that were not traced."""
        traced = len(_by_pass(self.fits, self.loop))
        run = self.study.provenance.untraced.of(self.loop.id)
        return round(traced * run.total / run.traced) if run else traced

    @cached_property
    def _alike(self) -> bool:
        """Whether the passes have the same settings too."""
        made = _by_pass(self.fits, self.loop)
        return len({tuple(fit.settings for fit in own) for own in made}) == 1

    @cached_property
    def _same_results(self) -> bool:
        """Where the scores differ, the loop is over something else, such as a threshold."""
        made = _by_pass((scoring.score for scoring in self.scorings), self.loop)
        return len({tuple(score.value for score in own) for own in made}) <= 1

    @cached_property
    def _is_predicted(self) -> bool:
        own = {fit.id for fit in self.fits}
        return any(predict.fit in own for predict in self.study.provenance.trace.all(Predict))

    @cached_property
    def _has_estimates(self) -> bool:
        """A regression's coefficients do not depend on the order of its rows."""
        own = {fit.id for fit in self.fits}
        return any(value.fit in own for value in self.study.provenance.trace.all(Value))

    @cached_property
    def _is_bagged(self) -> bool:
        """Their predictions are pooled in one score, or saved although no chance can vary them."""
        own = set(self.fits)
        pooled = any(len(own.intersection(s.fits)) >= _FEWEST_PASSES for s in self.study.distinct)
        return pooled or (self._is_predicted and not self.fits[0].draws)

    def _estimates_differ(self) -> bool:
        """Then something that no digest holds does change from pass to pass."""
        own = {made[0].id for made in _by_pass(self.fits, self.loop) if not made[0].draws}
        values = (each for each in self.study.provenance.trace.all(Value) if each.fit in own)
        estimates = [np.array(each.columns.get("estimate", ()), float) for each in values]
        return not all(
            each.shape == estimates[0].shape
            and np.allclose(each, estimates[0], 1e-3, equal_nan=True)
            for each in estimates
        )

    def _says_so(self, draw: Draw | None) -> bool:
        events = filter(None, (self.loop, draw, self.fits[0]))
        return self.study.presentation.mentions(events, "repetition")

    def _is_deliberate(self, draw: Draw | None) -> bool:
        return self._passes >= _MANY_PASSES or self._says_so(draw)

    def _is_inside(self, event: Event) -> bool:
        return self.loop.id in dict(event.passes)

    def _drawn_before(self) -> Iterator[list[Draw]]:
        """The earlier draws that made one resample for each pass, in a loop or all at once."""
        provenance = self.study.provenance
        earlier = (
            draw
            for draw in provenance.trace.all(Draw)
            if draw.resample and draw.id < self.fits[0].id and not self._is_inside(draw)
        )
        shared = len(self.loop.passes)
        for draws in grouped(
            earlier, lambda d: (d.site, d.passes[:shared], [*d.passes[shared:], (0, 0)][0][0])
        ).values():
            count, first = len(draws), draws[0]
            one_each = count == self._passes or (
                _RECORDED_DRAWS <= count < self._passes and _is_cut_short(draws)
            )
            if one_each or (count == 1 and self._one_pick(first) not in (first, None)):
                ids = {draw.id for draw in draws}
                others = (fit for fit in provenance.fits if not self._is_inside(fit))
                if all(ids.isdisjoint(fit.all_draws) for fit in others):
                    yield draws

    def _one_pick(self, draw: Draw) -> Draw | None:
        """The draw as one pass would have it."""
        resample = draw.resample
        if resample is None or resample.size < 2:
            return None
        size, rest = divmod(resample.size, self._passes)
        if self._is_inside(draw) or rest or not size <= resample.population <= resample.size / 2:
            return draw
        return replace(draw, resample=replace(resample, size=size))

    def _cause(self, draws: list[Draw]) -> Cause | None:
        first, ids = draws[0], {draw.id for draw in draws}
        if self._is_inside(first) and len(_by_pass(draws, self.loop)) < _FEWEST_PASSES:
            return None
        if any(not ids.isdisjoint((*f.outcome.draws, *f.features.draws)) for f in self.fits):
            return self._without_effect(draws) if self._alike and self._same_results else None
        # A library may draw its own folds or subsets while it fits.
        own = any(not ids.isdisjoint(fit.draws) for fit in self.fits)
        return "ignored" if not own and self._is_meant_for_fit(first) else None

    def _without_effect(self, draws: list[Draw]) -> Cause | None:
        """Why draws that reach the fits do not change them."""
        resample, said = draws[0].resample, self._says_so(draws[0])
        if resample is None or resample.size < 2:
            return None
        picks: Sequence[Sequence[Draw]] = (
            _by_pass(draws, self.loop) if self._is_inside(draws[0]) else [[d] for d in draws]
        )
        digests = {tuple(draw.resample and draw.resample.digest for draw in own) for own in picks}
        if len(digests) == 1 < len(picks):
            return "repeated" if said or resample.replace or self.scorings else None
        if resample.replace or resample.size != resample.population:
            return "stuck"
        if self.fits[0].candidates or not (self.scorings or self._has_estimates or self._is_bagged):
            # A search gets other folds, and a forest other trees, from rows in another order.
            said = self.study.presentation.mentions(
                [self.loop, draws[0], self.fits[0]], "bootstrap"
            )
            return "reordered" if said else None
        return "reordered" if said or not self.scorings else None

    def _is_meant_for_fit(self, draw: Draw) -> bool:
        """Loops also draw test rows, coefficients and points to plot, beside a fit."""
        fit, resample = self.fits[0], draw.resample
        precedes, deeper = draw.id < fit.id, len(draw.passes) > len(fit.passes)
        tested = self.scorings and not any(scoring.in_fit for scoring in self.scorings)
        if tested or (deeper and not precedes) or self._draws_new_rows(draw):
            return False
        if resample is None:
            named = self.study.presentation.mentions([self.loop, draw, fit], "bootstrap")
            return named and self._alike and precedes and not self._is_predicted
        if not self._could_hold(resample.population) or (resample.size < 2 and not deeper):
            return False
        if not self._alike:
            # Only the seed may differ, as where each pass gives a forest its own.
            return resample.replace and precedes and self._passes >= _MANY_PASSES
        return resample.replace or (precedes and not self.scorings and self._is_deliberate(draw))

    def _draws_new_rows(self, draw: Draw) -> bool:
        """The draw picks rows to predict for, among those that the model was not fitted on."""
        provenance, fit = self.study.provenance, self.fits[0]
        given = [
            provenance.index.row_set(predict.features)
            for predict in provenance.trace.all(Predict)
            if predict.fit == fit.id and draw.id in predict.features.draws
        ]
        fitted = provenance.index.row_set(fit.features)
        return bool(given) and all(len(rows) and disjoint(rows, fitted) for rows in given)

    def _could_hold(self, population: int) -> bool:
        """The draw is among about as many things as the fit has rows, or else of its clusters."""
        provenance = self.study.provenance
        sources = provenance.index.sources(provenance.fitted_rows(self.fits[0]))
        return 2 < population <= sum(source.rows for source in sources)

    def _unevaluated_draw(self) -> Place | None:
        """R evaluates an argument only when it is used, so an ignored resample is never drawn."""
        study, site = self.study, self.fits[0].site
        made = {
            (place.file, study.presentation.statement(place))
            for place in {place for d in study.provenance.trace.all(Draw) for place in d.site}
        }
        for file, statement in self._called_on_the_way(site[: len(site) - len(self.loop.callers)]):
            if _RESAMPLERS.intersection(statement.texts("call")) and (file, statement) not in made:
                return Place(file, statement.line)
        return None

    def _called_on_the_way(self, path: Sequence[Place]) -> Iterator[tuple[str, Statement]]:
        """The statements that lead to the fit, and those of the other functions that they call."""
        found = [(p.file, s) for p in path if (s := self.study.presentation.statement(p))]
        seen = {statement.function for _, statement in found}
        for file, statement in found:
            yield file, statement
            called = set(statement.texts("call")) - seen
            seen |= called
            found += [
                (script.file, each)
                for script in (self.study.scripts if called else ())
                for each in script.statements
                if each.function in called or called.intersection(each.texts("target")[:1])
            ]
