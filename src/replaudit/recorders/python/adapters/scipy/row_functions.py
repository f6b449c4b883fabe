"""The parts of scipy that work row by row, or correlate."""

from __future__ import annotations

from typing import Any, Sequence

from ...lineage import draws
from ...lineage.algebra import Lineage, Tag, vector
from ...lineage.calls import Call, follows
from ...lineage.splicing import concatenate
from ...lineage.steps import later_rows, learning
from ...lineage.tags import put
from ...modelling import scores
from ...recording.data_kinds import is_data, length, shape
from ..operations import arithmetic, fallback

_BY_ROW = "rankdata softmax csr_matrix csc_matrix coo_matrix lil_matrix csr_array csc_array"


@follows("scipy", _BY_ROW)
def by_row(call: Call) -> Tag | None:
    return arithmetic.altered(arithmetic.rowwise(call, call.subject, call.name == "softmax"))


_SMOOTHERS = "savgol_filter gaussian_filter1d uniform_filter1d median_filter medfilt wiener"


@follows("scipy", f"{_SMOOTHERS} filtfilt sosfiltfilt")
@follows("numpy", "gradient convolve")
def smooth(call: Call) -> Tag | None:
    """A filter that looks both ways along a series. Along a table's last axis it stays in a row."""
    series = call.argument({"filtfilt": 2, "sosfiltfilt": 1}.get(call.name, 0), "x", "input")
    tag, is_series = call.tag(series), len(shape(series)) == 1
    is_data_by_row = tag and tag.has_rows and not (tag.across or tag.whole.predicted)
    if not (tag and is_data_by_row) or shape(call.result) != shape(series):
        return fallback.unknown(call)
    if is_series or call.kwargs.get("axis") == 0 or call.name in ("median_filter", "medfilt"):
        return arithmetic.altered(later_rows.smoothed(call.name, tag, 1))
    return arithmetic.rowwise(call, series, blend=True)


@follows("scipy", "zscore")
def standardise(call: Call) -> Tag | None:
    return arithmetic.standardised(call, call.argument(1, "axis", default=0))


@follows("scipy", "winsorize")
def winsorise(call: Call) -> Tag | None:
    return arithmetic.standardised(call, call.kwargs.get("axis"))


@follows("scipy", "boxcox yeojohnson")
def transform(call: Call) -> Tag | None:
    values = call.result[0] if isinstance(call.result, tuple) else call.result
    tag = arithmetic.altered(call.tag(call.subject))
    own = arithmetic.summary_steps(call, call.subject) if values is not call.result else ()
    put(values, tag and learning.apply_to(tag, own))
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
        return fallback.unknown(call)
    arithmetic.originate_simulated(call, *call.args[:2])
    left, right = map(call.rows, call.args[:2])
    scores.between("correlation", call.result[0], length(call.subject), left, right, None)
    return _tested(call, call.args[:2])


@follows("scipy", "ttest_ind mannwhitneyu ranksums ks_2samp f_oneway kruskal")
def compare_groups(call: Call) -> Tag | None:
    return _tested(call, [value for value in call.args if is_data(value)])


def _tested(call: Call, values: Sequence[Any]) -> Tag | None:
    """A test's result. Groups of rows were parted by a column that the test does not see."""
    found = [call.upright(value) for value in values]
    if call.name.endswith(("r", "tau")):
        seen = [tag.whole for tag in found]
    else:
        parts = [vector(tag.size, tag.whole) for tag in found]
        seen = [concatenate(parts).whole] if parts else []
        parted = {name for value in values for name in call.rows(value).parted_by}
        seen += [
            Lineage((strand._replace(columns=tuple(sorted(parted))),))
            for lineage in seen
            for strand in lineage.strands[:1]
        ]
    own = learning.of(call.name, seen, across=True)
    return learning.held(vector(length(call.result), Lineage()), own) if own else None
