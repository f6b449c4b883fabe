"""The interface that each language fills in.

Only installing is not here, as that needs the sandbox: see `sandbox/environments/installers.py`.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import NamedTuple

from replaudit.languages.statement import Statement

RECORDERS = Path(__file__).resolve().parents[1] / "recorders"

Lines = Sequence[str]
Arguments = Sequence[str | Path]
Interpret = Callable[[Arguments, str], str]
"""Starts the language's interpreter with arguments and an input, and returns what it prints."""


class Scan(NamedTuple):
    """What can be told of a file before anything is installed.

    `statements` has the tokens of each, without comments. A string is one token, with its quotes.
    """

    statements: Sequence[list[str]] = ()
    only_defines: bool = False
    modules: Sequence[str] = ()


class Parsed(NamedTuple):
    """A file's statements, of which there are none if it does not parse, and what it loads."""

    statements: tuple[Statement, ...]
    packages: set[str]


@dataclass(frozen=True, kw_only=True)
class Errors:
    """Patterns for the language's error messages, by what they mean."""

    missing_package: str
    """One of its groups holds the name."""
    maybe_missing_package: str | None = None
    no_memory: str
    no_network: str
    no_file: str
    no_facility: str
    """What a machine may lack besides files and packages, such as a library or a screen."""
    undefined: str
    """A name has no value. One of its groups holds the name."""
    changed_api: str
    still_worked: Mapping[str, date]
    """For some changes of an API, a day on which the old code still worked."""
    out_of_reach: str
    """Changes that came before the oldest versions that the recorder can run on."""
    follows: str
    """Errors that merely follow from an earlier one."""
    timeless: str
    """Errors besides `undefined` that the code would have under any versions."""
    own_check: str
    """A line of code that raises an error of its own."""
    outside: Mapping[str, str]
    """The calls and names by which code asks for its `arguments`, for a variable of its
    `environment`, about its `machine`, or for another `program`."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Language:
    name: str
    """As it stands in an audit."""

    # Reading code
    ending: str
    scan: Callable[[Lines], Scan]
    parse: Callable[[Mapping[str, Lines], Collection[str], Interpret], Mapping[str, Parsed]]
    """Takes all the study's files in the language, and the names of those that will run."""
    own_files: Callable[[str, str, Collection[str]], set[str]] = lambda *_: set()
    """Takes a module, the file that imports it and the study's files. Gives those that it runs."""
    plain_cell: Callable[[Lines], list[str]]
    """A cell or a chunk of a document as plain code, line for line."""
    inline_code: str
    """The pattern of code within a document's prose."""
    plain_inline: Callable[[str], str]
    """Such code as one plain line, or as nothing if it is broken."""

    # Packages and versions
    package_of: Callable[[str], str | None] = str
    """The package that provides a name that code loads."""
    listed_name: Callable[[str], str] = str
    """A package's name in a list of requirements, as the index spells it."""
    listed_versions: Callable[[str], str] = str
    """Its versions in such a list, as PEP 440 spells them."""
    last_days: Mapping[str, date]
    """The last day on which each old version of the language was the usual one."""

    # Running
    option: str
    """The option that names the user's own interpreter, without its dashes."""
    oldest: tuple[int, int]
    """The oldest version that the recorder runs on."""
    recorder: Path
    """The script that runs a study's script under the recorder."""
    start_options: Callable[[Path], Sequence[str]] = lambda folder: ()
    """The interpreter's options for a script that starts in a folder."""
    stand_ins: Mapping[str, str]
    """The commands that start the language, each with its file in `sandbox/running/shims`."""
    shell_command: str
    """The pattern of a shell's line that runs code which no file holds."""
    errors: Errors
    replay: Arguments
    """The arguments that start the recorder's server for rechecks."""

    # Saved objects
    saved_endings: tuple[str, ...]
    unpack: Arguments
    """The arguments that write each saved object in the working directory as JSON."""
    unpack_packages: frozenset[str] = frozenset()
    """What that needs, if the study has no interpreter of the language."""
