"""Values that the first run saves, and that a blind rerun gets back at the same moment."""

from __future__ import annotations

import math
import os
import pickle
import threading
from collections import Counter
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import Any, Callable, Hashable, Iterator

from ..recording import places
from ..recording.writer import trace

FOLDER = os.environ.get("REPLAUDIT_PINS", "")
WANTED = bool(FOLDER)
PLAN = os.environ.get("REPLAUDIT_PLAN", "")

MOST_JOBS = 1000
_MOST_TURNS = 32
# Labels and positions have their own room, so that they cannot crowd out the random states.
_LARGE = 2**15
_room = {False: 2**26, True: 2**26}
_turns: Counter[Hashable] = Counter()


class _Scope(threading.local):
    name: Hashable = None
    """The script or the job that is running. A worker has none between its jobs."""


_scope = _Scope()


def begin(script: Hashable) -> None:
    _Scope.name = script
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=_leave_scope)


def _leave_scope() -> None:
    _Scope.name = _scope.name = None


@contextmanager
def within(job: Hashable) -> Iterator[None]:
    """Count a job's moments apart, as another worker may get it in another run."""
    outer, _scope.name = _scope.name, job
    try:
        yield
    finally:
        _scope.name = outer


def moment(what: str) -> Hashable:
    """A name for this point of the run that is the same in each run, or None if it is not pinned.

    It holds the passes of the loops around it, since a fold that saw shuffled outcomes may take
    more steps or fewer, and the next fold must still find its own pins.
    """
    if _scope.name is None:
        return None
    frames = places.study_frames()
    passes = tuple(loop.passes for loop, _ in places.running_loops(frames))
    if math.prod(filter(None, passes)) > _MOST_TURNS:
        return None
    path = tuple((frame.f_code.co_name, frame.f_lineno, frame.f_lasti) for frame in frames)
    spot = _scope.name, what, path, passes
    _turns[spot] += 1
    return (spot, _turns[spot]) if _turns[spot] <= _MOST_TURNS else None


def first(what: str, present: Callable[[], Any]) -> Any:
    """In a blind rerun, what `present` gave at this moment of the first run. Otherwise None."""
    key = moment(what)
    if key is None:
        return None
    # A pin that fails costs the auditor a decision, and must not cost the study its run.
    with suppress(Exception):
        if PLAN:
            return pickle.loads(_saved()[key])
        if max(_room.values()) > 0:
            _save(key, pickle.dumps(present()))
    return None


def _save(key: Hashable, value: bytes) -> None:
    size = len(value)
    if size <= _room[size > _LARGE]:
        _room[size > _LARGE] -= size
        with open(os.path.join(FOLDER, f"{trace.run}-{os.getpid()}.python"), "ab", 0) as file:
            file.write(pickle.dumps((key, value)))


@lru_cache(maxsize=None)
def _saved() -> dict[Hashable, bytes]:
    found: dict[Hashable, bytes] = {}
    for name in sorted(os.listdir(FOLDER)):
        if name.startswith(f"{trace.run}-") and name.endswith(".python"):
            path = os.path.join(FOLDER, name)
            with open(path, "rb") as file, suppress(EOFError, pickle.UnpicklingError):
                while True:
                    found.setdefault(*pickle.load(file))
    return found
