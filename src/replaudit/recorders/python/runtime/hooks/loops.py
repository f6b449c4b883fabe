"""The hooks of loops and comprehensions, which go by stretches of traced and untraced passes."""

from __future__ import annotations

import ast
import sys
from functools import partial
from itertools import chain, repeat
from operator import length_hint, not_
from types import GeneratorType
from typing import Any, Iterator, Mapping

from ...lineage import elements, entries, tags
from ...lineage.algebra import Lineage, pending_in, vector
from ...lineage.elements import YieldedValues
from ...recording import budget, places
from ...recording.data_kinds import kind, length
from ...recording.places import shielded
from ..letting_go import liveness, marks, views
from ..letting_go.collected import Collected
from ..letting_go.flows import Flow
from ..letting_go.reach import Member, Reach
from ..letting_go.runs import ENDLESS_PASSES, Run
from ..letting_go.statements import StatementReader, read_pass
from ..letting_go.watching import Watch, is_only_thread
from ..slots import NOWHERE, Slot, bind
from .sites import Site, Thunk

# A lineage keeps no more strands than this.
_MOST_VECTORS = 16


class _LoopRun(Run):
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

    def item(self, reader: StatementReader, total: int | None) -> Flow:
        return views.Items(total, reader.reach).of(self.iterable)

    def read(self, scope: Mapping[str, Any], total: int | None) -> Reach:
        node = self.site.written_as
        steps = {n: s for n, s in marks.counters_in(node).items() if type(scope.get(n)) is int}
        # A counter can pick no more rows than the longest table has.
        count = total or self.passes + max(map(length, tags.tagged()), default=0) + 2

        def read(reader: StatementReader) -> None:
            reader.at = reader.at._replace(line=node.lineno)
            for name, step in steps.items():
                made = views.counted(scope[name] - step * self.passes, step, count)
                reader.scope.flows[name] = made._replace(carried=frozenset([Member(0, name)]))
            if isinstance(node, ast.For):
                reader.assign(node.target, self.item(reader, total))
            else:
                reader.at = reader.at._replace(test=reader.read(node.test)._replace(sure=None))
            reader.body(node.body)

        parts: Any = [node.target if isinstance(node, ast.For) else node.test, *node.body]
        whole = ast.Module(parts, [])
        # `+=` changes a list or an array in place, and its variable stays as it is.
        kept = {name for name in marks.only_added_to(whole) if kind(scope.get(name)) in _MUTABLE}
        reach = read_pass(marks.assigned_in([whole]) - kept, scope, self.since, read)
        reach.totals = {marks.added_to(each)[0] for each in ast.walk(whole)}
        if not total and (reach.tracks.rows or any(each.rows for each in reach.changes)):
            reach.horizon = count
        return reach


_MUTABLE = ("list", "array", "series", "frame")


class _ComprehensionRun(_LoopRun):
    collected: Collected | None = None

    def read(self, scope: Mapping[str, Any], total: int | None) -> Reach:
        if not is_only_thread():
            raise marks.TracingNeededError("other threads")
        node = self.site.written_as
        return read_pass(
            set(), scope, self.since, lambda r: r.element_of(node, self.item(r, total))
        )

    def watched(self, reach: Reach) -> Watch:
        watch, node = Watch(reach, {}, None), self.site.written_as
        is_even = len(node.generators) == 1 and not node.generators[0].ifs
        self.collected = Collected(self.yielded, watch.evidence, type(node), is_even)
        watch.summaries.append(self.collected)
        self.yielded.watcher = self.collected
        return watch

    def can_resume(self, watch: Watch) -> bool:
        """Its variables end with it, so only fits and scores are worth checking."""
        return watch.evidence.scores and super().can_resume(watch)

    def stretches(self, yielded: YieldedValues) -> Iterator[Iterator[Any]]:
        """The comprehension draws on these itself, so no frame of the recorder's stands between."""
        self.yielded = yielded
        try:
            while self.next_stretch(sys._getframe(1)):
                if self.is_untraced:
                    yield self._untraced_items()
                    self._stop_writing()
                else:
                    yield map(self.step, self.taken())
        finally:
            self._leave()

    def _untraced_items(self) -> Iterator[Any]:
        found, site, collected = self.taken(), self.site, self.collected
        assert collected is not None
        collected.end, site.counter = self.end, None
        if collected.kept is not None:
            noted = map(collected.kept.append, map(length_hint, repeat(self.ticks)))
            site.counter = map(not_, noted).__next__
        site.written = True
        budget.switch.endings.append(self._leave)
        return found

    def _stop_writing(self) -> None:
        self.site.written = False
        if self._leave in budget.switch.endings:
            budget.switch.endings.remove(self._leave)

    def _leave(self) -> None:
        """An exception or a short cut may have ended it."""
        if not self.is_over:
            if self.is_untraced:
                self._stop_writing()
            self.end_stretch(places.study_frame(), False)
            self.close()


class LoopSite(Site):
    takes_whole_rows = False
    """It is a comprehension's only loop, so a row that it goes through stays one."""

    def __init__(self, target: Any = None, collector: ComprehensionSite | None = None) -> None:
        super().__init__(target=target)
        self.collector = collector
        self.written_as: Any = None
        """The loop's own syntax tree, if it has a copy that runs as it was written."""
        self.scope: Any = None
        self.variables: dict[str, Slot] = {}
        self.was_let_go, self.refusals = False, 0
        self.runs: dict[int, _LoopRun] = {}
        """By the identity of the loop's frame."""
        self.written, self.counter = False, None  # type: bool, Any
        """These two are a comprehension's, while it is let go."""
        self._read_after: tuple[set[str], bool] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "runs": {}, "written": False, "counter": None}

    def needed(self, reach: Reach) -> set[str]:
        self._read_after = self._read_after or liveness.read_after(self.written_as, self.scope)
        names, is_inner = self._read_after
        return names | {getattr(each, "name", "") for each in reach.taken_over if is_inner}

    def loop(self, iterable: Any) -> Thunk:
        stream = None
        try:
            stream, tag = elements.stream_of(iterable), tags.get(iterable)
            if stream and tag and self.collector and self.takes_whole_rows:
                self.collector.yielded.from_record = elements.is_record(iterable, tag)
        except Exception as error:
            places.fault(error)
        if self.written_as is None:
            return partial(map, _LoopRun(self, stream).step, iterable)
        if self.collector is None:
            return map(
                partial(self._begun, _LoopRun(self, stream), iterable), map(iter, [iterable])
            ).__next__
        start = partial(self._collecting, _ComprehensionRun(self, stream), iterable)
        return map(start, map(iter, [iterable])).__next__

    def _begun(self, run: _LoopRun, iterable: Any, iterator: Iterator[Any]) -> LoopSite:
        self.runs[id(sys._getframe(1))] = run
        run.iterable, run.iterator = iterable, iterator
        return self

    def _collecting(self, run: _ComprehensionRun, iterable: Any, iterator: Iterator[Any]) -> Any:
        run.iterable, run.iterator = iterable, iterator
        assert self.collector is not None
        return chain.from_iterable(run.stretches(self.collector.yielded))

    def __enter__(self) -> None:
        key = id(sys._getframe(1))
        if self.target is None:
            self.runs[key] = _LoopRun(self)
            self.runs[key].iterable = ENDLESS_PASSES

    def __exit__(self, *_: object) -> None:
        frame = sys._getframe(1)
        run = self.runs.pop(id(frame), None)
        if run and not run.is_over:
            run.end_stretch(frame, False)
            run.close()

    def has_stretch(self) -> bool:
        frame = sys._getframe(1)
        if self.runs[id(frame)].next_stretch(frame):
            return True
        del self.runs[id(frame)]
        return False

    def is_let_go(self) -> bool:
        return self.runs[id(sys._getframe(1))].is_untraced

    def stretch(self) -> Iterator[Any]:
        run = self.runs[id(sys._getframe(1))]
        return run.taken() if run.is_untraced else map(run.step, run.taken())

    def stays(self) -> bool:
        """Whether a while loop's traced stretch goes on."""
        run = self.runs[id(sys._getframe(1))]
        return run.passes < run.end

    def stop(self) -> None:
        """The test of a while loop has failed in an untraced stretch."""
        self.runs[id(sys._getframe(1))].stop()

    def on_pass(self) -> None:
        """Begin a traced pass of a while loop."""
        frame = sys._getframe(1)
        self.runs[id(frame)].advance(frame)


class ComprehensionSite(Site):
    """Its operands are a comprehension's element and its tests."""

    yielded = YieldedValues()

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "yielded": YieldedValues()}

    def begin(self) -> YieldedValues:
        if budget.switch.endings:
            budget.switch.end_all()
        self.yielded = YieldedValues()
        return self.yielded

    @places.passing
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
        if yielded.watcher:
            shielded(yielded.watcher.add)(value, yielded.cells.get(yielded.count))
        yielded.count += 1
        return value

    @places.passing
    def collect(self, yielded: YieldedValues, result: Any) -> Any:
        if isinstance(result, GeneratorType):
            elements.generators.put(result, yielded)
            return result
        if yielded.cells or yielded.stretches:
            shielded(elements.collect)(yielded, result)
            if type(result) is dict and not yielded.stretches:
                shielded(entries.filled)(result, map(yielded.cells.get, range(yielded.count)))
        if yielded.watcher:
            shielded(yielded.watcher.tag_objects)(result)
            yielded.watcher = None
        return result
