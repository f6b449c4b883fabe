"""Predictions that were put on a scale by a summary of the very outcomes that they predict."""

from replaudit.provenance.events import Learn, Score
from replaudit.provenance.learned_steps import seen_rows
from replaudit.provenance.provenance import Provenance
from replaudit.provenance.rows import disjoint, within
from replaudit.provenance.scoring import Scoring

# A correlation or a ranking is the same on any scale.
_ERRORS = frozenset({"mse", "rmse", "sse", "mae", "sae", "mape"})


def rescaling_steps(provenance: Provenance, scoring: Scoring) -> list[Learn]:
    """The summaries of the scored outcomes that went into the predictions before the two met."""
    score, fit = scoring.score, scoring.fits[0]
    later = set(score.predictions.learned) - {*scoring.predictions[0].features.learned}
    if score.metric not in _ERRORS or not later:
        return []
    scored, fitted = provenance.scored_rows(scoring), provenance.fitted_rows(*scoring.fits)

    def of_scored_outcomes(numbers: set[int]) -> list[Learn]:
        return [
            step
            for number in sorted(numbers)
            if (step := provenance.trace.get(Learn, number))
            and step.data.columns == fit.outcome.columns
            and not (step.crossed or step.groups or step.into.strands)
            and within(scored, seen := seen_rows(provenance, step))
            and disjoint(seen, fitted)
        ]

    apart = _before_meeting(provenance, score) if of_scored_outcomes(later) else None
    if not apart:
        return []
    steps = of_scored_outcomes(later.intersection(apart.predictions.learned))
    # To treat both sides alike only normalises the error, unless it undoes the outcome's scaling,
    # which takes both a location and a spread.
    undoes_scaling = fit.outcome.learned and len({step.step for step in steps}) > 1
    return steps if undoes_scaling or not of_scored_outcomes({*apart.labels.learned}) else []


def _before_meeting(provenance: Provenance, score: Score) -> Score | None:
    """Errors that are computed by hand bear the steps of both sides, and any that came after."""
    if not score.by_hand:
        return score
    meetings = (
        each
        for each in reversed(provenance.trace.all(Score))
        if each.tentative == "meeting"
        and each.id < score.id
        and [s.via for s in each.predictions.strands] == [s.via for s in score.predictions.strands]
    )
    return next(meetings, None)
