"""Bring the tag of an array, a table or a list up to date after untraced passes stored into it."""

from __future__ import annotations

from operator import is_not
from typing import Any, Iterator, Mapping, Sequence

from ...adapters.operations import subscripts
from ...lineage import tags
from ...lineage.algebra import (
    EMPTY,
    UNKNOWN_ROW,
    Lineage,
    Strand,
    Tag,
    lost_rows,
    same_rows,
    vector,
)
from ...recording.data_kinds import column_values, kind, length, np, shape, width
from .evidence import Evidence
from .flows import Flow, along
from .marks import TracingNeededError
from .parts import TablePart
from .patterns import UNTRACED, Pattern
from .reach import Change
from .summaries import Stretch, Summary, flow_of, without_rows

_MOST_COLUMNS = 64


def _cells(container: Any, column: int) -> Any:
    if kind(container) == "list":
        return list(container)
    return np.array(column_values(container, column))


def _differing(old: Any, new: Any) -> Any:
    if type(old) is list:
        return np.fromiter(map(is_not, old, new), bool, len(old))
    if old.dtype == new.dtype and old.dtype.kind != "O":
        return (old != new) & ((old == old) | (new == new))
    return old.astype(str) != new.astype(str)


class _Column:
    """The stores into one column. They are at the pass's own position, or else at unknown ones."""

    def __init__(self, position: int, changes: Sequence[Change], evidence: Evidence) -> None:
        self.position, self._evidence = position, evidence
        self._flow, self._changes = flow_of(changes, evidence), changes
        first = changes[0].rows
        is_keyed = all(each.rows and first and each.rows.name == first.name for each in changes)
        self.rows = first if is_keyed else None
        self.pattern = Pattern(self._flow, evidence)
        self._fills = False
        self.before: Any = None

    def learn(self, tag: Tag, earlier: Tag | None, watched: Sequence[int]) -> None:
        own = vector(tag.size, tag.column(self.position))
        if self.rows and self._flow.sure:
            passes = np.array([at for at in watched if self.rows.vector[at] >= 0], int)
            passes = self._storing(passes, own, earlier)
            seen = own.take(self.rows.vector[passes]).whole
            self.pattern = Pattern(self._flow, self._evidence)
        else:
            self.rows, passes, seen = None, np.arange(tag.size), own.whole
            self.pattern = self._aligned(earlier if earlier and earlier.size == tag.size else None)
        self.pattern.observe(seen, passes)
        is_full = bool(seen.strands) and all((each.rows > 0).all() for each in seen.strands[:1])
        is_blank = not any((each.rows > 0).all() for each in own.whole.strands)
        if self.rows and is_blank:
            # A cell that a later pass skips must not have had a row, known or not.
            later = self.rows.vector[watched[-1] + 1 :]
            is_blank = not any(each.rows[later[later >= 0]].any() for each in own.whole.strands)
        self._fills = any(each.is_certain for each in self._changes) or (is_full and is_blank)
        if self._hides_stores(own, watched[-1] + 1):
            self.pattern.blur()
        self.pattern.check()

    def _storing(self, passes: Any, own: Tag, earlier: Tag | None) -> Any:
        """Leave out the passes whose cells have kept their rows, if others have not."""
        known = earlier and earlier.size == own.size and self.position < len(earlier.columns)
        before = earlier.column(self.position).strands if earlier and known else ()
        if not (self.rows and before and own.has_rows) or any(e.is_certain for e in self._changes):
            return passes
        at = self.rows.vector[passes]
        has_changed = own.whole.strands[0].rows[at] != before[0].rows[at]
        return passes[has_changed] if has_changed.any() else passes

    def _aligned(self, own: Tag | None) -> Pattern:
        """Cells that one key picks from two tables, or that are recoded, keep their places."""
        keys = {each.key for each in self._changes}
        found = [each.tag for each in self._flow.lookups if each.tag and {each.key} == keys]
        others = [e for e in self._flow.lookups if e.key is not None and {e.key} != keys]
        is_moved = others or self._flow.reads or len(keys) > 1 or self._takes_rows_over()
        if (is_moved and not all(each.is_masked for each in self._changes)) or self._is_astray(own):
            found = []
        elif own:
            found.append(own)
        size = length(self._changes[0].container)
        flow, tracks = along(self._flow, (tag for tag in found if tag.size == size))
        return Pattern(flow, self._evidence, tracks)

    def _is_astray(self, own: Tag | None) -> bool:
        """Whether the column has other rows than its table, which a store may set right."""
        is_known = own and (len(own.columns) == 1 or self.position < len(own.columns))
        if not (own and is_known and own.column(self.position).strands):
            return False
        rows = own.column(self.position).strands[0].rows
        return bool(((rows != own.whole.strands[0].rows) & (rows != 0)).any())

    def _takes_rows_over(self) -> bool:
        members, own = self._evidence.reach.members, id(self._changes[0].container)
        earlier = (members.get(each) for each in self._flow.carried)
        is_own = own in self._flow.carried and self._flow.sure is not None
        return (is_own and not self._flow.lookups) or any(e and e.reads for e in earlier)

    def _hides_stores(self, own: Tag, done: int) -> bool:
        """Whether a pass may store a value that equals the old one, and is of another row."""
        if self._fills or not (self.rows and own.has_rows and self.pattern.tracks):
            return False
        passes = done + np.flatnonzero(self.rows.vector[done:] >= 0)
        at = self.rows.vector[passes]
        held = (each.rows[at] for each in own.whole.strands)
        tracks = [each[passes] for each in self.pattern.tracks]
        if not len(at) or all(any(same_rows(each, ids) for each in tracks) for ids in held):
            return False
        cells = np.asarray(_cells(self._changes[0].container, self.position))[at]
        return bool(_differing(cells[1:], cells[:-1]).any())

    def begin(self, container: Any) -> None:
        is_sure = self.pattern.is_predicted or any(each.is_certain for each in self._changes)
        is_known = (self.rows and self._fills and is_sure) or not self.pattern.has_rows
        self.before = None if is_known else _cells(container, self.position)

    def stored(self, container: Any, tag: Tag, count: int, stretch: Stretch) -> Tag:
        if not self.pattern.has_rows:
            more = self._evidence.behind(self._flow)
            columns = tag.spread(count)
            columns[self.position] = vector(1, columns[self.position]).drawn(more.draws).whole
            return tag.holding(columns)
        changed = None
        if self.before is not None:
            changed, self.before = _differing(self.before, _cells(container, self.position)), None
        if self.rows:
            passes = np.arange(
                stretch.first, stretch.end - (changed is None and not stretch.is_complete)
            )
            at = self.rows.vector[passes]
            kept = at >= 0 if changed is None else (at >= 0) & changed[at]
            if self._fills and changed is not None:
                tag = self._doubted(tag, count, at[(at >= 0) & ~kept])
            passes, at = passes[kept], at[kept]
        else:
            passes = at = np.flatnonzero(changed)
        if not len(at):
            return tag
        new = vector(len(at), self.pattern.make(passes, len(at)))
        return subscripts.stored(tag, count, at, [self.position], new, [])

    def _doubted(self, tag: Tag, count: int, at: Any) -> Tag:
        """A blank cell that looks the same may have been skipped, or been given an equal value."""
        if not len(at):
            return tag
        unknown = Lineage((Strand(np.full(len(at), UNKNOWN_ROW, "int32")),))
        return subscripts.stored(tag, count, at, [self.position], vector(len(at), unknown), [])


class FilledTable(Summary):
    def __init__(self, container: Any, changes: Sequence[Change], evidence: Evidence) -> None:
        self.value, self._changes, self._evidence = container, changes, evidence
        self._flow: Flow = flow_of(changes, evidence)
        self._earlier = self._tag = tags.get(container)
        self._shape = shape(container)
        self._watched: list[int] = []
        self._columns: list[_Column] = []
        self._grown: TablePart | None = None

    def observe(self, at: int, scope: Mapping[str, Any]) -> None:
        self._watched.append(at)
        has_grown = kind(self.value) == "frame" and len(self.value) != self._shape[0]
        if has_grown and (tag := tags.get(self.value)) and tag.has_rows:
            self._grown = self._grown or TablePart(self._flow, self._evidence)
            self._grown.observe(self.value, tag)

    def patterns(self) -> Iterator[Pattern]:
        return (each.pattern for each in self._columns)

    def check(self) -> None:
        container, tag = self.value, tags.get(self.value)
        if tag is None or not tag.has_rows:
            # Until a branch stores rows, only its reads can tell that it would.
            self._columns = [_Column(0, self._changes, self._evidence)] if self._flow.reads else []
            return
        if self._grown and (origin := self._grown.origin):
            self._columns = []
            for pattern in origin.columns:
                pattern.check()
            return
        if (
            tag.across
            or len(shape(container)) > 2
            or self._grown
            or length(container) != self._shape[0]
        ):
            self._evidence.accept_loss("a table that grows, or whose rows run across", True)
            self.is_lost, self._columns = True, []
            return
        by_column: dict[int, list[Change]] = {}
        for change in self._changes:
            for position in self._positions(change.column):
                by_column.setdefault(position, []).append(change)
        self._columns = [_Column(at, each, self._evidence) for at, each in by_column.items()]
        for column in self._columns:
            column.learn(tag, self._earlier, self._watched)

    def _positions(self, label: Any) -> Sequence[int]:
        container, count = self.value, width(self.value)
        names = list(container.columns if kind(container) == "frame" else range(count))
        if label is None and count <= _MOST_COLUMNS:
            return range(count)
        if names.count(label) != 1:
            raise TracingNeededError("a store into columns that are not known")
        return [names.index(label)]

    def begin(self, scope: Mapping[str, Any]) -> None:
        self._tag, self._shape = tags.get(self.value), shape(self.value)
        for column in self._columns:
            column.begin(self.value)

    def settle(self, stretch: Stretch) -> None:
        container, before = self.value, self._tag
        if before is None or not before.has_rows:
            made: Lineage = without_rows(
                [before] if before else [], self._evidence.behind(self._flow)
            )
            if made != EMPTY:
                tags.put(container, vector(length(container), made))
                tags.edited(container)
            return
        if self._grown and self._grown.origin:
            self._grown.put([container])
            return
        tag = before
        if self.is_lost or shape(container) != self._shape:
            tag = lost_rows(length(container), UNTRACED, before)
        for column in self._columns if tag is before else ():
            tag = column.stored(container, tag, width(container), stretch)
        if subscripts.same_ids(before, tag):
            tags.edited(container)
        else:
            tags.moved(container, "a store through a view")
        tags.put(container, tag)
