"""Which line printed each stretch of the log, and which one wrote each file."""

from __future__ import annotations

import io
import os
import stat
import sys
from contextlib import suppress
from typing import Any

from ..recording import places
from ..recording.writer import trace
from . import shipped_files

MOST_STRETCHES = 20_000

_written: set[tuple[str, tuple[str, int], bool]] = set()
opened: set[str] = set()
"""The files that the current top-level statement has opened for writing."""


def watch() -> None:
    sys.addaudithook(_note_opening)
    with suppress(OSError, AttributeError, ValueError):
        stream: Any = sys.stdout
        # Only an unbuffered file's size says where the next text will stand.
        if stream.write_through and stat.S_ISREG(os.fstat(stream.fileno()).st_mode):
            stream.write = _Printer(stream).write_as_study


def note_open_files(scope: dict[str, Any]) -> None:
    """A stale statement may write to a file that a sound one opened."""
    for value in (sys.stdout, *scope.values()):
        if type(value) is io.TextIOWrapper and not value.closed and value.writable():
            name = getattr(value, "name", None)
            path = places.relative(os.path.realpath(name)) if isinstance(name, str) else ""
            if any(path == written for written, _, _ in _written):
                _note_writing(path, places.here())


def written_by(script: str) -> set[str]:
    return {os.path.join(places.ROOT, path) for path, spot, _ in _written if spot[0] == script}


class _Printer:
    def __init__(self, stream: Any) -> None:
        self._write = stream.write
        self._descriptor = stream.fileno()
        self._last = ("", 0), False, False
        self._stretches = 0

    def write_as_study(self, text: str) -> Any:
        if self._stretches <= MOST_STRETCHES:
            with suppress(Exception):
                self._note(places.here())
        return self._write(text)

    def _note(self, spot: tuple[str, int]) -> None:
        stale = places.is_stale()
        # What a line prints after the first unseeded draw must not be dated before it.
        if (spot, stale, places.has_drawn) != self._last:
            self._last = spot, stale, places.has_drawn
            self._stretches += 1
            file, line = spot if self._stretches <= MOST_STRETCHES else ("", 0)
            offset = os.fstat(self._descriptor).st_size
            trace.event("print", file=file, line=line, offset=offset, stale=stale)


def _note_opening(event: str, arguments: tuple[Any, ...]) -> None:
    if event != "open" or shipped_files.is_busy:
        return
    with suppress(Exception):
        target, _, flags = arguments
        if isinstance(target, int):
            return
        if not flags & (os.O_WRONLY | os.O_RDWR):
            if (path := os.path.abspath(os.fsdecode(target))).startswith(places.ROOT):
                shipped_files.inputs.add(path)
            return
        real = os.path.realpath(os.fsdecode(target))
        if real.startswith(trace.folder + os.sep):
            return
        path, spot = places.relative(real), places.here()
        if not os.path.isabs(path):
            opened.add(real)
            shipped_files.back_up(real)
            _note_writing(path, spot)


def _note_writing(path: str, spot: tuple[str, int]) -> None:
    key = path, spot, places.is_stale()
    if spot[0] and key not in _written:
        _written.add(key)
        places.record("write", path=path)
