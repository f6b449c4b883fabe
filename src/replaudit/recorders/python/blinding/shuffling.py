"""Move a source's outcomes among its rows, as the plan of a blind rerun says."""

from __future__ import annotations

import hashlib
from functools import lru_cache
from typing import Any, Iterator, Sequence
from urllib.parse import unquote

from ..recording.data_kinds import is_polars_frame, kind, np, same_values, width
from ..recording.writer import trace
from . import pins


def variant_of_generated() -> str | None:
    """Tells apart the data that one function generates, such as a training and a test set."""
    moment = pins.moment("generated")
    return hashlib.sha1(repr((trace.run, moment)).encode()).hexdigest()[:8] if moment else None


@lru_cache(maxsize=None)
def _plan() -> dict[tuple[str, ...], tuple[set[str], Any, Any]]:
    def decoded(field: str) -> str:
        return unquote(field, errors="surrogateescape")

    plan = {}
    with open(pins.PLAN, encoding="ascii") as lines:
        for line in lines:
            origin, key, variant, name, columns, *numbers = line.rstrip("\n").split("\t")
            rows, donors = (np.array(each.split(","), "int64") - 1 for each in numbers)
            source = tuple(map(decoded, (origin, key or name, variant)))
            plan[source] = set(map(decoded, columns.split(","))), rows, donors
    return plan


def shuffle(
    source: tuple[str, ...], size: int, names: Sequence[str], values: Sequence[Any]
) -> bool:
    """Change the `values` in place, if the plan names their kind, key and variant.

    They stand side by side, and `names` runs over all their columns.
    """
    if source not in _plan():
        return False
    wanted, rows, donors = _plan()[source]
    if max(rows.max(), donors.max()) >= size:
        return False
    order = np.arange(size)
    order[rows] = donors
    columns = [column for name, column in zip(names, _columns(values)) if name in wanted]
    if not (columns and all(_is_writable(value) for value, _ in columns)):
        return False
    # A data set's tables may share their memory, so all are read before any is written.
    moved = [_taken(value, at, order) for value, at in columns]
    for (value, at), cells in zip(columns, moved):
        _put(value, at, cells)
    return True


def follow(array: Any, column: Any) -> bool:
    """Keep an array like the table's column that was copied from it, and say if it is."""
    if not same_values(array, np.asarray(column)):
        if not array.flags.writeable:
            return False
        array[...] = np.asarray(column)
    return True


def _columns(values: Sequence[Any]) -> Iterator[tuple[Any, Any]]:
    for value in values:
        fields = value.dtype.names if kind(value) == "array" else None
        yield from ((value, at) for at in fields or range(width(value)))


def _is_writable(value: Any) -> bool:
    found = kind(value)
    if found == "polars":
        return is_polars_frame(value)
    if found == "list":
        return type(value) is list and (_is_flat(value) or all(type(row) is list for row in value))
    return bool(value.flags.writeable) if found == "array" else found in ("frame", "series")


def _is_flat(value: list[Any]) -> bool:
    return kind(value[0]) == "scalar"


def _view(array: Any, at: Any) -> Any:
    return array[at] if array.dtype.names else array[:, at] if array.ndim == 2 else array


def _taken(value: Any, at: Any, order: Any) -> Any:
    if kind(value) == "list":
        return [value[row] if _is_flat(value) else value[row][at : at + 1] for row in order]
    if kind(value) == "array":
        return _view(value, at)[order]
    if kind(value) == "polars":
        return value.to_series(at).gather(order)
    column = value.iloc[:, at] if kind(value) == "frame" else value
    moved = column.take(order)
    moved.index = column.index
    return moved


def _put(value: Any, at: Any, cells: Any) -> None:
    if kind(value) == "list" and _is_flat(value):
        value[:] = cells
    elif kind(value) == "list":
        for row, cell in zip(value, cells):
            row[at : at + 1] = cell
    elif kind(value) == "array":
        _view(value, at)[...] = cells
    elif kind(value) == "polars":
        value.replace_column(at, cells)
    elif kind(value) == "frame":
        value[value.columns[at]] = cells
    else:
        value._update_inplace(cells)
