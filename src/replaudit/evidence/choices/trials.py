"""Which of the scores that compare settings can have had a say in a later score."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from replaudit.provenance.events import Choose
from replaudit.provenance.provenance import Provenance
from replaudit.provenance.rows import Ids, distinct
from replaudit.provenance.scoring import Scoring

LOSSES = re.compile("err|loss|m[sa]e|s[sa]e|miss|brier")


def before(trials: Iterable[Scoring], final: Scoring) -> list[Scoring]:
    """Those that came before a score, in the same pass of any loop that the two share."""
    earlier = (trial for trial in trials if trial.score.id < final.score.id)
    return _in_passes(earlier, dict(final.score.passes))


def is_grid(scoring: Scoring) -> bool:
    """One sum over a matrix of a model's predictions gives a score for each setting at once."""
    score = scoring.score
    is_vector = score.by_hand and score.value is None and not (score.tentative or score.untraced)
    return is_vector and len(scoring.fits) == len(scoring.labels.columns) == 1


def is_on_a_curve(choice: Choose, scoring: Scoring) -> bool:
    """A library may give a curve and its area as one object."""
    metric = scoring.score.metric
    return "curve" in metric or (metric == "auc" and choice.candidates > len(choice.among) == 1)


def has_exploded(trials: Sequence[Scoring], stop: Choose) -> bool:
    """A loop that is left at a score far worse than its best has a guard, and seeks nothing."""
    values = [each.score.value for each in trials if each.score.id <= max(stop.among)]
    if not values or values[-1] is None:
        return True
    if LOSSES.search(trials[0].score.metric):
        return abs(values[-1]) > 2 * min(abs(each) for each in values if each is not None)
    return values[-1] < -1


def winners(trials: Sequence[Scoring]) -> set[str | None]:
    """The settings with the best mean score. Without values, any of them may have won."""
    values: dict[str | None, list[float]] = {}
    for trial in trials:
        if trial.score.value is not None:
            values.setdefault(trial.fits[0].settings, []).append(trial.score.value)
    if not values:
        return {trial.fits[0].settings for trial in trials}
    sign = -1 if LOSSES.search(trials[0].score.metric) else 1
    means = {settings: sign * np.mean(own) for settings, own in values.items()}
    best = max(means.values())
    return {settings for settings, mean in means.items() if mean == best}


def searches_anew(trial: Scoring, final: Scoring) -> bool:
    """A search that is run again within other rows keeps nothing of what it chose before."""
    tried, fit = trial.fits[0], final.fits[0]
    same = trial.score.search and tried.candidates and tried.candidates == fit.candidates
    return bool(same) and fit.site != tried.site


def for_first_fit(
    provenance: Provenance, trials: Sequence[Scoring], final: Scoring
) -> list[Scoring]:
    """Nested cross-validation tunes for each fold anew, and on the rows of the other folds.

    A fold's own trials are made in its pass of the loop, or else divide just its training rows.
    """
    fit = final.fits[0]
    if len(provenance.tested_rows(final, fit)) < len(provenance.scored_rows(final)):
        first = set(final.predictions[0].passes)
        common = first.intersection(*(predict.passes for predict in final.predictions))
        trials = _in_passes(trials, dict(first - common))
    training = provenance.fitted_rows(fit)

    def divides_training(trial: Scoring) -> bool:
        rows = distinct(provenance.fitted_rows(trial.fits[0]), provenance.scored_rows(trial))
        return np.array_equal(rows, training)

    inner = set(filter(divides_training, trials))
    # The fit itself may have been stopped by a score on other rows.
    return [each for each in trials if not inner or each in inner or each.fits[0] is fit]


def _in_passes(trials: Iterable[Scoring], passes: dict[int, int]) -> list[Scoring]:
    return [
        trial
        for trial in trials
        if all(passes.get(loop, number) == number for loop, number in trial.score.passes)
    ]


def is_of_one_class(scoring: Scoring) -> bool:
    return scoring.score.metric in ("rate", "count")


def covered(provenance: Provenance, scoring: Scoring) -> Ids:
    """The rows that a score speaks for. The other class of the same rows is no other test."""
    if is_of_one_class(scoring):
        return provenance.index.row_set(scoring.predictions[0].features)
    return provenance.scored_rows(scoring)
