"""Report the study's errors as Python does, and in the trace."""

from __future__ import annotations

import linecache
import re
import sys
import traceback
from types import ModuleType, TracebackType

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


def record(error: BaseException, script: str, stale: bool = False, caught: bool = False) -> None:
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
    flags = {"stale": stale, "caught": caught, "library": _involves_library(error)}
    trace.event("failure", message=message[:2000], file=file, line=line, **flags)


def _involves_library(error: BaseException) -> bool:
    """Whether it arose inside an installed package, or on a line that names an object of one."""
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        path = frame.f_code.co_filename
        if places.study_file(path):
            scope = {**frame.f_globals, **frame.f_locals}
            names = scope.keys() & re.findall(r"\w+", linecache.getline(path, line))
            return any(_is_installed(_home(scope[name])) for name in names)
        if _is_installed(path):
            return True
    return False


def _home(value: object) -> str:
    """The file of a module, or of the one that defines the value's class."""
    kind = type(value)
    module = value if kind is ModuleType else sys.modules.get(str(kind.__module__))
    return str(getattr(module, "__file__", ""))


def _is_installed(path: str) -> bool:
    return "site-packages" in path and not path.startswith(places.RECORDER)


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
