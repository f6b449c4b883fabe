"""Say which scripts began, and which of the study's lines were passed over without a failure."""

from __future__ import annotations

import dis
import sys
import traceback
from collections import Counter
from contextlib import suppress
from functools import lru_cache
from types import CodeType, FrameType, TracebackType
from typing import Any, Iterable, Tuple

from ...recording import failures, places
from ...recording.writer import trace
from .. import shipped_files
from . import statements

Stretch = Tuple[str, int, int]
"""A file, and a first and last line. A last line of 0 is the end of a script."""

_COUNTED = 8
_LOOPING = {"pandas", "numpy", "scipy", "optuna", "hyperopt", "skopt"}
"""These call a function of the study's again and again."""
_times: Counter[Any] = Counter()
awaits_script = False
"""Set until the process's own script has begun."""


def enter(path: str) -> None:
    global awaits_script
    if not failures.muted:
        trace.event("enter", file=places.relative(path), line=1, main=awaits_script or None)
    awaits_script = False


def _note(cause: str, stretches: Iterable[Stretch], **fields: Any) -> bool:
    """A place that is passed often is written each time that its count doubles."""
    key = (cause, tuple(stretches))
    _times[key] += 1
    times = _times[key]
    if failures.muted or not key[1] or (times > _COUNTED and times & (times - 1)):
        return False
    at = places.place()
    repeated = bool(at.get("passes") or places.calling_packages() & _LOOPING) or None
    places.record(
        "skip", at, cause=cause, stretches=key[1], times=times, repeated=repeated, **fields
    )
    return True


@lru_cache(maxsize=None)
def _last_line(code: CodeType) -> int:
    return max(line or 0 for _, line in dis.findlinestarts(code))


def _is_imported(frame: FrameType) -> bool:
    scope = frame.f_globals
    return scope.get("__spec__") is not None and scope.get("__name__") != "__main__"


def _rests(frames: Iterable[tuple[FrameType, int]], optional: bool = False) -> list[Stretch]:
    """What is left of each frame, innermost first. An `optional` import is no script."""
    rests = []
    for frame, line in frames:
        code = frame.f_code
        if file := places.file_of(code):
            is_script = code.co_name == "<module>" and not (optional and _is_imported(frame))
            rests.append((file, line, 0 if is_script else max(line, _last_line(code))))
    return rests[::-1]


def note_exit(frames: Iterable[tuple[FrameType, int]]) -> None:
    _note("exit", _rests(frames))


def note_worker_failure(entry: TracebackType | None) -> None:
    sent = places.job.place or {}
    call = [(sent["file"], sent["line"], sent["line"])] if "file" in sent else []
    _note("worker", _rests(traceback.walk_tb(entry)) or call)


class PassedOver(statements.PicklableContext):
    """Entered where a `return` or an `if` passes over a stretch."""

    def __enter__(self) -> None:
        cause, stretch, whole = self.facts
        if not _times[cause, (stretch,)]:
            _note(cause, [stretch], whole=whole, **({"line": whole[1]} if whole else {}))


class CaughtError(statements.PicklableContext):
    """Entered by an `except` clause. `guarded` is the `try`, if it is at the top level."""

    def __enter__(self) -> None:
        _, error, entry = sys.exc_info()
        self.note(error, entry)

    def note(self, error: BaseException | None, entry: TracebackType | None) -> None:
        last, guarded = self.facts
        if error is None or entry is None or isinstance(error, statements.ScriptEnded):
            return
        # Nothing may reach the study from here, not even when its stack is full.
        with suppress(Exception):
            *inner, (file, line, _) = _rests(
                traceback.walk_tb(entry), isinstance(error, ImportError)
            )
            shipped_files.caught = True
            left = isinstance(error, SystemExit) and not error.code
            noted = _note("exit" if left else "error", [*inner, (file, line, last)])
            if noted and not left and any(not end for _, _, end in inner):
                failures.record(error, entry.tb_frame.f_code.co_filename, caught=True)
            if noted and guarded and not left:
                statements.leave_unfinished(guarded, line, entry.tb_frame)


class SuppressedError(CaughtError):
    """Stands inside `with suppress(...)`."""

    def __enter__(self) -> None:
        pass

    def __exit__(self, *outcome: Any) -> None:
        self.note(*outcome[1:])
