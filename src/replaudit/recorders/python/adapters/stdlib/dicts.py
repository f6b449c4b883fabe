"""Reading and filling dicts."""

from __future__ import annotations

from operator import is_, itemgetter
from typing import Any, Sequence

from ...lineage import elements, entries, tags
from ...lineage.algebra import EMPTY, Tag, lost_rows, vector
from ...lineage.calls import Call, follows, no_tag
from ...lineage.elements import Item, Stream
from ...recording.data_kinds import kind
from ..operations import arithmetic


@follows("dict", "getitem get pop")
def look_up(call: Call) -> Tag | None:
    mapping, key = call.args[:2]
    if kind(call.result) != "scalar":
        return None
    tag = tags.get(mapping)
    if tag and tag.across and len(tag.columns) == len(mapping) and key in mapping:
        return elements.element(tag, list(mapping).index(key), call.result)
    code, own = call.cells.get(1), entries.cell(mapping, key)
    if own and (own.whole.predicted or not (code and code.has_rows)):
        return own
    if tag and (tag.across or tag.whole.predicted or not (code and code.has_rows)):
        return vector(1, tag.whole)
    return arithmetic.altered(code)


@follows("dict", "setitem")
def enter(call: Call) -> None:
    mapping, cell = call.args[0], call.cells.get(2)
    tag = tags.get(mapping)
    entries.note(mapping, call.args[1], cell)
    if tag and tag.across and cell and len(tag.columns) == len(mapping):
        replaced = (
            cell.whole if key == call.args[1] else c for key, c in zip(mapping, tag.columns)
        )
        tags.put(mapping, tag.holding(replaced))
    elif tag and tag.across:
        cells = (*tag.columns, (cell or tag).whole)
        grew = len(cells) == len(mapping)
        tags.put(mapping, tag.holding(cells) if grew else tag.holding(cells).blended())
    elif cell and cell.whole.rooted:
        tags.put(mapping, lost_rows(1, "a dict", cell, tag))


@follows("dict", "values items copy")
def view(call: Call) -> Tag | None:
    tag = tags.get(call.subject)
    column = entries.whole_column(call.subject) if tag else None
    cells = entries.cells(call.subject) if tag and not column else None
    if column and call.name == "copy":
        entries.filled_at_once(call.result, column)
    elif cells and call.name == "copy":
        entries.filled(call.result, cells)
    elif column or (cells and any(cell and cell.has_rows for cell in cells)):
        cell_at = column.row if column else (cells or []).__getitem__
        values, is_pairs = list(call.subject.values()), call.name == "items"

        def describe(position: int, value: Any) -> Item:
            # A view may be gone through again, or only in part.
            at = position % len(values)
            is_in_turn = values[at] is (value[1] if is_pairs else value)
            cell = cell_at(at) if is_in_turn else lost_rows(1, "a dict", tag)
            return (None, cell) if is_pairs else cell

        def at_once(start: int, given: Sequence[Any]) -> Tag | None:
            if not column or start % len(values) or len(given) != len(values):
                return None
            taken = map(itemgetter(1), given) if is_pairs else given
            if not all(map(is_, taken, values)):
                return None
            return column.holding([EMPTY, column.whole]) if is_pairs else column

        elements.streams.put(call.result, Stream(describe, at_once=at_once))
        if tag and tag.across and not is_pairs:
            return tag
    return tag and lost_rows(1, "a dict", tag)


follows("dict", "keys update setdefault getattr")(no_tag)
