"""Let go of a function of the study's that one call of a library's runs many times."""

from __future__ import annotations

import ast
import builtins
import opcode
import sys
import weakref
from collections import ChainMap
from time import perf_counter
from types import FrameType
from typing import Any

from ...choices.basis import NONE
from ...lineage import scalar_tags, tags
from ...lineage.algebra import Tag
from ...lineage.steps import screening
from ...recording import budget, places
from ...recording.budget import account
from ...recording.data_kinds import PANDAS, kind
from ...recording.places import job
from ..syntax import variables_of
from . import mapped, marks
from .evidence import Evidence
from .flows import NOTHING, VARYING, Flow, Lookup
from .marks import LossError, Source, TracingNeededError
from .parts import TablePart
from .reach import Scope
from .reordering import moves_values
from .statements import StatementReader, read_pass
from .summaries import Stretch
from .watching import Watch

# The adapters of these sum up a call from outside, unless mapped.py follows its passes.
_CALLERS = ("", "pandas", "numpy", "scipy", "statsmodels", "tqdm", "re", "heapq", "emcee")
_SORTING = ("sorted", "sort", "min", "max")
_LONGEST_UNTIMED = 32
# A library does not say how many calls are to come. This is a guess, for each call so far.
_MORE_CALLS = 4
_objectives: set[Source] = set()
"""The functions that have been let go under an optimiser."""


class FunctionSite(Source):
    catches = False
    """It has a handler, so that calls which it made earlier may never have ended."""

    def on_called(self) -> bool:
        """Whether this very call is the first to be let go."""
        frame, call = sys._getframe(1), job.call
        self.note_entry(frame)
        if call is None or getattr(call.function, "__code__", 0) is frame.f_code:
            return False
        if self.catches and call.callbacks is None:
            call = job.call = _without_failed(call, frame)
        if call is None or call.is_own:
            return False
        run = call.callbacks
        if run is None:
            call.callbacks = _Callbacks(self)
        elif run.passes + 1 < run.due:
            run.passes += 1
        elif run.source is self or not run.is_followed:
            run.advance(self, frame, call)
        return self.written


class _Callbacks:
    """The calls back within one call of the study's."""

    def __init__(self, source: Source) -> None:
        self.source, self.since = source, marks.tick()
        self.passes, self.due = 1, 3
        self._timed, self._reading = 0, account.reading()
        self._watch: Watch | None = None
        self._result: Any = None
        self._retry = 0
        self._is_free = False
        self._cost, self._began = 0.0, perf_counter()
        self._part: TablePart | None = None
        self._loop: places.Loop | None = None

    @property
    def is_followed(self) -> bool:
        return self._watch is not None

    def entered(self, code: int, values: Any) -> None:
        """Arguments need no watching."""

    def returned(self, code: int, value: Any) -> None:
        self._result = value

    def advance(self, source: Source, frame: FrameType, call: Any) -> None:
        self._cost += account.charge(self._reading, self.passes - self._timed)
        self._timed, self._reading = self.passes, account.reading()
        self.passes += 1
        self.due = self.passes + (1 if self._watch else min(self.passes, _LONGEST_UNTIMED))
        try:
            if self._watch and self._watch.is_outdated(self.passes):
                self.close()
            if self._watch:
                self._observe(self._watch, frame, call)
            elif account.is_spent(_MORE_CALLS * self._cost) and self.passes >= self._retry:
                self._start(source, frame)
        except Exception as error:
            # Whatever goes wrong here, to stay traced is right.
            marks.note_objection(error)
            self._retry = (2 if isinstance(error, LossError) else 8) * self.passes
            self.close()

    def _start(self, source: Source, frame: FrameType) -> None:
        self._library = _library_behind(frame)
        if (
            self._library not in _CALLERS
            or scalar_tags.watched.get(id(frame.f_code), lambda: None)()
        ):
            raise TracingNeededError("a library whose calls are all followed")
        own = variables_of(frame)
        outside = {name: own[name] for name in frame.f_code.co_freevars if name in own}
        scope = ChainMap(outside, frame.f_globals, vars(builtins))
        given = (own.get(name) for name in source.own_names)
        picked = Flow(varies=True, lookups=frozenset([Lookup(None, "")]), sure=NOTHING)
        anything = picked if any(map(tags.holds_tag, given)) else VARYING
        calls = mapped.running.get(id(frame.f_code))

        def read(reader: StatementReader) -> Flow:
            return reader.enter(source, Scope(scope, source.own_names), [], {"**": anything}, {})

        reach = read_pass(set(), scope, self.since, calls.read if calls else read)
        self._watch = Watch(reach, {}, None)
        if calls:
            self._watch.summaries.append(mapped.Returned(calls, self._watch.evidence))
        self.source, self.due, self._code = source, self.passes + 1, id(frame.f_code)
        scalar_tags.watched[self._code] = weakref.ref(self)

    def _observe(self, watch: Watch, frame: FrameType, call: Any) -> None:
        watch.observe(self.passes - 2, {})
        result, self._result = self._result, None
        found = [each for each in (tags.get_nested(result), scalar_tags.result) if each]
        if tags.holds_tag(result) and found and found[0].has_rows:
            self._observe_rows(watch, result, found[0], call)
        if any(screening.of(step) for each in found for step in each.whole.pending):
            raise TracingNeededError("ratings of columns")
        evidence = watch.evidence
        # pandas' adapter records the predictions that a function of rows makes, for all rows.
        only_predicts = self._library == "pandas" and not (evidence.fits or evidence.measures)
        # An objective's later values add nothing to the choice that its optimiser makes.
        is_objective = self._library == "scipy" and not evidence.fits
        if evidence.scores and not (only_predicts or is_objective or call.loop):
            raise TracingNeededError("fits or scores in passes that cannot be counted")
        if call.returned is not NONE and not (is_objective or call.loop):
            raise TracingNeededError("a choice by ratings")
        seconds = perf_counter() - self._began
        evidence.weigh(
            self._cost, budget.stake(self._cost, seconds, self.passes, _MORE_CALLS * self.passes)
        )
        # An optimiser is often started many times, and its objective need not be learned anew.
        is_again = is_objective and self.source in _objectives
        if (
            (is_again or self.passes > watch.least_passes)
            and watch.is_due(is_again)
            and watch.is_ready({}, ends_traced=False)
        ):
            if is_objective:
                _objectives.add(self.source)
            call.origin = self._origin(evidence)
            self._is_free, self._loop = True, call.loop if evidence.scores else None
            watch.begin({}, call.loop)
            budget.switch.endings.append(self.resume)

    def _observe_rows(self, watch: Watch, result: Any, tag: Tag, call: Any) -> None:
        """Most adapters tell the rows of a call's result from its arguments alone."""
        is_kept = self._library in ("", "tqdm") and call.call.name not in _SORTING
        if (
            is_kept
            or call.call.name in ("assign", "pipe")
            or (tag.whole.predicted and self._library == "pandas")
        ):
            raise TracingNeededError("a result with rows")
        if call.grouped and kind(result) in PANDAS and not tag.across:
            watch.reach.tables.setdefault(id(call.grouped[0]), call.grouped)
            self._part = self._part or TablePart(watch.reach.result, watch.evidence)
            self._part.observe(result, tag)

    def _origin(self, evidence: Evidence) -> Any:
        origin = self._part and self._part.origin
        # Short groups may take a branch that reorders values, and show nothing of what it does.
        node = self.source.node
        has_branches = any(isinstance(each, (ast.If, ast.IfExp)) for each in ast.walk(node))
        if origin and has_branches and node.args.args and moves_values(node):
            origin = None
        if self._part and not origin:
            evidence.accept_loss("groups' tables whose rows cannot be told", is_table=True)
        for column in origin.columns if origin else ():
            column.check()
        return origin

    def resume(self) -> None:
        if self._is_free and self._watch:
            self._is_free = False
            if self.resume in budget.switch.endings:
                budget.switch.endings.remove(self.resume)
            self._reading = account.reading()
            places.shielded(self._watch.settle)(Stretch(self.passes, self.passes, False, {}))

    def close(self) -> None:
        self.resume()
        loop, self._loop = self._loop, None
        if loop and loop.id and loop.passes >= self.passes:
            places.record("untraced", loop=loop.id, total=loop.passes, traced=self.passes - 1)
        if self._watch:
            self._watch.close()
            scalar_tags.watched.pop(self._code, None)
        self._watch = self._part = None


def _without_failed(call: Any, frame: FrameType) -> Any:
    """The innermost call that was not made by an earlier run of a function which is starting."""
    if [each.f_code for each in places.study_frames()].count(frame.f_code) > 1:
        return call
    found = call
    while call is not None:
        found = call.outer if call.call in frame.f_code.co_consts else found
        call = call.outer
    return found


def _library_behind(frame: FrameType) -> str | None:
    """The package that the study has called, or None if it is not making a call."""
    package, caller = "", frame.f_back
    while caller is not None and not places.file_of(caller.f_code):
        if caller is job.frame:
            return package
        if not caller.f_code.co_filename.startswith(places.RECORDER):
            package = str(caller.f_globals.get("__name__")).partition(".")[0]
        caller = caller.f_back
    # A running instruction may point into the cache entries that follow it.
    done = caller.f_code.co_code[caller.f_lasti :: -2] if caller else b""
    name = next((opcode.opname[each] for each in done if each), "")
    return package if "CALL" in name else None
