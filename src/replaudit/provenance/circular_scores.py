"""Scores whose true values were made from the predictions that they judge."""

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


def may_be_perfect(scoring: Scoring) -> bool:
    """If it is not, the labels hold something that the trace did not see."""
    table, value = scoring.score.table, scoring.score.value
    if table and table.counts:
        return bool((np.count_nonzero(table.counts, axis=1) <= 1).all())
    return value is None or bool(np.isclose(value, (0, 1)).any())
