"""Bring the tags of lists, variables and other objects up to date after untraced passes."""

from __future__ import annotations

import sys
from array import array
from itertools import chain
from typing import Any, Iterable, Iterator, Mapping, NamedTuple, Sequence

from ...lineage import entries, tags
from ...lineage.algebra import BLANK, EMPTY, Lineage, Tag, combine, lost_rows, same_rows, vector
from ...lineage.splicing import concatenate
from ...modelling import models
from ...recording.data_kinds import KINDS, is_data, kind, length, np
from ..slots import Slot
from .evidence import Evidence
from .flows import Flow, either
from .marks import TracingNeededError
from .patterns import Pattern, Shape
from .reach import Change

UNTRACED = "the passes that were not traced"
_MOST_TAGGED_SINGLY = 5000
_SAMPLED = 16


class Stretch(NamedTuple):
    """Some untraced passes, counted from 0. Their end is not known in every kind of loop."""

    first: int
    end: int | None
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
        self.items, self._evidence, self._size = items, evidence, len(items)
        self._flow = flow_of(changes, evidence)
        self.cells, self.shape = Pattern(self._flow, evidence), Shape(self._flow, evidence)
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
        is_long = count > _MOST_TAGGED_SINGLY
        if kind(items[-1]) != "scalar" and not self._has_scalars:
            are_records = self.shape.has_rows and self.shape.is_record and not self.shape.members
            if are_records and (is_long or tags.is_table_of_records(items)):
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
        earlier = tags.get(items) if id(items) in tags.known else tags.get_nested(items[:before])
        if earlier is None or earlier.size != before or earlier.across:
            earlier = lost_rows(before, UNTRACED) if earlier else vector(before, EMPTY)
        is_even = len(set(map(type, items))) == 1 and len(set(map(fields, items))) == 1
        table = concatenate([earlier, made])
        tags.put_records(items, table if is_even else table.blended())


class Variable(Summary):
    """One that the passes assign: in the loop's own scope, as a global or as an attribute."""

    def __init__(self, name: str, space: Any, slot: Slot, flow: Flow, evidence: Evidence):
        self.name, self._space, self._slot = name, space, slot
        self._shape = Shape(evidence.reach.closed(flow), evidence)
        self._before: Any = None
        self._is_steady = not flow.reads

    def value(self, scope: Mapping[str, Any]) -> Any:
        return (scope if self._space is None else self._space).get(self.name)

    def observe(self, at: int, scope: Mapping[str, Any]) -> None:
        value = self.value(scope)
        if not self.is_lost:
            self._shape.observe(value, at, self._slot.read(value))
            self.is_lost = bool(self._shape.objection) or any(
                each.is_vague or each.is_predicted for each in self._shape.patterns()
            )

    def begin(self, scope: Mapping[str, Any]) -> None:
        value = self.value(scope)
        self._before = id(value), self._slot.read(value) or tags.get(value)

    def settle(self, stretch: Stretch) -> None:
        value, (identity, before) = self.value(stretch.scope), self._before
        is_known = stretch.end is not None and stretch.is_complete
        is_lost = self.is_lost or (self._shape.has_rows and not (is_known or self._is_steady))
        at = stretch.end - 1 if stretch.end else 0
        if kind(value) == "scalar":
            made = lost_rows(1, UNTRACED, before) if is_lost else self._shape.tag(value, at)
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
        self._tag = tags.get(value)
        self._gathered: dict[int, Tag] = {}
        self._sizes: dict[int, int] = {}

    def _inner(self) -> list[Any]:
        value = self.value
        found = value.values() if kind(value) == "dict" else value if kind(value) == "list" else ()
        return [each for each in found if KINDS[type(each)] != "scalar"]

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
        inner = self._inner()
        for each in inner[:_SAMPLED] + inner[-_SAMPLED:]:
            tag = tags.get(each)
            if not (tag and tag.has_rows):
                self._members.observe(each, 0)
            elif self._flow.sure is not None or self._flow.lookups:
                if tag.whole.predicted or kind(each) != "list" or tag.across or _may_hold_out():
                    raise TracingNeededError("rows in a container of containers")
                self._gathered[id(each)] = tag
        self._members.check()
        if self._members.has_rows and (self._flow.sure is not None or self._flow.lookups):
            raise TracingNeededError("rows in a container of containers")

    def begin(self, scope: Mapping[str, Any]) -> None:
        self._tag = tags.get(self.value)
        self._sizes = {id(each): length(each) for each in self._inner()}

    def settle(self, stretch: Stretch) -> None:
        value, tag = self.value, self._tag
        more = self._evidence.behind(self._flow)
        if id(value) in models.known:
            models.table.drop(value)
        elif self.is_lost:
            tags.moved(value, UNTRACED)
            tags.put(value, lost_rows(length(value), UNTRACED, tag))
        elif tag and tag.has_rows and kind(value) != "dict":
            tags.put(value, tag.drawn(more.draws))
            tags.edited(value)
        elif tag and tag.has_rows:
            tags.put(value, lost_rows(1, "a dict", tag))
        elif (made := without_rows([tag] if tag else [], more)) != EMPTY:
            tags.put(value, vector(length(value), made)) if tag or is_data(value) else None
            tags.edited(value)
        entries.forget(value)
        self._settle_inner()

    def _settle_inner(self) -> None:
        inner = self._inner()
        changed = [each for each in inner if self._sizes.get(id(each)) != length(each)]
        if self._is_inside:
            changed = [
                each for each in inner if id(each) not in tags.known or tags.has_changed(each)
            ]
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


def _may_hold_out() -> bool:
    """What a study gathers by group may encode its outcome, which matters once it predicts."""
    return "sklearn" in sys.modules or bool(models.last_predict)
