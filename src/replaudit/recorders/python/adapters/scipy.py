"""scipy's functions of rows, its tests and its bootstrap. curve_fits.py has its fits."""

from __future__ import annotations

import inspect
from typing import Any, Sequence

from ..lineage import draws, tags
from ..lineage.algebra import Lineage, Tag, vector
from ..lineage.calls import Call, Follow, follows, prepares
from ..lineage.splicing import concatenate
from ..lineage.steps import later_rows, learning, pending_steps
from ..modelling import scores
from ..recording import budget, places
from ..recording.data_kinds import is_data, kind, length, np, package_of, shape
from .operations import arithmetic, fallback
from .sklearn import metrics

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


@follows("scipy", "zscore winsorize")
def standardise(call: Call) -> Tag | None:
    axis = call.argument(1, "axis") if call.name == "zscore" else call.kwargs.get("axis")
    return arithmetic.standardised(call, axis)


@follows("scipy", "boxcox yeojohnson")
def transform(call: Call) -> Tag | None:
    values = call.result[0] if isinstance(call.result, tuple) else call.result
    tag = arithmetic.altered(call.tag(call.subject))
    own = arithmetic.summary_steps(call, call.subject) if values is not call.result else ()
    if own:
        pending_steps.remember(call.result[1], learning.as_tag(1, own))
    given = learning.of_all_rows(pending_steps.in_arguments(call)) if values is call.result else ()
    tags.put(values, tag and learning.apply_to(tag, (*own, *given)))
    return None


@follows("scipy", "boxcox_normmax yeojohnson_normmax")
def find_power(call: Call) -> Tag | None:
    return arithmetic.statistic(call, call.subject)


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
    return _tested(call, [left, right])


@follows("scipy", "ttest_ind mannwhitneyu ranksums ks_2samp f_oneway kruskal")
def compare_groups(call: Call) -> Tag | None:
    """Groups of rows were parted by a column that the test does not see."""
    parts = [vector(tag.size, tag.whole) for tag in map(call.upright, filter(is_data, call.args))]
    if not parts:
        return None
    whole = concatenate(parts).whole
    parted = tuple(sorted({name for part in parts for name in part.whole.parted_by}))
    keys = [Lineage((strand._replace(columns=parted),)) for strand in whole.strands[:1]]
    return _tested(call, [whole, *keys])


def _tested(call: Call, seen: Sequence[Lineage]) -> Tag | None:
    own = learning.of(call.name, seen, across=True)
    return learning.as_tag(length(call.result), own) if own else None


@prepares("scipy", "bootstrap")
def bootstrap(call: Call) -> Follow | None:
    data, statistic = call.argument(0, "data"), call.argument(1, "statistic")
    state = call.kwargs.get("rng", call.kwargs.get("random_state"))
    if kind(data) != "list" or not data or not all(map(is_data, data)):
        return None
    if _can_be_numbered(call, data, statistic):
        return _numbered(call, data, statistic, state)

    def follow(call: Call) -> Tag | None:
        if package_of(statistic) == "sklearn" and len(data) == 2:
            metrics.measure(Call("sklearn", statistic.__name__, statistic, data, {}))
        if len(data) == 1:
            scores.reduction(call.tag_or_empty(data[0]), getattr(statistic, "__name__", ""), None)
        return arithmetic.summary(call).drawn(draws.draw("bootstrap", state))

    return follow


def _can_be_numbered(call: Call, data: Any, statistic: Any) -> bool:
    if len(call.args) != 2 or not places.is_study(statistic) or call.kwargs.get("vectorized"):
        return False
    together = len(data) == 1 or call.kwargs.get("paired") is True
    vectors = {shape(part) for part in data} == {(length(data[0]),)}
    return together and vectors and "axis" not in inspect.signature(statistic).parameters


def _numbered(call: Call, data: Any, statistic: Any, state: Any) -> Follow:
    """Resample row numbers, which is what scipy does with paired data, on the same draws."""
    before = [call.upright(part) for part in data]
    # scipy puts the samples end to end, which gives them one type.
    arrays = np.split(np.concatenate([np.asarray(part) for part in data]), len(data))
    size, loop, frame = len(arrays[0]), places.Loop(), places.study_frame()

    @places.shielded
    def tag_resample(rows: Any, parts: list[Any]) -> None:
        drawn: tuple[int, ...] = ()
        # The estimate itself and the jackknife take their rows in order, and are no passes.
        is_resample = len(rows) == size and (np.diff(rows) != 1).any()
        loop.frame = 0
        if is_resample:
            loop.advance(frame)
        if budget.switch.endings:
            return
        if is_resample:
            drawn = draws.draw("bootstrap", state, rows, population=size, replace=True)
        for part, tag in zip(parts, before):
            taken = tag.take(rows) if tag.has_rows else tag.scattered(len(rows))
            tags.put(part, taken.drawn(drawn))

    def handed(numbers: Any) -> Any:
        rows = numbers.astype("int64")
        parts = [array[rows] for array in arrays]
        tag_resample(rows, parts)
        return statistic(*parts)

    call.args[:2] = (np.arange(size),), handed
    if places.job.call:
        places.job.call.loop = loop

    def follow(call: Call) -> None:
        loop.frame = 0

    return follow
