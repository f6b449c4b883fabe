"""What a process gives up before it becomes the command."""

import ctypes
import os
import struct
import sys
from types import ModuleType

from .calls import LIBC, denial
from .grants import Grants
from .policy import number_of

_CAPABILITIES_3 = 0x20080522
_FILTER_MODE, _NEW_LISTENER, _WAIT_KILLABLE = 1, 8, 32
_INSTRUCTION = 8
SIGNAL_AT_PARENTS_DEATH, ADOPT_ORPHANS, NO_NEW_PRIVILEGES = 1, 36, 38


def prctl(option: int, value: int) -> None:
    _checked(LIBC.prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0))))


def drop_privileges() -> None:
    """For root, as in a container."""
    prctl(NO_NEW_PRIVILEGES, 1)
    _checked(
        LIBC.capset(ctypes.create_string_buffer(struct.pack("=Ii", _CAPABILITIES_3, 0)), bytes(24))
    )


def restrict_files(grants: Grants) -> None:
    # nono's audit logs are not used, and their import takes a third of a second.
    sys.modules["nono_py.audit"] = ModuleType("audit")
    import nono_py as nono

    allowed, modes = nono.CapabilitySet(), nono.AccessMode
    for paths, mode in ((grants.readable, modes.READ), (grants.writable, modes.READ_WRITE)):
        for path in paths:
            (allowed.allow_path if os.path.isdir(path) else allowed.allow_file)(path, mode)
    # A script that writes to /dev/stderr opens its log anew.
    for log in filter(os.path.isfile, ("/dev/stdout", "/dev/stderr")):
        allowed.allow_file(log, modes.WRITE)
    nono.apply_landlock(allowed)


def filter_calls(program: bytes) -> int:
    """Gives the file from which the waiting calls are read."""
    code = ctypes.create_string_buffer(program)
    header = struct.pack("HP", len(program) // _INSTRUCTION, ctypes.addressof(code))
    flags = _NEW_LISTENER | _WAIT_KILLABLE
    return _checked(LIBC.syscall(number_of("seccomp"), _FILTER_MODE, flags, header))


def _checked(result: int) -> int:
    if result < 0:
        raise denial(ctypes.get_errno())
    return result
