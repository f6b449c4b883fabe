"""The sandbox for machines with user namespaces."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar

from replaudit.sandbox.isolation.sandbox import Command, View

# Parallel workers find each other by name, on the sandbox's own loopback.
_HOSTS = Path(__file__).with_name("hosts")
_NAMESPACES = (
    *("--unshare-all", "--unshare-user", "--disable-userns", "--hostname", "sandbox"),
    *("--cap-drop", "ALL", "--new-session", "--die-with-parent", "--as-pid-1"),
)
# With a shell as process 1, bubblewrap returns only when every process in the sandbox has ended.
_INIT = ("/bin/sh", "-c", '"$@"; exit $?', "sh")
# A setting of the machine, the value at which it blocks the sandbox, and the cure.
_OBSTACLES = (
    (
        "proc/sys/kernel/apparmor_restrict_unprivileged_userns",
        "1",
        "AppArmor restricts user namespaces, as on Ubuntu 24.04. Give bwrap an AppArmor profile, "
        "or run `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`.",
    ),
    (
        "proc/sys/kernel/unprivileged_userns_clone",
        "0",
        "User namespaces are switched off. Run `sudo sysctl kernel.unprivileged_userns_clone=1`.",
    ),
    (
        "proc/sys/user/max_user_namespaces",
        "0",
        "User namespaces are switched off. Run `sudo sysctl user.max_user_namespaces=15000`.",
    ),
)
_IN_A_CONTAINER = (
    "Containers forbid new namespaces by default. Start this one with `--security-opt "
    "seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined`."
)


@dataclass(frozen=True)
class Bubblewrap:
    name: ClassVar[str] = "bubblewrap"
    mounts: ClassVar[bool] = True
    program: Path

    def confined(self, command: Command, view: View) -> Command:
        arguments = [str(self.program), *_NAMESPACES, "--proc", "/proc", "--dev", "/dev"]
        for link, place in view.links.items():
            if not any(path.is_relative_to(link) for path in view.needs):
                arguments += ["--symlink", str(place), str(link)]
        for each in ("/tmp", "/dev/shm"):
            arguments += ["--size", str(view.temporary_size), "--tmpfs", each]
        arguments += [*_read_only(view.readable), "--ro-bind", str(_HOSTS), "/etc/hosts"]
        for folder, target in view.writable.items():
            arguments += ["--bind", str(folder), str(target)]
        arguments += ["--remount-ro", "/dev", "--remount-ro", "/", "--chdir", str(command.folder)]
        return replace(
            command, arguments=(*arguments, "--", *_INIT, *command.arguments), folder=Path("/")
        )


def obstacle(system: Path) -> str | None:
    """The setting that blocks namespaces on the machine whose root is `system`, with its cure."""
    for setting, blocking, advice in _OBSTACLES:
        path = system / setting
        if os.access(path, os.R_OK) and path.read_text().strip() == blocking:
            return advice
    return None


def cure(system: Path) -> str:
    if (system / ".dockerenv").exists() or (system / "run/.containerenv").exists():
        return _IN_A_CONTAINER
    return obstacle(system) or "bubblewrap needs a kernel that lets users make user namespaces."


def _read_only(paths: Iterable[Path]) -> Iterator[str]:
    """Show each path where it is, and link to it from the name that it was reached by."""
    real = {path: path.resolve() for path in paths}
    shown: list[Path] = []
    for path in sorted({*real, *real.values()}):
        if not any(path.is_relative_to(other) for other in shown):
            shown.append(path)
            target = real.get(path, path)
            yield from ("--ro-bind" if target == path else "--symlink", str(target), str(path))
