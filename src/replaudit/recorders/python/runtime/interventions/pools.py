"""Adapters for joblib, multiprocessing and concurrent.futures, which send calls to workers."""

from __future__ import annotations

import os
from functools import partial
from itertools import chain, product
from operator import methodcaller
from typing import Any, Callable, Iterable, Iterator, Sequence, TypeVar

from ...blinding import pins
from ...choices.basis import Basis
from ...lineage import elements, tags
from ...lineage.algebra import Tag
from ...lineage.calls import Call, Follow, follows, prepares
from ...recording import places
from ...recording.writer import trace
from .. import ending, workers
from ..hooks import sent_bases
from ..workers import Job, JobRun

_PERFORM = methodcaller("__call__")
_FEWEST_FOR_RUNS, _RUNS_A_CORE, _SHORTEST_RUN = 2000, 4, 50
_SEQUENCES = (list, tuple, range)

J = TypeVar("J", bound=Job)
Bases = Callable[[Any, Any], Basis]


class _Batch:
    """The calls of one map, which are the passes of a loop."""

    def __init__(self, items: Any, returns_list: bool, by_value: bool = False) -> None:
        tags.part_records(items)  # Each travels alone.
        self._place, self._by_value = places.place(), by_value
        self._frame = id(getattr(items, "gi_frame", None))
        self._loop, self._sender = 0, places.job.call
        self._moment = pins.moment("batch")
        self._number = next(workers.batches) if returns_list else 0
        if returns_list:
            workers.cells[self._number] = {}

    def _loop_id(self) -> int:
        """A generator that makes the arguments is the same loop, so its draws are in it."""
        loop = places.loop_in(self._frame) or places.Loop()
        loop.id = loop.id or trace.event("loop", **self._place)
        return loop.id

    def _job(self, make: type[J], position: int, task: Any, bases: Bases) -> J:
        function, args, kwargs = task
        self._loop = self._loop or self._loop_id()
        passes = [*self._place.get("passes", ()), [self._loop, position + 1]]
        place, sent = {**self._place, "passes": passes}, bases(self._sender, task)
        job = make(function, args, kwargs, place, sent, self._by_value)
        job.take_turn(self._number, position, self._moment)
        return job

    def jobs(self, calls: Iterable[Any], bases: Bases) -> Iterator[Job]:
        return (self._job(Job, position, task, bases) for position, task in enumerate(calls))

    def runs(self, function: Any, arguments: list[Any], bases: Bases) -> list[JobRun]:
        size = max(len(arguments) // (_RUNS_A_CORE * (os.cpu_count() or 1)), _SHORTEST_RUN)
        runs = []
        for start in range(0, len(arguments), size):
            runs.append(self._job(JobRun, start, (function, arguments[start], {}), bases))
            runs[-1].arguments = arguments[start : start + size]
        return runs

    def follow(self, call: Call) -> Tag | None:
        cells = workers.cells.pop(self._number, None)
        return elements.gather(cells, len(call.result)) if cells else None


def _are_plain(values: Sequence[Any]) -> bool:
    """Whether they are single values, or tuples of such, of which nothing is known."""
    if set(map(type, values)) != {tuple}:
        return elements.are_scalars(values)
    is_unknown = tags.known.keys().isdisjoint(map(id, values))
    return is_unknown and elements.are_scalars(chain.from_iterable(values))


def _are_many_and_plain(items: Any) -> bool:
    return type(items) in _SEQUENCES and len(items) > _FEWEST_FOR_RUNS and _are_plain(items)


def _send_runs(call: Call, mapping: Any, runs: list[JobRun], returns_list: bool) -> None:
    """Make the call give the results of the runs end to end, by C parts only."""
    results = map(chain.from_iterable, map(partial(mapping, _PERFORM, chunksize=1), [runs]))
    call.function = (map(list, results) if returns_list else results).__next__
    del call.args[1:]
    call.kwargs = {}


def _take(call: Call, *names: str) -> list[Any]:
    """Remove the leading arguments of a method, however they were passed."""
    given = call.args[1 : len(names) + 1]
    del call.args[1 : len(names) + 1]
    return [*given, *(call.kwargs.pop(name, ()) for name in names[len(given) :])]


def _watch_task(call: Call) -> None:
    # The result itself may be large, so only its signal is kept.
    ending.watch_child(call.result._event.is_set)


@prepares("joblib", "__call__")
def run_parallel(call: Call) -> Follow | None:
    if not hasattr(call.subject, "dispatch_next") or len(call.args) != 2:
        return None
    tasks = call.args[1]
    batch = _Batch(tasks, not getattr(call.subject, "return_generator", False), by_value=True)
    jobs: Iterator[Any] = ((job, (), {}) for job in batch.jobs(tasks, sent_bases.of_task))
    call.args[1] = list(jobs) if hasattr(tasks, "__len__") else jobs
    return batch.follow


@prepares("multiprocessing", "map map_async imap imap_unordered starmap starmap_async")
def map_in_pool(call: Call) -> Follow:
    function, items = _take(call, "func", "iterable")
    returns_list, spread = call.name in ("map", "starmap"), call.name.startswith("star")
    items = list(items) if returns_list and type(items) is product else items
    batch = _Batch(items, returns_list)
    bases = sent_bases.of_packed if spread else sent_bases.of_following
    is_spreadable = not spread or (type(items) in _SEQUENCES and set(map(type, items)) == {tuple})
    if not call.name.endswith("_async") and is_spreadable and _are_many_and_plain(items):
        runs = batch.runs(function, list(items if spread else zip(items)), bases)
        _send_runs(call, call.subject.map if spread else call.function, runs, returns_list)
        return batch.follow
    calls: Iterator[Any] = ((function, tuple(item) if spread else (item,), {}) for item in items)
    jobs = batch.jobs(calls, bases)
    call.args[1:1] = [_PERFORM, zip(jobs) if spread else jobs]
    return _watch_task if call.name.endswith("_async") else batch.follow


@prepares("concurrent", "map")
def map_in_executor(call: Call) -> None:
    if len(call.args) > 2:
        function, *columns = call.args[1:]
        for column in columns[1:]:
            tags.part_records(column)
        batch = _Batch(columns[0], returns_list=False)
        if "timeout" not in call.kwargs and all(map(_are_many_and_plain, columns)):
            runs = batch.runs(function, list(zip(*columns)), sent_bases.of_following)
            _send_runs(call, call.function, runs, returns_list=False)
            return
        calls: Iterator[Any] = ((function, args, {}) for args in zip(*columns))
        call.args[1:] = [_PERFORM, batch.jobs(calls, sent_bases.of_following)]


@prepares("multiprocessing", "apply apply_async")
def apply_in_pool(call: Call) -> Follow | None:
    function, args, kwargs = _take(call, "func", "args", "kwds")
    sent = sent_bases.of_packed(places.job.call, (function, tuple(args), kwargs))
    call.args[1:1] = [Job(function, args, kwargs, places.place(), sent), (), {}]
    return _watch_task if call.name == "apply_async" else None


@prepares("concurrent", "submit")
def submit(call: Call) -> None:
    if len(call.args) > 1:
        sent = sent_bases.of_following(places.job.call)
        call.args[1:] = [Job(call.args[1], call.args[2:], call.kwargs, places.place(), sent)]
        call.kwargs = {}


@prepares("multiprocessing concurrent", "Pool ProcessPoolExecutor")
def open_pool(call: Call) -> None:
    workers.trace_new_interpreters()
    if call.kwargs.get("initializer") and "initargs" in call.kwargs:
        function, args = call.kwargs["initializer"], call.kwargs.pop("initargs")
        call.kwargs["initializer"] = Job(
            function, args, {}, places.place(), sent_bases.of_all(places.job.call)
        )


@prepares("multiprocessing", "start")
def start_process(call: Call) -> None:
    workers.trace_new_interpreters()
    process = call.subject
    if getattr(process, "daemon", False):
        # Python kills a daemon at the end, which gives it a negative exit code.
        ending.watch_child(lambda: getattr(process, "exitcode", 0) in range(256))
    if getattr(process, "_target", None):
        task, sent = (
            (process._target, process._args, process._kwargs),
            sent_bases.of_all(places.job.call),
        )
        process._target = Job(*task, places.place(), sent)
        process._args, process._kwargs = (), {}


@follows("multiprocessing", "join", always=True)
def join_process(call: Call) -> None:
    if (getattr(call.subject, "exitcode", None) or 0) < 0:
        places.gap("The worker that is waited for here was killed before it ended.")


@prepares("multiprocessing", "put put_nowait send")
def send(call: Call) -> None:
    if len(call.args) < 2 or not call.is_traced():
        return
    if type(call.subject).__module__.endswith(("queues", "connection")):
        call.args[1] = workers.TaggedValue(call.args[1])
    else:
        places.gap("Values that pass through a manager's process are not followed.")
