"""pandas: subscripts, attributes, and assignment to columns and cells."""

from __future__ import annotations

from functools import partial
from typing import Any

from ...lineage import elements, origins, pandas_labels, tags
from ...lineage.algebra import EMPTY, Lineage, Tag, draws_of, lose, lost_rows, names_of, vector
from ...lineage.calls import Call, Follow, follows, prepares
from ...lineage.pandas_labels import columns_like, name_at, numbered, positions_of, same_index
from ...lineage.splicing import concatenate
from ...lineage.wide_columns import WIDE
from ...recording.data_kinds import (
    PANDAS,
    column_values,
    is_data,
    is_integer,
    kind,
    length,
    np,
    pd,
    shape,
    width,
)
from ..numpy.shapes import transpose
from ..operations import fallback, subscripts
from ..operations.subscripts import EVERYTHING, is_everything
from .functions import tagging_argument
from .tables import column_of


def _is_row_key(key: Any) -> bool:
    if kind(key) == "list" and key:
        return isinstance(key[0], (bool, np.bool_))
    return isinstance(key, slice) or (subscripts.is_mask(key) and len(shape(key)) == 1)


def _keys(subject: Any, key: Any) -> tuple[Any, Any, str, Any]:
    """A subscript as the table, its key for rows, how that is read, and its key for columns."""
    if kind(subject) != "indexer":
        if kind(subject) == "series" or _is_row_key(key):
            return subject, key, "plain", EVERYTHING
        return subject, EVERYTHING, "loc", key
    table, style = subject.obj, {"at": "loc", "iat": "iloc"}.get(subject.name, subject.name)
    if type(key) is not tuple or kind(table) == "series":
        return table, key, style, EVERYTHING
    if table.index.nlevels > 1 and style == "loc" and not any(map(_is_part, key)):
        return table, key, style, EVERYTHING
    return table, key[0], style, key[1] if len(key) > 1 else EVERYTHING


def _is_part(key: Any) -> bool:
    return isinstance(key, slice) or is_data(key)


def _locate(index: Any, key: Any, style: str) -> Any:
    """The position, or the positions, that a key picks on one axis."""
    if style == "iloc" or is_everything(key):
        return key % len(index) if is_integer(key) else subscripts.positions(key, len(index))
    if subscripts.is_mask(key) and (kind(key) != "series" or same_index(key.index, index)):
        # Only a nullable mask needs filling, and pandas before 1.0 has no `na_value`.
        nullable = kind(key) == "series" and key.dtype != bool
        return np.flatnonzero(key.to_numpy(bool, na_value=False) if nullable else np.asarray(key))
    if type(key) is list and set(map(type, key)) == {str}:
        if len(key) > WIDE and index.inferred_type == "string" and index.is_unique:
            return index.get_indexer(key)
        found = list(map(index.get_loc, key))
        if set(map(type, found)) <= {int, np.int64}:
            return np.array(found)
    if style == "loc" and kind(key) == "scalar" and key in index:
        position = index.get_loc(key)
        if is_integer(position):
            return position
    shadow = numbered(index)
    picked = shadow[key] if style == "plain" else shadow.loc[key]
    return picked.to_numpy() if kind(picked) == "series" else int(picked)


@prepares("frame series indexer", "getitem")
def prepare_selection(call: Call) -> Follow:
    """A key that is a function may be random, so what it returns is kept, to stand in for it."""
    key, table = call.args[1], call.table
    parts = list(key) if type(key) is tuple else [key]
    if not any(map(callable, parts)):
        return select

    def watched(position: int) -> Any:
        return tagging_argument(parts[position], lambda _: call.tag(table), partial(keep, position))

    def keep(position: int, result: Any) -> None:
        parts[position] = result
        call.args[1] = tuple(parts) if type(key) is tuple else result

    keys = [watched(position) if callable(part) else part for position, part in enumerate(parts)]
    call.args[1] = tuple(keys) if type(key) is tuple else keys[0]
    return select


def select(call: Call) -> Tag | None:
    result = call.result
    table, rows, style, columns = _keys(*call.args)
    picks_rows = is_data(result) and not is_everything(rows)
    tag = subscripts.give_ids(call, table) if picks_rows else call.tag(table)
    if tag is None or not tag.has_rows:
        return subscripts.without_rows(call, tag, rows) if tag or call.is_traced() else None
    if tag.across:
        is_frame = kind(table) == "frame"
        if is_frame and (callable(rows) or not is_everything(columns) or table.index.nlevels > 1):
            return lost_rows(length(result), "a transposed table", tag)
        picked = subscripts.columns_at(tag, _locate(table.index, rows, style), len(table))
        return picked._replace(across=kind(result) == "frame" if is_frame else is_data(result))
    if kind(columns) == "frame":
        return tag
    if callable(rows) or callable(columns):
        return _select_by_labels(call, table, tag)
    if not is_everything(columns):
        tag = subscripts.columns_at(tag, _locate(table.columns, columns, style), width(table))
    if is_everything(rows):
        return tag
    at = _locate(table.index, rows, style)
    if not is_integer(at):
        return subscripts.conditioned(call, tag.take(at), at)
    row = elements.element(tag, int(at), result)
    return row.drawn(draws_of(subscripts.key_tags(call)))


def _select_by_labels(call: Call, table: Any, tag: Tag) -> Tag | None:
    """For a key that is a library's function, and whose result was not seen."""
    result = call.result
    at = positions_of(table.index, result.index) if kind(result) in PANDAS else None
    if at is None or (at < 0).any():
        return fallback.infer(table, tag, result) or lost_rows(length(result), "[]", tag)
    return columns_like(table, tag, result).take(at)


@follows("frame series index", "getattr")
def attribute(call: Call) -> Tag | None:
    table, name = call.args
    result = call.result
    tag = None if name in ("columns", "dtypes") or kind(result) == "indexer" else call.tag(table)
    if tag is None:
        return None
    if name == "T":
        return transpose(call)
    if name == "index":
        # Tables share their index objects, so one only says which rows it labels while it is used.
        if tag.across:
            return None
        drawn, label = Lineage(draws=draws_of([tag])), result.name or "index"
        return vector(len(result), origins.adopt_rows(drawn, tag, label, exact=True))
    if name in ("values", "array", "codes", "_values") or kind(result) == "accessor":
        return tag
    labelled = table.columns if kind(table) == "frame" else getattr(table, "index", ())
    if (kind(table) == "frame" or tag.across) and not hasattr(type(table), name):
        if name not in labelled:
            return None
        at = _locate(labelled, name, "loc")
        return subscripts.columns_at(tag, at, len(labelled))._replace(across=False)
    return tag if kind(table) == "index" and length(result) == len(table) > 1 else None


@follows("frame", "get")
def get_column(call: Call) -> Tag | None:
    tag = call.tag(call.subject)
    return columns_like(call.subject, tag, call.result) if tag else None


@follows("series", "get")
def get_cell(call: Call) -> Tag | None:
    series, key, tag = call.subject, call.argument(1, "key"), call.tag(call.subject)
    if not (tag and tag.has_rows and kind(key) == "scalar" == kind(call.result)):
        return fallback.unknown(call)
    if key in series.index:
        return elements.element(tag, int(_locate(series.index, key, "loc")), call.result)
    is_default = call.result is call.argument(2, "default")
    return call.cells.get(2) if is_default else fallback.unknown(call)


@prepares("frame", "pop delitem insert", if_traced=True)
def change_columns(call: Call) -> Follow | None:
    frame = call.subject
    before, tag = frame.iloc[:0], call.tag_or_empty(frame)

    def follow(call: Call) -> Tag | None:
        added = EMPTY
        if call.name == "insert":
            added = _new_columns(call, frame, tag, call.argument(3, "value")).whole
            added = origins.adopt_rows(added, tag, call.argument(2, "column"))
        tags.put(frame, columns_like(before, tag, frame, added))
        return columns_like(before, tag, call.result) if call.name == "pop" else None

    return follow


def _new_columns(call: Call, frame: Any, tag: Tag, value: Any) -> Tag:
    new = column_of(call, value, frame.index, call.cells.get(2))
    if tag.size == new.size and not subscripts.same_ids(tag.holding([tag.column(0)]), new):
        origins.join([tag, new], keyed=False)
    return new


@prepares("frame series indexer", "setitem setattr")
def store(call: Call) -> Follow | None:
    key, table = call.args[1], call.table
    if call.name == "setattr" and (kind(table) != "frame" or key not in table.columns):
        return None
    if not call.is_traced() and id(table) not in tags.known:
        return None
    tag = call.tag_or_empty(table)
    call.inputs()
    old_width = width(table)
    tag = _without_placeholder(call, tag)

    def follow(call: Call) -> None:
        if tag.across and tag.has_rows:
            tags.put(table, tag.blended() if kind(table) == "series" else call.lost())
            return
        after = _stored(call, _grown(tag, table, old_width), old_width)
        if subscripts.same_ids(tag, after):
            tags.edited(table)
        tags.put(table, after)

    return follow


def _without_placeholder(call: Call, tag: Tag) -> Tag:
    """A column of one value, which is about to be filled under a mask, comes from no column."""
    table, rows, _, name = _keys(*call.args[:2])
    mask = call.tag(rows) if subscripts.is_mask(rows) and not tag.across else None
    if not (mask and mask.has_rows and mask.size == tag.size and kind(call.args[2]) == "scalar"):
        return tag
    name = name[0] if type(name) is list and len(name) == 1 else name
    at = _only_position(table, name) if kind(table) == "frame" else 0
    if at is None:
        return tag
    column, each = column_values(table, at), tag.widened(width(table))
    if each.column(at).predicted or len(pd.unique(column[:64])) > 1 or len(pd.unique(column)) > 1:
        return tag
    return each.replacing({at: vector(tag.size, each.column(at)).marked(columns=()).whole})


def _only_position(frame: Any, name: Any) -> int | None:
    """That of the column with this name, if there is just one."""
    at = pandas_labels.column_positions(frame).get(name) if kind(name) == "scalar" else None
    is_only = frame.columns.is_unique or pandas_labels.names(frame).count(name) == 1
    return at if is_only else None


def _deciding(table: Any, tag: Tag, picked: Any, at: Any, mask: Tag, blanks: bool) -> Tag:
    """A mask without the columns whose values did not go into the cells that it changes.

    To blank cells or whole rows, or to fill a column where another is missing, recodes nothing.
    """
    if kind(table) != "frame" or not mask.has_rows or mask.whole.predicted:
        return mask
    if not all(names_of(tag.column(int(position))) for position in at):
        return mask
    if len(at) == width(table) > 1 or blanks or not len(picked):
        return mask.marked(columns=())
    used = names_of(mask.whole)
    if len(used) == 1 and _only_position(table, used[0]) is not None:
        return mask.marked(columns=()) if table[used[0]].iloc[picked].isna().all() else mask
    return mask


def _grown(tag: Tag, table: Any, old_width: int) -> Tag:
    """The table's old tag, with room for the rows and columns that were added."""
    tag, added = tag.widened(old_width), range(old_width, width(table))
    tag = tag.replacing(dict.fromkeys(added, EMPTY)) if added else tag
    if len(table) > tag.size:
        tag = concatenate([tag, vector(len(table) - tag.size, EMPTY)])._replace(selected=False)
    return tag


def _stored(call: Call, tag: Tag, old_width: int) -> Tag:
    table, rows, style, columns = _keys(*call.args[:2])
    value = call.args[2]
    if kind(columns) == "frame" or callable(rows) or callable(columns):
        what = "a masked store" if kind(columns) == "frame" else "a store"
        return vector(len(table), lose(what, call.inputs())) if is_data(value) else tag
    if not len(table):
        return tag
    labels = pd.Index([table.name]) if kind(table) == "series" else table.columns
    at = np.atleast_1d(_locate(labels, columns, style)).tolist()
    if is_everything(rows):
        given = zip(at, _new_columns(call, table, tag, value).spread(len(at)))
        changes = {
            position: lineage
            if lineage.strands
            else origins.adopt_rows(lineage, tag, name_at(table, position), not is_data(value))
            for position, lineage in given
        }
        return _sourced(table, tag.widened(width(table)).replacing(changes))
    name = name_at(table, at[0]) if at else ""
    picked = np.atleast_1d(_locate(table.index, rows, style))
    if kind(value) in PANDAS and style != "iloc" and not call.tag_or_empty(value).across:
        new = column_of(call, value, table.index[picked])
        host = tag.take(picked)
        new = new.holding(origins.adopt_rows(column, host, name) for column in new.columns)
    else:
        new = subscripts.incoming(call, value, tag, picked, name)
    masks = subscripts.key_tags(call) if subscripts.is_mask(rows) else []
    blanks = kind(value) == "scalar" and pd.isna(value) is True
    keys = [_deciding(table, tag, picked, at, mask, blanks) for mask in masks]
    after = subscripts.stored(tag, width(table), picked, at, new, keys)
    return after.replacing(
        {
            added: origins.adopt_rows(after.column(added), tag, name_at(table, added), exact=True)
            for added in range(old_width, width(table))
        }
    )


def _sourced(table: Any, tag: Tag) -> Tag:
    """Values that are put in a table with no rows of its own make it a source."""
    if not origins.is_new(tag):
        return tag
    tags.put(table, tag)
    origins.originate([table], "DataFrame")
    return tags.get(table) or tag


@prepares("frame series", "update", if_traced=True)
def update(call: Call) -> Follow | None:
    table, other = call.subject, call.argument(1, "other")
    after = lost_rows(len(table), "update()", *call.inputs())
    if kind(other) == kind(table) and len(call.args) <= 2 and "filter_func" not in call.kwargs:
        after = _updated(call, table, other) or after
    return lambda call: tags.put(table, after)


def _updated(call: Call, table: Any, other: Any) -> Tag | None:
    """The other table's cells that are not missing replace those with the same labels."""
    old, new = pd.DataFrame(table), pd.DataFrame(other)
    rows = positions_of(new.index, old.index)
    columns = positions_of(new.columns, old.columns) if kind(table) == "frame" else [0]
    if rows is None or columns is None or not len(new):
        return None
    tag, given = call.tag_or_empty(table), call.tag_or_empty(other)
    for position, column in enumerate(columns):
        if column < 0:
            continue
        changed = (rows >= 0) & new.iloc[:, column].notna().to_numpy()[rows]
        if not call.kwargs.get("overwrite", True):
            changed &= old.iloc[:, position].isna().to_numpy()
        at = np.flatnonzero(changed)
        cells = vector(len(new), given.column(column)).take(rows[at])
        tag = subscripts.stored(tag, width(table), at, [position], cells, [])
    return tag
