"""The sandbox for machines without user namespaces: Landlock, with a warden for its gaps."""

import json
import mimetypes
import os
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar

from replaudit.sandbox.isolation import workspace
from replaudit.sandbox.isolation.sandbox import Command, View

# Landlock hides no file's existence, and libraries open the settings that they see. Hiding them
# would take the warden's time at every look. These describe the machine, and hold no secret.
_SETTINGS = (
    *("hosts", "nsswitch.conf", "timezone", "papersize", "matplotlibrc", "texmf", "ghostscript"),
    *("os-release", "lsb-release", "debian_version", "redhat-release", "system-release"),
    *("ssl/certs", "ssl/openssl.cnf", "pki/tls/certs", "pki/ca-trust"),
)
_READABLE = ("/proc", "/sys", *mimetypes.knownfiles, *(f"/etc/{name}" for name in _SETTINGS))
_DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom")
# The study's variables must not choose the warden's modules.
_START = (
    *("-I", "-S", "-c"),
    "import json, sys; paths, *plan = json.loads(sys.argv[1]); sys.path[:] = paths; "
    "from warden.main import main; main(*plan, sys.argv[2:])",
)


def home(temporary: Path) -> Path:
    """What a command has in the place of /tmp."""
    return temporary / "tmp"


@dataclass(frozen=True)
class Landlock:
    name: ClassVar[str] = "Landlock"
    mounts: ClassVar[bool] = False

    def confined(self, command: Command, view: View) -> Command:
        own, memory = home(view.temporary), view.temporary / "shm"
        for folder in (own, memory):
            workspace.remove(folder)
            folder.mkdir()
        readable = [*view.readable, *map(Path, _READABLE)]
        writable = [*view.writable, own, *map(Path, _DEVICES)]
        grants = [[str(p.resolve()) for p in each if p.exists()] for each in (readable, writable)]
        modules = [path for path in sys.path if os.path.isabs(path)]
        plan = [[*modules, str(Path(__file__).parent)], os.getpid(), [*grants, str(memory)]]
        arguments = (sys.executable, *_START, json.dumps(plan), *command.arguments)
        return replace(command, arguments=arguments, tidies=True)


def shortfall() -> str | None:
    """The promise that this kernel's Landlock cannot keep."""
    import nono_py as nono

    if not nono.is_supported():
        return "this kernel has no Landlock, so a study could read and change your files"
    if not nono.detect_abi().has_truncate:
        return "before Linux 6.2, Landlock lets a study empty any file of yours"
    return None
