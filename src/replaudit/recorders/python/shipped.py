"""A file that came with the study stands, if the statement that would rebuild it fails."""

from __future__ import annotations

import os
import shutil
import tempfile
import time
from contextlib import contextmanager, suppress
from typing import Iterator

from . import files, places
from .writer import trace

_BEGAN = float(os.environ.get("REPLAUDIT_BEGAN") or time.time() - 0.01)
_EMPTY_BYTES = 32
"""An empty stream takes up to this much when it is compressed."""

inputs: set[str] = set()
"""Of a file that is updated in place, nothing says whether it was shipped before or after that."""
caught = False
"""Whether the study has caught an error in the present statement."""
is_busy = False
"""Set while the files that are opened are opened by this module, and not by the study."""
_backups: dict[str, str] = {}


@contextmanager
def _unwatched() -> Iterator[None]:
    global is_busy
    is_busy = True
    try:
        yield
    finally:
        is_busy = False


def may_stand(path: str) -> bool:
    if path in inputs or not os.path.isfile(path):
        return False
    return not _BEGAN <= os.path.getmtime(path) <= time.time() + 1


@_unwatched()
def back_up(path: str) -> None:
    """Called before a file is opened for writing, when nobody knows how the statement will end."""
    if path not in _backups and not trace.is_worker and may_stand(path):
        descriptor, copy = tempfile.mkstemp()
        os.close(descriptor)
        _backups[path] = shutil.copy2(path, copy)


@_unwatched()
def settle(failed: bool, stale: bool) -> set[str]:
    """Put back the files that a statement spoilt. If it was sound, those that it filled stay."""
    global caught
    failed, caught = failed or caught, False
    restored = set()
    for path, copy in list(_backups.items()):
        emptied = not os.path.isfile(path) or os.path.getsize(path) <= _EMPTY_BYTES
        if stale or (failed and emptied):
            files.forget(path)
            with suppress(FileNotFoundError):
                os.remove(path)
            shutil.copy2(copy, path)
            inputs.discard(path)
            restored.add(path)
        os.remove(_backups.pop(path))
    return restored


@_unwatched()
def let_stand(path: str, script: str, line: int) -> None:
    trace.event("kept", path=places.relative(path), key=files.md5(path), file=script, line=line)
