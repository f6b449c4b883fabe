"""A file that came with the study stands, if the statement that would rebuild it fails."""

from __future__ import annotations

import os
import re
import shutil
import tempfile
import time
from contextlib import contextmanager, suppress
from typing import Iterator

from ..lineage import files
from ..recording import places
from ..recording.writer import trace

_BEGAN = float(os.environ.get("REPLAUDIT_BEGAN") or time.time() - 0.01)
_EMPTY_BYTES = 32
"""An empty stream takes up to this much when it is compressed."""
_SHRUNK_SHARE = 0.1
"""A table with no rows takes at most this share of the bytes that it took with them."""
_LISTING = re.compile(rb"\b(?:[ir]?glob|listdir|scandir|iterdir|walk)\(")
_CODE = re.compile(r"\.(?:pyc?|ipynb)$")

inputs: set[str] = set()
"""Of a file that is updated in place, nothing says whether it was shipped before or after that."""
caught = False
"""Whether the study has caught an error in the present statement."""
is_busy = False
"""Set while the files that are opened are opened by this module, and not by the study."""
_backups: dict[str, str] = {}
_shrunk: list[dict[str, tuple[str, int]]] = []
"""For each running script, the backups of the files that it all but emptied, and the line."""


@contextmanager
def _unwatched() -> Iterator[None]:
    global is_busy
    is_busy = True
    try:
        yield
    finally:
        is_busy = False


def is_as_shipped(path: str) -> bool:
    if path in inputs or not os.path.isfile(path):
        return False
    return not _BEGAN <= os.path.getmtime(path) <= time.time() + 1


@_unwatched()
def back_up(path: str) -> None:
    """Called before a file is opened for writing, when nobody knows how the statement will end."""
    if path not in _backups and not trace.is_worker and is_as_shipped(path):
        descriptor, copy = tempfile.mkstemp()
        os.close(descriptor)
        _backups[path] = shutil.copy2(path, copy)


@_unwatched()
def restore_spoilt(line: int, failed: bool, stale: bool) -> set[str]:
    """Put back the files that a statement spoilt. If it was sound, those that it filled stay."""
    global caught
    failed, caught = failed or caught, False
    restored = set()
    for path, copy in list(_backups.items()):
        emptied = not os.path.isfile(path) or os.path.getsize(path) <= _EMPTY_BYTES
        if stale or (failed and emptied):
            _put_back(path, copy)
            restored.add(path)
        elif _shrunk and _is_shrunk(path, copy):
            _shrunk[-1][path] = _backups.pop(path), line
            continue
        os.remove(_backups.pop(path))
    return restored


@_unwatched()
def _put_back(path: str, copy: str) -> None:
    files.forget(path)
    with suppress(FileNotFoundError):
        os.remove(path)
    shutil.copy2(copy, path)
    inputs.discard(path)


def _is_shrunk(path: str, copy: str) -> bool:
    return os.path.isfile(path) and os.path.getsize(path) <= _SHRUNK_SHARE * os.path.getsize(copy)


@contextmanager
def rebuilding(script: str, source: bytes) -> Iterator[None]:
    """A script that looked for files and read none had nothing to rebuild from.

    This waits for the script's end, as a file may be begun with its header alone.
    """
    before = set(inputs)
    _shrunk.append({})
    try:
        yield
    finally:
        held = _shrunk.pop()
        read = (path for path in inputs - before - set(held) if not _CODE.search(path))
        in_vain = held and _LISTING.search(source) and not any(read)
        for path, (copy, line) in held.items():
            with suppress(OSError):
                if in_vain and _is_shrunk(path, copy):
                    _put_back(path, copy)
                    record_kept(path, places.relative(script), line)
                os.remove(copy)


@_unwatched()
def record_kept(path: str, script: str, line: int) -> None:
    trace.event("kept", path=places.relative(path), key=files.md5(path), file=script, line=line)
