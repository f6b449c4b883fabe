"""numpy's reductions, products and correlations."""

from __future__ import annotations

from ...lineage.algebra import Tag
from ...lineage.calls import Call, axis_of, follows
from ...modelling import scores
from ...recording.data_kinds import is_data, length, shape
from ..operations import arithmetic

_REDUCTIONS = {"average": "mean", "nanmean": "mean", "nansum": "sum", "count_nonzero": "sum"}


_SUMMARIES = (
    "sum mean median std var min max amin amax prod any all ptp argmax argmin nanstd nanvar nanmin "
    "nanmax nanmedian nanargmax nanargmin"
)


@follows("numpy array sparse", f"{_SUMMARIES} {' '.join(_REDUCTIONS)}")
def reduce(call: Call) -> Tag | None:
    is_weighted = call.name == "average" and call.argument(2, "weights") is not None
    how = _REDUCTIONS.get(call.name, call.name)
    return arithmetic.reduce(call, how, axis_of(call, 1), "weighted mean" if is_weighted else "")


@follows("numpy", "percentile quantile nanpercentile nanquantile")
def quantile(call: Call) -> Tag | None:
    if is_data(call.argument(1, "q")):
        return arithmetic.statistic(call, *([] if axis_of(call, 2) else [call.subject]))
    return arithmetic.reduce(call, "quantile", axis_of(call, 2))


@follows("numpy", "norm")
def norm(call: Call) -> Tag | None:
    is_euclidean = call.argument(1, "ord") in (None, 2, "fro")
    return arithmetic.reduce(call, "norm", axis_of(call, 2), "length" if is_euclidean else "")


follows("numpy array sparse frame series", "dot inner")(arithmetic.product)


@follows("numpy", "corrcoef")
def correlate(call: Call) -> Tag | None:
    if len(call.args) == 2 and shape(call.result) == (2, 2):
        left, right = map(call.rows, call.args)
        scores.between("correlation", call.result[0, 1], length(call.subject), left, right, None)
    return arithmetic.statistic(call, *call.args[:2], across=True)
