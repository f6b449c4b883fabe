"""scikit-learn's splitters and resampling."""

from __future__ import annotations

from typing import Any

from ...lineage import draws, elements, origins, tags
from ...lineage.algebra import Tag
from ...lineage.calls import Call, Follow, prepares
from ...recording.data_kinds import is_data, length, np
from ..operations import subscripts
from . import estimators


def _numbered(call: Call) -> list[tuple[Any, Tag]]:
    """The arrays with their tags. The rows' numbers go in as one more, and come out last."""
    arrays = list(call.args)
    if len(set(map(length, arrays))) != 1 or not all(map(is_data, arrays)):
        return []
    call.originate(*(array for array in arrays if not origins.is_scaffolding(call.tag(array))))
    given = [(array, call.upright(array)) for array in arrays]
    call.args.append(np.arange(length(arrays[0])))
    return given


@prepares("sklearn pmdarima", "train_test_split")
def train_test_split(call: Call) -> Follow | None:
    """pmdarima's is scikit-learn's without the shuffle."""
    given = _numbered(call)

    def follow(call: Call) -> None:
        test, train = call.result.pop(), call.result.pop()
        drawn: tuple[int, ...] = ()
        if call.kwargs.get("shuffle", call.owner == "sklearn"):
            state, size = call.kwargs.get("random_state"), length(call.subject)
            drawn = draws.draw(call.name, state, train, population=size, replace=False)
        for side, (part, positions) in enumerate((("train", train), ("test", test))):
            for (array, tag), result in zip(given, call.result[side::2]):
                taken = tag.take(positions).drawn(drawn)
                taken = origins.derive(taken, part=part) if taken.has_rows else taken
                if not tags.is_bare_list(array):
                    tags.put(result, taken)

    return follow if given else None


@prepares("sklearn", "resample shuffle")
def resample(call: Call) -> Follow | None:
    given = _numbered(call)

    def follow(call: Call) -> None:
        *results, positions = call.result
        call.result = results if len(results) > 1 else results[0]
        replace = call.name == "resample" and bool(call.kwargs.get("replace", True))
        state, size = call.kwargs.get("random_state"), length(call.subject)
        drawn = draws.draw(call.name, state, positions, population=size, replace=replace)
        for (array, tag), result in zip(given, results):
            if not tags.is_bare_list(array):
                tags.put(result, tag.take(positions).drawn(drawn))

    return follow if given else None


def is_random(splitter: Any) -> bool:
    name = type(splitter).__name__
    return bool(getattr(splitter, "shuffle", False)) or "Shuffle" in name or "Repeated" in name


@prepares("sklearn", "split")
def split(call: Call) -> Follow | None:
    splitter, data = call.subject, call.argument(1, "X")
    if not is_data(data) or estimators.is_nested():
        return None
    if not origins.is_scaffolding(call.tag(data)):
        call.originate(data, call.argument(2, "y"))
    tag, size = call.upright(data), length(data)

    def describe(_: int, fold: Any) -> elements.Item:
        drawn: tuple[int, ...] = ()
        if is_random(splitter):
            name, state = type(splitter).__name__, getattr(splitter, "random_state", None)
            drawn = draws.draw(name, state, fold[0], population=size, replace=False)
        for part, positions in zip(("train", "test"), fold) if tag.has_rows else ():
            origins.derive(tag.blended().take(positions).drawn(drawn), part=part)
        return tuple(subscripts.row_numbers(len(positions), drawn) for positions in fold)

    return lambda call: elements.streams.put(call.result, elements.Stream(describe))
