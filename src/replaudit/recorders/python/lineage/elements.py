"""Single elements and rows: taking them out of traced values, and gathering them again."""

from __future__ import annotations

from functools import partial
from typing import Any, Callable, Optional, Sequence, Tuple, Union

from ..recording.data_kinds import KINDS, is_data, is_polars_frame, kind, length, shape
from ..recording.places import shielded
from . import tags
from .algebra import EMPTY, Tag, lost_rows, vector
from .splicing import concatenate
from .tags import SideTable

WIDEST_WINDOW = 64

Item = Union[Tag, Tuple[Any, ...], None]
"""The tag of what an iterator yields, or one item for each part of a tuple."""
AtOnce = Callable[[int, Sequence[Any]], Optional[Tag]]
"""Gives one tag for many values of an iterator, from the position of the first, if it can."""


class Stream:
    """Describes each value that an iterator yields, in turn."""

    def __init__(
        self,
        describe: Callable[[int, Any], Item],
        inner: Sequence[Any] | None = (),
        at_once: AtOnce | None = None,
    ):
        """`inner` has what it draws on, each with its own `skip`. It is None if that is unknown."""
        self._describe, self._inner = describe, [each for each in inner or () if each]
        self._position, self._is_known, self._at_once = -1, inner is not None, at_once

    @property
    def can_skip(self) -> bool:
        return self._is_known and all(each.can_skip for each in self._inner)

    def skip(self, count: int) -> None:
        """Some values have gone by unseen."""
        self._position += count
        for each in self._inner if self.can_skip else ():
            each.skip(count)
        if not self.can_skip:
            self._describe = lambda _, value: lost_rows(1, "an iterator that was partly untraced")
            self._at_once = None

    def ahead(self, values: Sequence[Any]) -> Tag | None:
        """One tag for all these values, which come next. The stream stays where it is."""
        return self._at_once(self._position + 1, values) if self._at_once else None

    def next(self, value: Any) -> Item:
        self._position += 1
        return self._describe(self._position, value)


streams: SideTable[Stream] = SideTable()
made_from: SideTable[tuple[str, Sequence[Any]]] = SideTable()
"""The function that made an iterator and what it was given, which tell all that it will yield."""


def element(tag: Tag, position: int, value: Any) -> Tag:
    """The tag of `container[position]`."""
    if not tag.has_rows:
        own = tag.across and position < len(tag.columns) and tag.column(position).pending
        whole = tag.whole._replace(pending=own or ()) if len(tag.columns) > 1 else tag.whole
        return Tag(length(value), (whole,))
    if tag.across:
        return Tag(tag.size, (tag.column(position),))
    return tag.row(position)._replace(across=kind(value) != "scalar")


def elements_from(tag: Tag | None, start: int, values: Sequence[Any]) -> Tag | None:
    """The tag of `container[start : start + len(values)]`."""
    count = len(values)
    if tag is None or tag.across:
        return None
    if not tag.has_rows:
        return vector(count, element(tag, start, values[0]).whole)
    return tag.rows(slice(start, start + count), count) if start + count <= tag.size else None


def rows_of(tag: Tag) -> Stream:
    return Stream(partial(element, tag), at_once=partial(elements_from, tag))


def are_scalars(values: Any) -> bool:
    return {KINDS[cls] for cls in set(map(type, values))} == {"scalar"}


def stream_of(iterable: Any) -> Stream | None:
    found = streams.get(iterable)
    if found is not None:
        return found
    tag = tags.get(iterable)
    if tag is None or kind(iterable) in ("frame", "dict") or is_polars_frame(iterable):
        return None
    size = length(iterable)

    def describe(position: int, value: Any) -> Item:
        if not is_data(iterable):
            return Tag(length(value), (tag.whole,))
        # A list may be changed while it is looped over.
        current = tags.get(iterable) if kind(iterable) == "list" else tag
        if current is None or position >= max(size, length(iterable)):
            return None
        return element(current, position, value)

    def at_once(start: int, values: Sequence[Any]) -> Tag | None:
        if not is_data(iterable):
            return vector(len(values), tag.whole)
        return elements_from(tags.get(iterable) if kind(iterable) == "list" else tag, start, values)

    return Stream(describe, at_once=at_once)


def attach(value: Any, item: Item) -> Tag | None:
    """Tag a value that was taken out. A scalar's tag is returned, for its slot to hold."""
    if item is None:
        return None
    if not isinstance(item, Tag):
        cells = [attach(part, inner) for part, inner in zip(value, item)]
        tags.put(value, record(cells))
        return None
    if kind(value) == "scalar":
        return item
    if not tags.holds_tag(value):
        tags.put(value, item)
    return None


def record(cells: Sequence[Tag | None]) -> Tag | None:
    """The tag of scalars that were put side by side: one row, or one column of several rows."""
    if not any(cells):
        return None
    wholes = [cell.whole if cell else EMPTY for cell in cells]
    firsts = [whole.strands[0] for whole in wholes if whole.strands]
    is_column = len(firsts) == len(wholes) and len({(s.columns, s.predicted) for s in firsts}) == 1
    if is_column and len({int(strand.rows[0]) for strand in firsts}) > 1:
        return concatenate([vector(1, whole) for whole in wholes])
    return Tag(1, tuple(wholes), across=True)


def gather(cells: dict[int, Tag], count: int) -> Tag | None:
    """The tag of scalars that were put end to end."""
    if not cells:
        return None
    nothing = vector(1, EMPTY)
    return concatenate([cells.get(position, nothing) for position in range(count)])


def pass_on(stream: Stream, seen: list[Any], value: Any) -> Any:
    """Pass a value on from an iterator to a library, and keep it with its tag."""
    shielded(_tag_next)(stream, value)
    seen.append(value)
    return value


def pass_all_on(stream: Stream, seen: list[Any], values: list[Any]) -> list[Any]:
    """The same for all its values at once, where the library will take them all."""
    seen += values
    shielded(_tag_apart)(stream, seen)
    return values


def _tag_next(stream: Stream, value: Any) -> None:
    attach(value, stream.next(value))


def _tag_apart(stream: Stream, values: list[Any]) -> None:
    drain(stream, values)
    tags.part_records(values)


def drain(stream: Stream, values: Sequence[Any]) -> Tag | None:
    """Tag the values that an iterator gave. Many get one tag, as a tag each would be dear."""
    is_flat = len(values) > tags.MOST_APART and len(shape(values[0])) <= 1
    whole = stream.ahead(values) if is_flat and not tags.holds_tag(values) else None
    if whole and are_scalars(values):
        stream.skip(len(values))
        return whole
    if whole and type(values) is list and len(set(map(type, values))) == 1:
        stream.skip(len(values))
        tags.put_records(values, whole)
        return None
    cells = (attach(value, stream.next(value)) for value in values)
    return gather({position: cell for position, cell in enumerate(cells) if cell}, len(values))


def is_record(value: Any, tag: Tag) -> bool:
    return tag.across and len(shape(value)) <= 1


def upright(value: Any, tag: Tag) -> Tag:
    """Read a value's first axis as its rows, as a model does with a list of time windows."""
    count = length(value)
    if not tag.across or not count:
        return tag
    if tag.size > WIDEST_WINDOW or not tag.size:
        return lost_rows(count, "a transposed table", tag)
    turned = Tag(tag.size, tuple(tag.spread(count)))
    lines = (turned.row(position).columns for position in range(tag.size))
    columns = (concatenate([vector(1, cell) for cell in line]).whole for line in lines)
    return Tag(count, tuple(columns))


class YieldedValues:
    """What a comprehension has produced so far."""

    def __init__(self) -> None:
        self.cells: dict[int, Tag] = {}
        self.vectors: list[Tag] = []
        """The tags of the first values that are no scalars."""
        self.count = 0
        self.from_record = False
        self.stretches: dict[int, Tag] = {}
        """The tags of the scalars that untraced passes made, by the position of the first."""
        self.watcher: Any = None

    def tag(self) -> Tag | None:
        if self.stretches:
            return self._with_stretches()
        if self.from_record:
            return record([self.cells.get(position) for position in range(self.count)])
        return gather(self.cells, self.count)

    def _with_stretches(self) -> Tag | None:
        parts, position, nothing = [], 0, vector(1, EMPTY)
        while position < self.count:
            parts.append(self.stretches.get(position) or self.cells.get(position) or nothing)
            position += parts[-1].size
        is_empty = not any(part.has_rows or part.whole != EMPTY for part in parts)
        return None if is_empty else concatenate(parts)


generators: SideTable[YieldedValues] = SideTable()


def collect(yielded: YieldedValues, result: Any) -> None:
    tag = yielded.tag()
    if tag and (not isinstance(result, list) or yielded.count != len(result)):
        tag = lost_rows(len(result), "a comprehension", tag)
    tags.put(result, tag)


def side_by_side(values: Sequence[Any], parts: Sequence[Tag]) -> Tag:
    """Join single rows into a longer one."""
    columns = (column for v, part in zip(values, parts) for column in part.spread(length(v)))
    return Tag(1, tuple(columns) or (EMPTY,), across=True)
