"""Which tentative scores tell of something that no other score does."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from replaudit.provenance.events import Fit, Group, Lineage, Place, Predict, Score
from replaudit.provenance.pairing import pair_keys
from replaudit.provenance.rows import NO_IDS, Ids, RowIndex, as_ids, may_share_columns
from replaudit.provenance.trace import Trace

# A score speaks for those of a greater vagueness that hold some of its pairs.
_VAGUENESS = {None: 0, "sum": 0, "table": 1, "meeting": 2}


def without_superseded(scores: Sequence[Score], trace: Trace, index: RowIndex) -> list[Score]:
    """`y - p` says nothing new once its mean square is recorded, though of some rows only."""
    if not any(_VAGUENESS[score.tentative] for score in scores):
        return list(scores)
    holding: dict[object, list[Score]] = defaultdict(list)
    for score in scores:
        for origin in _origins(score.predictions, index):
            holding[origin].append(score)
    shortcuts = (each.features for each in trace.all(Predict) if each.kind == "left-out")
    corrected = {origin for features in shortcuts for origin in _origins(features, index)}
    averaged = {group.site for group in trace.all(Group) if group.id in holding}

    def is_superseded(score: Score) -> bool:
        if score.tentative == "meeting" and score.site in averaged:
            return True  # The averages that it made went into a score of their own.
        if not corrected.isdisjoint(_origins(score.predictions, index)):
            return True
        own = _pairs(score, index)
        return any(
            _VAGUENESS[other.tentative] < _VAGUENESS[score.tentative]
            and may_share_columns(score.labels.columns, other.labels.columns)
            and (not len(own) or other.labels.lost or np.isin(own, _pairs(other, index)).any())
            for origin in _origins(score.predictions, index)
            for other in holding[origin]
        )

    # The passes of a loop are alike.
    settled: set[tuple[object, ...]] = set()
    kept = []
    for score in scores:
        key = (score.site, score.tentative, score.labels.columns)
        if _VAGUENESS[score.tentative] and (key in settled or is_superseded(score)):
            settled.add(key)
        else:
            kept.append(score)
    return kept


def fed_sites(trace: Trace, index: RowIndex) -> set[tuple[Place, ...]]:
    """Where the predictions were made that a later model was fitted on, as a first stage's are."""
    return {
        (index.standing_for(owner) if isinstance(owner, Predict) else owner).site
        for fit in trace.all(Fit)
        for lineage in fit.lineages
        for strand in lineage.strands
        for owner, _, _ in index.owners(as_ids(strand.rows)[:1])
    }


def _origins(predictions: Lineage, index: RowIndex) -> Iterator[object]:
    if predictions.lost:
        yield predictions.lost
    for strand in predictions.strands:
        yield from {owner.id for owner, _, _ in index.owners_of(strand.rows)}


def _pairs(score: Score, index: RowIndex) -> Ids:
    keys = (
        pair_keys(as_ids(prediction.rows), index.units(label.rows))
        for prediction in score.predictions.strands
        for label in score.labels.strands
    )
    return np.concatenate([NO_IDS, *keys])
