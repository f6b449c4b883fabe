"""The side table from the study's objects to their tags, with a check against unseen changes."""

from __future__ import annotations

import itertools
import sys
import weakref
from functools import lru_cache
from typing import Any, Generic, Iterator, Sequence, TypeVar

from ..recording.data_kinds import ARRAYS, KINDS, PANDAS, is_data, items_of, kind, length, np, shape
from .algebra import EMPTY, Tag, lose, lost_rows, vector
from .splicing import concatenate
from .wide_columns import WIDE

T = TypeVar("T")
SPOTS = 8
MOST_APART = 5000
"""A longer list of records has one tag for them all."""


class SideTable(Generic[T]):
    """Facts about objects, by identity, which do not keep the objects alive for long."""

    def __init__(self) -> None:
        self.facts: dict[int, T] = {}
        self._weak: dict[int, weakref.ref[Any]] = {}
        self._held: dict[int, Any] = {}
        self._sweep_at = 64

    def get(self, value: Any) -> T | None:
        return self.facts.get(id(value))

    def put(self, value: Any, fact: T) -> None:
        key = id(value)
        if key not in self.facts:
            if type(value).__weakrefoffset__:
                self._weak[key] = weakref.ref(value, lambda _: self._forget(key))
            else:
                self._hold(value)
        self.facts[key] = fact

    def drop(self, value: Any) -> None:
        self._forget(id(value))

    def values(self) -> list[Any]:
        return [ref() for ref in list(self._weak.values())]

    def _forget(self, key: int) -> None:
        self.facts.pop(key, None)
        self._weak.pop(key, None)
        self._held.pop(key, None)

    def _hold(self, value: Any) -> None:
        # Lists cannot be weakly referenced, so they are held until only this table has them.
        if len(self._held) >= self._sweep_at:
            for key in list(self._held):
                if sys.getrefcount(self._held.get(key)) <= 2:
                    self._forget(key)
            self._sweep_at = 64 + 2 * len(self._held)
        self._held[id(value)] = value


class _Entry:
    __slots__ = ("appended", "checked", "is_of_records", "sample", "tag")

    def __init__(self, tag: Tag, sample: Any) -> None:
        self.tag = tag.holding(tag.columns) if len(tag.columns) > WIDE else tag
        self.sample = sample
        self.checked = next(_clock)
        self.appended: list[Tag] = []
        self.is_of_records = False


class _RecordEntry(_Entry):
    """That of one row of a table. Few of many are ever looked at, so its tag is made on demand."""

    __slots__ = ("position", "table")

    def __init__(self, table: Tag, position: int, sample: Any) -> None:
        self.table = table
        self.position, self.sample, self.checked, self.is_of_records = position, sample, 0, False

    def __getattr__(self, name: str) -> Any:
        """Python asks this only for a slot that is still empty."""
        if name not in ("tag", "appended"):
            raise AttributeError(name)
        tag = self.table.row(self.position)._replace(across=True)
        self.tag = tag.holding(tag.columns) if len(tag.columns) > WIDE else tag
        self.appended = []
        return getattr(self, name)


_table: SideTable[_Entry] = SideTable()
_edited: SideTable[int] = SideTable()
_arrow_samples: SideTable[list[str]] = SideTable()
"""Arrow's arrays are slow to read, and never change."""
_clock = itertools.count(1)
known = _table.facts


@lru_cache(maxsize=256)
def _spots(count: int) -> list[int]:
    return sorted({(count - 1) * spot // (SPOTS - 1) for spot in range(SPOTS)}) if count else []


@lru_cache(maxsize=256)
def _spot_vector(count: int) -> Any:
    return np.array(_spots(count), "intp")


def _some_columns(frame: Any) -> list[Any]:
    """Read from pandas' blocks, as its own accessors would take most of the time of a check."""
    manager = getattr(frame, "_mgr", None)
    if manager is None:  # Before pandas 1.1.
        return [frame.iloc[:, position]._values for position in _spots(frame.shape[1])]
    blocks, numbers = manager.blocks, manager.blknos
    spots = _spot_vector(len(numbers))
    places = zip(numbers[spots].tolist(), manager.blklocs[spots].tolist())
    parts = [(blocks[number].values, at) for number, at in places]
    return [values[at] if values.ndim == 2 else values for values, at in parts]


def column_of(frame: Any, position: int) -> Any:
    """A column's cells, read in the same way."""
    manager = frame._mgr
    values = manager.blocks[manager.blknos[position]].values
    return values[manager.blklocs[position]] if values.ndim == 2 else values


def _arrays(value: Any) -> list[Any]:
    found = kind(value)
    if found == "frame":
        return _some_columns(value)
    return [value._values] if found == "series" else [value] if found == "array" else []


def _sample(value: Any) -> Any:
    found = KINDS[type(value)]
    if found == "list" and not isinstance(value, tuple):
        return len(value), [id(value[spot]) for spot in _spots(len(value))]
    extent = value.shape if found in ARRAYS else None
    if not extent:
        return None
    spots = _spot_vector(extent[0])
    return extent, [
        array[spots].tobytes() if type(array) is np.ndarray else _sample_slowly(array, spots)
        for array in _arrays(value)
    ]


def _sample_slowly(array: Any, spots: Any) -> Any:
    if isinstance(array, np.ndarray):
        return np.asarray(array)[spots].tobytes()
    arrow = getattr(array, "_pa_array", None)
    found = _arrow_samples.get(arrow) or [str(array[spot]) for spot in spots[::3].tolist()]
    if arrow is not None:
        _arrow_samples.put(arrow, found)
    return found


def _buffers(value: Any) -> Iterator[Any]:
    for array in _arrays(value):
        while isinstance(getattr(array, "base", None), np.ndarray):
            array = array.base
        yield array


def _is_nothing(value: Any) -> bool:
    """There is only one empty tuple."""
    return type(value) is tuple and not value


def put(value: Any, tag: Tag | None) -> None:
    if tag is None:
        _table.drop(value)
    elif KINDS[type(value)] != "scalar" and not _is_nothing(value):
        _table.put(value, _Entry(tag, _sample(value)))


def tagged() -> list[Any]:
    """The arrays and tables that have a tag, oldest first."""
    return _table.values()


def check(value: Any) -> _Entry | None:
    """A value that has changed in place since it was last seen loses its rows."""
    entry = known.get(id(value))
    if entry is None:
        return None
    sample = _sample(value)
    if sample != entry.sample:
        edits = (_edited.get(buffer) or 0 for buffer in _buffers(value))
        if sample[0] != entry.sample[0] or max(edits, default=0) < entry.checked:
            entry.tag = lost_rows(length(value), "a change in place", entry.tag, *entry.appended)
            entry.appended = []
        entry.sample = sample
    entry.checked = next(_clock)
    return entry


def get(value: Any) -> Tag | None:
    entry = check(value)
    if entry is None:
        return None
    if entry.appended:
        parts = [entry.tag, *entry.appended] if entry.tag.size else entry.appended
        entry.tag, entry.appended = concatenate(parts), []
    return entry.tag


def pieces(value: Any) -> list[Tag]:
    """What is known about a value, neither checked nor joined."""
    entry = known.get(id(value))
    return [] if entry is None else [entry.tag, *entry.appended]


def put_records(rows: list[Any], table: Tag) -> None:
    """One tag stands for those of a list's many records, until they are wanted apart."""
    put(rows, table._replace(selected=False))
    known[id(rows)].is_of_records = True


def is_table_of_records(value: Any) -> bool:
    return id(value) in known and known[id(value)].is_of_records


def part_records(value: Any) -> None:
    """Give each record its own tag, and the list none."""
    table = get(value) if is_table_of_records(value) else None
    if table and table.has_rows and table.size == len(value):
        put(value, None)
        for position, row in enumerate(value):
            if id(row) not in known and KINDS[type(row)] != "scalar" and not _is_nothing(row):
                _table.put(row, _RecordEntry(table, position, _sample(row)))


def table_of(rows: Sequence[Any]) -> Tag | None:
    """The tag of many tuples at once, if they were all parted from one table."""
    if len(rows) <= MOST_APART:
        return None
    found: list[Any] = list(map(known.get, map(id, rows)))
    if set(map(type, found)) != {_RecordEntry} or not isinstance(rows[0], tuple):
        return None
    tables = {id(entry.table): entry.table for entry in found}
    table: Tag = tables.popitem()[1]
    positions = np.array([entry.position for entry in found])
    return None if tables else table.take(positions)._replace(selected=False)


def _has_changed_record(rows: list[Any]) -> bool:
    """Those that were taken out have tags of their own, which later stores have kept up to date."""
    table = known[id(rows)].tag

    def brief(tag: Tag) -> list[Any]:
        return [([(s.columns, s.rows.tolist()) for s in c.strands], c.learned) for c in tag.columns]

    own = ((at, known[id(row)].tag) for at, row in enumerate(rows) if id(row) in known)
    return any(at < table.size and brief(tag) != brief(table.row(at)) for at, tag in own)


def has_changed(value: Any) -> bool:
    return bool(_sample(value) != known[id(value)].sample)


def is_bare_list(value: Any) -> bool:
    """A list of rows needs no tag, as each row has its own."""
    part_records(value)
    return KINDS[type(value)] == "list" and id(value) not in known


def append(items: list[Any], before: int, piece: Tag | None) -> None:
    """Note that a list grew. The pieces are only joined when the list is next used."""
    entry = known.get(id(items))
    if entry is None:
        if piece is None:
            return
        entry = _Entry(vector(before, EMPTY), None)
        _table.put(items, entry)
    piece = piece or vector(len(items) - before, EMPTY)
    if entry.tag.across:
        entry.tag = entry.tag.holding([*entry.tag.spread(before), piece.whole])
    else:
        entry.appended.append(piece)
    entry.sample = _sample(items)


def edited(value: Any) -> None:
    """Note that values changed in place within their rows, so that views keep their ids."""
    for buffer in _buffers(value):
        _edited.put(buffer, next(_clock))


def moved(value: Any, what: str) -> None:
    """Note that rows changed in place, so that whatever shares their memory loses its ids."""
    if kind(value) != "array":
        return
    _edited.drop(next(_buffers(value)))
    for other in tagged():
        if other is not value and kind(other) in ("array", *PANDAS) and _overlap(value, other):
            put(other, lost_rows(length(other), what, known[id(other)].tag))


def blocks_of(value: Any) -> list[Any]:
    """The numpy arrays in which an array or a pandas table keeps its cells."""
    blocks = [value]
    if kind(value) in PANDAS:
        manager = value._mgr if hasattr(value, "_mgr") else value._data  # Before pandas 1.1.
        blocks = [block.values for block in manager.blocks]
    return [block for block in blocks if isinstance(block, np.ndarray)]


def _overlap(array: Any, other: Any) -> bool:
    blocks = blocks_of(other)
    return any(np.may_share_memory(array, b) and np.shares_memory(array, b) for b in blocks)


def holds_tag(value: Any, depth: int = 2) -> bool:
    """Whether a value is tagged or holds something tagged. Long lists are sampled."""
    if id(value) in known:
        return True
    found = KINDS[type(value)]
    if not depth or found not in ("list", "dict"):
        return False
    if found == "dict":
        return any(holds_tag(item, depth - 1) for item, _ in zip(dict.values(value), range(64)))
    items = [value[spot] for spot in _spots(len(value))]
    return any(holds_tag(item, depth - 1) for item in items if KINDS[type(item)] != "scalar")


def get_nested(value: Any) -> Tag | None:
    """The tag of a value, or of the table that a list of rows or of columns amounts to."""
    if is_table_of_records(value) and _has_changed_record(value):
        part_records(value)
    if KINDS[type(value)] not in ("list", "dict") or id(value) in known or not holds_tag(value):
        return get(value)
    items = items_of(value)
    table = table_of(items) if kind(value) == "list" else None
    if table:
        return table
    parts = [get_nested(item) for item in items]
    present = [part for part in parts if part]
    if kind(value) == "list" and any(part.has_rows for part in present):
        if all(part.size == 1 for part in present):
            return concatenate([part or vector(1, EMPTY) for part in parts])
        extents = {shape(item) for item in items}
        if len(extents) == 1 and is_data(items[0]) and len(extents.pop()) == 1:
            columns = tuple(part.whole if part else EMPTY for part in parts)
            return Tag(length(items[0]), columns, across=True)
    return vector(len(items), lose("a list of values", present))
