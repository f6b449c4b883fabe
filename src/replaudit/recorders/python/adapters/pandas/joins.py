"""pandas: joins, concatenation and reshapes."""

from __future__ import annotations

from collections.abc import Iterator, ValuesView
from functools import partial
from typing import Any, Sequence

from ...lineage import elements, origins
from ...lineage.algebra import EMPTY, Lineage, Tag, combine, draws_of, vector
from ...lineage.calls import Call, Follow, axis_of, follows, prepares
from ...lineage.pandas_labels import (
    by_name,
    column_positions,
    columns_like,
    positions_of,
    same_index,
)
from ...lineage.splicing import concatenate
from ...lineage.steps import learning
from ...modelling import scores, tentative_scores
from ...recording.data_kinds import PANDAS, is_data, kind, length, np, pd, width
from ..operations import arithmetic, fallback, subscripts
from .tables import column_of, fill_in_rows

_LEFT, _RIGHT = "<left row>", "<right row>"


def _listed(keys: Any) -> list[Any]:
    return [] if keys is None else list(keys) if kind(keys) in ("list", "index") else [keys]


def _shadow(table: Any, keys: Sequence[Any] | None, marker: str) -> Any:
    """A table's key columns, and its row numbers."""
    frame = table.to_frame() if kind(table) == "series" else table
    if keys is not None:
        wanted = [key for key in keys if kind(key) == "scalar"]
        frame = frame.loc[:, frame.columns.isin(wanted)]
    shadow = frame.copy(deep=False)
    shadow[marker] = np.arange(len(frame))
    return shadow


def _key_names(call: Call, left: Any, right: Any) -> list[Any] | None:
    options = ("on", "left_on", "right_on", "by", "left_by", "right_by")
    named = [key for option in options for key in _listed(call.kwargs.get(option))]
    by_index = call.name == "join" or call.kwargs.get("left_index")
    if call.name == "merge" and len(call.args) <= 6:
        named += [key for keys in call.args[3:] for key in _listed(keys)]
        # With no keys, the tables are joined on the columns that they share.
        return named or list(column_positions(left).keys() & column_positions(right))
    return named if len(call.args) <= 2 and (named or by_index) else None


@follows("pandas frame", "merge join merge_asof")
def merge(call: Call) -> Tag | None:
    left, right = call.argument(0, "left"), call.argument(1, "right", "other")
    if kind(right) == "list":
        return _side_by_side(call, [left, *right])
    call.originate(left)
    call.originate(right)
    keys = _key_names(call, left, right)
    options = {k: v for k, v in call.kwargs.items() if k not in ("left", "right", "other")}
    function = getattr(pd.DataFrame if call.is_method else pd, call.name)
    shadows = _shadow(left, keys, _LEFT), _shadow(right, keys, _RIGHT)
    joined = function(*shadows, *call.args[2:], **options)
    if len(joined) != len(call.result):
        return fallback.unknown(call)
    sides = [
        call.tag_or_empty(table).take(np.ravel(joined[marker].fillna(-1).to_numpy("int64")))
        for table, marker in ((left, _LEFT), (right, _RIGHT))
    ]
    origins.join(sides, keyed=True)
    default = (call.kwargs.get("lsuffix", ""), call.kwargs.get("rsuffix", ""))
    suffixes = call.kwargs.get("suffixes", default if call.name == "join" else ("_x", "_y"))
    known: dict[Any, Lineage] = {}
    # The left side comes last, so that a key which both sides share is the left's.
    for table, side, suffix in list(zip((left, right), sides, suffixes))[::-1]:
        own = by_name(table, side)
        known.update({f"{name}{suffix}": lineage for name, lineage in own.items() if suffix})
        known.update(own)
    columns = tuple(known.get(name, EMPTY) for name in call.result.columns)
    return fill_in_rows(call, Tag(len(joined), columns).drawn(draws_of(sides)))


def _side_by_side(call: Call, parts: Sequence[Any]) -> Tag | None:
    result = call.result
    pieces = [column_of(call, part, result.index) for part in parts]
    origins.join(pieces, keyed=False)
    columns = [c for part, piece in zip(parts, pieces) for c in piece.spread(width(part))]
    tag = Tag(len(result), tuple(columns))
    return fill_in_rows(call, tag if len(columns) == width(result) else tag.blended())


@prepares("pandas", "concat")
def prepare_concat(call: Call) -> Follow | None:
    """The tables that an iterator yields are kept as they pass, since pandas uses it up."""
    if not (call.args and isinstance(call.subject, (Iterator, ValuesView))):
        return concat if call.is_traced() else None
    parts: list[Any] = []
    stream = elements.streams.get(call.subject) or elements.Stream(lambda *_: None)
    call.args[0] = map(partial(elements.pass_on, stream, parts), call.subject)

    def follow(call: Call) -> Tag | None:
        call.args[0] = parts
        return concat(call) if call.is_traced() else None

    return follow


@follows("frame series", "append")
def concat(call: Call) -> Tag | None:
    parts = call.argument(0, "objs")
    if call.is_method:
        other = call.argument(1, "other", "to_append")
        parts = [parts, *(other if kind(other) == "list" else [other])]
    parts = list(parts.values()) if kind(parts) == "dict" else parts
    if kind(parts) != "list" or not all(kind(part) in (*PANDAS, "scalar") for part in parts):
        return call.lost(reordered=True)
    parts = [part for part in parts if part is not None]
    if not call.is_method and axis_of(call, 1, 0) == 1:
        return _side_by_side(call, parts)
    parts = [part for part in parts if len(part)]
    if not parts or sum(map(len, parts)) != len(call.result):
        return call.lost(reordered=True)
    pieces = []
    for part in parts:
        call.originate(part)
        tag = column_of(call, part, part.index)
        named = kind(part) == "frame"
        pieces.append(columns_like(part, tag, call.result, EMPTY) if named else tag)
    return concatenate(pieces)


@follows("pandas frame", "melt")
def melt(call: Call) -> Tag | None:
    frame, result = call.subject, call.result
    tag = call.tag_or_empty(frame)
    kept = _listed(call.argument(1, "id_vars"))
    melted = _listed(call.argument(2, "value_vars")) or list(frame.columns)
    melted = [name for name in melted if name not in kept]
    if not tag.has_rows or len(result) != len(frame) * len(melted) or not frame.columns.is_unique:
        return call.lost(reordered=True)
    rows = np.tile(np.arange(len(frame)), len(melted))
    columns = np.repeat(frame.columns.get_indexer(melted), len(frame))
    values = subscripts.from_cells(tag, rows, columns) or call.lost(reordered=True)
    repeated = columns_like(frame, tag, result, EMPTY).take(rows)._replace(selected=False)
    return fill_in_rows(
        call, repeated.holding([*repeated.spread(width(result))[:-1], values.whole])
    )


@follows("frame", "stack")
def stack(call: Call) -> Tag | None:
    frame, result = call.subject, call.result
    tag = call.tag_or_empty(frame)
    if kind(result) != "series" or frame.columns.nlevels > 1 or not tag.has_rows:
        return call.lost(reordered=True)
    numbers = _cell_numbers(frame)
    if len(result) < frame.size:
        numbers = numbers.where(frame.notna().to_numpy())
    cells = numbers.stack(*call.args[1:], **call.kwargs)
    if not same_index(cells.index, result.index):
        return call.lost(reordered=True)
    return vector(len(result), _of_cells(tag, frame, cells))


@follows("pandas", "wide_to_long")
def wide_to_long(call: Call) -> Tag | None:
    frame, result = call.subject, call.result
    tag, numbers = call.tag_or_empty(frame), _cell_numbers(frame)
    for key in _listed(call.argument(2, "i")):
        numbers[key] = frame[key].to_numpy()
    options = {name: value for name, value in call.kwargs.items() if name != "df"}
    cells = pd.wide_to_long(numbers, *call.args[1:], **options)
    if not tag.has_rows or not same_index(cells.index, result.index):
        return call.lost(reordered=True)
    return Tag(len(result), tuple(_of_cells(tag, frame, cells[name]) for name in result.columns))


def _cell_numbers(frame: Any) -> Any:
    """A shadow of a table, on which a reshape can be replayed to see where its cells go."""
    return pd.DataFrame(np.arange(frame.size).reshape(frame.shape), frame.index, frame.columns)


def _of_cells(tag: Tag, frame: Any, cells: Any) -> Lineage:
    present = cells.notna().to_numpy()
    rows, columns = np.divmod(cells[present].to_numpy("int64"), width(frame))
    found = vector(len(rows), subscripts.one_column(tag, rows, columns))
    return found.take(np.where(present, np.cumsum(present) - 1, -1)).whole


def _widened(call: Call, tag: Tag, keys: Any, used: Any = True) -> Tag | None:
    """Each row of the result holds the `used` rows whose keys are its label."""
    result = call.result
    groups = positions_of(result.index, keys) if kind(result) == "frame" else None
    if groups is None or not tag.has_rows:
        return call.lost(reordered=True)
    return origins.group(tag.blended(), np.where(used, groups, -1), len(result))


@follows("pandas frame", "pivot pivot_table")
def pivot(call: Call) -> Tag | None:
    frame = call.subject
    order = (2, 1) if call.name == "pivot_table" else (1, 3)
    index, values = call.argument(order[0], "index"), call.argument(order[1], "values")
    known = by_name(frame, call.tag_or_empty(frame))
    if not all(kind(name) == "scalar" and name in known for name in _listed(index)):
        return call.lost(reordered=True)
    keys = frame.set_index(_listed(index)).index if index is not None else frame.index
    used = [known[name] for name in _listed(values) or known]
    if call.name == "pivot":
        return _widened(call, vector(len(frame), combine(used)), keys)
    across = [n for n in _listed(call.argument(3, "columns")) if kind(n) == "scalar" and n in known]
    tentative_scores.grouped(len(frame), [known[name] for name in (*_listed(index), *across)], used)
    # Rows with a missing key are left out, unless the result has a column for them.
    is_dropping = across and not call.result.columns.to_frame().isna().to_numpy().any()
    placed = frame[across].notna().all(axis=1).to_numpy() if is_dropping else True
    return _widened(call, vector(len(frame), combine(used)), keys, placed)


@follows("frame series", "unstack")
def unstack(call: Call) -> Tag | None:
    table = call.subject
    if table.index.nlevels < 2 or kind(call.result) != "frame":
        return call.lost(reordered=True)
    keys = table.index.droplevel(call.argument(1, "level", default=-1))
    return _widened(call, call.tag_or_empty(table), keys)


def _several(keys: Any) -> Any:
    return keys if kind(keys) == "list" and keys and is_data(keys[0]) else [keys]


@follows("pandas", "crosstab")
def crosstab(call: Call) -> Tag | None:
    left, right = call.argument(0, "index"), call.argument(1, "columns")
    keys = [key for side in (left, right) for key in _several(side) if is_data(key)]
    if len(keys) > 2:
        tentative_scores.note(length(keys[0]), list(map(call.rows, keys)), "crosstab")
    elif len(keys) == 2 and len(keys[0]) == len(keys[1]) and np.ndim(keys[0]) == 1:
        left, right = keys
        index = left.index if kind(left) == "series" else getattr(right, "index", range(len(left)))
        index = index if kind(index) == "index" else range(len(left))
        sides = [column_of(call, side, index).whole for side in (left, right)]
        aligned = right.reindex(index) if kind(right) == "series" and index.is_unique else right  # type: ignore[union-attr]
        scores.between("crosstab", None, len(left), sides[0], sides[1], (left, aligned))
        own = learning.of(call.name, sides, across=True, only_picks=True)
        return learning.held(arithmetic.summary(call), own)
    return arithmetic.summary(call)
