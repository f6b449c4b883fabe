"""Carry pending steps through any operation, until they meet data or pick columns."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from ...recording import places
from ...recording.data_kinds import (
    ARRAYS,
    has_named_columns,
    is_data,
    kind,
    length,
    np,
    shape,
    width,
)
from .. import pandas_labels, tags
from ..algebra import EMPTY, Lineage, Tag, lost_rows, names_of, vector
from ..calls import Call, axis_of
from . import learning, pending_steps, screening
from .learning import LearnedStep

_CALCULATING = ("operator", "ufunc")
_RECODINGS = (
    "add sub mul div truediv floordiv mod pow eq ne lt le gt ge radd rsub rmul rdiv divide "
    "subtract multiply fillna where mask clip replace map between cut digitize searchsorted "
    "nan_to_num select interp combine_first dot min max apply"
)
# The position of each function's `axis`, and the axis that it works on by default.
_COLUMN_PICKERS = {
    "drop": (2, 0),
    "filter": (99, 1),
    "reindex": (99, 0),
    "take": (2, 0),
    "delete": (2, 0),
    "compress": (2, 0),
}
_CUTTING = ("lt", "le", "gt", "ge")
_TABULATING = ("DataFrame", "concat", "assign", "insert", "setitem")
_ADDING = ("append", "extend", "add", "update", "remove", "discard", "insert", "setitem")
_MAKING_FLOATS = ("mean", "std", "stdev", "float", "round", "item", "add", "sub", "mul", "truediv")

_headings: tags.SideTable[bool] = tags.SideTable()
"""Tables share their column labels with their summaries, whose steps must not stick to them."""


def of_formula(call: Call, formula: Any, features: Lineage) -> Lineage:
    """The features of a formula whose text was put together from chosen names."""
    cells = [tag for at, tag in call.cells.items() if call.args[at] is formula]
    held = pending_steps.held_in([*cells, *pending_steps.tags_in(formula)])
    count = len(names_of(features))
    picks = [e for e in held if e.across and (screening.of(e) or not 1 < e.extent <= count)]
    return learning.applied(features, screening.choosing(picks, features, count), "select")


def _picking(call: Call, held: list[LearnedStep]) -> list[LearnedStep]:
    """The steps behind a choice of columns. One that chooses rows passes nothing on."""
    if kind(call.subject) == "polars" and call.name != "getitem":
        return held if call.name in ("select", "drop") else []
    if call.name in _COLUMN_PICKERS:
        on_columns = "columns" in call.kwargs or axis_of(call, *_COLUMN_PICKERS[call.name]) == 1
        return held if on_columns else []
    if call.name != "getitem":
        return []
    table, key = call.args
    if type(key) is tuple and len(key) == 2 and kind(table) != "frame":
        # A single position has its tag as one cell of the tuple's.
        cells = tags.get(key)
        return pending_steps.held_in(
            [cells.holding(cells.columns[1:]) if cells else None, *pending_steps.tags_in(key[1])]
        )
    by_names = has_named_columns(table) and not isinstance(key, slice)
    return held if by_names and not pending_steps.is_mask(key) else []


def _met(call: Call, tag: Tag, held: list[LearnedStep]) -> Tag:
    if tag.whole.predicted:
        return learning.apply_to(tag, _usable(held, tag.size)) if call.name in _CUTTING else tag
    picking = _picking(call, held)
    if picking:
        count = width(call.result) if call.name != "drop" else 0
        return learning.apply_to(tag, screening.choosing(picking, tag.whole, count), "select")
    if call.name in _TABULATING and _is_ranking(tag, held):
        return _ranking(call, tag, held)
    if _looks_up(call):
        return learning.apply_to(tag, _usable(learning.by_group(_looked_up(call, held)), tag.size))
    if call.owner not in _CALCULATING and call.name not in _RECODINGS.split():
        return tag
    usable = _usable(held, tag.size)
    if call.name == "fillna" and kind(call.subject) in ("frame", "series"):
        return _apply_to_some(tag, _filled(call), usable)
    return learning.apply_to(tag, usable)


def _looks_up(call: Call) -> bool:
    """Whether rows take their values from a dict, each by its own key."""
    if call.name in ("getitem", "get"):
        return kind(call.subject) == "dict" and 1 in call.cells and call.cells[1].has_rows
    return call.name == "map" and kind(call.argument(1, "arg", "func")) == "dict"


def _looked_up(call: Call, held: list[LearnedStep]) -> tuple[LearnedStep, ...]:
    """Entries that no row asks for, such as those of another fold, are not applied."""
    if call.name != "map" or kind(call.subject) != "series":
        return tuple(held)
    mapping = call.argument(1, "arg", "func")
    entries, asked = pending_steps.by_key(mapping), set(call.subject.unique())
    used = {each for key in mapping if key in asked for each in entries.get(str(key), held)}
    others = {each for found in entries.values() for each in found} - used
    return tuple(each for each in held if each not in others)


def _filled(call: Call) -> Any:
    """The columns that `fillna` changed."""
    holes = np.atleast_1d(call.subject.isna().any() if call.holes is None else call.holes)
    named: Any = call.argument(1, "value")
    if kind(call.subject) == "frame" and kind(named) in ("dict", "series"):
        return holes & np.array([name in named for name in call.subject.columns], bool)
    return holes


def _is_ranking(tag: Tag, held: list[LearnedStep]) -> bool:
    sizes = (screen.count if (screen := screening.of(each)) else each.extent for each in held)
    return any(1 < size == tag.size < len(each.rows) for each, size in zip(held, sizes))


def _ranking(call: Call, tag: Tag, held: list[LearnedStep]) -> Tag:
    """A table with a row for each column that was rated holds no observations."""
    return learning.held(lost_rows(tag.size, f"{call.name}()", tag), held)


def _usable(held: list[LearnedStep], rows: int, of: int = 0) -> list[LearnedStep]:
    """A summary that a loop makes for one row is that row's own, as a moving average is.

    It is not if it was made before this pass of the loop, or of all the table's rows.
    """

    def is_own(step: LearnedStep) -> bool:
        passes = step.place.get("passes")
        if rows > 1 or not passes or len(step.rows) >= of > 1:
            return False
        now = [list(each) for each in places.place()["passes"]]
        return len(now) <= len(passes) or now[: len(passes)] != [list(each) for each in passes]

    return [each for each in learning.of_all_rows(held) if not (each.only_picks or is_own(each))]


def _apply_to_some(tag: Tag, changed: Any, held: list[LearnedStep]) -> Tag:
    tag, at = tag.widened(len(changed)), np.flatnonzero(changed).tolist()
    return tag.replacing({each: learning.applied(tag.columns[each], held) for each in at})


def _stored(call: Call, table: Any, tag: Tag) -> Tag:
    """`table[key] = summary`. A vector of summaries, one to a row, is no learned step."""
    key, value = call.args[1:3]
    rows, columns = key if type(key) is tuple and len(key) == 2 else (key, slice(None))
    if kind(call.subject) == "frame" and not pending_steps.is_mask(rows) and len(shape(rows)) < 2:
        rows, columns = slice(None), key
    count = 1 if kind(rows) == "scalar" else tag.size
    held = _usable(pending_steps.held_by(call, 2), count, tag.size)
    if not held or tag.across or (is_data(value) and length(value) == tag.size):
        return tag
    changed = np.zeros(width(table), bool)
    by_position = kind(call.subject) == "indexer" and call.subject.name in ("iloc", "iat")
    # A key that cannot be read as columns, such as one of several levels, leaves no step.
    with suppress(LookupError, TypeError, ValueError, AttributeError):
        if len(shape(table)) != 2 or len(shape(rows)) > 1:
            changed[:] = True
        elif kind(table) == "frame" and not by_position:
            changed[pandas_labels.numbered(table.columns).loc[columns]] = True
        else:
            changed[columns] = True
    return _apply_to_some(tag, changed, held)


def _changed_in_place(call: Call, held: list[LearnedStep]) -> None:
    target = call.table
    entry = tags.known.get(id(target))
    if entry and entry.tag.has_rows:
        if call.kwargs.get("inplace"):
            entry.tag = _met(call, entry.tag, held)
        elif call.name in _TABULATING and kind(target) == "frame" and _is_ranking(entry.tag, held):
            entry.tag = _ranking(call, entry.tag, held)
        elif call.name == "setitem" and kind(target) != "dict" and pending_steps.held_by(call, 2):
            entry.tag = _stored(call, target, entry.tag)
        elif call.name == "delitem" and kind(target) == "frame":
            entry.tag = learning.apply_to(entry.tag, held, "select")
    elif call.name in _ADDING and (kind(target) != "other" or isinstance(target, set)):
        if entry:
            entry.tag = learning.held(entry.tag, held)
        elif kind(target) != "scalar" and not tags.holds_tag(target):
            tags.put(target, learning.as_tag(length(target), held))


def _parted(call: Call, tag: Tag) -> Tag:
    """Note the column by which `x[y == 1]` picked its rows."""
    key = call.row_key
    entry = tags.known.get(id(key))
    if entry is None or not pending_steps.is_mask(key):
        return tag
    names = names_of(entry.tag.columns[0])
    if len(names) != 1:
        return tag
    return tag.each(lambda c: c._replace(parted_by=(*c.parted_by[-3:], *names)))


def _carried(call: Call, tag: Tag | None, held: list[LearnedStep]) -> Tag | None:
    result = call.result
    if result is None or (call.kwargs.get("inplace") and result is call.subject):
        _changed_in_place(call, held)
        screening.note_change_in_place(call)
        return tag
    if _headings.get(result):
        return tag
    if screening.lists_all_keys(call, held):
        return None
    if screening.is_tabulated(call, held):
        return _ranking(call, Tag(length(result), held[0].seen), held)
    found = tag or tags.get(result)
    if found and found.has_rows:
        return _met(call, found, held)
    is_plain = kind(result) in ("scalar", "dict") or is_data(result) or isinstance(result, set)
    if found is None and (not is_plain or tags.holds_tag(result)):
        return None
    if call.name in ("getitem", "get") and kind(call.subject) in ("list", "dict") and found:
        held = pending_steps.held_by(call, 1) if len(call.args) > 1 else []
    return learning.held(found or vector(length(result), EMPTY), held)


def _is_table(value: Any) -> bool:
    entry = tags.known.get(id(value))
    return kind(value) == "frame" and entry is not None and entry.tag.has_rows


def carry(call: Call, tag: Tag | None, held: list[LearnedStep]) -> Tag | None:
    """The tag of a result, given the one that its adapter found and its operands' steps."""
    if tag and tag.selected and call.name == "getitem":
        tag = _parted(call, tag)
    elif tag and call.name in ("merge", "join"):
        tag = learning.looked_up(tag, tag)
    elif call.name == "getattr" and call.args[1] == "columns" and _is_table(call.subject):
        _headings.put(call.result, True)
        tags.put(call.result, None)
    if tag and tag.columns[0].pending and not tag.has_rows:
        for step in tag.columns[0].pending:
            screening.note(step)
            if kind(call.result) in ARRAYS and not step.extent and step not in held:
                # The correlations of two variables rate only one of them.
                step.extent = 1 if shape(call.result) == (2, 2) else length(call.result)
                # Its labels say nothing until they are sorted or filtered, which makes new ones.
                if kind(call.result) == "series":
                    _headings.put(call.result.index, True)
    for step in held if held and pending_steps.RANKING.search(call.name) else ():
        step.ranked()
    tag = _carried(call, tag, held) if held else tag
    rated = pending_steps.held_in([tag]) if tag and tag.columns[0].pending else []
    if tag and rated and rated[0].across and not tag.has_rows:
        keys = (each for key in call.operands[1:] for each in pending_steps.tags_in(key))
        by_ratings = bool(pending_steps.held_in([*call.cells.values(), *keys]))
        tag = screening.through_table(call, tag, rated, by_ratings)
    # Python's own floats may be shared constants, unless this call has just made them.
    is_new = type(call.result) is float and call.name in _MAKING_FLOATS
    is_new = is_new or (type(call.result) is str and call.name in ("add", "mod", "format", "join"))
    if is_new and tag and tag.columns[0].pending and all(call.result is not v for v in call.args):
        pending_steps.remember(call.result, tag)
    return tag
