"""Interpreters, cached or the user's own, and what each needs to see in the sandbox."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from replaudit.refusal import Refusal
from replaudit.sandbox.environments import conda, r_versions
from replaudit.sandbox.environments.cache import Progress, cache_folder
from replaudit.sandbox.environments.conda import conda_environment
from replaudit.sandbox.environments.python.uv import OWN_VERSION, base_python
from replaudit.sandbox.environments.request import Request, digest
from replaudit.sandbox.environments.wheels import venv_path, wheel_environment

_OLDEST = {"Python": (3, 8), "R": (4, 2)}
_MARK = "replaudit:"
_ASK_PYTHON = f"""
import site, sys
for value in ["%d.%d" % sys.version_info[:2], sys.executable, sys.prefix, sys.base_prefix,
              site.getuserbase()] + sys.path:
    print("{_MARK}" + value)
"""
_ASK_R = (
    f"writeLines(paste0('{_MARK}', c(format(getRversion()), R.home(), R.home('share'),"
    " R.home('doc'), R.home('include'), .libPaths())))"
)


@dataclass(frozen=True)
class Interpreter:
    """`needs` are the paths that it reads, and `unavailable` the packages that could not be had.

    `versions` is by lower-case name, and `built` names the packages that were built from source.
    `refusals` say which index would not give which packages.
    """

    executable: Path
    needs: tuple[Path, ...]
    variables: Mapping[str, str] = field(default_factory=dict)
    unavailable: frozenset[str] = frozenset()
    users_own: bool = False
    version: str = ""
    versions: Mapping[str, str] = field(default_factory=dict)
    built: frozenset[str] = frozenset()
    refusals: tuple[str, ...] = ()


def cached_r(packages: Collection[str], progress: Progress) -> Interpreter:
    return requested_r(Request(frozenset(packages)), progress)


def cached_python(distributions: Collection[str], progress: Progress) -> Interpreter:
    return requested_python(Request(frozenset(distributions)), progress)


def requested_r(request: Request, progress: Progress) -> Interpreter:
    if " " in str(cache_folder()):
        raise Refusal(
            f"R cannot run from {cache_folder()}, which has a space in its path. "
            "Set REPLAUDIT_CACHE to a folder without one."
        )
    names = {r_versions.conda_name(package): package for package in request.packages}
    kind = f"R-{digest(*request.terms)}" if request.terms else "R"

    def solution(wanted: Collection[str]) -> conda.Records:
        return r_versions.solve(replace(request, packages=frozenset(names[n] for n in wanted)))

    made = conda.solved_environment(kind, names, solution, progress)
    held = conda.versions(made.prefix)
    versions = {n[2:]: v.replace("_", "-") for n, v in held.items() if n.startswith("r-")}
    return Interpreter(
        made.prefix / "bin" / "Rscript",
        (made.prefix,),
        unavailable=frozenset(names[name] for name in names.keys() - made.manifest.installed),
        version=versions["base"],
        versions=versions,
        refusals=made.refusals,
    )


def requested_python(request: Request, progress: Progress) -> Interpreter:
    made = wheel_environment(request, progress)
    executable = venv_path(made.prefix, "scripts") / "python"
    own = (base_python(), *_installation(Path(sys.base_prefix)))
    base = made.manifest.base
    return Interpreter(
        executable,
        (made.prefix, *_links(executable), *([Path(base)] if base else own)),
        unavailable=request.packages - made.manifest.installed,
        version=made.manifest.versions.get("python", OWN_VERSION),
        versions=made.manifest.versions,
        refusals=made.refusals,
    )


def driver(language: str, progress: Progress) -> Interpreter:
    """bash or make: the system's, which the sandbox shows, or else conda-forge's."""
    name = {"Shell": "bash", "Make": "make"}[language]
    if found := shutil.which(name, path="/usr/bin:/bin"):
        return Interpreter(Path(found), ())
    prefix = conda_environment(name, [name], (), progress).prefix
    return Interpreter(prefix / "bin" / name, (prefix,))


def users_python(command: Path) -> Interpreter:
    answers = _ask("Python", "--python", command, "-E", "-B", "-c", _ASK_PYTHON)
    executable, prefix, base, user_base, *search_path = map(Path, answers)
    needs = (*_links(executable), *_installation(prefix), *_installation(base), *search_path)
    return Interpreter(executable, needs, {"PYTHONUSERBASE": str(user_base)}, users_own=True)


def users_r(command: Path) -> Interpreter:
    home, share, doc, include, *libraries = map(Path, _ask("R", "--rscript", command, "-e", _ASK_R))
    # renv fills a library with links into its cache, and Debian links R's settings to /etc.
    linked = [
        entry.resolve()
        for folder in (*libraries, home / "etc")
        for entry in folder.glob("*")
        if entry.is_symlink()
    ]
    prefix = home.parent.parent
    around = _installation(prefix) if (prefix / "conda-meta").is_dir() else ()
    return Interpreter(
        home / "bin" / "Rscript",
        (home, share, doc, include, *around, *libraries, *linked),
        {"R_LIBS": os.pathsep.join(map(str, libraries))},
        users_own=True,
    )


def _ask(language: str, option: str, command: Path, *arguments: str) -> list[str]:
    """Start the user's interpreter in an empty folder, where no study's profile can be read."""
    executable = shutil.which(command) or shutil.which(command.absolute())
    if not executable:
        raise Refusal(f"{option} {command} is not a program. Give its path, or leave {option} out.")
    try:
        with tempfile.TemporaryDirectory() as empty:
            printed = subprocess.run(
                [os.path.abspath(executable), *arguments],
                cwd=empty,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=60,
            ).stdout
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Refusal(f"{option} {command} did not start: {error}. Leave {option} out.") from error
    lines = os.fsdecode(printed).splitlines()
    answers = [line.removeprefix(_MARK) for line in lines if line.startswith(_MARK)]
    if len(answers) < 6 or not answers[0][:1].isdigit():
        raise Refusal(f"{option} {command} does not run {language} code. Check the path.")
    version, *paths = answers
    if tuple(map(int, version.split("."))) < _OLDEST[language]:
        oldest = ".".join(map(str, _OLDEST[language]))
        raise Refusal(
            f"{option} {command} is {language} {version}, and tracing needs {oldest} or later. "
            f"Name a newer one, or leave {option} out."
        )
    return [path for path in paths if path]


def _installation(prefix: Path) -> list[Path]:
    """Only the parts that programs run from, since a prefix may be a project or a home folder."""
    parts = ["bin", "lib", "lib64", "pyvenv.cfg"]
    if (prefix / "conda-meta").is_dir():
        parts += ["etc/fonts", "fonts", "share"]
    return [prefix / part for part in parts]


def _links(path: Path) -> Iterator[Path]:
    """Each step from a link to its file."""
    yield path
    while path.is_symlink() and path.exists():
        path = Path(os.path.normpath(path.parent.resolve() / path.readlink()))
        yield path
