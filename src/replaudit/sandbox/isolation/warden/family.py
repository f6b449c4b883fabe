"""The command's processes. Orphans fall to the warden, so all of them descend from it."""

import errno
import os
import signal
from contextlib import suppress

from .calls import Call, denial


def check_target(call: Call) -> None:
    """A process may signal or limit only its own kind. Landlock sees to that only from Linux 6.12.

    A negative number names a group by its leader, and zero the caller's own.
    """
    pid = abs(call.integer(0))
    while pid and (pid := _parent(pid)) != os.getpid():
        if not pid:
            raise denial(errno.ESRCH)
    call.go_on()


def end() -> None:
    """The children of a killed process become the warden's, and are found in the next round."""
    with suppress(ChildProcessError):
        while True:
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
            for pid in (int(name) for name in os.listdir("/proc") if name.isdigit()):
                if _parent(pid) == os.getpid():
                    with suppress(ProcessLookupError):
                        os.kill(pid, signal.SIGKILL)
                        os.killpg(pid, signal.SIGKILL)


def _parent(pid: int) -> int:
    with suppress(OSError, IndexError), open(f"/proc/{pid}/stat", "rb") as status:
        return int(status.read().rpartition(b")")[2].split()[1])
    return 0
