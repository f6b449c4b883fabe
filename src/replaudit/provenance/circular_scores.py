"""Scores whose true values were made from the predictions that they judge."""

from collections.abc import Iterable

import numpy as np

from replaudit.provenance.rows import RowIndex
from replaudit.provenance.scoring import Scoring

_OF_RANKS = ("auc", "roc curve", "pr auc", "precision-recall curve", "average precision")


def is_circular(scoring: Scoring, index: RowIndex) -> bool:
    """A model's own classes against its chances count too, though they came from two calls.

    Other metrics of two calls may check that a saved copy of the model still agrees with it.
    """
    labels = scoring.labels
    if labels.lost or not labels.strands or not all(each.predicted for each in labels.strands):
        return False
    # Outcomes may be simulated from the model's own chances.
    if set(labels.draws) - set(scoring.score.predictions.draws):
        return False
    made = list(index.predictions(labels.strands))
    if scoring.score.metric in _OF_RANKS:
        own = {fit.id for fit in scoring.fits}
        return bool(made) and all(each.fit in own for each in made)
    return bool(made) and {each.id for each in made} <= {each.id for each in scoring.predictions}


def checks_agreement(scoring: Scoring, others: Iterable[Scoring], index: RowIndex) -> bool:
    """Two classifications by a model are compared, and it is also scored against real outcomes.

    A curve of a model's own classes has no such use.
    """
    return scoring.score.metric not in _OF_RANKS and any(
        other.fits == scoring.fits
        and other.mismatched == 0
        and other.in_fit == scoring.in_fit
        and not is_circular(other, index)
        for other in others
    )


def may_be_perfect(scoring: Scoring) -> bool:
    """If it is not, the labels hold something that the trace did not see."""
    table, value = scoring.score.table, scoring.score.value
    if table and table.counts:
        return bool((np.count_nonzero(table.counts, axis=1) <= 1).all())
    return value is None or bool(np.isclose(value, (0, 1)).any())
