"""Bring the tag of a table up to date after untraced passes have each made one of its columns."""

from __future__ import annotations

import zlib
from typing import Any, Mapping, NamedTuple, Sequence

from ...adapters.operations import subscripts
from ...lineage import tags
from ...lineage.algebra import Lineage, Tag, after_steps, combine, lose, names_of, same_rows
from ...lineage.pandas_labels import column_positions
from ...lineage.steps import learning
from ...recording.data_kinds import column_values, kind, np, width
from .evidence import Evidence
from .flows import ColumnLookup
from .marks import TracingNeededError, tick, were_taken
from .patterns import UNTRACED
from .reach import Change
from .summaries import Stretch, Summary, flow_of, lose_rows

_DIFFERENT = "columns that are not all made alike"


def _position(column: ColumnLookup, at: int) -> int | None:
    """That of the column which a pass picks, or None if the table has no such column."""
    assert column.keys is not None
    table, key = column.view.container, column.keys.vector[at]
    return column_positions(table).get(key) if column.view.by_label else int(key) % width(table)


def _column(tag: Tag | None, position: int | None) -> Lineage | None:
    is_there = tag and position is not None and position < len(tag.columns)
    return tag.columns[position] if is_there else None  # type: ignore[union-attr,index]


def _checksum(table: Any, position: int) -> int:
    # pandas' own accessors would take as long as the pass did.
    quickly = getattr(table, "_get_column_array", None)
    cells = np.asarray(quickly(position)) if quickly else column_values(table, position)
    return zlib.crc32(cells.tobytes() if cells.dtype.kind != "O" else str(list(cells)).encode())


def _have_same_rows(one: Lineage, other: Lineage) -> bool:
    pairs = zip(one.strands, other.strands)
    return len(one.strands) == len(other.strands) and all(same_rows(a[0], b[0]) for a, b in pairs)


def _without(lineage: Lineage, names: Sequence[str]) -> Lineage:
    kept = (tuple(name for name in s.columns if name not in names) for s in lineage.strands)
    return lineage._replace(
        strands=tuple(s._replace(columns=own) for s, own in zip(lineage.strands, kept)), learned=()
    )


class _Recipe(NamedTuple):
    """How a pass has made its column of the one that it read."""

    read: Lineage
    made: Lineage
    """Without the names and the steps of the column that was read."""
    has_names: tuple[bool, ...]
    """Which of its strands had those names."""
    steps: Sequence[learning.LearnedStep]

    @classmethod
    def of(cls, read: Lineage, made: Lineage) -> _Recipe:
        own, events = names_of(read), [each for each in made.learned if each not in read.learned]
        steps = learning.of_events(events)
        is_simple = all(each.groups is None and not each.across for each in steps)
        if not (made.strands and is_simple and len(steps) == len(events)) or made.predicted:
            raise TracingNeededError(_DIFFERENT)
        has_names = tuple(not set(own).isdisjoint(each.columns) for each in made.strands)
        return cls(read, _without(made, own), has_names, steps)

    def _brief(self) -> Any:
        steps = [(each.name, each.place.get("line"), each.rows.tobytes()) for each in self.steps]
        return names_of(self.made), self.has_names, self.made.form, bool(self.made.lost), steps

    def is_like(self, other: _Recipe) -> bool:
        return _have_same_rows(self.made, other.made) and self._brief() == other._brief()

    def shared_steps(self) -> tuple[int, ...]:
        """The events that stand for the steps of all the untraced columns, and name none."""
        own, events = names_of(self.read), []
        for step in self.steps:
            seen = [_without(combine(step.seen), own)]
            shared = type(step)(step.name, seen, place=step.place)
            events += [shared.applied(each) for each in step.events]
        return tuple(events)

    def applied_to(self, read: Lineage, steps: tuple[int, ...]) -> Lineage:
        if read.lost or not _have_same_rows(read, self.read):
            return lose(UNTRACED, [Tag(1, (read,))], reordered=True)
        own, pairs = names_of(read), zip(self.made.strands, self.has_names)
        strands = tuple(s._replace(columns=own * has + s.columns) for s, has in pairs)
        made = self.made._replace(strands=strands, draws=self.made.draws or read.draws)
        return after_steps(made, read.learned + steps)


class _MadeColumns:
    """One statement's columns, as in `table[name] = table[name] / table[name].std()`."""

    def __init__(self, changes: Sequence[Change], evidence: Evidence) -> None:
        self.value = changes[0].container
        self._target: Any = changes[0].columns
        sources = flow_of(changes, evidence).columns
        if len({each.keys and each.keys.name for each in sources}) != 1 or not sources[0].keys:
            raise TracingNeededError(_DIFFERENT)
        own = [each for each in sources if each.view.container is self.value]
        self._source = (own or sources)[0]
        self._is_certain = any(each.is_certain for each in changes)
        self._branches, self._since = [each.branches for each in changes], tick()
        self._earlier = self._tags()
        self._recipes: list[_Recipe] = []
        self._checksums: dict[int, int] = {}
        self._steps: tuple[int, ...] | None = None

    def _tags(self) -> list[Tag | None]:
        tables = self.value, self._source.view.container
        return [(tag := tags.get(each)) and tag.widened(width(each)) for each in tables]

    def observe(self, at: int, scope: Mapping[str, Any]) -> None:
        (_, source), self._earlier = self._earlier, self._tags()
        since, self._since = self._since, tick()
        made = _column(self._earlier[0], _position(self._target, at))
        if made is None or not any(were_taken(each, since) for each in self._branches):
            return
        read = _column(source, _position(self._source, at))
        if read is None:
            raise TracingNeededError(_DIFFERENT)
        self._recipes[1:] = [_Recipe.of(read, made)]
        if not self._recipes[0].is_like(self._recipes[-1]):
            raise TracingNeededError(_DIFFERENT)

    def check(self) -> None:
        if len(self._recipes) < 2:
            raise TracingNeededError("passes that make no column")

    def begin(self, scope: Mapping[str, Any]) -> None:
        self._earlier = self._tags()
        if not (self._is_certain or self._checksums):
            self._checksums = {at: _checksum(self.value, at) for at in range(width(self.value))}

    def _has_changed(self, position: int) -> bool:
        before = self._checksums.get(position)
        return before is None or before != _checksum(self.value, position)

    def made(self, stretch: Stretch) -> dict[int, Lineage]:
        recipe, source = self._recipes[-1], self._earlier[1]
        self._steps = self._steps or recipe.shared_steps()
        found: dict[int, Lineage] = {}
        own = found if self._source.view.container is self.value else {}
        for at in range(stretch.first, stretch.end):
            target, position = _position(self._target, at), _position(self._source, at)
            read = own.get(position) or _column(source, position)  # type: ignore[arg-type]
            if target is not None and read and self._has_changed(target):
                found[target] = recipe.applied_to(read, self._steps)
        return found


class TableOfColumns(Summary):
    def __init__(self, changes: Sequence[Change], evidence: Evidence) -> None:
        self.value = changes[0].container
        by_key: dict[Any, list[Change]] = {}
        for change in changes:
            if not (change.columns and change.columns.keys):
                raise TracingNeededError(_DIFFERENT)
            by_key.setdefault(change.columns.keys.name, []).append(change)
        self._parts = [_MadeColumns(each, evidence) for each in by_key.values()]
        self._tag: Tag | None = None

    def observe(self, at: int, scope: Mapping[str, Any]) -> None:
        for part in self._parts:
            part.observe(at, scope)

    def check(self) -> None:
        for part in self._parts:
            part.check()

    def begin(self, scope: Mapping[str, Any]) -> None:
        tag = tags.get(self.value)
        self._tag = tag and tag.widened(width(self.value))
        for part in self._parts:
            part.begin(scope)

    def settle(self, stretch: Stretch) -> None:
        table, before = self.value, self._tag
        if before is None or before.across or before.size != len(table):
            return lose_rows(table, before)
        lost = lose(UNTRACED, [before], reordered=True)
        changes = dict.fromkeys(range(len(before.columns), width(table)), lost)
        for part in self._parts:
            changes.update(part.made(stretch))
        tag = before.replacing(changes)
        if kind(table) == "array" and not subscripts.same_ids(before, tag):
            tags.moved(table, "a store through a view")
        else:
            tags.edited(table)
        return tags.put(table, tag)
