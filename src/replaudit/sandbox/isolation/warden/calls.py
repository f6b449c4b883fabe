"""The system calls that wait for the warden, after seccomp_unotify(2)."""

import errno
import fcntl
import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from ctypes import CDLL, c_int

_RECEIVE, _SEND, _IS_VALID, _ADD_FILE = 0xC0502100, 0xC0182101, 0x40082102, 0x40182103
_NOTICE = struct.Struct("=QIIiIQ6Q")
_CONTINUE = 1
_IN_PLACE, _AS_ANSWER = 1, 2
HERE = -100
LIBC = CDLL(None, use_errno=True)
_LONGEST_PATH = 4096
# Each process finds something else under these names: this part of its own folder in /proc.
_OWN_NAMES = {
    "/proc/self": "",
    "/proc/thread-self": "",
    "/dev/fd": "/fd",
    "/dev/stdin": "/fd/0",
    "/dev/stdout": "/fd/1",
    "/dev/stderr": "/fd/2",
}


def denial(number: int = errno.EACCES) -> OSError:
    return OSError(number, os.strerror(number))


class Call:
    """One waiting call. Its caller's other threads may change what its arguments point to.

    So a call may go on only if Landlock checks it again, or if numbers alone decide. Any other is
    made by the warden, with the arguments that it has checked.
    """

    def __init__(self, listener: int) -> None:
        notice = bytearray(_NOTICE.size)
        fcntl.ioctl(listener, _RECEIVE, notice)
        self._listener = listener
        self._id, self.pid, _, self.number, _, _, *self._arguments = _NOTICE.unpack(notice)

    def integer(self, argument: int) -> int:
        return c_int(self._arguments[argument]).value

    def memory(self, argument: int, size: int) -> bytes | None:
        """What an argument points to, unless it is a null pointer."""
        if not self._arguments[argument]:
            return None
        with open(f"/proc/{self.pid}/mem", "rb", buffering=0) as memory:
            found = os.pread(memory.fileno(), size, self._arguments[argument])
        # The caller may have died, and its number may be another's by now.
        fcntl.ioctl(self._listener, _IS_VALID, struct.pack("=Q", self._id))
        return found

    def text(self, argument: int) -> str:
        return os.fsdecode((self.memory(argument, _LONGEST_PATH) or b"").partition(b"\0")[0])

    @contextmanager
    def pinned(self, path: str, folder: int = HERE, follow: bool = True) -> Iterator[str]:
        """A name for the file that the caller means, which no later renaming can redirect."""
        own = f"/proc/{self.pid}"
        start = f"{own}/cwd" if folder == HERE else f"{own}/fd/{folder}"
        for name, meaning in _OWN_NAMES.items():
            if f"{path}/".startswith(f"{name}/"):
                path = own + meaning + path.removeprefix(name)
        flags = os.O_PATH | (0 if follow or not path else os.O_NOFOLLOW)
        file = os.open(os.path.join(start, path) if path else start, flags)
        try:
            yield f"/proc/self/fd/{file}"
        finally:
            os.close(file)

    def flags_of(self, file: int) -> int:
        with open(f"/proc/{self.pid}/fdinfo/{file}") as lines:
            return next(int(line.split()[1], 8) for line in lines if line.startswith("flags:"))

    def go_on(self) -> None:
        self._answer(0, _CONTINUE)

    def succeed(self) -> None:
        self._answer(0, 0)

    def fail(self, number: int) -> None:
        with suppress(OSError):
            self._answer(-number, 0)

    def give(self, file: int, flags: int) -> None:
        """Answer with a copy of one of the warden's files."""
        self._add(_AS_ANSWER, file, 0, flags)

    def replace(self, theirs: int, file: int, flags: int) -> None:
        self._add(_IN_PLACE, file, theirs, flags)

    def _add(self, how: int, file: int, theirs: int, flags: int) -> None:
        request = struct.pack("=QIIII", self._id, how, file, theirs, flags & os.O_CLOEXEC)
        fcntl.ioctl(self._listener, _ADD_FILE, request)

    def _answer(self, error: int, flags: int) -> None:
        fcntl.ioctl(self._listener, _SEND, struct.pack("=QqiI", self._id, 0, error, flags))
