"""Read and write parts of arrays and lists, and rearrange their cells."""

from __future__ import annotations

from typing import Any, Callable, Sequence

from ...lineage import elements, origins, tags
from ...lineage.algebra import (
    BLANK,
    EMPTY,
    POSITIONS,
    Lineage,
    Tag,
    combine,
    draws_of,
    lose,
    lost_rows,
    names_of,
    same_rows,
    vector,
)
from ...lineage.calls import Call
from ...lineage.splicing import concatenate, overwrite, stack
from ...lineage.wide_columns import Blocks
from ...modelling import score_forms, scores, tentative_scores
from ...recording.data_kinds import (
    dtype_kind,
    is_constant,
    is_data,
    is_integer,
    kind,
    length,
    np,
    shape,
)

EVERYTHING = slice(None)
_LONG = 100_000
_single_stores = iter(range(2000))
"""Each store into a long array copies all its ids, so only so many are followed."""


def is_everything(key: Any) -> bool:
    return key is Ellipsis or (isinstance(key, slice) and key == EVERYTHING)


def positions(key: Any, size: int) -> Any:
    """The positions that a slice, a mask or integers pick, as a vector."""
    if isinstance(key, slice):
        return np.arange(*key.indices(size))
    key = np.asarray(key)
    if key.dtype.kind == "b" or (key.dtype.kind == "O" and isinstance(key.flat[0], bool)):
        return np.flatnonzero(key)
    key = key.astype("int64", copy=False).ravel()
    negative = key < 0
    return np.where(negative, key + size, key) if np.count_nonzero(negative) else key


def key_tags(call: Call) -> list[Tag]:
    key = call.args[1]
    found = [call.tag(part) for part in (key if type(key) is tuple else [key]) if is_data(part)]
    return [tag for tag in [*found, call.cells.get(1)] if tag]


def is_mask(key: Any) -> bool:
    return dtype_kind(key) == "b"


def conditioned(call: Call, picked: Tag, at: Any) -> Tag:
    """Carry the key's draws. In `p[y == 1]`, predictions meet data, as in a hand-written rate."""
    keys = key_tags(call)
    picked = picked.drawn(draws_of(keys))
    if len(keys) == 1 and score_forms.operations(keys[0].whole):
        scores.selected_by.put(call.result, keys[0])
    if len(keys) != 1:
        return picked
    chooser = keys[0] if is_mask(call.row_key) else tentative_scores.ranking_behind(keys[0].whole)
    if not (chooser and chooser.has_rows and (chooser.whole.predicted or picked.whole.predicted)):
        return picked
    if picked.size and at.max() >= chooser.size:
        return picked
    own, condition = picked.whole, chooser.take(at).whole
    if len(picked.columns) > 1:
        return tentative_scores.chosen_by(picked, condition)
    if own.form or not score_forms.meeting(own, condition):
        return picked
    tentative_scores.meeting(picked.size, [own, condition])
    return picked.holding([own._replace(form=score_forms.PICKED, given=condition.strands)])


def one_column(tag: Tag, rows: Any, columns: Any) -> Lineage:
    """The lineage of a column whose element i is the cell (rows[i], columns[i])."""
    is_used = np.bincount(columns) > 0
    used, which = np.flatnonzero(is_used), (np.cumsum(is_used) - 1)[columns]
    parts = [vector(tag.size, tag.column(int(position))) for position in used]
    if len(parts) > 1 and not _are_same_rows(parts):
        pieces = [part.take(rows[which == number]) for number, part in enumerate(parts)]
        return concatenate(pieces).take(np.argsort(np.argsort(which, kind="stable"))).whole
    lineage = combine([part.whole for part in parts]) if parts else tag.whole
    lineage = vector(tag.size, lineage).take(rows).whole
    names = [",".join(names_of(part.whole)) for part in parts]
    if len(set(names)) < 2 or not lineage.strands:
        return lineage
    return lineage._replace(strands=(stack(lineage.strands[0], names, which + 1),))


def _are_same_rows(parts: Sequence[Tag]) -> bool:
    return len(parts[0].whole.strands) <= 1 and all(same_ids(parts[0], part) for part in parts)


def from_cells(tag: Tag, rows: Any, columns: Any) -> Tag | None:
    """The tag of an array, given the row and the column that each of its cells came from."""
    if not rows.size:
        return tag.take(rows.ravel()).blended()._replace(across=False)
    if rows.ndim <= 1:
        rows, columns = rows.ravel(), columns.ravel()
        if len(tag.columns) > 1 and (rows == rows[0]).all() and len(set(columns.tolist())) > 1:
            row = tag.row(int(rows[0]))
            return Tag(1, tuple(row.column(int(j)) for j in columns), across=True)
        return vector(len(rows), one_column(tag, rows, columns))
    flat = rows.reshape(len(rows), -1)
    if (flat == flat[:, :1]).all():
        taken = tag.take(flat[:, 0])._replace(across=False)
        if rows.ndim == 2 and (columns == columns[:1]).all():
            return taken.holding(taken.column(int(j)) for j in columns[0])
        return taken.blended()
    if rows.ndim == 2 and (rows == rows[:1]).all():
        turned = from_cells(tag, rows.T, columns.T)
        return turned and turned._replace(across=True)
    if flat.shape[1] > elements.WIDEST_WINDOW:
        return None
    pairs = zip(flat.T, columns.reshape(flat.shape).T)
    windows = Tag(len(rows), tuple(one_column(tag, *pair) for pair in pairs))
    return windows if rows.ndim == 2 else windows.blended()


def rearranged(call: Call, value: Any, operation: Callable[[Any], Any]) -> Tag | None:
    """Follow any operation that only moves cells, by replaying it on the cells' numbers."""
    tag = call.tag(value)
    if tag is None or not tag.has_rows:
        return tag and tag.scattered(length(call.result))
    extent = shape(value)
    cells = np.asarray(operation(np.arange(int(np.prod(extent))).reshape(extent)))
    if elements.is_record(value, tag):
        first, rest = cells, np.zeros_like(cells)
    else:
        first, rest = np.divmod(cells, max(1, int(np.prod(extent[1:]))))
    found = from_cells(tag, rest, first) if tag.across else from_cells(tag, first, rest)
    if found is None or cells.shape != shape(call.result):
        return call.lost(reordered=True)
    moved = found.size != tag.size
    return found._replace(selected=tag.selected or moved)


def _two_keys(key: Any, dimensions: int) -> tuple[Any, Any] | None:
    """A subscript as independent keys for the first two axes, if it is that simple."""
    parts = key if type(key) is tuple else (key,)
    if not parts or len(parts) > min(dimensions, 2):
        return None
    first, second = (*parts, EVERYTHING)[:2]
    if any(part is None or part is Ellipsis or len(shape(part)) > 1 for part in parts):
        return None
    return None if is_data(first) and is_data(second) else (first, second)


def columns_at(tag: Tag, key: Any, count: int) -> Tag:
    if is_everything(key) or len(tag.columns) == 1:
        return tag
    return tag.at([int(key)] if is_integer(key) else positions(key, count).tolist())


def _is_lookup(call: Call, tag: Tag | None) -> bool:
    """`names[codes]` recodes the key's rows. It does not select rows of `names`."""
    container, key = call.args[:2]
    if (tag and tag.has_rows and tag.size > 1) or isinstance(key, slice) or is_mask(key):
        return False
    keys = key_tags(call)
    if type(key) is tuple or (keys and keys[0].whole.form == POSITIONS and keys[0].whole.rooted):
        return False
    coded = bool(keys) and keys[0].has_rows
    return length(key) > length(container) or (coded and not is_data(key))


def _is_worth_ids(value: Any, tag: Tag | None) -> bool:
    if origins.is_scaffolding(tag) or not length(value):
        return False
    if kind(value) != "list":
        return kind(value) != "index"
    first = value[0][0] if kind(value[0]) == "list" and value[0] else value[0]
    return len(value) > 3 and isinstance(first, (int, float, np.number))


def give_ids(call: Call, value: Any) -> Tag | None:
    """The tag of a value that rows are picked from. It gets ids if it holds data and has none."""
    if _is_worth_ids(value, call.tag(value)):
        call.originate(value)
    return call.tag(value)


def without_rows(call: Call, tag: Tag | None, rows: Any) -> Tag:
    """The tag of a part of values that have no rows. `rows` is the key of the first axis."""
    part = vector(length(call.result), tag.whole if tag else EMPTY)
    part = part if is_everything(rows) else part.scattered(part.size)
    return part.drawn(draws_of(key_tags(call)))


def _are_names(call: Call) -> bool:
    """Text that is picked by some rating names columns or words, and is no rows."""
    is_text = dtype_kind(call.subject) in ("O", "U")
    return is_text and any(tag.columns[0].pending for tag in key_tags(call) if not tag.has_rows)


def select(call: Call) -> Tag | None:
    """`container[key]` by position, for arrays, sparse matrices and lists."""
    container, key = call.args[:2]
    result = call.result
    if tags.is_bare_list(container) and tags.holds_tag(container):
        return None
    tag = call.tag(container)
    if _is_lookup(call, tag):
        keys = key_tags(call)
        if is_data(result) and not is_data(key):
            return None
        lineage = combine([k.whole for k in keys] or [EMPTY])._replace(form="", pair=None)
        return vector(length(result), lineage).drawn(call.draws()) if call.is_traced() else None
    if is_data(result) and not is_integer(key) and not _are_names(call):
        tag = give_ids(call, container)
    if tag is None or not tag.has_rows:
        own = kind(container) == "list" and is_integer(key) and is_data(result)
        return without_rows(call, tag, call.row_key) if call.is_traced() and not own else None
    return _select_traced(call, tag)


def _select_traced(call: Call, tag: Tag) -> Tag | None:
    container, key = call.args[:2]
    if type(key) is tuple and key and is_data(key[-1]) and tag.whole.predicted:
        tentative_scores.crossing(call)  # The chance of each row's own class.
    extent = (len(container),) if kind(container) == "list" else shape(container)
    keys = _two_keys(key, len(extent))
    if keys is None:
        if kind(container) == "sparse":
            return call.lost(reordered=True)
        found = rearranged(call, container, lambda cells: cells[key])
        return found and found.drawn(draws_of(key_tags(call)))
    if elements.is_record(container, tag):
        return columns_at(tag, keys[0], extent[0])._replace(across=not is_integer(keys[0]))
    rows, columns = keys[::-1] if tag.across else keys
    if len(extent) > 1:
        tag = columns_at(tag, columns, extent[0 if tag.across else 1])
    dimensions = len(shape(call.result))
    if is_integer(rows):
        row = tag.row(int(rows))._replace(across=dimensions > 0 and kind(container) != "sparse")
        return row.drawn(draws_of(key_tags(call)))
    tag = tag._replace(across=tag.across and dimensions > 1)
    if is_everything(rows):
        return tag
    at = positions(rows, tag.size)
    return conditioned(call, tag.take(at), at)


def stored(
    tag: Tag, count: int, rows: Any, columns: Sequence[int], new: Tag, conditions: Sequence[Tag]
) -> Tag:
    """The tag of a table of `count` columns after `table[rows, columns] = new`.

    Where `new` has no rows, the values are recoded in their rows, by the `conditions` in the key.
    """
    tag = tag.widened(count)
    lineages: dict[int, Lineage] = {}
    masks = [c.whole for c in conditions if c.size == tag.size or not c.has_rows]
    for column, lineage in zip(columns, new.spread(len(columns))):
        column = int(column)
        old = lineages.get(column) or tag.columns[column]
        if lineage.rooted:
            if tag.size > _LONG and len(rows) == 1 and next(_single_stores, None) is None:
                lineages[column] = lose("filling a long array one by one", [tag, new], True)
            else:
                lineages[column] = overwrite(old, tag.size, rows, lineage)
        elif masks or lineage.draws:
            kept = [old] if old.form != BLANK else []
            lineages[column] = score_forms.apply("same", [*kept, *masks, lineage], ())
    return tag.replacing(lineages)


def incoming(call: Call, value: Any, target: Tag, rows: Any, name: Any) -> Tag:
    """The tag of a value that is stored in some rows of a table."""
    tag = call.cells.get(2) or call.tag_or_empty(value)
    if tag.has_rows and len(rows) > 1 and elements.is_record(value, tag):
        tag = elements.upright(value, tag) if length(value) == len(rows) else tag
    if tag.has_rows and tag.size == len(rows):
        return tag
    if len(rows) == 1 == tag.size and not is_data(value) and tag.whole.is_astray:
        return tag
    if not is_data(value) or tag.has_rows or length(value) != len(rows):
        return vector(len(rows), Lineage(draws=draws_of([tag])))
    if not tag.whole.lost and (not target.has_rows or is_constant(value)):
        return tag
    return tag.holding([origins.adopt_rows(tag.whole, target.take(rows), name)])


def store(call: Call) -> None:
    """`container[key] = value` by position."""
    container, key, value = call.args
    extent = (len(container),) if kind(container) == "list" else shape(container)
    tag, new = call.tag_or_empty(container), call.cells.get(2) or call.tag_or_empty(value)
    keys = _two_keys(key, len(extent))
    resized = tag.has_rows and not tag.across and tag.size != extent[0]
    if keys is None or len(extent) > 2 or resized or elements.is_record(container, tag):
        unchanged = not resized and not (new.has_rows or (is_data(value) and new.whole.lost))
        if elements.is_record(container, tag) and new.size == 1 and not resized:
            tag, unchanged = tag.holding([combine([tag.whole, new.whole])]), True
        lost = lost_rows(extent[0], "a store into an array", tag, new)
        _settle(container, tag, tag.drawn(new.whole.draws) if unchanged else lost)
        return
    if len(extent) == 2 and not tag.has_rows and is_integer(keys[0]) and new.size > 1:
        tag = Tag(extent[1], (tag.whole,), across=True) if new.has_rows else tag
    row_key, column_key = keys[::-1] if tag.across else keys
    count = extent[0 if tag.across else 1] if len(extent) == 2 else 1
    rows, columns = positions(row_key, tag.size), positions(column_key, count)
    new = incoming(call, value, tag, rows, columns[0] + 1 if len(columns) else "")
    masks = [
        t if is_mask(row_key) else vector(1, Lineage(draws=t.whole.draws)) for t in key_tags(call)
    ]
    _settle(container, tag, stored(tag, count, rows, columns, new, masks))


def _same_strands(old: Lineage, new: Lineage) -> bool:
    pairs = zip(old.strands, new.strands)
    return len(old.strands) == len(new.strands) and all(same_rows(a.rows, b.rows) for a, b in pairs)


def same_ids(before: Tag, after: Tag) -> bool:
    old, new = before.columns, after.columns
    if isinstance(old, Blocks) and isinstance(new, Blocks) and len(old) <= len(new):
        changes = new.changes_since(old)
        if all(_same_strands(earlier or old[0], later) for earlier, later in changes):
            return True
    return _same_strands(before.whole, after.whole)


def _settle(container: Any, before: Tag, after: Tag) -> None:
    if kind(container) == "array" and (before.has_rows or container.base is not None):
        if same_ids(before, after):
            tags.edited(container)
        else:
            tags.moved(container, "a store through a view")
    tags.put(container, after)


def row_numbers(size: int, draws: tuple[int, ...] = ()) -> Tag:
    return vector(size, Lineage(draws=draws, form=POSITIONS))
