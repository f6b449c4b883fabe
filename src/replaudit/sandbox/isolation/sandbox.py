"""What a sandbox is given, and what it gives back."""

import os
import subprocess
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar, Protocol

_SYSTEM = (
    *("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64"),
    *("/etc/alternatives", "/etc/fonts", "/etc/ld.so.cache", "/etc/localtime", "/etc/R"),
)


@dataclass(frozen=True)
class Command:
    """A process to start, with its whole environment.

    One that `tidies` ends all its descendants when it is asked to end.
    """

    arguments: tuple[str, ...]
    variables: Mapping[str, str]
    folder: Path
    tidies: bool = False

    def run(
        self, text: str = "", seconds: float | None = None
    ) -> subprocess.CompletedProcess[bytes]:
        """Only for replaudit's own scripts. A study's code runs under `supervise`."""
        return subprocess.run(
            self.arguments,
            cwd=self.folder,
            env=self.variables,
            input=text.encode(errors="replace"),
            capture_output=True,
            timeout=seconds,
        )


@dataclass(frozen=True)
class View:
    """What a command has of the machine, besides the system's programs.

    `writable` maps folders to their places inside, and `links` are further names for such places.
    A sandbox that cannot mount uses neither, and keeps its own files in `temporary`.
    """

    needs: Sequence[Path]
    writable: Mapping[Path, Path]
    temporary: Path
    temporary_size: int
    links: Mapping[Path, Path] = field(default_factory=dict)

    @property
    def readable(self) -> Iterable[Path]:
        """An interpreter may have been installed straight into the home folder."""
        home = Path.home().resolve()
        narrow = (path for path in self.needs if not home.is_relative_to(os.path.realpath(path)))
        paths = (*map(Path, _SYSTEM), *narrow)
        return (path for path in paths if path.is_absolute() and os.path.exists(path))


class Sandbox(Hashable, Protocol):
    name: ClassVar[str]
    mounts: ClassVar[bool]
    """Whether it can show a folder in another place, and so has a /tmp of its own."""

    def confined(self, command: Command, view: View) -> Command:
        """The command's paths are those that it will see."""
