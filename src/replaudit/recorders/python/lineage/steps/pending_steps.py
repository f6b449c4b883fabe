"""Which pending steps a value holds: in its tag, in its parts, or as a number known by identity."""

from __future__ import annotations

import dis
import inspect
import re
from typing import Any, Iterable, Iterator, Sequence

from ...recording import places
from ...recording.data_kinds import dtype_kind, is_data, kind, length, np
from .. import tags
from ..algebra import Lineage, Tag, vector
from ..calls import Call
from . import screening
from .learning import LearnedStep

RANKING = re.compile(r"(min|max|largest|smallest|sort|sorted|sort_values)$|^index$")
_REMEMBERED = 1024

_numbers: dict[int, tuple[Any, Tag]] = {}


def tags_in(value: Any, depth: int = 1) -> Iterator[Tag]:
    key = id(value)
    entry = tags.known.get(key)
    if entry is not None:
        yield entry.tag
        yield from entry.appended[-16:]
    elif key in _numbers:
        yield _numbers[key][1]
    elif depth and type(value) in (tuple, list, dict) and len(value) <= 64:
        for part in value.values() if type(value) is dict else value:
            yield from tags_in(part, depth - 1)


def held_in(found: Iterable[Tag | None]) -> list[LearnedStep]:
    rowless = (c for tag in found if tag and not tag.columns[0].strands for c in tag.columns)
    return list(dict.fromkeys(each for c in rowless if not c.strands for each in c.pending))


def held_by(call: Call, position: int) -> list[LearnedStep]:
    return held_in([call.cells.get(position), *tags_in(call.args[position]), *_fillers(call)])


def _fillers(call: Call) -> list[Tag]:
    """One group's summary has a row of its own, and is a step where it fills many others."""
    if call.name not in ("setitem", "fillna") or len(call.args) < 2:
        return []
    cell = call.cells.get(1 if call.name == "fillna" else 2)
    fills = call.name == "fillna" or is_mask(call.row_key)
    return [vector(1, Lineage(pending=cell.columns[0].pending))] if cell and fills else []


def in_arguments(call: Call) -> list[LearnedStep]:
    if not LearnedStep.exist:
        return []
    found = [tag for value in call.operands for tag in tags_in(value)]
    if call.name in ("apply", "map", "applymap"):
        function = call.mapped or call.argument(1, "func")
        found += _used_by(function) if places.is_study(function) else ()
    if ranks_by_key(call):
        found += _keys(call.kwargs["key"])
    return held_in([*found, *call.cells.values(), *_fillers(call)]) if found or call.cells else []


def ranks_by_key(call: Call) -> bool:
    return "key" in call.kwargs and bool(RANKING.search(call.name))


def _keys(function: Any) -> Iterator[Tag]:
    """The ratings by which a sort's `key` orders: those that it looks up, or has just made."""
    yield from _used_by(function) if places.is_study(function) else ()
    for step in screening.last:
        if places.here() in map(tuple, step.place.get("callers", ())):
            yield vector(1, Lineage(pending=(step,)))


def is_in_keywords(call: Call) -> bool:
    return bool(_numbers) and any(id(value) in _numbers for value in call.kwargs.values())


def by_key(mapping: dict[Any, Any]) -> dict[Any, Sequence[LearnedStep]]:
    """The steps in each of a mapping's entries."""
    tag = tags.get(mapping)
    is_record = tag and tag.across and len(tag.columns) == len(mapping)
    cells = [vector(1, column) for column in tag.columns] if tag and is_record else []
    found: dict[Any, Sequence[LearnedStep]] = {
        str(key): held_in([*cells[at : at + 1], *tags_in(value)])
        for at, (key, value) in enumerate(mapping.items())
    }
    # The entries of a mapping that was made whole, as by `to_dict()`, have no tags of their own.
    return found if any(found.values()) else {None: held_in([tag])}


def of_membership(container: Any) -> Tag | None:
    """What the answer to `name in container` has learned."""
    found = held_in(tags_in(container, 0)) if LearnedStep.exist else ()
    return vector(1, Lineage(pending=tuple(found)[-16:])) if found else None


def _used_by(function: Any) -> Iterator[Tag]:
    """The summaries that a function takes from outside, as pandas runs it on untraced values."""
    if not inspect.isfunction(function):
        return
    try:
        outside = inspect.getclosurevars(function)
    except ValueError:
        return  # One of its variables has no value yet.
    read = {i.argval for i in dis.get_instructions(function) if i.opname == "LOAD_GLOBAL"}
    shared = (value for name, value in outside.globals.items() if name in read)
    for value in (*outside.nonlocals.values(), *shared, *(function.__defaults__ or ())):
        for tag in tags_in(value):
            yield vector(1, Lineage(pending=tag.columns[0].pending))


def remember(value: Any, tag: Tag) -> None:
    """Know a statistic or a formula by identity, in keywords, attributes and closures too."""
    is_formula = type(value) is str and "~" in value
    if is_formula or (isinstance(value, (float, np.number)) and value == value):
        _numbers[id(value)] = value, tag
        if len(_numbers) > _REMEMBERED:
            del _numbers[next(iter(_numbers))]


def of_chosen_names(setting: Any, depth: int = 4) -> list[LearnedStep]:
    """The steps that chose a list of columns or words, which an estimator got as a setting."""
    if not LearnedStep.exist or not is_data(setting) or not length(setting):
        return []
    first = next(iter(setting))
    if isinstance(first, str) and id(setting) in tags.known:
        found = held_in(tags_in(setting))
        return [each for each in found if each.across and each.extent != length(setting)]
    parts = setting[:64] if depth and kind(setting) == "list" else ()
    return [each for part in parts for each in of_chosen_names(part, depth - 1)]


def is_mask(key: Any) -> bool:
    first = key[0] if type(key) is list and key else key
    return type(first) is bool or dtype_kind(first) == "b"
