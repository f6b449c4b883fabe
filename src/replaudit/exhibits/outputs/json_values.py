"""JSON values: the tables among them, and their other numbers under the keys that lead there."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from replaudit.exhibits.outputs import printed_text
from replaudit.exhibits.outputs.data_tables import Field, as_field, plain, table
from replaudit.exhibits.outputs.section import Section, within

_MOST_KEYS = 500


def read(value: object) -> Iterator[Section]:
    singles: list[list[Field]] = []
    yield from _walk(value, "", singles)
    if any(isinstance(field, str) and "(" in field for _, field in singles):
        yield table("values", [["", "value"], *singles])
    else:
        yield plain("values", [["name", "value"]], singles, ())


def _walk(value: Any, path: str, singles: list[list[Field]]) -> Iterator[Section]:
    if isinstance(value, str) and "\n" in value:
        yield from within(path, printed_text.read(value))
    elif not isinstance(value, dict | list):
        singles.append([path or "value", as_field(value)])
    elif (rows := _rows(value)) is not None:
        yield table(path, rows)
    else:
        for key, item in value.items() if isinstance(value, dict) else enumerate(value, 1):
            yield from _walk(item, f"{path} {key}".strip(), singles)


def _rows(value: dict[str, Any] | list[Any]) -> list[list[Field]] | None:
    """A header and a body, if the value is laid out as a table."""
    match value:
        # The layout that pandas calls "split", in which saved objects also leave the sandbox.
        case {"columns": list(columns), "data": list(data), **rest}:
            index: Any = rest.get("index")
            fits = index is None or (isinstance(index, list) and len(index) == len(data))
            if fits and all(isinstance(row, list) for row in data):
                return _table(columns, index, data)
    names = list(value) if isinstance(value, dict) else None
    items = list(value.values()) if isinstance(value, dict) else value
    if not names and len(items) > 1 and _is_flat(items):
        return _table(["value"], None, [[item] for item in items])
    if not items or not all(map(_is_flat, items)):
        return None
    if all(isinstance(item, dict) for item in items):
        keys = list({key: None for item in items for key in item})
        if len(keys) <= _MOST_KEYS:
            return _table(keys, names, [[item.get(key) for key in keys] for item in items])
    if all(isinstance(item, list) for item in items) and len(set(map(len, items))) == 1:
        if names:
            return _table(names, None, list(zip(*items, strict=True)))
        return _table([f"column {x}" for x in range(1, len(items[0]) + 1)], None, items)
    return None


def _is_flat(value: object) -> bool:
    items = value.values() if isinstance(value, dict) else value
    return isinstance(value, dict | list) and not any(
        isinstance(item, dict | list) or (isinstance(item, str) and "\n" in item)
        for item in items  # type: ignore[attr-defined]
    )


def _table(
    columns: Sequence[object], index: Sequence[object] | None, data: Sequence[Sequence[object]]
) -> list[list[Field]]:
    labels = index or range(1, len(data) + 1)
    if data and all(re.fullmatch(r"[\d.]*", str(label)) for label in labels):
        # Mere row numbers would hide that a row without a name continues the one above.
        named = [row[0] for row in data if row and isinstance(row[0], str)]
        if any(re.search(r"[^\W\d]", name) for name in named):
            return [[*map(str, columns)], *([*map(as_field, row)] for row in data)]
    body = [[str(label), *map(as_field, row)] for label, row in zip(labels, data, strict=True)]
    return [["", *map(str, columns)], *body]
