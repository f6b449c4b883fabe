"""What Landlock leaves open about files: their modes and times, and the shared /dev/shm."""

import ctypes
import errno
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from .calls import HERE, LIBC, Call, denial
from .grants import Grants

_SHARED = "/dev/shm"
_NO_FOLLOW = 0x100
_TWO_TIMES = 32


class Files:
    """`path` is the place of a path among a call's arguments. Its folder, if any, comes before."""

    def __init__(self, grants: Grants) -> None:
        self._grants = grants

    def access(self, call: Call, path: int) -> None:
        """The recorders ask this before they map a path, and Landlock has no say in the answer."""
        may = self._grants.may_write if call.integer(path + 1) & os.W_OK else self._grants.may_read
        with call.pinned(call.text(path), call.integer(0) if path else HERE) as file:
            is_log = any(os.path.samestat(os.stat(file), os.fstat(log)) for log in (1, 2))
            if (real := os.readlink(file)).startswith(os.sep) and not (may(real) or is_log):
                raise denial()
        call.go_on()

    def chmod(self, call: Call, path: int) -> None:
        if not (name := call.text(path)):
            raise denial(errno.ENOENT)
        with self._own(call, name, call.integer(0) if path else HERE) as file:
            os.chmod(file, call.integer(path + 1))
        call.succeed()

    def fchmod(self, call: Call) -> None:
        with self._own(call, "", call.integer(0)) as file:
            os.chmod(file, call.integer(1))
        call.succeed()

    def set_times(self, call: Call) -> None:
        follow, times = not call.integer(3) & _NO_FOLLOW, call.memory(2, _TWO_TIMES)
        with self._own(call, call.text(1), call.integer(0), follow) as file:
            if LIBC.utimensat(HERE, os.fsencode(file), times, 0):
                raise denial(ctypes.get_errno())
        call.succeed()

    def open(self, call: Call, path: int) -> None:
        """The locks of Python's multiprocessing are files in /dev/shm, whatever TMPDIR says."""
        if not (private := self._private(call.text(path))):
            return call.go_on()
        flags = call.integer(path + 1)
        with open(os.open(private, flags, 0o600), "rb", buffering=0) as file:
            return call.give(file.fileno(), flags)

    def link(self, call: Call, path: int) -> None:
        self._privately(call, os.link, path, 2 * path + 1)

    def unlink(self, call: Call, path: int) -> None:
        self._privately(call, os.unlink, path)

    def _privately(self, call: Call, change: Callable[..., None], *paths: int) -> None:
        private = [self._private(call.text(each)) for each in paths]
        if not all(private):
            return call.go_on()
        change(*private)
        return call.succeed()

    def _private(self, path: str) -> str | None:
        folder, name = os.path.split(path)
        is_shared = folder == _SHARED and name not in ("", os.curdir, os.pardir)
        return os.path.join(self._grants.memory, name) if is_shared else None

    @contextmanager
    def _own(self, call: Call, path: str, folder: int, follow: bool = True) -> Iterator[str]:
        with call.pinned(path, folder, follow) as file:
            real = os.readlink(file)
            is_device = real.startswith("/dev/") and not os.path.isfile(file)
            if is_device or not self._grants.may_write(real):
                raise denial(errno.EROFS)
            yield file
