"""Bring the tags of lists, variables and other objects up to date after untraced passes."""

from __future__ import annotations

from array import array
from itertools import chain
from typing import Any, Iterable, Iterator, Mapping, NamedTuple, Sequence

from ...lineage import entries, tags
from ...lineage.algebra import (
    BLANK,
    EMPTY,
    UNKNOWN_ROW,
    Lineage,
    Strand,
    Tag,
    combine,
    lose,
    lost_rows,
    names_of,
    same_rows,
    vector,
)
from ...lineage.pandas_labels import column_positions
from ...lineage.splicing import concatenate
from ...modelling import models
from ...recording.data_kinds import KINDS, PANDAS, is_data, kind, length, np, width
from ..slots import Slot
from . import marks
from .evidence import Evidence
from .flows import Flow, either
from .marks import TracingNeededError
from .patterns import UNTRACED, Pattern
from .reach import Change
from .shapes import Shape

_MOST_TAGGED_SINGLY = 500
_SAMPLED = 16
_DEEPEST = 3


class Stretch(NamedTuple):
    """Some untraced passes, counted from 0."""

    first: int
    end: int
    is_complete: bool
    """Its last pass ran to its end."""
    scope: Mapping[str, Any]


class Summary:
    is_lost = False
    """Untraced passes will lose its rows, or its model."""
    is_carried = True
    """Later passes use it, and do not make it afresh."""
    is_always_made = False
    """Any traced pass gives it its true tag again."""
    is_final = False
    """No traced pass may follow its untraced ones."""
    value: Any = None
    """The object that it sums up, unless it is a variable."""

    def observe(self, at: int, scope: Mapping[str, Any]) -> None:
        """A watched pass has ended."""

    def check(self) -> None:
        """Raise if the passes must stay traced."""

    def patterns(self) -> Iterable[Pattern]:
        return ()

    def begin(self, scope: Mapping[str, Any]) -> None:
        """Untraced passes are about to run."""

    def settle(self, stretch: Stretch) -> None:
        raise NotImplementedError


def flow_of(changes: Sequence[Change], evidence: Evidence) -> Flow:
    return evidence.reach.closed(either([each.flow for each in changes]))


def without_rows(found: Iterable[Tag], more: Lineage) -> Lineage:
    """What a value without rows has gathered so far, with what its other branches bring."""
    wholes = [tag.whole._replace(strands=()) for tag in found]
    forms = {each.form for each in wholes}
    form = forms.pop() if len(forms) == 1 else ""
    made = combine([EMPTY, *wholes, more])
    return made._replace(form="" if form == BLANK and made.draws else form)


class GrownList(Summary):
    def __init__(self, items: list[Any], changes: Sequence[Change], evidence: Evidence) -> None:
        self.value = self.items = items
        self._evidence, self._size = evidence, len(items)
        self._flow = flow_of(changes, evidence)
        self.cells, self.shape = Pattern(self._flow, evidence), Shape(self._flow, evidence, True)
        self._is_regular = len(changes) == 1 and changes[0].is_certain
        self._has_scalars = self._has_objects = False
        self.lengths: Any = None
        """Its length as each untraced pass begins, where that is needed."""

    def observe(self, at: int, scope: Mapping[str, Any]) -> None:
        added, self._size = self.items[self._size :], len(self.items)
        self._is_regular = self._is_regular and len(added) == 1
        objects = [each for each in added[:_SAMPLED] if kind(each) != "scalar"]
        for each in objects:
            self._has_objects = True
            self.shape.observe(each, at)
        if added and not objects:
            self._has_scalars = True
            self.observe_cells(at, len(added))

    def observe_cells(self, at: int, count: int) -> None:
        entry = tags.known.get(id(self.items))
        for piece in chain(reversed(entry.appended), [entry.tag]) if entry else ():
            if piece.has_rows and piece.across:
                raise TracingNeededError("a row that grows")
            if piece.has_rows and piece.size > count:
                piece = piece.take(np.arange(piece.size - count, piece.size))
            self.cells.observe(piece.whole, [at] * piece.size if piece.has_rows else ())
            count -= piece.size
            if count <= 0:
                return

    def patterns(self) -> Iterator[Pattern]:
        yield from self.shape.patterns()
        yield from [self.cells] if self._has_scalars or not self._has_objects else ()

    def check(self) -> None:
        self.cells.check()
        self.shape.check()
        if self._has_scalars and self._has_objects and self.has_rows:
            raise TracingNeededError("a list of rows and of single values")

    @property
    def has_rows(self) -> bool:
        return self.cells.has_rows or self.shape.has_rows

    def begin(self, scope: Mapping[str, Any]) -> None:
        self._size = len(self.items)
        self.lengths = array("q") if self.has_rows and not self._is_regular else None

    def _passes(self, stretch: Stretch, count: int) -> Any:
        if self.lengths is None:
            return stretch.first + np.arange(count)
        counts = np.diff(np.append(np.frombuffer(self.lengths, "int64"), len(self.items)))
        return stretch.first + np.repeat(np.arange(len(counts)), counts)

    def settle(self, stretch: Stretch) -> None:
        count = len(self.items) - self._size
        if count:
            self.tag_added(self._passes(stretch, count) if self.has_rows else None)
        self._size = len(self.items)

    def tag_added(self, passes: Any) -> None:
        items, before = self.items, self._size
        count, pieces = len(items) - before, tags.pieces(items)
        is_long = count > tags.MOST_APART
        if kind(items[-1]) != "scalar" and not self._has_scalars:
            are_records = self.shape.has_rows and self.shape.is_record and not self.shape.members
            if are_records and (count > _MOST_TAGGED_SINGLY or tags.is_table_of_records(items)):
                return self._tag_records(passes)
            if self.shape.has_rows or not is_long:
                self.shape.put(items[before:], [None] * count if passes is None else passes)
                return tags.append(items, before, None)
            made = self.shape.table(None, count).whole
        else:
            made = self.cells.make(passes, count)
        if made.strands or any(piece.has_rows for piece in pieces):
            return tags.append(items, before, vector(count, made))
        made = without_rows(pieces[:1] + pieces[-_SAMPLED:], made)
        return tags.put(items, None if made == EMPTY else vector(len(items), made))

    def _tag_records(self, passes: Any) -> None:
        items, before = self.items, self._size
        made = self.shape.table(passes, len(passes))
        fields = tuple if kind(items[-1]) == "dict" else len
        # The list has grown unseen, so a check would take its rows for lost.
        pieces = tags.pieces(items)
        earlier = concatenate(pieces) if pieces else tags.get_nested(items[:before])
        if earlier is None or earlier.size != before or earlier.across:
            earlier = lost_rows(before, UNTRACED) if earlier else vector(before, EMPTY)
        is_even = len(set(map(type, items))) == 1 and len(set(map(fields, items))) == 1
        table = concatenate([earlier, made])
        tags.put_records(items, table if is_even else table.blended())


class ChangedRecords(GrownList):
    """A list of records, each of which its own pass changes."""

    is_final = True

    def observe(self, at: int, scope: Mapping[str, Any]) -> None:
        self._has_objects = True
        self.shape.observe(self.items[at], at)

    def check(self) -> None:
        super().check()
        if not (self.shape.is_record and self.shape.has_rows) or self.shape.members:
            raise TracingNeededError("records that are no rows")

    def begin(self, scope: Mapping[str, Any]) -> None:
        """The list keeps its length."""

    def settle(self, stretch: Stretch) -> None:
        items, self._size = self.items, stretch.first
        if stretch.end < len(items):
            return lose_rows(items, tags.get(items[0]))
        # Other lists may hold the records that have tags of their own.
        were_apart = not tags.is_table_of_records(items)
        tags.put(items, None)
        self._tag_records(np.arange(stretch.first, len(items)))
        for record in items[stretch.first :] if were_apart else items:
            tags.put(record, None)
        return tags.part_records(items) if were_apart else None


class Variable(Summary):
    """One that the passes assign: in the loop's own scope, as a global or as an attribute."""

    def __init__(
        self, name: str, space: Any, slot: Slot, flow: Flow, evidence: Evidence, is_carried: bool
    ):
        self.name, self._space, self._slot = name, space, slot
        self._shape = Shape(evidence.reach.closed(flow), evidence, is_carried)
        self.is_carried, self._is_total = is_carried, name in evidence.reach.totals
        self._before: Any = None
        self._is_steady = not flow.reads

    def held(self, scope: Mapping[str, Any]) -> Any:
        return (scope if self._space is None else self._space).get(self.name)

    def observe(self, at: int, scope: Mapping[str, Any]) -> None:
        value, shape = self.held(scope), self._shape
        if not self.is_lost or (self.is_carried and kind(value) in PANDAS):
            shape.observe(value, at, self._slot.read(value))

    def check(self) -> None:
        shape = self._shape
        if shape.is_located and not shape.objection:
            shape.check()
        is_vague = not shape.is_located and any(each.is_vague for each in shape.patterns())
        is_predicted = any(each.is_predicted for each in shape.patterns())
        self.is_lost = bool(shape.objection) or is_vague or is_predicted

    def begin(self, scope: Mapping[str, Any]) -> None:
        value = self.held(scope)
        self._before = id(value), self._slot.read(value) or tags.get(value)

    def _lost_cell(self, before: Tag | None) -> Tag:
        """A total is lost as any sum is. Any other number may be the value of a single row."""
        made = lost_rows(1, UNTRACED, before)
        if self._is_total or not (before and before.has_rows) or before.whole.predicted:
            return made
        strand = Strand(np.full(1, UNKNOWN_ROW, "int32"), names_of(before.whole))
        return vector(1, made.whole._replace(strands=(strand,)))

    def settle(self, stretch: Stretch) -> None:
        value, (identity, before) = self.held(stretch.scope), self._before
        is_known = stretch.is_complete or self._is_steady or self._shape.is_located
        is_lost = self.is_lost or (self._shape.has_rows and not is_known)
        at = max(stretch.end - 1, 0)
        if kind(value) == "scalar":
            made = self._lost_cell(before) if is_lost else self._shape.tag(value, at)
            self._slot.hold(value, made)
        elif id(value) in tags.known and (id(value) != identity or not tags.has_changed(value)):
            return
        elif is_lost:
            tags.put(value, lost_rows(length(value), UNTRACED, before)) if is_data(value) else None
        else:
            tags.put(value, None)
            self._shape.put([value], [at])
            tags.edited(value) if id(value) == identity else None


class ChangedObject(Summary):
    """Any other change in place. Rows keep their ids only where new values replace old ones."""

    def __init__(self, value: Any, changes: Sequence[Change], evidence: Evidence) -> None:
        self.value, self._evidence = value, evidence
        self._flow = flow_of(changes, evidence)
        self._members = Shape(self._flow._replace(reads=frozenset(), sure=None), evidence)
        self._is_inside = any(each.how == "inside" for each in changes)
        self._is_update = all(each.how == "update" for each in changes)
        self.is_always_made = any(each.is_certain for each in changes)
        self._labels = {each.column for each in changes}
        """The columns that it replaces, if it changes a table in no other way."""
        if not (self._is_update and kind(value) == "frame") or None in self._labels:
            self._labels = set()
        elif all(each.is_certain for each in changes):
            self.is_carried = False
        self._tag = tags.get(value)
        self._gathered: dict[int, Tag] = {}
        self._sizes: dict[int, int] = {}

    def observe(self, at: int, scope: Mapping[str, Any]) -> None:
        before, self._tag = self._tag, tags.get(self.value)
        if id(self.value) in models.known:
            self.is_lost, self.is_carried = True, False
        elif self._tag and self._tag.has_rows and kind(self.value) != "dict":
            is_picked = any(each.key is not None for each in self._flow.lookups)
            self.is_lost |= is_picked or not (self._is_update and _same_rows(before, self._tag))
        elif self._tag and self._tag.whole.predicted and kind(self.value) == "dict":
            raise TracingNeededError("predictions in a dict")

    def check(self) -> None:
        inner = inside(self.value)
        for each in inner[:_SAMPLED] + inner[-_SAMPLED:]:
            tag = tags.get(each)
            if not (tag and tag.has_rows):
                self._members.observe(each, 0)
            elif self._flow.sure is not None or self._flow.lookups:
                if tag.whole.predicted:
                    raise TracingNeededError("predictions in a container of containers")
                # Values that are gathered by group are summed up next, and lose their rows anyway.
                is_gathered = kind(each) == "list" and not tag.across
                if marks.may_hold_out or not is_gathered:
                    is_table = tag.across or len(tag.columns) > 1
                    self._evidence.accept_loss("rows in a container of containers", is_table)
                self._gathered[id(each)] = tag
        self._members.check()
        if self._members.has_rows and (self._flow.sure is not None or self._flow.lookups):
            self._evidence.accept_loss("rows in a container of containers", is_table=True)
            self.is_lost = True

    def begin(self, scope: Mapping[str, Any]) -> None:
        self._tag = tags.get(self.value)
        self._sizes = {id(each): length(each) for each in inside(self.value)}

    def settle(self, stretch: Stretch) -> None:
        value, tag = self.value, self._tag
        more = self._evidence.behind(self._flow)
        if id(value) in models.known:
            models.table.drop(value)
        elif self.is_lost and tag and self._labels and len(tag.columns) == width(value):
            at = map(column_positions(value).__getitem__, self._labels)
            tags.put(value, tag.replacing({j: lose(UNTRACED, [tag.at([j])], True) for j in at}))
        elif self.is_lost:
            return lose_rows(value, tag)
        elif tag and tag.has_rows and kind(value) != "dict":
            tags.put(value, tag.drawn(more.draws))
            tags.edited(value)
        elif tag and tag.has_rows:
            tags.put(value, lost_rows(1, "a dict", tag))
        elif (made := without_rows([tag] if tag else [], more)) != EMPTY:
            tags.put(value, vector(length(value), made)) if tag or is_data(value) else None
            tags.edited(value)
        entries.forget(value)
        return self._settle_inner()

    def _may_have_changed(self, member: Any) -> bool:
        """Only a list that has grown is sure to show it."""
        if id(member) not in tags.known or tags.has_changed(member):
            return True
        return bool(self._gathered) and (kind(member) != "list" or tags.pieces(member)[0].across)

    def _settle_inner(self) -> None:
        inner = inside(self.value)
        changed = [each for each in inner if self._sizes.get(id(each)) != length(each)]
        if self._is_inside:
            changed = [each for each in inner if self._may_have_changed(each)]
        for each in changed:
            tags.put(each, None) if id(each) in self._sizes else None
        if not self._gathered:
            self._members.put(changed, [None] * len(changed))
            return
        lost = lost_rows(1, UNTRACED, *self._gathered.values())
        for each in changed:
            tags.put(each, lost._replace(size=length(each)))


def _same_rows(one: Tag | None, other: Tag) -> bool:
    old, new = one.whole.strands if one else (), other.whole.strands
    return len(old) == len(new) and all(same_rows(a.rows, b.rows) for a, b in zip(old, new))


class LostObject(Summary):
    """Stands in for a summary that the passes have proved wrong."""

    is_lost = True

    def __init__(self, value: Any) -> None:
        self.value = value

    def settle(self, stretch: Stretch) -> None:
        lose_rows(self.value, *tags.pieces(self.value)[:1])


def lose_rows(value: Any, *earlier: Tag | None) -> None:
    """Mark an object as lost, with all that it holds, lest any of it be taken for new data."""
    lost, waiting = lost_rows(1, UNTRACED, *earlier), [value]
    tags.moved(value, UNTRACED)
    for _ in range(_DEEPEST):
        for each in waiting:
            tags.put(each, lost._replace(size=length(each)))
            entries.forget(each)
        waiting = [member for each in waiting for member in inside(each)]


def inside(value: Any) -> list[Any]:
    found = value.values() if kind(value) == "dict" else value if kind(value) == "list" else ()
    return [each for each in found if KINDS[type(each)] != "scalar"]
