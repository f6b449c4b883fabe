"""The parts of scipy that work row by row, or correlate."""

from __future__ import annotations

from .. import arithmetic, draws, recovery, scores
from ..calls import Call, follows
from ..lineage import Lineage, Tag, vector
from ..tags import put
from ..values import is_data, length

_BY_ROW = (
    "zscore rankdata softmax winsorize csr_matrix csc_matrix coo_matrix lil_matrix csr_array "
    "csc_array"
)


@follows("scipy", _BY_ROW)
def by_row(call: Call) -> Tag | None:
    return arithmetic.altered(arithmetic.rowwise(call, call.subject, call.name == "softmax"))


@follows("scipy", "boxcox yeojohnson")
def transform(call: Call) -> Tag | None:
    values = call.result[0] if isinstance(call.result, tuple) else call.result
    put(values, arithmetic.altered(call.tag(call.subject)))
    return None


@follows("scipy", "cdf sf pdf pmf ppf logpdf logpmf logcdf")
def distribution(call: Call) -> Tag | None:
    return arithmetic.elementwise(call, "other", range(1, len(call.args)))


@follows("scipy", "rvs", always=True)
def sample(call: Call) -> Tag:
    drawn = draws.draw("rvs", call.kwargs.get("random_state"))
    return vector(length(call.result), Lineage(draws=drawn))


@follows("scipy", "pearsonr spearmanr kendalltau pointbiserialr")
def correlate(call: Call) -> Tag | None:
    if len(call.args) < 2 or not all(map(is_data, call.args[:2])):
        return recovery.unknown(call)
    left, right = map(call.rows, call.args[:2])
    scores.between("correlation", call.result[0], length(call.subject), left, right, None)
    return None
