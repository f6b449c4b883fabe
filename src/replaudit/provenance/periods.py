"""The rows that forecasts count on from, and the rows that they arrive at."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from replaudit.provenance.events import Fit, Lineage, Predict, Strand, Vector
from replaudit.provenance.trace import Trace

Ids = NDArray[np.int64]
Owners = Callable[[Ids], Ids]
"""Gives equal numbers for the ids that one event made, and 0 for no row."""

# The steps at the end of a series say most about how it goes on.
_LAST_STEPS = 25


@dataclass(frozen=True)
class Periods:
    """Element i of a forecast is for the period `ahead[i]` after the id `start[i]`.

    `reached` is the row of that period if the series goes on by its usual `stride`, or 0 if its
    table ends before. `fitted` holds the ids of the series that the model was fitted on,
    with 0 for a period that was filled in.
    """

    start: Ids
    ahead: Ids
    reached: Lineage
    stride: int
    fitted: Ids


def periods_of_forecasts(trace: Trace, owners: Owners) -> dict[int, Periods]:
    """By the id of the prediction. They are taken in order, as one may go on from another."""
    found: dict[int, Periods] = {}
    series: dict[int | None, tuple[Ids, int]] = {}
    fed_back: dict[int, int] = {}
    for predict in trace.all(Predict):
        if predict.ahead is None or not predict.period.strands:
            continue
        if predict.fit not in series:
            series[predict.fit] = _series(trace.get(Fit, predict.fit), owners)
        fitted, stride = series[predict.fit]
        start, ahead = (
            _latest(predict.period, stride, owners),
            predict.ahead.values.astype(np.int64),
        )
        for strand in (each for each in predict.period.strands if each.predicted):
            earlier = np.array([fed_back.get(made, 0) for made in strand.rows.values.tolist()], int)
            start = np.where(start == 0, earlier, start)
        reached = start + ahead * stride
        reached[(owners(reached) != owners(start)) | (start <= 0)] = 0
        fed_back.update(enumerate(reached.tolist(), predict.id + 1))
        rows = Strand(Vector(reached.astype(np.int32)), predict.period.strands[0].columns)
        found[predict.id] = Periods(start, ahead, Lineage((rows,)), stride, fitted)
    return found


def _series(fit: Fit | None, owners: Owners) -> tuple[Ids, int]:
    """A file may hold the newest row first, or several series in turns."""
    if fit is None or not fit.outcome.strands:
        return np.empty(0, np.int64), 1
    ids = _latest(fit.outcome, 1, owners)
    steps = np.diff(ids[ids > 0][-_LAST_STEPS:])
    stride = int(np.sort(steps)[len(steps) // 2]) if len(steps) else 1
    ids = ids if stride > 0 else _latest(fit.outcome, stride, owners)
    return ids, stride


def _latest(series: Lineage, stride: int, owners: Owners) -> Ids:
    """A change from one period to the next belongs to the later of the two."""
    strands = [each.rows.values.astype(np.int64) for each in series.strands if not each.predicted]
    ids = strands[0] if strands else np.zeros(series.strands[0].rows.size, np.int64)
    for other in strands[1:]:
        if (other != ids).any() and (np.sign(other - ids)[other > 0] == np.sign(stride)).all():
            ids = np.where(owners(other) == owners(ids), other, ids)
    return ids
