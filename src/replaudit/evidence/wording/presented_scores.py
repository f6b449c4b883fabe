"""Estimators also set predictions against their outcome, so a score may need the study's word."""

from dataclasses import replace
from typing import Literal

from msgspec import structs

from replaudit.evidence.wording.presentation import Presentation
from replaudit.grouping import grouped
from replaudit.provenance.events import Draw
from replaudit.provenance.provenance import Provenance
from replaudit.provenance.rows import within
from replaudit.provenance.scoring import Scoring
from replaudit.provenance.splits import Splits
from replaudit.study.source.survey import Survey
from replaudit.words.lists import holds
from replaudit.words.vocabulary import Says


def judge_tentative_scores(provenance: Provenance, survey: Survey) -> None:
    """Add the tentative scores that count to the others, and set aside those that stay in doubt."""
    words, splits = Presentation(provenance, survey), Splits(provenance)
    scorings = [_with_shortcut(words, scoring) for scoring in provenance.scorings]
    for passes in grouped(provenance.tentative, lambda s: s.score.site).values():
        first = next((s for s in passes if s.in_fit or s.mismatched), passes[0])
        # The two classes of a rank test come one after the other, and either may be the larger.
        said = any(s.fits and _is_said(provenance, words, splits, s) for s in (first, *passes[:2]))
        kind = _kind(provenance, first, said)
        if kind == "score":
            scorings += passes
        elif kind == "doubt":
            provenance.undecided.append(first)
    order = {event: position for position, event in enumerate(provenance.trace.by_id)}
    provenance.scorings = sorted(scorings, key=lambda scoring: order[scoring.score.id])


def _is_said(provenance: Provenance, words: Presentation, splits: Splits, scoring: Scoring) -> bool:
    """Whether the study's words or its split say that the rows are held out."""
    cue = words.cue(scoring)
    if cue and cue.says == Says.HELD_OUT:
        # Diagnostics of a fit stand under "Validation", and get names such as `normality_test`.
        own = scoring.in_fit == scoring.rows == scoring.fits[0].rows
        weak = ("comment", "name") if scoring.score.tentative == "meeting" else ("comment",)
        if not (own and cue.kind in weak):
            return True
    return (
        splits.held_out_part(provenance.scored_rows(scoring), provenance.scored_count(scoring))
        is not None
    )


def _kind(
    provenance: Provenance, scoring: Scoring, said: bool
) -> Literal["score", "estimate", "doubt"]:
    if not scoring.fits:
        return "score"  # Its predictions were lost, which is a gap.
    meant = said or _is_fitted_on_a_draw(provenance, scoring)
    if scoring.mismatched:
        return "score" if said and scoring.score.tentative == "sum" else "doubt"
    if scoring.in_fit == 0:
        return "score" if meant else "estimate"
    if scoring.in_fit in (None, scoring.rows):
        return "score" if said else "estimate"
    # Only a sum shows its rows. Of anything else, the new rows alone may have been used.
    if meant and scoring.score.tentative == "sum":
        return "score"
    # Beside a true test, the errors of all rows are there to be looked at.
    tested = any(s.in_fit == 0 and s.fits == scoring.fits for s in provenance.scorings)
    if meant:
        return "estimate" if tested and not said else "doubt"
    # An estimator fits on one arm or period, and then predicts for all rows or for subgroups.
    fitted, scored = provenance.fitted_rows(*scoring.fits), provenance.scored_rows(scoring)
    stretches = all(rows[-1] - rows[0] < len(rows) for rows in (fitted, scored))
    return "doubt" if stretches and not within(fitted, scored) else "estimate"


def _is_fitted_on_a_draw(provenance: Provenance, scoring: Scoring) -> bool:
    """Rows are left out at random in order to test on them."""
    drawn = (provenance.trace.get(Draw, draw) for draw in scoring.fits[0].outcome.draws)
    picks = [draw.resample for draw in drawn if draw and draw.resample]
    return bool(picks) and not any(pick.replace and pick.population > 20 for pick in picks)


def _with_shortcut(words: Presentation, scoring: Scoring) -> Scoring:
    """Generalised cross-validation is an in-sample error until a constant corrects it."""
    if not (scoring.in_fit == scoring.rows and scoring.score.metric in ("mse", "sse")):
        return scoring
    cue = words.cue(scoring)
    if not (
        words.mentions([scoring.score], "generalised") or (cue and holds(cue.quote, "generalised"))
    ):
        return scoring
    left_out = tuple(structs.replace(each, kind="out-of-bag") for each in scoring.predictions)
    return replace(scoring, in_fit=0, predictions=left_out)
