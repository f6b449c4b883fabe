"""Child scripts and workers that the study starts, and may not wait for."""

from __future__ import annotations

from contextlib import suppress
from typing import Callable

from ..lineage.calls import Call, follows
from ..recording import places
from ..recording.writer import trace
from ..runtime.interventions.programs import runs_a_script

_started: list[tuple[Callable[[], bool], tuple[str, int]]] = []
"""For each, whether it has come to its end, and where it was started."""


@follows("subprocess", "Popen", always=True)
def start_script(call: Call) -> None:
    child, command = call.result, call.result.args
    if runs_a_script(command if isinstance(command, str) else " ".join(map(str, command))):
        _started.append((lambda: child.poll() is not None, places.here()))


def watch_task(call: Call) -> None:
    # The result itself may be large, so only its signal is kept.
    _started.append((call.result._event.is_set, places.here()))


@follows("multiprocessing", "join", always=True)
def join_process(call: Call) -> None:
    if (getattr(call.subject, "exitcode", None) or 0) < 0:
        places.gap("The worker that is waited for here was killed before it ended.")


def watch_daemon(process: object) -> None:
    """Python kills a daemon at the end, which gives it a negative exit code."""
    if getattr(process, "daemon", False):
        _started.append((lambda: getattr(process, "exitcode", 0) in range(256), places.here()))


def note_unwaited() -> None:
    """What is still running is ended with the script, wherever it has got to."""
    spots = set()
    for has_ended, spot in _started:
        with suppress(ValueError):  # A process that was closed has ended.
            spots |= set() if has_ended() else {spot}
    for file, line in sorted(spots):
        message = "The work that is started here had not ended when the script did. Wait for it."
        trace.event("gap", message=message, file=file, line=line)
