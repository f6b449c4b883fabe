"""`scipy.stats.bootstrap`, which hands each resample to a function."""

from __future__ import annotations

import inspect
from typing import Any

from ...lineage import draws, tags
from ...lineage.algebra import Tag
from ...lineage.calls import Call, Follow, prepares
from ...modelling import scores
from ...recording import places
from ...recording.data_kinds import is_data, kind, length, np, package_of, shape
from ..operations import arithmetic
from ..sklearn import metrics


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
        tag = arithmetic.summary(call)
        return tag and tag.drawn(draws.draw("bootstrap", state))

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

    def handed(numbers: Any) -> Any:
        rows = numbers.astype("int64")
        parts = [array[rows] for array in arrays]
        try:
            drawn: tuple[int, ...] = ()
            # The estimate itself and the jackknife take their rows in order, and are no passes.
            is_resample = len(rows) == size and (np.diff(rows) != 1).any()
            loop.frame = 0
            if is_resample:
                loop.advance(frame)
                drawn = draws.draw("bootstrap", state, rows, population=size, replace=True)
            for part, tag in zip(parts, before):
                taken = tag.take(rows) if tag.has_rows else tag.scattered(len(rows))
                tags.put(part, taken.drawn(drawn))
        except Exception as error:
            places.fault(error)
        return statistic(*parts)

    call.args[:2] = (np.arange(size),), handed

    def follow(call: Call) -> None:
        loop.frame = 0

    return follow
