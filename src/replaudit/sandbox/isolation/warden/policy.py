"""Which system calls the warden answers, and which are refused outright."""

import errno
import os
import socket
import threading
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import pyseccomp as seccomp

from . import family
from .calls import Call
from .files import Files
from .grants import Grants
from .sockets import Sockets

Handler = Callable[[Call], None]

_KIND = 0xF
_INTEGER = 0xFFFFFFFF
_NEW_USER_NAMESPACE = 0x10000000
# F_SETOWN and F_SETOWN_EX, and FIOSETOWN and SIOCSPGRP.
_SETTING_OWNER = {"fcntl": (8, 15), "ioctl": (0x8901, 0x8902)}
_REFUSED = {
    errno.ENOSYS: (
        # These do what other calls do, out of the filter's sight.
        *("io_uring_setup", "clone3", "pidfd_send_signal", "utime", "utimes", "futimesat"),
        *("fchmodat2", "setxattrat", "removexattrat", "file_setattr"),
        # The user's other programs share these.
        *("add_key", "keyctl", "request_key", "mq_open", "mq_unlink"),
        *("shmget", "shmat", "shmctl", "semget", "semop", "semtimedop", "semctl"),
        *("msgget", "msgsnd", "msgrcv", "msgctl"),
    ),
    errno.ENOTSUP: [f"{on}{verb}xattr" for on in ("", "f", "l") for verb in ("set", "remove")],
    # Archivers give files to their present owner, so these succeed and do nothing.
    0: ("chown", "fchown", "lchown", "fchownat"),
}


class _Watch(NamedTuple):
    """A call waits for its handler if it meets one of the conditions, or if there is none."""

    name: str
    handler: Handler
    conditions: tuple[seccomp.Arg, ...] = ()


class Policy:
    def __init__(self, grants: Grants) -> None:
        self._watches = list(_watches(Files(grants), Sockets(grants)))
        self._handlers = {number_of(each.name): each.handler for each in self._watches}

    def compiled(self) -> bytes:
        rules = seccomp.SyscallFilter(seccomp.ALLOW)
        for name, _, conditions in self._watches:
            for condition in [(each,) for each in conditions] or [()]:
                rules.add_rule(seccomp.NOTIFY, name, *condition)
        for number, names in _REFUSED.items():
            for name in names:
                rules.add_rule(seccomp.ERRNO(number), number_of(name))
        for name, condition in _refused_uses():
            rules.add_rule(seccomp.ERRNO(errno.EPERM), name, condition)
        with open(os.memfd_create("filter"), "r+b", buffering=0) as file:
            rules.export_bpf(file)
            file.seek(0)
            return file.read()

    def answer(self, call: Call) -> None:
        _answer(self._handlers[call.number], call)


# Older releases of libseccomp lack these names. Every processor gives them the same numbers.
_RECENT = {"fchmodat2": 452, "setxattrat": 463, "removexattrat": 466, "file_setattr": 469}


def number_of(name: str) -> int:
    return _RECENT.get(name) or int(seccomp.resolve_syscall(seccomp.Arch.NATIVE, name))


def _answer(handler: Handler, call: Call) -> None:
    try:
        handler(call)
    except Exception as error:  # Whatever goes wrong, the caller must not wait for ever.
        call.fail(getattr(error, "errno", None) or errno.EINVAL)


def _has(argument: int, bits: int, among: int | None = None) -> seccomp.Arg:
    return seccomp.Arg(argument, seccomp.MASKED_EQ, among or bits, bits)


def _watches(files: Files, sockets: Sockets) -> Iterator[_Watch]:
    def connect(call: Call) -> None:
        # It waits while the listener's queue is full.
        threading.Thread(target=_answer, args=(sockets.connect, call), daemon=True).start()

    yield _Watch("socket", sockets.make)
    yield _Watch("connect", connect)
    yield _Watch("fchmod", files.fchmod)
    yield _Watch("utimensat", files.set_times)
    for at, ending in enumerate(("", "at")):
        updating = (_has(at + 1, os.O_RDWR, os.O_ACCMODE),)
        yield _Watch(f"open{ending}", partial(files.open, path=at), updating)
        yield _Watch(f"link{ending}", partial(files.link, path=at))
        yield _Watch(f"unlink{ending}", partial(files.unlink, path=at))
    for name, at in (("chmod", 0), ("fchmodat", 1)):
        yield _Watch(name, partial(files.chmod, path=at))
    # Not faccessat2, by which shells test a file. The end of a background job would interrupt the
    # wait, and the test would come out false.
    for name, at in (("access", 0), ("faccessat", 1)):
        asking = (_has(at + 1, os.R_OK), _has(at + 1, os.W_OK))
        yield _Watch(name, partial(files.access, path=at), asking)
    for name in ("kill", "tkill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo", "prlimit64"):
        yield _Watch(name, family.check_target, (seccomp.Arg(0, seccomp.NE, 0),))


def _refused_uses() -> Iterator[tuple[str, seccomp.Arg]]:
    # These send to an address without connecting.
    for name, flags in (("sendto", 3), ("sendmsg", 2), ("sendmmsg", 3)):
        yield name, _has(flags, socket.MSG_FASTOPEN)
    for kind in (socket.SOCK_DGRAM, socket.SOCK_RAW):
        yield "socketpair", _has(1, kind, _KIND)
    # These have the kernel send a signal to a process of the caller's choice.
    for name, requests in _SETTING_OWNER.items():
        yield from ((name, _has(1, request, _INTEGER)) for request in requests)
    for name in ("clone", "unshare"):
        yield name, _has(0, _NEW_USER_NAMESPACE)
