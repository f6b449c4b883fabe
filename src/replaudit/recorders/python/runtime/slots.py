"""Where the tags of scalars are kept, and how variables get theirs."""

from __future__ import annotations

from typing import Any

from ..lineage import elements, origins, tags
from ..lineage.algebra import Tag
from ..lineage.elements import Item
from ..lineage.steps import pending_steps
from ..recording import places
from ..recording.data_kinds import is_data, package_of


class Slot:
    """Holds the tag of a variable's or an expression's latest value, if that is a scalar."""

    def __init__(self, name: str = "") -> None:
        self.name = name
        self.value: Any = None
        self.tag: Tag | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "value": None, "tag": None}

    def hold(self, value: Any, tag: Tag | None) -> None:
        self.value, self.tag = (None, None) if tag is None else (value, tag)
        if tag and tag.columns[0].pending and package_of(type(value)) == "numpy":
            pending_steps.remember(value, tag)

    def read(self, value: Any) -> Tag | None:
        return self.tag if self.value is value else None


class StarredSlot(Slot):
    """A starred name, whose list exists only once the interpreter has done the unpacking."""

    def __init__(self) -> None:
        super().__init__()
        self.cells: list[Tag | None] = []
        self.is_record = False

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "cells": []}

    def hold(self, value: Any, tag: Tag | None) -> None:
        self.cells.append(tag)

    def filled(self, items: list[Any]) -> None:
        cells, self.cells = self.cells, []
        if len(cells) == len(items) and any(cells):
            known = {position: cell for position, cell in enumerate(cells) if cell}
            tag = elements.record(cells) if self.is_record else elements.gather(known, len(cells))
            tags.put(items, tag)


NOWHERE = Slot()


def bind(pattern: Any, value: Any, item: Item) -> Any:
    """Give the variables of an assignment's or a loop's target their tags.

    What is to be unpacked comes back as the very objects that were tagged, since an array makes
    new scalars each time it is read.
    """
    try:
        cell = elements.attach(value, item)
        if not isinstance(pattern, Slot):
            return _unpack(pattern, value)
        pattern.hold(value, cell)
        if pattern.name:
            origins.name_selection(value, pattern.name)
    except Exception as error:
        places.fault(error)
    return value


def _unpack(patterns: list[Any], value: Any) -> Any:
    stream = elements.stream_of(value)
    remaining = iter(patterns)
    rest = patterns[-1] if patterns and isinstance(patterns[-1], StarredSlot) else None
    if rest:
        rest.cells, rest.is_record = [], any(tag.across for tag in tags.pieces(value))

    def bind_part(part: Any) -> Any:
        return bind(next(remaining, rest) or Slot(), part, stream.next(part) if stream else None)

    for pattern in patterns:
        if isinstance(pattern, Slot):
            pattern.tag = None
    if type(value) in (list, tuple) or (stream and is_data(value)):
        fits = len(value) == len(patterns) or rest is not None
        return tuple(map(bind_part, value)) if fits else value
    return map(bind_part, value) if stream else value
