"""A loopback of the command's own.

Landlock filters TCP by port alone, and lets a process reach sockets such as Docker's. So the warden
makes every socket, and connects one only to another that it has made.
"""

import errno
import ipaddress
import os
import socket
from collections.abc import Iterator

from .calls import Call, denial
from .grants import Grants

_LOOPBACK = {socket.AF_INET: "127.0.0.1", socket.AF_INET6: "::1"}
_LONGEST_ADDRESS = 128
_LISTENING = "0A"


class Sockets:
    def __init__(self, grants: Grants) -> None:
        self._grants = grants
        self._made: set[int] = set()

    def make(self, call: Call) -> None:
        family, kind = call.integer(0), call.integer(1)
        # The list of network devices, which /proc shows anyway. ZeroMQ aborts without it.
        if (family, call.integer(2)) == (socket.AF_NETLINK, socket.NETLINK_ROUTE):
            return call.go_on()
        is_stream = kind & ~(socket.SOCK_CLOEXEC | socket.SOCK_NONBLOCK) == socket.SOCK_STREAM
        if not (is_stream and family in (*_LOOPBACK, socket.AF_UNIX)):
            raise denial(errno.EAFNOSUPPORT)
        with _new(family) as made:
            made.setblocking(not kind & socket.SOCK_NONBLOCK)
            self._made.add(os.fstat(made.fileno()).st_ino)
            return call.give(made.fileno(), kind)

    def connect(self, call: Call) -> None:
        """The caller's socket is replaced by a connected one."""
        address = call.memory(1, min(max(call.integer(2), 0), _LONGEST_ADDRESS)) or b""
        family = memoryview(address.ljust(2))[:2].cast("H")[0]
        if family not in (*_LOOPBACK, socket.AF_UNIX):
            raise denial(errno.EAFNOSUPPORT)
        flags = call.flags_of(call.integer(0))
        with _new(family) as made:
            if family != socket.AF_UNIX:
                made.connect(
                    (_LOOPBACK[socket.AddressFamily(family)], self._own_port(family, address))
                )
                made.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            elif address[2:3] == b"\0":
                self._check_own(_named(address[3:]))
                made.connect(address[2:])
            else:
                with call.pinned(os.fsdecode(address[2:].partition(b"\0")[0])) as file:
                    if not self._grants.may_write(os.readlink(file)):
                        raise denial()
                    made.connect(file)
            made.setblocking(not flags & os.O_NONBLOCK)
            call.replace(call.integer(0), made.fileno(), flags)
        call.succeed()

    def _own_port(self, family: int, address: bytes) -> int:
        host = ipaddress.ip_address(address[4:8] if family == socket.AF_INET else address[8:24])
        if not (host.is_loopback or host.is_unspecified):
            raise denial(errno.ENETUNREACH)
        port = int.from_bytes(address[2:4], "big")
        self._check_own(_listening_on(port))
        return port

    def _check_own(self, inodes: Iterator[int]) -> None:
        if not (found := set(inodes)) or not found <= self._made:
            raise denial(errno.ECONNREFUSED)


def _new(family: int) -> socket.socket:
    """Without a capability, nobody can free a socket from its device."""
    made = socket.socket(family, socket.SOCK_STREAM)
    if family != socket.AF_UNIX:
        made.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"lo")
    return made


def _listening_on(port: int) -> Iterator[int]:
    for row in (*_table("tcp"), *_table("tcp6")):
        if row[3] == _LISTENING and int(row[1].rpartition(":")[2], 16) == port:
            yield int(row[9])


def _named(name: bytes) -> Iterator[int]:
    """The listeners with a name in the abstract namespace."""
    shown = [f"@{os.fsdecode(name)}"]
    return (int(row[6]) for row in _table("unix") if row[7:] == shown and int(row[3], 16))


def _table(name: str) -> list[list[str]]:
    if not os.path.exists(path := f"/proc/net/{name}"):
        return []
    with open(path, errors="surrogateescape") as lines:
        return [line.split() for line in lines][1:]
