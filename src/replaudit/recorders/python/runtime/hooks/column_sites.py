"""Run code on one column after another as it was written, once a template stands for it."""

from __future__ import annotations

from threading import get_ident, main_thread
from types import ModuleType
from typing import Any, Hashable, NamedTuple, Sequence

from ...adapters.operations.subscripts import same_ids
from ...choices import ratings
from ...lineage import tags
from ...lineage.algebra import Lineage, Tag, lost_rows
from ...lineage.steps import learning, pending_steps
from ...lineage.steps.templates import Outline, Template, UnlikeError
from ...recording import budget, places
from ...recording.data_kinds import KINDS, is_integer, length, package_of, pd, width
from ...recording.writer import trace
from ..slots import Slot
from .sites import Site

_LIBRARIES = ("numpy", "pandas", "scipy", "math", "builtins")
_FIRST_TRACED = 2 if budget.IS_NIL else 20
# A template is used once two runs have given it. Checks follow, each this many times later.
_CHECK_FACTOR = 8
_MOST_MISSES, _MOST_VECTORS = 32, 8
# A lineage keeps only its latest steps, so with more of them the order of ids would matter.
_MOST_LABELS = 16


class Column(NamedTuple):
    """A column that the statements name. Its table and its key are arguments of the hooks."""

    by_position: bool = False
    is_stored: bool = False
    is_masked: bool = False
    """Only some of its rows are stored."""
    is_filled: bool = False
    """`fillna` applies a step only to a column that has holes."""
    is_grouping: bool = False


class _Alike:
    """The runs whose inputs have one outline."""

    def __init__(self, template: Template, holders: list[Tag | None], indexes: list[Any]) -> None:
        self.template, self.holders = template, holders
        self.indexes = indexes
        """They are held, as the outline knows them by identity."""
        self.runs, self.next_traced = 1, 1


class _Loop:
    """What is known in one run of the loop around the statements."""

    def __init__(self) -> None:
        self.runs = self.misses = self.untraced = 0
        self.alike: dict[Hashable, _Alike] = {}
        self.vectors: list[Any] = []


class _Run:
    """One run of the statements."""

    def __init__(self, loop: _Loop) -> None:
        self.inputs = Outline(loop.vectors)
        self.parts: list[Any] = []
        self.indexes: list[Any] = []
        self.stores: list[tuple[Column, Any, Any]] = []
        self.tags: dict[int, Tag] = {}
        self.events: list[tuple[str, int, Any]] = []
        self.key: Hashable = None
        self.is_written = False

    def hear(self, event: str, identity: int, fields: dict[str, Any]) -> None:
        if event != "loop" and len(self.events) <= _MOST_LABELS:
            self.events.append((event, identity, fields.get("kind")))

    def _tag(self, table: Any) -> Tag:
        if id(table) not in self.tags:
            tag = tags.get(table)
            if not (tag and tag.has_rows and tag.size == len(table) > 1) or tag.across:
                raise UnlikeError
            self.tags[id(table)] = tag.widened(width(table))
            self.indexes.append(index := getattr(table, "index", None))
            self.parts += id(table), id(index), tag.selected
        return self.tags[id(table)]

    def read_column(self, column: Column, table: Any, key: Any) -> None:
        if isinstance(table, ModuleType) and not column.is_stored:
            return self.read_variable(table)
        at, tag = _position(column, table, key), self._tag(table)
        is_frame = KINDS[type(table)] == "frame"
        name = (table.columns[key] if column.by_position else key) if is_frame else at + 1
        self.parts += id(table), self.inputs.label(str(name)), column.is_grouping and key
        if at is not None:
            values = tags.column_of(table, at) if is_frame else table
            holes = column.is_filled and bool(pd.isna(values).any())
            self.parts += self.inputs.of(tag.column(at)), values.dtype.kind, holes
        if column.is_stored:
            self.stores.append((column, table, key))
        return None

    def read_variable(self, value: Any, may_have_rows: bool = False) -> None:
        found = KINDS[type(value)]
        if found in ("series", "array") and value.ndim == 1 and may_have_rows:
            self.parts += self.inputs.of(self._tag(value).whole), value.dtype.kind
            return
        home = value.__name__.partition(".")[0] if type(value) is ModuleType else package_of(value)
        is_library = (type(value) is ModuleType or callable(value)) and home in _LIBRARIES
        is_plain = found in ("scalar", "list", "dict") and not any(pending_steps.tags_in(value))
        if not (is_library or (is_plain and not tags.holds_tag(value))):
            raise UnlikeError
        self.parts.append(id(value) if is_library else type(value))


def _position(column: Column, table: Any, key: Any) -> Any:
    """None for a column that does not exist yet."""
    found = KINDS[type(table)]
    if column.by_position and is_integer(key) and found in ("frame", "array") and table.ndim == 2:
        return range(table.shape[1])[key]
    if column.by_position or found != "frame" or KINDS[type(key)] != "scalar":
        raise UnlikeError
    try:
        at = table.columns.get_loc(key)
    except KeyError:
        if column.is_stored or not hasattr(type(table), str(key)):
            return None
        raise
    if not is_integer(at):
        raise UnlikeError
    return int(at)


def _is_main_thread() -> bool:
    """Threads share a site, so all others stay traced."""
    return get_ident() == main_thread().ident


class ColumnSite(Site):
    """Its operands are the variables that the statements read, and its target those they set."""

    columns: Sequence[Column] = ()
    keys: Sequence[Slot] = ()
    """The variables in the columns' keys."""
    _loop: _Loop | None = None
    _run: _Run | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_loop": None, "_run": None}

    def begin(self) -> None:
        if _is_main_thread():
            self._end_run()
            self._loop = None if budget.IS_ENDLESS else _Loop()

    def _end_run(self) -> _Run | None:
        run, self._run = self._run, None
        if run and run.hear in trace.listeners:
            trace.listeners.remove(run.hear)
        return run

    def is_known(self, *values: Any) -> bool:
        """`values` are each column's table and key, and then the variables."""
        loop = self._loop
        if loop is None or not _is_main_thread():
            return False
        self._end_run()
        loop.runs += 1
        if loop.runs <= _FIRST_TRACED or ratings.exist or places.stale_cause:
            return False
        try:
            run = self._run = self._read(loop, values)
        except Exception:  # To trace is always right.
            self._miss(loop)
            return False
        alike = loop.alike.get(run.key)
        if alike and alike.runs < alike.next_traced:
            alike.runs += 1
            loop.untraced += 1
            run.is_written = True
            return True
        trace.listeners.append(run.hear)
        self._miss(loop)
        return False

    def _miss(self, loop: _Loop) -> None:
        loop.misses += 1
        if loop.misses > _MOST_MISSES + loop.untraced or len(loop.vectors) > _MOST_VECTORS:
            self._end_run()
            self._loop = None

    def _read(self, loop: _Loop, values: tuple[Any, ...]) -> _Run:
        run, count = _Run(loop), 2 * len(self.columns)
        if any(slot.tag for slot in (*self.keys, *self.operands)):
            raise UnlikeError
        for column, table, key in zip(self.columns, values[::2], values[1::2]):
            run.read_column(column, table, key)
        for value in values[count:]:
            run.read_variable(value, not any(column.is_masked for column in self.columns))
        run.key = tuple(run.parts)
        return run

    def evaluated(self, value: Any) -> Any:
        """The code is an expression, whose own slot is the target."""
        if self._run and _is_main_thread():
            self.written(value) if self._run.is_written else self.traced(value)
        return value

    def traced(self, *assigned: Any) -> None:
        loop, run = self._loop, self._run and _is_main_thread() and self._end_run()
        if not (loop and run):
            return
        try:
            found = self._observed(run, assigned)
        except Exception:
            return
        alike = loop.alike.setdefault(run.key, found)
        if alike is found:
            return
        if (alike.template.outline, alike.holders) == (found.template.outline, found.holders):
            alike.runs += 1
            alike.next_traced = alike.runs * _CHECK_FACTOR
            return
        self._loop = None
        if alike.next_traced > 1:
            places.gap("This line changes some columns unlike others, and not all were traced.")

    def _observed(self, run: _Run, assigned: tuple[Any, ...]) -> _Alike:
        results: list[Lineage] = []
        for column, table, key in run.stores:
            results.append(tags.known[id(table)].tag.column(_position(column, table, key)))
            # A column of one value loses its name under a mask, which says nothing of others.
            if not results[-1].strands or (column.is_masked and not results[-1].strands[0].columns):
                raise UnlikeError
            if not same_ids(run.tags[id(table)], tags.known[id(table)].tag):
                raise UnlikeError
        held = [slot.read(value) or tags.get(value) for slot, value in zip(self.target, assigned)]
        for tag, value in zip(held, assigned):
            if tag and (len(tag.columns), tag.size) != (1, length(value)):
                raise UnlikeError
            results += tag.columns if tag else ()
        steps = learning.of_events(identity for _, identity, _ in run.events)
        if len(steps) < len(run.events) or len(run.inputs.labels) + len(steps) > _MOST_LABELS:
            raise UnlikeError
        events = [(identity, kind, step) for (_, identity, kind), step in zip(run.events, steps)]
        holders = [tag and tag._replace(size=0, columns=()) for tag in held]
        return _Alike(Template(run.inputs, events, results), holders, run.indexes)

    def __enter__(self) -> None:
        """The statements run as written."""

    def __exit__(self, error: Any, *_: object) -> None:
        run = self._end_run() if error else None
        for _, table, _ in run.stores[:-1] if run else ():  # It is not known which were made.
            tags.put(table, lost_rows(len(table), "a statement that failed", tags.get(table)))

    @places.shielded
    def written(self: Any, *assigned: Any) -> None:
        run = self._end_run()
        alike = self._loop.alike[run.key]
        results = iter(alike.template.filled(run.inputs))
        changes: dict[int, tuple[Any, dict[int, Lineage]]] = {}
        for column, table, key in run.stores:
            own = changes.setdefault(id(table), (table, {}))[1]
            own[_position(column, table, key)] = next(results)
        for table, columns in changes.values():
            tags.edited(table)
            tags.put(table, run.tags[id(table)].replacing(columns))
        for slot, value, holder in zip(self.target, assigned, alike.holders):
            tag = holder and Tag(length(value), (next(results),), *holder[2:])
            slot.hold(value, tag if KINDS[type(value)] == "scalar" else None)
            if tag:
                tags.put(value, tag)
            if tag and tag.columns[0].pending and type(value) is float:
                pending_steps.remember(value, tag)
