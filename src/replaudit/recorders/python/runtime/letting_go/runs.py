"""One run of a loop, as stretches of traced and of untraced passes.

The first passes are traced. Once the budget is spent, the loop's code is read and some more passes
are watched. If a summary can then stand for the rest, only a few checks and the last are traced.
"""

from __future__ import annotations

from contextlib import suppress
from itertools import compress, islice, repeat
from operator import length_hint, not_
from time import perf_counter
from types import FrameType
from typing import Any, Iterator, Mapping

from ...blinding import pins
from ...lineage import elements
from ...recording import budget, places
from ...recording.budget import account
from ..syntax import scope_of
from . import marks, views
from .marks import LossError, TracingNeededError
from .reach import Reach
from .summaries import GrownList, Stretch
from .watching import COMPUTING_PASSES, Watch

_LONGEST_UNTIMED = 32
_CHECKS = 3
_ENDLESS = 2**62
ENDLESS_PASSES = range(_ENDLESS)
"""What a while loop goes through."""
# A loop that was let go before needs fewer passes to show that it still does the same.
_PASSES_AGAIN = 4
_WORTH_READING_SECONDS, _TELLING_SECONDS = 0.01, 0.05


class Run(places.Loop):
    def __init__(self, site: Any, stream: elements.Stream | None = None) -> None:
        super().__init__()
        self.site, self.stream, self.since = site, stream, marks.tick()
        self.iterable: Any = None
        self.iterator: Iterator[Any] = iter(())
        self.is_untraced = self.is_over = False
        self.watch: Watch | None = None
        self._first = self.end = 0
        """The present stretch's passes, from 0."""
        self._total: int | None = None
        self._reading, self._began = account.reading(), perf_counter()
        self._cost, self._untraced, self._retry = 0.0, 0, 0
        self._is_scoring = self._is_counted = False
        self.ticks: Iterator[Any] = iter(())
        """It has one element left for each pass that the untraced stretch has yet to begin."""

    def read(self, scope: Mapping[str, Any], total: int | None) -> Reach:
        raise NotImplementedError

    def next_stretch(self, frame: FrameType) -> bool:
        """End the present stretch, and say whether there is another."""
        was_traced = not self.is_untraced
        self.end_stretch(frame, True)
        if self.passes < self.end:
            self.close()
            return False
        self._first = self.passes
        if self.passes and was_traced and (self.watch or account.is_spent(self._to_come())):
            self._consider(frame)
        if not self.is_untraced:
            is_timed = self.watch or not self.passes
            self.end = self.passes + (1 if is_timed else min(self.passes, _LONGEST_UNTIMED))
        self._reading = account.reading()
        return True

    def end_stretch(self, frame: FrameType, is_complete: bool) -> None:
        if not self.is_untraced:
            self._cost += account.charge(self._reading, self.passes - self._first)
            return
        self.is_untraced = False
        self.passes = self.end - length_hint(self.ticks)
        self._untraced += self.passes - self._first
        self._settle(frame, is_complete)
        self._first, self._reading = self.passes, account.reading()

    @places.shielded
    def _settle(self: Any, frame: FrameType, is_complete: bool) -> None:
        self.watch.settle(Stretch(self._first, self.passes, is_complete, scope_of(frame)))
        if self.stream:
            self.stream.skip(self.passes - self._first)

    def stop(self: Any) -> None:
        """End an untraced stretch before the pass that it has just begun."""
        ticks, self.ticks = self.ticks, repeat(True, length_hint(self.ticks) + 1)
        ticks.__setstate__(_ENDLESS)

    def close(self) -> None:
        self._stop_watching()
        self.frame, self.is_over = 0, True
        if self._untraced and self._is_scoring and self.id:
            traced, self._untraced = self.passes - self._untraced, 0
            places.record("untraced", loop=self.id, total=self.passes, traced=traced)

    def _stop_watching(self) -> None:
        if self.watch:
            self.watch.close()
        self.watch = None

    def _consider(self, frame: FrameType) -> None:
        try:
            if self.watch and self.watch.is_outdated(self.passes):
                self._stop_watching()
            if self.watch:
                self._observe(self.watch, scope_of(frame))
            elif self.passes >= self._retry and not budget.IS_ENDLESS:
                self._start(frame)
        except Exception as error:
            # Whatever goes wrong here, to stay traced is right.
            marks.note_objection(error)
            self._stop_watching()
            is_soon = isinstance(error, LossError) or self.passes < COMPUTING_PASSES
            wait = max((2 if is_soon else 8) * self.passes, COMPUTING_PASSES)
            self._retry = _ENDLESS if self._is_scoring else wait
            self.site.refusals += 1
            self.site.was_let_go = False

    def _start(self, frame: FrameType) -> None:
        if pins.PLAN and self.stream and not self.stream.can_skip:
            raise TracingNeededError("rows that a blind rerun shuffles as they are read")
        self._count()
        self._retry = self.passes + 1
        left = self.passes if self._total is None else self._total - self.passes
        least = _PASSES_AGAIN if self.site.was_let_go else COMPUTING_PASSES
        if self._total is not None and self._total <= least + 2:
            self._retry = _ENDLESS
            return
        worth = _WORTH_READING_SECONDS * 2 ** min(self.site.refusals, 8)
        if not budget.IS_NIL and left * self._cost / self.passes < worth:
            return
        scope = scope_of(frame)
        self.watch = self.watched(self.read(scope, self._total))

    def _count(self) -> None:
        if not self._is_counted and self.iterable is not ENDLESS_PASSES:
            self._is_counted = True
            with suppress(Exception):
                self._total = views.count_of(self.iterable, self.passes)

    def _to_come(self) -> float:
        """What tracing the other passes would cost, once the first have shown that."""
        if self._cost < _TELLING_SECONDS or self.passes < COMPUTING_PASSES:
            return 0.0
        self._count()
        return self._cost * ((self._total or self.passes) - self.passes) / self.passes

    def watched(self, reach: Reach) -> Watch:
        return Watch(reach, self.site.variables, self.site.needed(reach))

    def _observe(self, watch: Watch, scope: Mapping[str, Any]) -> None:
        watch.observe(self.passes - 1, scope)
        self._is_scoring = self._is_scoring or watch.evidence.scores
        watch.add_totals(self.tallies, scope)
        watch.evidence.weigh(self._cost, self._stake())
        is_again = self.site.was_let_go and not self._is_scoring
        if self.passes < (_PASSES_AGAIN if is_again else watch.least_passes):
            return
        if self._total is not None and self.passes + 1 >= self._total:
            return
        ends_traced = self.can_resume(watch) and self._total is not None
        if watch.is_due(is_again) and watch.is_ready(scope, ends_traced):
            end = self._next_check(is_again) if self.can_resume(watch) else _ENDLESS
            self.end = min(end, watch.reach.horizon or end)
            watch.begin(scope, self)
            self.is_untraced = True
            self.site.was_let_go = True

    def _stake(self) -> float:
        traced = self.passes - self._untraced
        left = traced if self._total is None else self._total - self.passes
        return budget.stake(
            self._cost, 0 if self._untraced else perf_counter() - self._began, traced, left
        )

    def can_resume(self, watch: Watch) -> bool:
        can_skip = self.stream is None or self.stream.can_skip
        return can_skip and watch.can_resume

    def _next_check(self, is_again: bool) -> int:
        if self._total is None:
            return 4 * self.passes
        last = self._total - 1
        is_first_run = not is_again or bool(self._untraced)
        checks = (last * (at + 1) // (_CHECKS + 1) for at in range(_CHECKS * is_first_run))
        return next((at for at in checks if at > self.passes + 1), last)

    def taken(self) -> Iterator[Any]:
        """The present stretch's items. Only C code stands between them and the study's loop."""
        count, is_range = self.end - self._first, type(self.iterable) is range
        found = (
            iter(self.iterable[self._first : self.end])
            if is_range
            else islice(self.iterator, count)
        )
        if not self.is_untraced:
            return found
        if is_range:
            self.end, self.ticks = self._first + length_hint(found), found
        else:
            self.ticks = repeat(True, count)
            found = compress(found, self.ticks)
        for each in self.watch.summaries if self.watch else ():
            if type(each) is GrownList and each.lengths is not None:
                noted = map(each.lengths.append, map(len, repeat(each.items)))
                found = compress(found, map(not_, noted))
        return found
