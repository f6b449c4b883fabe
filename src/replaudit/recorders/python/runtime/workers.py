"""Send calls to workers with their place and their lineage, and bring the results' back."""

from __future__ import annotations

import itertools
import os
import sys
from contextlib import contextmanager
from functools import lru_cache, partial
from importlib import import_module
from types import FunctionType, MethodType, ModuleType
from typing import Any, Iterator, Sequence

from ..adapters.storage import apply_facts, facts_of
from ..blinding import pins, random_states
from ..choices import ratings
from ..choices.basis import NONE, Basis
from ..lineage import draws, files, origins, scalar_tags, tags
from ..lineage.algebra import Tag
from ..modelling import models
from ..recording import failures, places
from ..recording.data_kinds import ARRAYS, is_data, kind, length
from ..recording.writer import trace
from .failing import skipped_lines
from .hooks import sent_bases
from .hooks.sites import Site
from .scripts import execute
from .syntax import closure_of, names_in_code

cells: dict[int, dict[int, Tag]] = {}
"""The tags of the scalars that jobs returned, by the batch that waits for them and by position."""
batches = itertools.count(1)
_FULL_JOBS = 20


def _has_no_importable_name(function: Any) -> bool:
    if not isinstance(function, FunctionType) or not places.is_study(function):
        return False
    return function.__module__ == "__main__" or "<" in function.__qualname__


def _captured(function: Any, found: dict[int, Any], by_value: bool) -> dict[int, Any]:
    """The objects that travel inside a function. Only some picklers take its variables along."""
    parts: list[Any] = []
    if isinstance(function, partial):
        parts = [function.func, *function.args, *function.keywords.values()]
    elif isinstance(function, MethodType):
        parts = [function.__self__, function.__func__]
    elif by_value and _has_no_importable_name(function):
        parts = [function.__globals__.get(name) for name in names_in_code(function.__code__)]
        parts += [*(function.__defaults__ or ()), *closure_of(function).values()]
    for part in parts:
        if id(part) not in found and not isinstance(part, ModuleType):
            found[id(part)] = part
            _captured(part, found, by_value)
    return found


def _originate(values: list[Any]) -> None:
    """Rows without ids get them before they leave, or each worker would give them its own."""
    arrays = [v for v in values if kind(v) in ARRAYS and is_data(v)]
    arrays = [array for array in arrays if not origins.is_scaffolding(tags.get(array))]
    sizes = {length(array) for array in arrays if array.ndim == 2}
    origins.originate([array for array in arrays if length(array) in sizes], "a worker's data")


class TaggedValue:
    """Unpickles as the value itself, with what is known about it."""

    def __init__(
        self, value: Any, slot: tuple[int, int] = (0, 0), cell: Tag | None = None, basis: Any = None
    ) -> None:
        self._contents = value, facts_of(value), slot, cell, set(models.outcomes), basis

    def __reduce__(self) -> tuple[Any, ...]:
        return places.RemoteFunction(__name__, "unpack"), self._contents


def unpack(
    value: Any, facts: Any, slot: tuple[int, int], cell: Any, outcomes: set[str], basis: Any
) -> Any:
    if basis:
        ratings.arrive(basis, value)
    apply_facts(facts, value)
    models.outcomes.update(outcomes)
    if cell and slot[0] in cells:
        cells[slot[0]][slot[1]] = cell
    return value


class Job:
    """One call of a function, made wherever it is sent."""

    def __init__(
        self,
        function: Any,
        args: Any,
        kwargs: Any,
        place: dict[str, Any],
        sent: Basis,
        by_value: bool = False,
    ) -> None:
        self.sent, self.is_rated = sent, ratings.exist
        self.call = function, tuple(args), dict(kwargs)
        self.place, self.stale_cause, self.process = place, places.stale_cause, os.getpid()
        self.slot = (0, 0)
        self.moment = pins.moment("job")
        self.seeds = dict(draws.global_seeds)
        inside = list(_captured(function, {id(function): function}, by_value).values())
        values = [*self.call[1], *self.call[2].values(), *inside]
        _originate(values)
        # Pickled with the call, these stay the very objects that the call holds.
        self.parcels = [TaggedValue(value) for value in values if facts_of(value)]

    def __reduce__(self) -> tuple[Any, ...]:
        return places.RemoteFunction(__name__, "blank"), (type(self).__name__,), vars(self)

    def take_turn(self, batch: int, position: int, moment: Any) -> None:
        """Make it one call of a map, which began at some `moment`."""
        self.slot, self._began = (batch, position), moment
        self.moment = (moment, position) if moment and position < pins.MOST_JOBS else None

    def __call__(self) -> Any:
        with self._running():
            return self._returning(*self._perform())

    @contextmanager
    def _running(self) -> Iterator[None]:
        away = os.getpid() != self.process
        if away:
            ratings.exist = ratings.exist or self.is_rated
            trace.is_worker, places.stale_cause = False, self.stale_cause
            draws.global_seeds.update({**self.seeds, **draws.global_seeds})
        outer = vars(places.job).copy()
        places.job.place, places.job.frame = self.place, sys._getframe(2)
        try:
            yield
        except Exception as error:
            skipped_lines.note_worker_failure(error.__traceback__)
            raise
        finally:
            vars(places.job).clear()
            vars(places.job).update(outer)
            if away:
                files.write_side_records()

    def _perform(self) -> tuple[Any, Tag | None, Basis | None]:
        site = Site()
        scalar_tags.result = places.job.call = None
        with pins.within(self.moment):
            if os.getpid() != self.process:
                random_states.hold()
            result, made = sent_bases.perform(self.sent, site.call, *self.call)
        cell = site.read(result) if kind(result) == "scalar" else None
        if cell and cell.whole.predicted and not self.slot[0]:
            places.gap("A single prediction that a worker returns is not followed.")
        return result, cell, None if made is NONE else made

    def _returning(self, result: Any, cell: Tag | None, basis: Basis | None) -> Any:
        if os.getpid() != self.process:
            return TaggedValue(result, self.slot, cell, basis)
        return unpack(result, {}, self.slot, cell, set(), basis)


class JobRun(Job):
    """Many calls of one function on plain numbers, which travel as one job and give a list.

    Once some calls have given nothing that is followed, the rest are made as a library calls a
    function back, so that they cost little and the function can be let go.
    """

    arguments: Sequence[tuple[Any, ...]] = ()

    def __call__(self) -> Any:
        results: list[Any] = []
        is_telling = False
        with self._running():
            calls = self._calls()
            for args in calls:
                self.call = self.call[0], args, {}
                result, cell, basis = self._perform()
                is_telling = is_telling or bool(basis) or _has_rows(result, cell)
                results.append(self._returning(result, cell, basis))
                if not is_telling and len(results) >= _FULL_JOBS:
                    break
            sent_bases.perform(self.sent, partial, self._call_back, (calls, results), {})
        return results

    def _calls(self) -> Iterator[tuple[Any, ...]]:
        *outer, (loop, first) = self.place["passes"]
        for number, args in enumerate(self.arguments, first):
            self.take_turn(self.slot[0], number - 1, self._began)
            places.job.place = {**self.place, "passes": [*outer, [loop, number]]}
            yield args

    def _call_back(self, calls: Iterator[tuple[Any, ...]], results: list[Any]) -> None:
        function = self.call[0]
        for args in calls:
            scalar_tags.result = None
            result = function(*args)
            cell = scalar_tags.result if kind(result) == "scalar" else None
            is_known = cell or (kind(result) != "scalar" and facts_of(result))
            results.append(self._returning(result, cell, None) if is_known else result)


def _has_rows(result: Any, cell: Tag | None) -> bool:
    found = [(cell, None), *facts_of(result).values()]
    return any(model or (tag and tag.has_rows) for tag, model in found)


def blank(name: str) -> Any:
    return object.__new__(globals()[name])


def _run_main(path: str) -> None:
    """As multiprocessing does in a new interpreter, but traced."""
    main = ModuleType("__mp_main__")
    main.__file__ = path
    sys.modules["__main__"] = sys.modules["__mp_main__"] = main
    failures.muted = True
    try:
        execute(path, vars(main))
    finally:
        failures.muted = False


def enter_worker() -> None:
    vars(import_module("multiprocessing.spawn"))["_fixup_main_from_path"] = _run_main


class _WorkerSetup:
    def __reduce__(self) -> tuple[Any, ...]:
        return places.RemoteFunction(__name__, "enter_worker"), ()


@lru_cache(maxsize=None)
def trace_new_interpreters() -> None:
    """A spawned worker unpickles its parent's settings before it loads any of the study."""
    spawn = vars(import_module("multiprocessing.spawn"))
    settings = spawn["get_preparation_data"]
    spawn["get_preparation_data"] = lambda name: {**settings(name), "recorder": _WorkerSetup()}
