"""Report the study's errors as Python does, and in the trace."""

from __future__ import annotations

import sys
import traceback
from types import TracebackType

from . import places
from .writer import trace

happened = False
muted = False
"""Set while a worker runs the script's top level again, whose failures are known."""


def note(message: str) -> None:
    """A failure at this place that raised no exception."""
    global happened
    happened = True
    if not muted:
        print(message, file=sys.stderr)
        places.record("failure", message=message)


def record(error: BaseException, script: str, stale: bool = False) -> None:
    spots = [(script, 1)]
    spots += [(f.f_code.co_filename, line) for f, line in traceback.walk_tb(error.__traceback__)]
    if isinstance(error, SyntaxError) and error.filename:
        spots.append((error.filename, error.lineno or 1))
    path, line = next((s for s in reversed(spots) if places.study_file(s[0])), spots[0])
    if isinstance(error, SyntaxError):
        message = f"{type(error).__name__}: {error.msg}"
    else:
        message = traceback.format_exception_only(type(error), error)[0].strip()
    file = places.relative(path)
    trace.event("failure", message=message[:2000], stale=stale, file=file, line=line)


def report(error: BaseException, script: str, stale: bool = False) -> None:
    global happened
    happened = True
    if not muted:
        record(error, script, stale)
        _hide_recorder(error, set())
        sys.excepthook(type(error), error, error.__traceback__)


def _hide_recorder(error: BaseException | None, seen: set[int]) -> None:
    if error is None or id(error) in seen:
        return
    seen.add(id(error))
    entries = []
    entry = error.__traceback__
    while entry is not None:
        if not entry.tb_frame.f_code.co_filename.startswith(places.RECORDER):
            entries.append(entry)
        entry = entry.tb_next
    shown = None
    for entry in reversed(entries):
        shown = TracebackType(shown, entry.tb_frame, entry.tb_lasti, entry.tb_lineno)
    error.__traceback__ = shown
    _hide_recorder(error.__cause__, seen)
    _hide_recorder(error.__context__, seen)
