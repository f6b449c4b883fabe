"""An interpreter, and what it needs to see in the sandbox."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from replaudit.languages.language import Language
from replaudit.refusal import Refusal
from replaudit.sandbox.environments import conda
from replaudit.sandbox.environments.cache import Progress
from replaudit.study.requirements.addresses import Address

MARK = "replaudit:"


@dataclass(frozen=True)
class Interpreter:
    """`needs` are the paths that it reads, and `unavailable` the packages that could not be had.

    `versions` is by lower-case name, and `origins` says where those came from that are not from
    the usual index. `refusals` say which index would not give which packages, and `reasons` why a
    package is unavailable, in words that follow "because". `built_elsewhere` are unavailable
    packages that the index has for some other interpreter. `later` are those asked for as of a day
    that are not known to be that old.
    """

    executable: Path
    needs: tuple[Path, ...]
    variables: Mapping[str, str] = field(default_factory=dict)
    unavailable: frozenset[str] = frozenset()
    users_own: bool = False
    version: str = ""
    versions: Mapping[str, str] = field(default_factory=dict)
    origins: Mapping[str, str] = field(default_factory=dict)
    refusals: tuple[str, ...] = ()
    reasons: Mapping[str, str] = field(default_factory=dict)
    built_elsewhere: frozenset[str] = frozenset()
    later: frozenset[str] = frozenset()


def from_elsewhere(address: Address, has_namesake: bool, it: str = "it") -> str:
    """One of an interpreter's `reasons`."""
    why = f"{it} comes from {address.place}, and nothing is installed from there"
    other = ". The public package of that name may be another's work, so it was not used"
    return why + other * has_namesake


def driver(language: str, progress: Progress) -> Interpreter:
    """bash or make: the system's, which the sandbox shows, or else conda-forge's."""
    name = {"Shell": "bash", "Make": "make"}[language]
    if found := shutil.which(name, path="/usr/bin:/bin"):
        return Interpreter(Path(found), ())
    prefix = conda.program(name, name, progress)
    return Interpreter(prefix / "bin" / name, (prefix,))


def ask(language: Language, command: Path, *arguments: str) -> list[Path]:
    """Start the user's interpreter in an empty folder, where no study's profile can be read.

    The arguments make it print its version and then some paths, each on a line after `MARK`.
    """
    option = f"--{language.option}"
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
    answers = [line.removeprefix(MARK) for line in lines if line.startswith(MARK)]
    if len(answers) < 6 or not answers[0][:1].isdigit():
        raise Refusal(f"{option} {command} does not run {language.name} code. Check the path.")
    version, *paths = answers
    if tuple(map(int, version.split("."))) < language.oldest:
        oldest = ".".join(map(str, language.oldest))
        raise Refusal(
            f"{option} {command} is {language.name} {version}, and tracing needs {oldest} or "
            f"later. Name a newer one, or leave {option} out."
        )
    return [Path(path) for path in paths if path]


def installation(prefix: Path) -> list[Path]:
    """Only the parts that programs run from, since a prefix may be a project or a home folder."""
    parts = ["bin", "lib", "lib64", "pyvenv.cfg"]
    if (prefix / "conda-meta").is_dir():
        parts += ["etc/fonts", "fonts", "share"]
    return [prefix / part for part in parts]
