"""The command's processes. Orphans fall to the warden, so all of them descend from it."""

import errno
import os
import signal
from contextlib import suppress

from .calls import Call, denial

_PARENT, _GROUP = 1, 2


def check_target(call: Call) -> None:
    """A process may signal or limit only its own kind. Landlock sees to that only from Linux 6.12.

    A negative number names a group, whose leader may have ended. No group has members from two
    sessions, and the command has a session of its own.
    """
    target = call.integer(0)
    group = (pid for pid in _processes() if _status(pid, _GROUP) == -target)
    if target == -1 or (target and not any(map(_descends, group if target < 0 else [target]))):
        raise denial(errno.ESRCH)
    call.go_on()


def end() -> None:
    """The children of a killed process become the warden's, and are found in the next round."""
    with suppress(ChildProcessError):
        while True:
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
            for pid in _processes():
                if _status(pid, _PARENT) == os.getpid():
                    with suppress(ProcessLookupError):
                        os.kill(pid, signal.SIGKILL)
                        os.killpg(pid, signal.SIGKILL)


def _processes() -> list[int]:
    return [int(name) for name in os.listdir("/proc") if name.isdigit()]


def _descends(pid: int) -> bool:
    while pid and (pid := _status(pid, _PARENT)) != os.getpid():
        pass
    return bool(pid)


def _status(pid: int, field: int) -> int:
    with suppress(OSError, IndexError), open(f"/proc/{pid}/stat", "rb") as status:
        return int(status.read().rpartition(b")")[2].split()[field])
    return 0
