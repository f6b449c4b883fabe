"""The rows of what a function returns, when a library calls it once for each row or cell."""

from __future__ import annotations

from typing import Any, Callable, Iterable, Mapping, Sequence

from ...lineage import elements, scalar_tags, tags
from ...lineage.algebra import EMPTY, UNKNOWN_ROW, Lineage, Strand, Tag, lost_rows, vector
from ...lineage.elements import Item, YieldedValues
from ...lineage.splicing import concatenate
from ...recording import budget, places
from ...recording.data_kinds import kind, np
from . import views
from .evidence import Evidence
from .flows import Flow
from .patterns import MOST_STRANDS, UNTRACED, Pattern
from .picks import Callee
from .statements import StatementReader
from .summaries import Stretch, Summary

running: dict[int, MappedCalls] = {}
"""Those that are in a traced call, by the identity of their function's code."""


class MappedCalls(YieldedValues):
    """Like a comprehension's passes, each traced call gets its element's tag and gives one back."""

    def __init__(self, callee: Callee, given: Sequence[Any], tables: Sequence[Tag]) -> None:
        """The elements of a frame among the `given` are its rows."""
        super().__init__()
        self._callee, self._given, self._tables = callee, given, tables
        self._streams = list(map(_stream_of, given))
        self._learned = {e for t in (*tables, *self._own_tags()) for e in t.whole.learned}
        self._described = 0
        self.own: Tag | None = None
        """The rows that a result keeps, if it was traced to none."""
        self.gives_scalars = True
        self.last = EMPTY
        self.is_let_go = self._is_lost = False

    def _own_tags(self) -> Iterable[Tag]:
        return filter(None, map(tags.get, self._given))

    def around(self, function: Any, count: int) -> Callable[..., Any]:
        """What the library calls in the function's place, with `count` mapped values."""
        code, source = id(self._callee.function.__code__), self._callee.source

        def handed(*args: Any, **kwargs: Any) -> Any:
            if source.written:
                if not self.is_let_go:  # A loop that draws on these calls has let it go.
                    self._is_lost = True
                result = function(*args, **kwargs)
                self.count += 1
                return result
            places.shielded(self._hand)(args[:count])
            outer, running[code] = running.get(code), self
            try:
                result = function(*args, **kwargs)
            finally:
                running.update({code: outer}) if outer else running.pop(code, None)
                scalar_tags.arguments.pop(code, None)
            places.shielded(self._keep)(args[0], result)
            self.count += 1
            return result

        handed.__name__ = getattr(function, "__name__", "function")
        return handed

    def _hand(self, values: Sequence[Any]) -> None:
        cells, first = {}, len(self._callee.before)
        for position, (stream, value) in enumerate(zip(self._streams, values), first):
            if stream and self.count > self._described:
                stream.skip(self.count - self._described)
            cell = elements.attach(value, stream.next(value)) if stream else None
            cells.update({position: cell} if cell else {})
        self._described = self.count + 1
        scalar_tags.offer(self._callee.function, cells)
        scalar_tags.result = None

    def _keep(self, given: Any, result: Any) -> None:
        if kind(self._given[0]) == "frame":
            tags.put(given, None)  # pandas fills the same object with the next row.
        self.gives_scalars &= kind(result) == "scalar"
        cell = scalar_tags.result if result is not None and not self.is_let_go else None
        self.last = self._traced(cell.whole) if cell and kind(result) == "scalar" else EMPTY
        if self.last.rooted:
            self.cells[self.count] = vector(1, self.last)

    def _traced(self, found: Lineage) -> Lineage:
        """A summary belongs to the row that it was made for, and so does a running total."""
        if found.lost and not found.strands:
            is_summary = found.pending or found.fit
            is_moved = found.lost.predicted or (found.lost.reordered and not is_summary)
            return found._replace(pending=()) if is_moved else EMPTY
        if len(found.strands) >= MOST_STRANDS:
            return EMPTY
        # What one call learns may be a window. The library's adapter tells those from steps.
        learned = tuple(each for each in found.learned if each in self._learned)
        return found._replace(learned=learned, pending=())

    def lost(self, size: int) -> Tag:
        return lost_rows(size, UNTRACED, *self._tables, self.own)

    def read(self, reader: StatementReader) -> Flow:
        counts = [
            len(each) if kind(each) == "frame" else views.count_of(each, 0) for each in self._given
        ]
        items = views.Items(None if None in counts else min(counts), reader.reach)  # type: ignore[type-var]
        given = [items.row_of(e) if kind(e) == "frame" else items.of(e) for e in self._given]
        return self._callee.read(reader, given)

    def describe(self, position: int, value: Any) -> Item:
        """For a loop that takes the results one by one."""
        if kind(value) != "scalar":
            return None
        if position in self.cells:
            return self.cells[position]
        if self.is_let_go and position < self.count - 1:
            budget.switch.end_all()  # All the calls were made before this was asked.
        if self.is_let_go or self._is_lost:
            return self.lost(1)
        for start, part in self.stretches.items():
            if start <= position < start + part.size:
                return part.row(position - start)
        return self.own.row(position) if self.own and position < self.own.size else None

    def tag(self) -> Tag | None:
        if self.is_let_go:
            budget.switch.end_all()
        if not self.gives_scalars:
            return None
        if self._is_lost:
            return self.lost(self.count)
        own = self.own if self.own and self.own.size >= self.count else None
        found = {**self.cells, **self.stretches}
        if not found:
            return own and own.rows(slice(self.count), self.count)
        parts, done = [], 0
        for start, part in [*sorted(found.items()), (self.count, vector(0, EMPTY))]:
            if start > done:
                size = start - done
                parts.append(own.rows(slice(done, start), size) if own else vector(size, EMPTY))
            parts += [part] * bool(part.size)
            done = start + part.size
        return concatenate(parts)._replace(selected=False)


def _stream_of(given: Any) -> elements.Stream | None:
    tag = tags.get(given) if kind(given) == "frame" else None
    if tag is None:
        return elements.stream_of(given)
    return elements.Stream(lambda position, row: elements.element(tag, position, row))


class Returned(Summary):
    is_carried = False

    def __init__(self, calls: MappedCalls, evidence: Evidence) -> None:
        self._calls, self._first = calls, 0
        self._pattern = Pattern(evidence.reach.closed(evidence.reach.result), evidence)
        self._seen = calls.count

    def observe(self, at: int, scope: Mapping[str, Any]) -> None:
        calls = self._calls
        if calls.count > self._seen and calls.gives_scalars:
            self._pattern.observe(calls.last, [calls.count - 1])

    def check(self) -> None:
        self._pattern.check()

    def patterns(self) -> Iterable[Pattern]:
        return [self._pattern]

    def begin(self, scope: Mapping[str, Any]) -> None:
        self._first, self._calls.is_let_go = self._calls.count, True

    def settle(self, stretch: Stretch) -> None:
        calls, first = self._calls, self._first
        calls.is_let_go, size = False, calls.count - first
        if not size:
            return
        made = self._pattern.make(np.arange(first, calls.count), size)
        if self.is_lost:
            unknown = Strand(np.full(size, UNKNOWN_ROW, "int32"))
            made = calls.lost(size).whole._replace(strands=(unknown,))
        if made.rooted:
            calls.stretches[first] = vector(size, made)
