"""Turn a command into one that runs in a sandbox, or, on request, one that runs without it."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from replaudit.sandbox.environments.interpreters import Interpreter
from replaudit.sandbox.isolation import landlock
from replaudit.sandbox.isolation.sandbox import Command, Sandbox, View

_VARIABLES = {
    # pandas leaves out the columns of a table that do not fit the terminal.
    "COLUMNS": "1000",
    # git stops at a file of settings that it can see and cannot read.
    "GIT_CONFIG_NOSYSTEM": "1",
    "LANG": "C.UTF-8",
    "MPLBACKEND": "Agg",
    "PYTHONDONTWRITEBYTECODE": "1",
    "PYTHONUNBUFFERED": "1",
    "TZ": "UTC",
    "USER": "replicator",
}
# These describe the machine, not the user: OpenBLAS misjudges some processors, and Windows
# programs do not start without their root. The next say how much of it a study may take, and the
# last two are for work on the recorders.
_PASSED_ON = (
    *("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "SYSTEMROOT"),
    *("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_WAIT_POLICY"),
    *("REPLAUDIT_ALLOWANCE", "REPLAUDIT_EXPLAIN"),
)


@dataclass(frozen=True)
class Isolation:
    """The fields are as in `View`. Without a `sandbox`, nothing is isolated."""

    sandbox: Sandbox | None
    writable: Mapping[Path, Path]
    temporary: Path
    temporary_size: int
    links: Mapping[Path, Path] = field(default_factory=dict)

    @property
    def mounts(self) -> bool:
        return bool(self.sandbox and self.sandbox.mounts)

    @property
    def home(self) -> Path:
        """Where a command finds its home folder, which is also its temporary one."""
        if self.mounts:
            return Path("/tmp")
        return landlock.home(self.temporary) if self.sandbox else self.temporary

    def inside(self, path: Path) -> Path:
        """Where a command finds a path."""
        for folder, place in self.writable.items():
            if self.mounts and path.is_relative_to(folder):
                return place / path.relative_to(folder)
        return path

    def command(
        self,
        arguments: Sequence[str | Path],
        folder: Path,
        interpreters: Sequence[Interpreter],
        readable: Iterable[Path],
        variables: Mapping[str, str],
        first: Sequence[Path] = (),
    ) -> Command:
        """The search path has `first`, then the interpreters, for scripts that start scripts."""
        system = "/usr/local/bin:/usr/bin:/bin" if self.sandbox else os.environ.get("PATH", "")
        search_path = [*map(str, first), *(str(e.executable.parent) for e in interpreters), system]
        environment = {
            **_VARIABLES,
            **{name: os.environ[name] for name in _PASSED_ON if name in os.environ},
            **{name: value for each in interpreters for name, value in each.variables.items()},
            **dict.fromkeys(("HOME", "TMPDIR"), str(self.home)),
            "PATH": os.pathsep.join(search_path),
            **variables,
        }
        command = Command(tuple(map(str, arguments)), environment, self.inside(folder))
        if not self.sandbox:
            return command
        needs = [*readable, *(path for each in interpreters for path in each.needs)]
        view = View(needs, self.writable, self.temporary, self.temporary_size, self.links)
        return self.sandbox.confined(command, view)
