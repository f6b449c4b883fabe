"""The hooks of loops and comprehensions.

A loop's first passes are always traced, which records its draws and gives ids to what needs them.
If it can then reach only plain values, it turns to a copy of itself as it was written. At its end,
the values that it made get the lineage of the draws and the other values that they depend on.
"""

from __future__ import annotations

import sys
from collections import ChainMap
from functools import partial
from inspect import CO_OPTIMIZED
from itertools import chain, islice
from types import FrameType, GeneratorType
from typing import Any, Iterable, Iterator, Mapping

from ...lineage import draws, elements, entries, tags
from ...lineage.algebra import BLANK, EMPTY, Lineage, Tag, combine, pending_in, vector
from ...lineage.elements import YieldedValues
from ...recording import places
from ...recording.data_kinds import is_data, kind, length
from ...recording.places import shielded
from . import fast_path
from .fast_path import NotPlainError, Reach, can_iterate, is_plain_tag
from .sites import Site, Thunk
from .slots import NOWHERE, Slot, bind

# A lineage keeps no more strands than this.
_MOST_VECTORS = 16


def _locals(frame: FrameType) -> Any:
    """Before Python 3.13, a function's frame keeps the copy, and with it the values alive."""
    code, kept = frame.f_code, frame.f_locals
    if type(kept) is not dict or not code.co_flags & CO_OPTIMIZED or sys.getrefcount(kept) > 3:
        return kept
    names = (*code.co_varnames, *code.co_cellvars, *code.co_freevars)
    return {name: kept.pop(name) for name in names if name in kept}


def _scope(frame: FrameType) -> Mapping[str, Any]:
    scopes = [_locals(frame)]
    # A comprehension has a frame of its own, and its iterable was made in the one before.
    while ".0" in frame.f_code.co_varnames and frame.f_back:
        frame = frame.f_back
        scopes.append(_locals(frame))
    return ChainMap(*scopes, frame.f_globals, frame.f_builtins)


def _mark(value: Any, lineage: Lineage, start: int = 0) -> None:
    """A list of rows needs no tag, as each row has its own. Those before `start` have it."""
    if lineage == EMPTY or not is_data(value):
        return
    if type(value) is list and value and is_data(value[-1]):
        for row in value[start:]:
            _mark(row, lineage)
        return
    own = tags.get(value)
    tags.put(value, own if own and own.has_rows else vector(length(value), lineage))


class _UntracedPasses:
    """The part of a loop's run that goes as it was written."""

    def __init__(self, site: LoopSite, reach: Reach, frame: FrameType, run: places.Loop) -> None:
        self.site, self._reach = site, reach
        self.rest: Iterator[Any] = iter(())
        self._tags: dict[str, Tag | None] = {}
        self._lengths: dict[int, tuple[Any, int]] = {}
        self._inputs: dict[str, Lineage] = {}
        scope = _scope(frame)
        for name, values in fast_path.PlainValues().names(reach, scope).items():
            value = scope.get(name)
            cell = site.variables.get(name, NOWHERE).read(value)
            inside = combine([_lineage_of(each, run) for each in values])
            # Which elements of a summary a loop takes decides what they have learned.
            is_summary = name not in reach.sources and (inside.lost or inside.pending)
            if is_summary or (cell and not is_plain_tag(cell)):
                raise NotPlainError
            self._tags[name] = cell or tags.get(value)
            self._lengths[id(value)] = value, length(value)
            self._inputs[name] = cell.whole if cell else inside

    def lineage(self, own: Tag | None, names: Iterable[str] | None = None) -> Lineage:
        """That of a value's traced passes, with the draws and steps of some names, or of all."""
        before = own.whole if own else EMPTY
        joined = combine([before, *(self._inputs[name] for name in names or self._inputs)])
        form = "" if before.form == BLANK and joined.draws else before.form
        return joined._replace(form=form, lost=before.lost)

    def __enter__(self) -> None:
        Site.thread.written = self

    def __exit__(self, *_: object) -> None:
        Site.thread.written = None
        frame = sys._getframe(1)
        del self.site.turned[id(frame)]
        self._settle(frame)

    @shielded
    def _settle(self: Any, frame: FrameType) -> None:
        scope = _scope(frame)
        for name, sources in self._reach.sources.items():
            value = scope.get(name)
            lineage = self.lineage(self._tags.get(name), sources)
            if kind(value) != "scalar":
                _, before = self._lengths.get(id(value), (None, 0))
                _mark(value, lineage, before if before < length(value) else 0)
            elif name in self.site.variables:
                tag = None if lineage == EMPTY else vector(1, lineage)
                self.site.variables[name].hold(value, tag)


def _lineage_of(value: Any, run: places.Loop) -> Lineage:
    if kind(value) not in ("generator", "random"):
        tag = tags.get(value)
        return tag.whole if tag else EMPTY
    # A loop's id comes before those of its events. Until a draw is among them, it stays traced.
    event = draws.latest.get(value) or 0
    if not 0 < run.id < event:
        raise NotPlainError
    return Lineage(draws=(event,))


class _LoopRun(places.Loop):
    def __init__(self, site: LoopSite, stream: elements.Stream | None = None) -> None:
        super().__init__()
        self.site, self.stream = site, stream
        self._yielded = site.collector.yielded if site.collector else None
        self.traced = 1 if site.has_turned else places.REPEATS
        """The count of passes after which the loop next tries to turn."""

    def step(self, value: Any) -> Any:
        self.advance(sys._getframe(1))
        pattern = self.site.target
        if self.stream is None:
            if type(value) is int and type(pattern) is Slot:
                pattern.tag = None
                return value
            return bind(pattern, value, None)
        try:
            item = self.stream.next(value)
        except Exception as error:
            places.fault(error)
            item = None
        return bind(pattern, value, item)

    def turn(self, reach: Reach, frame: FrameType) -> _UntracedPasses | None:
        self.traced *= 2
        self.site.has_turned = False
        try:
            written = _UntracedPasses(self.site, reach, frame, self)
            if self._yielded:
                self._yielded.rest = written.lineage(self._yielded.tag())
            else:
                self.site.turned[id(frame)] = written
        except NotPlainError:
            return None
        except Exception as error:
            places.fault(error)
            return None
        self.site.has_turned = True
        return written

    def stretches(self, iterator: Iterator[Any], reach: Reach) -> Iterator[Iterator[Any]]:
        """The loop draws on these itself, so that no frame of the recorder's stands between."""
        written = None
        while written is None:
            yield map(self.step, islice(iterator, self.traced - self.passes))
            if self.passes < self.traced:
                return
            written = self.turn(reach, sys._getframe(1))
        if self.site.collector is None:
            written.rest = iterator
            return
        Site.thread.written = written
        try:
            yield iterator
        finally:
            if Site.thread.written is written:
                Site.thread.written = None


class LoopSite(Site):
    def __init__(self, target: Any = None, collector: ComprehensionSite | None = None) -> None:
        super().__init__(target=target)
        self.collector = collector
        self.body: Reach | None = None
        self.whole: Reach | None = None
        """The reach of the body together with the iterable."""
        self.variables: dict[str, Slot] = {}
        self.has_turned = False
        self.runs: dict[int, _LoopRun] = {}
        self.turned: dict[int, _UntracedPasses] = {}
        """These two go by the identity of the loop's frame."""

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "runs": {}, "turned": {}}

    def loop(self, iterable: Any) -> Thunk:
        stream, reach = None, None
        try:
            stream, tag = elements.stream_of(iterable), tags.get(iterable)
            if stream and tag and self.collector:
                self.collector.yielded.from_record = elements.is_record(iterable, tag)
            if type(iterable) is range:
                reach = self.body
            elif can_iterate(iterable) and (tag is None or is_plain_tag(tag)):
                reach = self.whole
        except Exception as error:
            places.fault(error)
        run = _LoopRun(self, stream)
        if reach is None:
            return partial(map, run.step, iterable)
        return partial(chain.from_iterable, run.stretches(iter(iterable), reach))

    def written(self) -> _UntracedPasses | None:
        """What remains of the loop, if its traced passes ended in a turn."""
        return self.turned.get(id(sys._getframe(1))) if self.turned else None

    def __enter__(self) -> None:
        self.runs[id(sys._getframe(1))] = _LoopRun(self)

    def stays(self) -> bool:
        """Whether a while loop's next pass is traced."""
        frame = sys._getframe(1)
        run = self.runs[id(frame)]
        return not (self.body and run.passes >= run.traced and run.turn(self.body, frame))

    def repeat(self) -> None:
        """Begin a pass of a while loop."""
        frame = sys._getframe(1)
        self.runs[id(frame)].advance(frame)

    def __exit__(self, *_: object) -> None:
        self.runs.pop(id(sys._getframe(1)), None)


class ComprehensionSite(Site):
    """Its operands are a comprehension's element and its tests."""

    yielded = YieldedValues()

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "yielded": YieldedValues()}

    def begin(self) -> YieldedValues:
        self.thread.written = None
        self.yielded = YieldedValues()
        return self.yielded

    def element(self, value: Any) -> Any:
        yielded = self.yielded
        if self.left.tag is not None and self.left.value is value:
            yielded.cells[yielded.count] = self.left.tag
        elif yielded.count < _MOST_VECTORS and id(value) in tags.known:
            yielded.vectors += tags.pieces(value)[:1]
        if self.right is not NOWHERE and type(value) in (str, int):
            # A name or a position that passed a test of some summary was picked by it.
            tests = [slot.tag for slot in self.operands[1:] if slot.tag and not slot.tag.has_rows]
            found = pending_in(column for test in tests for column in test.columns)
            own = yielded.cells.get(yielded.count)
            if found and not (own and own.has_rows):
                yielded.cells[yielded.count] = vector(1, Lineage(pending=found))
        yielded.count += 1
        return value

    def collect(self, yielded: YieldedValues, result: Any) -> Any:
        if isinstance(result, GeneratorType):
            elements.generators.put(result, yielded)
        elif yielded.rest is not None:
            shielded(_mark)(result, yielded.rest)
        elif yielded.cells:
            shielded(elements.collect)(yielded, result)
            if type(result) is dict:
                shielded(entries.filled)(result, map(yielded.cells.get, range(yielded.count)))
        return result
