"""Turn a command into one that runs in bubblewrap, or, on request, one that runs without it."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from replaudit.refusal import Refusal
from replaudit.sandbox.environments import conda
from replaudit.sandbox.environments.cache import Progress
from replaudit.sandbox.environments.interpreters import Interpreter

_SYSTEM = (
    *("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64"),
    *("/etc/alternatives", "/etc/fonts", "/etc/ld.so.cache", "/etc/localtime", "/etc/R"),
)
# Parallel workers find each other by name, on the sandbox's own loopback.
_HOSTS = Path(__file__).with_name("hosts")
_NAMESPACES = (
    *("--unshare-all", "--unshare-user", "--disable-userns", "--hostname", "sandbox"),
    *("--cap-drop", "ALL", "--new-session", "--die-with-parent", "--as-pid-1"),
)
# With a shell as process 1, bubblewrap returns only when every process in the sandbox has ended.
_INIT = ("/bin/sh", "-c", '"$@"; exit $?', "sh")
_VARIABLES = {
    # pandas leaves out the columns of a table that do not fit the terminal.
    "COLUMNS": "1000",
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
_WAY_OUT = "For code that you trust, --no-sandbox runs without it."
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
class Command:
    """A process to start, with its whole environment."""

    arguments: tuple[str, ...]
    variables: Mapping[str, str]
    folder: Path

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
class Isolation:
    """`writable` maps the folders that a command may change to their places in the sandbox.

    Without `bubblewrap` nothing is isolated, and `temporary` stands in for /tmp and the home.
    `links` are further names for places in the sandbox.
    """

    bubblewrap: Path | None
    writable: Mapping[Path, Path]
    temporary: Path
    temporary_size: int
    links: Mapping[Path, Path] = field(default_factory=dict)

    def inside(self, path: Path) -> Path:
        """Where a command finds a path."""
        for folder, place in self.writable.items():
            if self.bubblewrap and path.is_relative_to(folder):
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
        temporary = "/tmp" if self.bubblewrap else str(self.temporary)
        system = "/usr/local/bin:/usr/bin:/bin" if self.bubblewrap else os.environ.get("PATH", "")
        search_path = [*map(str, first), *(str(e.executable.parent) for e in interpreters), system]
        environment = {
            **_VARIABLES,
            **{name: os.environ[name] for name in _PASSED_ON if name in os.environ},
            **{name: value for each in interpreters for name, value in each.variables.items()},
            **dict.fromkeys(("HOME", "TMPDIR"), temporary),
            "PATH": os.pathsep.join(search_path),
            **variables,
        }
        if not self.bubblewrap:
            return Command(tuple(map(str, arguments)), environment, folder)
        needs = [*readable, *(path for each in interpreters for path in each.needs)]
        wrapper = _wrapper(self.bubblewrap, needs, self.writable, self.temporary_size)
        for link, place in self.links.items():
            if not any(path.is_relative_to(link) for path in needs):
                wrapper[1:1] = ["--symlink", str(place), str(link)]
        start = ("--chdir", str(self.inside(folder)), "--", *_INIT)
        return Command((*wrapper, *start, *map(str, arguments)), environment, Path("/"))


def find_bubblewrap(progress: Progress) -> Path:
    """The system's own if it works, since only that may have an AppArmor profile."""
    if not sys.platform.startswith("linux"):
        raise Refusal(f"The sandbox needs Linux, or WSL2 on Windows. {_WAY_OUT}")
    if (system := shutil.which("bwrap")) and not _trouble(Path(system).absolute()):
        return Path(system).absolute()
    fetched = conda.program("bubblewrap", "bubblewrap >=0.8", progress) / "bin" / "bwrap"
    if trouble := _trouble(fetched):
        raise Refusal(f"The sandbox cannot be set up ({trouble}). {cure(Path('/'))} {_WAY_OUT}")
    return fetched


def cure(system: Path) -> str:
    """What keeps the machine whose root folder is `system` from making a sandbox."""
    if (system / ".dockerenv").exists() or (system / "run/.containerenv").exists():
        return _IN_A_CONTAINER
    for setting, blocking, advice in _OBSTACLES:
        path = system / setting
        if os.access(path, os.R_OK) and path.read_text().strip() == blocking:
            return advice
    return "It needs a kernel that lets ordinary users make user namespaces."


def _trouble(bubblewrap: Path) -> str | None:
    try:
        trial = [*_wrapper(bubblewrap, (), {}, 2**20), "--", *_INIT, "true"]
        done = subprocess.run(trial, env={}, stdin=subprocess.DEVNULL, capture_output=True)
    except OSError as error:
        return str(error)
    if done.returncode:
        return done.stderr.decode(errors="replace").strip() or f"exit status {done.returncode}"
    return None


def _wrapper(
    bubblewrap: Path, readable: Iterable[Path], writable: Mapping[Path, Path], temporary_size: int
) -> list[str]:
    arguments = [str(bubblewrap), *_NAMESPACES, "--proc", "/proc", "--dev", "/dev"]
    for place in ("/tmp", "/dev/shm"):
        arguments += ["--size", str(temporary_size), "--tmpfs", place]
    home = Path.home().resolve()
    narrow = (path for path in readable if not home.is_relative_to(os.path.realpath(path)))
    arguments += _read_only([*map(Path, _SYSTEM), *narrow])
    arguments += ["--ro-bind", str(_HOSTS), "/etc/hosts"]
    for folder, target in writable.items():
        arguments += ["--bind", str(folder), str(target)]
    return [*arguments, "--remount-ro", "/dev", "--remount-ro", "/"]


def _read_only(paths: Iterable[Path]) -> Iterator[str]:
    """Show each path where it is, and link to it from the name that it was reached by."""
    real = {path: path.resolve() for path in paths if path.is_absolute() and os.path.exists(path)}
    shown: list[Path] = []
    for path in sorted({*real, *real.values()}):
        if not any(path.is_relative_to(other) for other in shown):
            shown.append(path)
            target = real.get(path, path)
            yield from ("--ro-bind" if target == path else "--symlink", str(target), str(path))
