"""A loop draws resamples, yet a fit in it gets the same data each pass."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from replaudit.provenance.events import Draw, Event, Fit, Loop
from replaudit.provenance.scoring import Scoring
from replaudit.rules import phrases, unconfirmed
from replaudit.rules.case import Case, grouped
from replaudit.rules.rule import Doubt, Fault, Rule

E = TypeVar("E", bound=Event)

_FEWEST_PASSES = 3
_CAUSES = {
    "ignored": (
        "The resample drawn at {draw} never reaches it.",
        "Fit on the resampled rows.",
    ),
    "repeated": (
        "The draw at {draw} picks the same rows every time, as it does when the seed is reset.",
        "Set the seed once, before the loop, or give each pass its own seed.",
    ),
    "reordered": (
        "The draw at {draw} takes all rows without replacement, which only reorders them.",
        "Draw the rows with replacement.",
    ),
}


@dataclass(frozen=True)
class IdleLoop:
    """One run of a loop whose `fits`, all at one place, repeat each other despite `draw`."""

    loop: Loop
    fits: list[Fit]
    draw: Draw
    cause: str
    scorings: list[Scoring]


def check(case: Case) -> Iterator[Fault]:
    yield from unconfirmed.unused_resamples(case)
    for same in grouped(idle_loops(case), lambda idle: idle.draw.place).values():
        idle = same[0]
        fit, rows = idle.fits[0], case.provenance.fitted_rows(idle.fits[0])
        passes = len({dict(fit.passes)[idle.loop.id] for fit in idle.fits})
        cause, mend = _CAUSES[idle.cause]
        yield Fault(
            severity="error",
            at=fit,
            message=(
                f"In all {passes:,} passes of the loop at {idle.loop.place}, the {fit.model} is "
                f"fitted on the same {phrases.counted(len(rows), 'row')} of "
                f"{phrases.sources(case.provenance, rows)}. {cause.format(draw=idle.draw.place)}"
            ),
            mend=f"{mend} As it is, the loop says nothing about how the model varies.",
            related=[
                (idle.draw, "The resample is drawn."),
                (idle.loop.place, "The loop starts."),
                *((other.fits[0], "This fit does not change either.") for other in same[1:]),
            ],
            picture={"fitted on, in every pass": rows},
            doubt=Doubt(idle.cause, idle.scorings, fits=idle.fits, draw=idle.draw),
        )


def idle_loops(case: Case) -> Iterator[IdleLoop]:
    trace = case.provenance.trace
    draws = _by_loop(draw for draw in trace.all(Draw) if draw.resample)
    scores = _by_loop(scoring.score for scoring in case.reported)
    scorings = {scoring.score: scoring for scoring in case.reported}
    for loop_id, inside in _by_loop(fit for fit in case.provenance.fits if not fit.search).items():
        if (loop := trace.get(Loop, loop_id)) is None or loop_id not in draws:
            continue
        sites = grouped(inside, lambda fit: fit.site).values()
        constant = [fits for fits in sites if _is_constant(fits, loop)]
        varying = [fits[0] for fits in sites if fits not in constant]
        scored = [scorings[score] for score in scores.get(loop_id, ())]
        for fits in constant:
            if any(_is_refit(other, fits[0]) for other in varying):
                continue
            own = [s for s in scored if s.fits[0].site == fits[0].site]
            for drawn in grouped(draws[loop_id], lambda draw: draw.site).values():
                if cause := _cause(case, loop, fits[0], drawn, own):
                    yield IdleLoop(loop, fits, drawn[0], cause, own)
                    break


def _by_loop(events: Iterable[E]) -> dict[int, list[E]]:
    loops: dict[int, list[E]] = {}
    for event in events:
        for loop_id, _ in event.passes:
            loops.setdefault(loop_id, []).append(event)
    return loops


def _by_pass(events: Iterable[E], loop: Loop) -> list[list[E]]:
    return list(grouped(events, lambda event: dict(event.passes)[loop.id]).values())


def _is_constant(fits: list[Fit], loop: Loop) -> bool:
    """Every pass fits the same models on the same values, as far as digests were taken."""
    passes = [
        [(fit.settings, fit.digest) for fit in made]
        for made in _by_pass(fits, loop)
        if all(fit.digest for fit in made)
    ]
    return len(passes) >= _FEWEST_PASSES and all(made == passes[0] for made in passes)


def _is_refit(varying: Fit, constant: Fit) -> bool:
    """The model is also fitted on the resample, so the constant fit is the point of comparison."""
    return (varying.model, varying.features.columns) == (constant.model, constant.features.columns)


def _cause(
    case: Case, loop: Loop, fit: Fit, draws: list[Draw], scorings: list[Scoring]
) -> str | None:
    resample, picks = draws[0].resample, _by_pass(draws, loop)
    if resample is None or resample.size < 2 or len(picks) < _FEWEST_PASSES:
        return None
    reaches = not {draw.id for draw in draws}.isdisjoint((*fit.outcome.draws, *fit.features.draws))
    said = case.presentation.mentions([loop, draws[0], fit], "repetition")
    if reaches:
        # Where the scores differ, the loop is over something else, such as a threshold.
        results = {
            tuple(s.value for s in made) for made in _by_pass((s.score for s in scorings), loop)
        }
        if len(results) > 1:
            return None
        if len({tuple(d.resample and d.resample.digest for d in made) for made in picks}) == 1:
            return "repeated" if said or resample.replace or len(results) == 1 else None
        return "reordered" if said or not scorings else None
    if scorings and not any(s.in_fit for s in scorings):
        return None
    of_fitted_rows = _could_hold(case, resample.population, fit)
    return "ignored" if of_fitted_rows and (resample.replace or (said and not scorings)) else None


def _could_hold(case: Case, population: int, fit: Fit) -> bool:
    """The draw is among about as many things as the fit has rows, or else of its clusters."""
    sources = case.provenance.index.sources(case.provenance.fitted_rows(fit))
    return 2 < population <= np.sum([source.rows for source in sources])


RULE = Rule("resample-not-used", check)
