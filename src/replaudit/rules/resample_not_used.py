"""A loop is meant to resample, yet a fit in it gets the same data each pass."""

from collections.abc import Iterator

from replaudit.evidence import phrases
from replaudit.evidence.code import unrun_faults
from replaudit.evidence.idle_loops import Cause, IdleLoop
from replaudit.grouping import grouped
from replaudit.provenance.events import Draw
from replaudit.rules.case import Case
from replaudit.rules.rule import Doubt, Fault, Rule
from replaudit.words.grammar import counted

_CAUSES: dict[Cause, tuple[str, str]] = {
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
    "stuck": (
        "The resamples drawn at {draw} differ, but every pass ends up with the same rows.",
        "Give each pass its own resample.",
    ),
    "unevaluated": (
        "The draw at {draw} is never made, as happens to an argument that a function does not use.",
        "Fit on the resampled rows that the function is given.",
    ),
    "undrawn": (
        "The code calls this resampling, but no pass draws any rows or leaves any out.",
        "Fit each pass on its own resample.",
    ),
}


def check(case: Case) -> Iterator[Fault]:
    yield from unrun_faults.unused_resamples(case)
    for same in grouped(case.idle_loops, _where_drawn).values():
        idle = same[0]
        fit, rows = idle.fits[0], case.provenance.fitted_rows(idle.fits[0])
        cause, mend = _CAUSES[idle.cause]
        drawn = "The resample is drawn." if isinstance(idle.drawn, Draw) else "This never runs."
        yield Fault(
            severity="error",
            at=fit,
            evidence="traced" if isinstance(idle.drawn, Draw) else "inferred",
            message=(
                f"In all {idle.passes:,} passes of the loop at {idle.loop.place}, the {fit.model} "
                f"is fitted on the same {counted(len(rows), 'row')} of "
                f"{phrases.sources(case.provenance, rows)}. {cause.format(draw=_where_drawn(idle))}"
            ),
            mend=f"{mend} As it is, the loop says nothing about how the model varies.",
            related=[
                *([(idle.drawn, drawn)] if idle.drawn else []),
                (idle.loop.place, "The loop starts."),
                *((other.fits[0], "This fit does not change either.") for other in same[1:]),
            ],
            picture={"fitted on, in every pass": rows},
            doubt=Doubt(
                idle.cause if idle.cause in ("repeated", "reordered") else "ignored",
                idle.scorings,
                fits=idle.fits,
                draw=idle.draw,
            ),
        )


def _where_drawn(idle: IdleLoop) -> str:
    return str(idle.drawn.place if isinstance(idle.drawn, Draw) else idle.drawn or idle.loop.place)


RULE = Rule("resample-not-used", check)
