"""Close a script's trace: its open files, its unfinished children, and its packages."""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from types import ModuleType
from typing import Callable

from ..lineage import files
from ..recording import places
from ..recording.writer import trace

_started: list[tuple[Callable[[], bool], tuple[str, int]]] = []


def watch_child(has_ended: Callable[[], bool]) -> None:
    """Note a script or a worker that is started here, and that the study may not wait for."""
    _started.append((has_ended, places.here()))


def _note_unwaited() -> None:
    """What is still running is ended with the script, wherever it has got to."""
    spots = set()
    for has_ended, spot in _started:
        with suppress(ValueError):  # A process that was closed has ended.
            spots |= set() if has_ended() else {spot}
    for file, line in sorted(spots):
        message = "The work that is started here had not ended when the script did. Wait for it."
        trace.event("gap", message=message, file=file, line=line)


def end(process: int) -> None:
    if os.getpid() != process:
        return
    try:
        files.write_side_records()
        _note_unwaited()
    except Exception as error:
        places.fault(error)
    packages = {}
    for name, module in list(sys.modules.items()):
        members = vars(module) if isinstance(module, ModuleType) else {}
        version = members.get("__version__")
        installed = "-packages" in str(members.get("__file__"))
        if installed and "." not in name and name[0] != "_" and isinstance(version, str):
            packages[name] = version
    trace.event("end", packages=packages)
