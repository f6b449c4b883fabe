"""The single values in a dict, which may be the cells of one row or one column of many rows."""

from __future__ import annotations

from itertools import count
from operator import is_
from typing import Any, Iterable, Sequence

from . import elements, tags
from .algebra import EMPTY, Tag, vector
from .splicing import concatenate

# The table of tags keeps each of these dicts alive. A second hold would keep it for good.
_entries: dict[int, dict[Any, tuple[Any, Tag]]] = {}
_columns: dict[int, _Column] = {}
_SPARE = 64


class _Column:
    """The values of a long dict that was filled at once, with one tag for them all."""

    def __init__(self, mapping: dict[Any, Any], tag: Tag) -> None:
        self.positions = dict(zip(mapping, count()))
        self.values, self.tag = list(mapping.values()), tag

    def entry(self, key: Any) -> tuple[Any, Tag | None]:
        at = self.positions.get(key)
        return (None, None) if at is None else (self.values[at], self.tag.row(at))


def _drop_those_gone(table: dict[int, Any]) -> None:
    for gone in [key for key in table if key not in tags.known]:
        del table[gone]


def note(mapping: dict[Any, Any], key: Any, cell: Tag | None) -> None:
    if cell and cell.has_rows:
        if len(_entries) > _SPARE + 2 * len(tags.known):
            _drop_those_gone(_entries)
        _entries.setdefault(id(mapping), {})[key] = mapping[key], cell


def filled(mapping: dict[Any, Any], cells: Iterable[Tag | None]) -> None:
    """Note the values of a new dict, unless some replaced others."""
    given = list(cells)
    for key, cell in zip(mapping, given if len(given) == len(mapping) else ()):
        note(mapping, key, cell)


def filled_at_once(mapping: dict[Any, Any], column: Tag) -> None:
    _drop_those_gone(_columns)
    if column.has_rows and column.size == len(mapping):
        _columns[id(mapping)] = _Column(mapping, column)


def whole_column(mapping: dict[Any, Any]) -> Tag | None:
    """The tag that a dict's values were given at once, if they are all still there."""
    column = _columns.get(id(mapping))
    if column is None or id(mapping) in _entries or len(mapping) != len(column.values):
        return None
    return column.tag if all(map(is_, mapping.values(), column.values)) else None


def forget(mapping: Any) -> None:
    _columns.pop(id(mapping), None)
    _entries.pop(id(mapping), None)


def cell(mapping: dict[Any, Any], key: Any) -> Tag | None:
    """The tag of a value that was entered, if it has not been replaced since."""
    value, tag = _entries.get(id(mapping), {}).get(key, (None, None))
    if tag is None and id(mapping) in _columns:
        value, tag = _columns[id(mapping)].entry(key)
    return tag if tag and mapping.get(key) is value else None


def cells(mapping: dict[Any, Any]) -> list[Tag | None] | None:
    """The tag of each value, or None if they are not known apart."""
    tag = tags.get(mapping)
    if tag and tag.across and len(tag.columns) in (1, len(mapping)):
        return [vector(1, column) for column in tag.spread(len(mapping))]
    found = [cell(mapping, key) for key in mapping]
    return found if tag is None or any(found) else None


def as_column(mapping: dict[Any, Any]) -> Tag | None:
    """The tag of a dict's values, if they are one variable of different rows."""
    tag = whole_column(mapping)
    found = None if tag else cells(mapping)
    tag = elements.record(found) if found else tag
    return tag if tag and tag.has_rows and not tag.across else None


def as_table(rows: Sequence[dict[Any, Any]], names: Sequence[Any]) -> Tag:
    """The tag of some named columns of records, which may differ in their keys and their order."""
    nothing, parts = vector(1, EMPTY), []
    for row in rows:
        own = dict(zip(row, cells(row) or [tags.get(row)] * len(row)))
        parts.append(Tag(1, tuple((own.get(name) or nothing).whole for name in names)))
    return concatenate(parts)
