"""Tables, columns and rows in hot code, and the rows that its iterable and its subscripts pick."""

from __future__ import annotations

from types import GeneratorType
from typing import Any, NamedTuple

from ...lineage import elements, tags
from ...lineage.algebra import NO_ROW, Tag
from ...recording import places
from ...recording.data_kinds import ARRAYS, PANDAS, is_data, kind, length, np, package_of, shape
from .flows import NOTHING, UNKNOWN, VARYING, Flow, Keys, Lookup, Read, Tracks, holding
from .marks import TracingNeededError
from .reach import Reach

_MOST_ROWS = 50_000_000


class View(NamedTuple):
    container: Any
    tag: Tag | None
    names: list[Any] | None = None
    """The labels of its columns, or their positions. A single column has none."""
    by_label: bool = False
    is_indexer: bool = False
    column: Any = None
    """The label of the one column of its container that it is."""
    rows: Keys | None = None
    """For a single row, its position in each pass."""
    label: Keys | None = None
    """And its `name`, where that is known."""

    def at(self, label: Any, by_position: bool = False) -> View | None:
        """One of its columns."""
        names = self.names or []
        if label in names and not (by_position and type(label) is int):
            position = names.index(label)
        elif type(label) is int and -len(names) <= label < len(names):
            position = label % len(names)
        else:
            return None
        tag = self.tag and self.tag.holding([self.tag.column(position)])
        return self._replace(tag=tag, names=None, column=names[position])


def view_of(value: Any) -> View | None:
    found = kind(value)
    if found not in ("array", "list", "index", *PANDAS) or not shape(value):
        return None
    tag = tags.get(value) or (_of_records(value) if found == "list" else None)
    if tag and tag.across:
        return None
    tag = tag if tag and tag.has_rows and tag.size == len(value) else None
    names: list[Any] | None
    if found == "frame":
        names = list(value.columns)
    elif found == "list":
        names = _fields(value[0]) if value and tag else None
    else:
        names = list(range(value.shape[1])) if value.ndim == 2 else None
    if tag and len(tag.columns) not in (1, len(names or ())):
        tag = tag.blended()
    return View(value, tag, names, found in PANDAS)


def _fields(row: Any) -> list[Any] | None:
    if kind(row) == "dict":
        return list(row)
    return list(getattr(row, "_fields", range(len(row)))) if kind(row) == "list" else None


def _of_records(rows: list[Any]) -> Tag | None:
    """The table that a list amounts to, if each of its records is one row of the same table."""
    found = [tags.known.get(id(row)) for row in rows] if rows and id(rows[0]) in tags.known else []
    ids = []
    for entry in found:
        if entry is None or entry.tag.size != 1 or not entry.tag.across:
            return None
        columns = entry.tag.columns
        strands = (getattr(columns, "common", None) or columns[0]).strands
        if len(strands) != 1:
            return None
        ids.append(strands[0].rows)
    first = tags.get(rows[0]) if found else None
    if first is None or len(first.whole.strands) != 1:
        return None
    return Tag(len(rows), first.marked(rows=np.concatenate(ids)).columns)


def whole(view: View) -> Flow:
    """The flow of a table or a column that is the same in all passes."""
    lookups = frozenset([Lookup(view.tag)]) if view.tag else NOTHING
    return Flow(view=view, lookups=lookups, within=(view.container,))


def has_missing(view: View | None) -> bool:
    if view is None or view.names or view.rows or kind(view.container) not in ("array", *PANDAS):
        return False
    cells = _cells_of(view)
    return bool((cells.isna() if kind(cells) == "series" else cells != cells).any(axis=None))


def _cells_of(view: View) -> Any:
    container, column = view.container, view.column
    cells = container[column] if kind(container) == "frame" else container
    return cells[:, column] if column is not None and kind(cells) == "array" else cells


def positions(view: View, keys: Keys) -> Keys | None:
    """Where some keys point, with -1 for a pass in which they point nowhere."""
    count = len(view.container)
    if not view.by_label:
        found = np.asarray(keys.vector)
        if found.dtype.kind not in "iu":
            return None
        found = np.where(found < 0, found + count, found)
        found[found >= count] = -1
    elif keys.labels is not None and not keys.labels.is_unique:
        return None
    elif keys.labels is view.container.index:
        found = np.arange(count)
    elif view.container.index.is_unique and view.container.index.nlevels == 1:
        found = view.container.index.get_indexer(keys.vector)
    else:
        return None
    return Keys((keys.name, view.by_label), lambda: found)


def read(view: View, rows: Keys, tracks: Tracks) -> Flow:
    """The flow of one row or cell in each pass."""
    reads = set()
    for strand in view.tag.whole.strands if view.tag else ():
        at = rows.vector
        ids = np.where(at < 0, NO_ROW, strand.rows[at])
        named = strand._replace(rows=None, columns=() if view.names else strand.columns)
        reads.add(Read(tracks.number(ids.astype("int32", copy=False)), named))
    sure = frozenset(each.track for each in reads) if reads or is_lost(view.tag) else None
    made = Flow(varies=True, reads=frozenset(reads), sure=sure)
    if view.names is None:
        return made._replace(keys=_values(view, rows))
    is_shared = kind(view.container) in ("list", "array")
    return made._replace(view=view._replace(rows=rows), within=(view.container,) * is_shared)


def is_lost(tag: Tag | None) -> bool:
    """Such values must not pass for constants, which take the rows of those beside them."""
    return bool(tag and tag.whole.is_astray)


def _values(view: View, rows: Keys) -> Keys | None:
    """A cell that is read may be the key of another."""
    container, column = view.container, view.column
    if container is None or (column is not None and kind(container) == "list"):
        return None
    return Keys(
        (id(container), column, rows.name), lambda: np.asarray(_cells_of(view))[rows.vector]
    )


def part_of(container: Any, key: Any = "") -> Flow:
    """Any part of a container, where the pass does not say which."""
    tag = tags.get(container)
    is_mapping = kind(container) == "dict"
    members = container.values() if is_mapping else container if kind(container) == "list" else ()
    like = next(iter(members), UNKNOWN)
    has_rows = tag.has_rows if tag else tags.holds_tag(container)
    steps = tag.whole.pending if tag and not has_rows else ()
    is_shared = kind(like) != "scalar" and (kind(container) != "array" or container.ndim > 1)
    return Flow(
        varies=True,
        lookups=frozenset([Lookup(tag, key)]) if has_rows else NOTHING,
        sure=NOTHING if has_rows or is_lost(tag) else None,
        is_rated=any(step.across and step.groups is None for step in steps),
        within=(container,) * is_shared,
        like=like,
    )


def count_of(iterable: Any, passes: int) -> int | None:
    """How many passes a loop over a value has, where that can be told without running it."""
    how, operands = elements.made_from.get(iterable) or ("", ())
    if how == "zip":
        counts = [count_of(each, passes) for each in operands]
        return None if None in counts else min(counts, default=0)  # type: ignore[type-var]
    if how == "groups":
        return None if iterable.dropna and iterable.ngroups < 2 else int(iterable.ngroups)
    if how == "items" and kind(operands[0]) == "frame":
        return None
    if how in ("iterrows", "itertuples"):
        return len(operands[0])
    if how:
        return count_of(operands[0], passes) if how != "reader" else _rows_read(operands[0], passes)
    if isinstance(iterable, (range, set, type({}.items()), type({}.keys()), type({}.values()))):
        return len(iterable)
    is_sized = is_data(iterable) or kind(iterable) == "dict"
    return length(iterable) if is_sized and kind(iterable) != "frame" else None


def _rows_read(table: Any, passes: int) -> int | None:
    """A reader may have given some rows before the loop, or its header within it."""
    return table.tag.size - table.position + passes if table.is_even else None


def counted(first: Any, step: int, count: int | None) -> Flow:
    if count is None or count > _MOST_ROWS or type(first) is not int:
        return VARYING
    keys = Keys(("count", first, step), lambda: first + step * np.arange(count))
    return Flow(varies=True, keys=keys)


class Items:
    """Tells what a loop takes from its iterable in each pass."""

    def __init__(self, count: int | None, reach: Reach) -> None:
        self._count, self._tracks, self._changed = count, reach.tracks, set(reach.changed)
        self._reach = reach

    def _passes(self, first: int = 0) -> Keys:
        count = self._count or 0
        return Keys(("from", first), lambda: np.arange(first, first + count))

    def of(self, iterable: Any) -> Flow:
        how, operands = elements.made_from.get(iterable) or ("", ())
        if isinstance(iterable, GeneratorType) and places.file_of(iterable.gi_code):
            raise TracingNeededError("a generator of the study's")
        if how == "zip":
            return _tuple(*map(self.of, operands))
        if how == "enumerate":
            return _tuple(counted(operands[1], 1, self._count), self.of(operands[0]))
        if how in ("iter", "tqdm"):
            return self.of(operands[0])
        if type(iterable) is range:
            return counted(iterable.start, iterable.step, self._count)
        if how == "groups":
            self._reach.tables[id(operands[0])] = operands[0], operands[1]
        if self._count is None or how == "groups":
            return self._unknown(iterable)
        if how == "reader":
            table = operands[0]
            view = View(None, table.tag, table.names)
            return read(view, self._passes(table.tag.size - self._count), self._tracks)
        return self._rows(how, *operands) if how else self._cells(iterable)

    def _unknown(self, iterable: Any) -> Flow:
        if kind(iterable) in ("list", "dict", *ARRAYS):
            return part_of(iterable)
        found = Flow(varies=True)
        if elements.streams.get(iterable) or tags.holds_tag(iterable):
            found = found._replace(lookups=frozenset([Lookup(None, "")]), sure=NOTHING)
            self._reach.has_unknown_items = True
        tag = tags.get(iterable)
        steps = tag.whole.pending if tag else ()
        is_rated = any(step.across and step.groups is None for step in steps)
        # A dict's views and the standard library's iterators hand out objects that last.
        is_shared = package_of(type(iterable)) in ("builtins", "itertools")
        is_shared = is_shared and not isinstance(iterable, GeneratorType)
        return found._replace(is_rated=is_rated, within=(iterable,) * is_shared)

    def _cells(self, iterable: Any) -> Flow:
        view = view_of(iterable)
        if id(iterable) in self._changed and length(iterable) != self._count:
            raise TracingNeededError("a list that changes while it is gone through")
        if view is None:
            return self._unknown(iterable)
        if view.tag is None:
            found = part_of(iterable)
            if kind(iterable) == "list" and kind(found.like) != "scalar":
                return found
        else:
            found = read(view, self._passes(), self._tracks)
        if view.names is not None or id(iterable) in self._changed:
            return found
        if kind(iterable) == "index" and len(iterable) == self._count:
            return found._replace(keys=self._labels(iterable))
        return found._replace(keys=_values(view, self._passes()))

    def _labels(self, index: Any) -> Keys:
        count = self._count
        return Keys(("labels", id(index)), lambda: index[:count], _if(len(index) == count, index))

    def row_of(self, frame: Any) -> Flow:
        """What `apply` hands to a function of rows."""
        label, row = self._rows("iterrows", frame).parts or (VARYING, self._unknown(frame))
        return row._replace(view=row.view and row.view._replace(label=label.keys))

    def _rows(self, how: str, table: Any, has_index: bool = False) -> Flow:
        view = view_of(table)
        if view is None:
            return self._unknown(table)
        if view.tag:
            self._reach.tables[id(table)] = table, view.tag
        label = Flow(varies=True, keys=self._labels(table.index))
        row = read(view, self._passes(), self._tracks)
        if how != "itertuples":
            return _tuple(label, row)
        return row._replace(parts=(label,) * has_index, like=tuple)


def _if(condition: bool, value: Any) -> Any:
    return value if condition else None


def _tuple(*parts: Flow) -> Flow:
    return holding(parts)._replace(parts=parts)
