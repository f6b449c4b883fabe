"""Follow rows and columns of pandas objects by their labels."""

from __future__ import annotations

from typing import Any, Iterator, Mapping, Sequence

from ..recording.data_kinds import PANDAS, is_integer, kind, np, pd
from .algebra import Lineage, Tag, combine, lost_rows
from .tags import SideTable
from .wide_columns import WIDE

_LONG = 10_000


def numbered(index: Any) -> Any:
    """A shadow of a table's rows, on which an operation can be replayed to see where they go."""
    return pd.Series(np.arange(len(index)), index=index)


def as_positions(numbers: Any) -> Any:
    """The row numbers in a shadow after an operation, with -1 where they are missing."""
    return (numbers if numbers.dtype == "int64" else numbers.fillna(-1)).to_numpy("int64")


def same_index(left: Any, right: Any) -> bool:
    return left is right or bool(left.equals(right))


def positions_of(index: Any, wanted: Any) -> Any:
    """Where each wanted label is, or -1. None if labels do not tell the rows apart."""
    if len(index) > _LONG and (found := _numbers_among(index, wanted)) is not None:
        return found
    if not index.is_unique or index.nlevels != wanted.nlevels:
        return None
    return index.get_indexer(wanted)


def _numbers_among(index: Any, wanted: Any) -> Any:
    """Labels that were once row numbers need no hash table, which is slow and stays in memory."""
    if isinstance(index, pd.RangeIndex) or not (
        index.dtype == wanted.dtype == "int64" and len(wanted)
    ):
        return None
    own, asked = np.asarray(index), np.asarray(wanted)
    last = max(own.max(), asked.max())
    if min(own.min(), asked.min()) < 0 or last > 8 * len(own):
        return None
    positions = np.full(last + 1, -1, "int32")
    positions[own] = np.arange(len(own))
    is_unique = np.count_nonzero(positions >= 0) == len(own)
    return positions[asked].astype("intp") if is_unique else None


def aligned(value: Any, tag: Tag, index: Any) -> Tag:
    """The tag of a value once pandas has lined it up with an index."""
    if kind(value) not in PANDAS or not tag.has_rows or same_index(value.index, index):
        return tag
    positions = positions_of(value.index, index)
    if positions is None:
        return lost_rows(len(index), "an alignment on repeated labels", tag)
    return tag.take(positions)._replace(selected=tag.selected)


_positions: SideTable[dict[Any, int]] = SideTable()
"""The position of each label in the column index of a wide table."""


def _listed(index: Any) -> list[Any]:
    # An index of texts is slow to go through, as it converts them one by one.
    return list(np.asarray(index) if str(index.dtype).startswith("str") else index)


def names(value: Any) -> Sequence[Any]:
    return _listed(value.columns) if kind(value) == "frame" else [getattr(value, "name", None)]


def name_at(value: Any, position: int) -> Any:
    return value.columns[position] if kind(value) == "frame" else value.name


def column_positions(value: Any) -> dict[Any, int]:
    """The position of each column by its name. Of those that share a name, it has the last."""
    if kind(value) != "frame":
        return {names(value)[0]: 0}
    found = _positions.get(value.columns)
    if found is None:
        found = dict(zip(names(value), range(len(value.columns))))
        if len(found) > WIDE:
            _positions.put(value.columns, found)
    return found


def positions_named(frame: Any, name: Any) -> list[int]:
    at = frame.columns.get_loc(name)
    return [int(at)] if is_integer(at) else np.arange(len(frame.columns))[at].tolist()


class NamedColumns(Mapping[Any, Lineage]):
    def __init__(self, positions: dict[Any, int], tag: Tag) -> None:
        self._positions, self._columns = positions, tag.widened(len(positions)).columns

    def __getitem__(self, name: Any) -> Lineage:
        return self._columns[self._positions[name]]

    def __contains__(self, name: Any) -> bool:
        return name in self._positions

    def __iter__(self) -> Iterator[Any]:
        return iter(self._positions)

    def __len__(self) -> int:
        return len(self._positions)


def by_name(value: Any, tag: Tag) -> Mapping[Any, Lineage]:
    positions = column_positions(value)
    if kind(value) != "frame" or len(positions) == len(value.columns):
        return NamedColumns(positions, tag)
    found: dict[Any, Lineage] = {}
    labels = names(value)
    for name, lineage in zip(labels, tag.spread(len(labels))):
        found[name] = combine([found[name], lineage]) if name in found else lineage
    return found


def columns_like(before: Any, tag: Tag, after: Any, new: Lineage | None = None) -> Tag:
    """Match a result's columns to its input's. One with a new name may come from any of them."""
    if kind(before) != "frame" or kind(after) not in PANDAS:
        return tag.blended()
    if kind(after) == "frame" and same_index(before.columns, after.columns):
        return tag
    positions, wanted = column_positions(before), names(after)
    at: list[Any] = list(map(positions.get, wanted))
    if None not in at and len(positions) == len(before.columns):
        return tag.widened(len(positions)).at(at)
    known, other = by_name(before, tag), new or tag.whole
    return tag.holding([known.get(name, other) for name in wanted])
