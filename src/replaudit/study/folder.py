"""Open a replication folder, and say which of its code will run."""

import os
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from replaudit.refusal import Refusal
from replaudit.study import order, tree
from replaudit.study.references import references
from replaudit.study.settings import Settings, read_settings
from replaudit.study.text import read_lines

RUNNABLE = {".r": "R", ".py": "Python"}
LANGUAGES = RUNNABLE | {
    ".do": "Stata",
    ".ado": "Stata",
    ".m": "Matlab",
    ".mlx": "Matlab",
    ".sas": "SAS",
    ".sps": "SPSS",
    ".jl": "Julia",
    ".ipynb": "Jupyter",
    ".rmd": "R Markdown",
    ".rnw": "Sweave",
    ".qmd": "Quarto",
}
_LIBRARY_SCRIPTS = ("renv/activate.R", "packrat/init.R")


@dataclass(frozen=True)
class Script:
    """A file of code. `path` is relative to the study, with forward slashes."""

    path: str
    language: str
    arguments: tuple[str, ...] = ()


@dataclass(frozen=True)
class Study:
    """`scripts` run in order, `code` is every R and Python file, and nothing runs `not_run`."""

    root: Path
    name: str
    scripts: tuple[Script, ...]
    code: tuple[str, ...]
    not_run: tuple[Script, ...]
    twins: Mapping[str, str] = field(default_factory=dict)
    settings: Settings = field(default_factory=Settings)


def language_of(file: str) -> str | None:
    return LANGUAGES.get(Path(file).suffix.lower())


def open_study(path: Path, entries: Sequence[str] = ()) -> Study:
    root = Path(os.path.realpath(path))
    if not os.path.exists(root):
        raise Refusal(f"{path} does not exist. Name the folder that holds the study's code.")
    if not root.is_dir():
        raise Refusal(f"{path} is not a folder. Name the folder that holds the study's code.")
    found = _find_code(root)
    sources = {
        file: read_lines(root / file)
        for file, script in found.items()
        if script.language in RUNNABLE.values()
    }
    uses = references(sources)
    chosen = [_entry(root, entry, found) for entry in entries] or order.entries(sources, uses)
    reached = order.reached(chosen, uses)
    return Study(
        root=root,
        name=root.name,
        scripts=tuple(found[file] for file in dict.fromkeys(chosen)),
        code=tuple(sources),
        settings=read_settings(root),
        not_run=tuple(
            script
            for file, script in found.items()
            if file not in reached and (file not in sources or any(sources[file]))
        ),
    )


def _find_code(root: Path) -> dict[str, Script]:
    files = []
    for path in tree.walk(root):
        if path.is_symlink() and os.path.exists(path) and not path.resolve().is_relative_to(root):
            raise Refusal(
                f"{path} is a link to a place outside the study. "
                "Replace it with a copy of what it points to, or remove it."
            )
        if os.path.isfile(path):
            files.append(path.relative_to(root).as_posix())
    if not files:
        raise Refusal(f"{root} is empty. Name the folder that holds the study's code.")
    found = {
        file: Script(file, language)
        for file in sorted(files, key=order.natural)
        if (language := language_of(file))
        and not Path(file).name.startswith(".")
        and not file.endswith(_LIBRARY_SCRIPTS)
    }
    for file in found:
        if any(unicodedata.category(character) in ("Cc", "Cs") for character in file):
            raise Refusal(
                f"The name {file!a} is not UTF-8 text, or holds a control character. Rename it."
            )
    if not found:
        raise Refusal(
            f"{root} holds no code: no file ends in .R or .py. "
            "Name the folder that holds the study's scripts, and unpack any archive first."
        )
    return found


def _entry(root: Path, entry: str, found: dict[str, Script]) -> str:
    """An entry is relative to the study, or else to the working directory."""
    for path in (Path(os.path.normpath(root / entry)), Path(os.path.realpath(entry))):
        if path.is_relative_to(root) and (script := found.get(path.relative_to(root).as_posix())):
            if script.language not in RUNNABLE.values():
                raise Refusal(f"--entry {entry} is {script.language} code. Name a .R or .py file.")
            return script.path
    runnable = [file for file, script in found.items() if script.language in RUNNABLE.values()]
    hint = f"Its scripts include {', '.join(runnable[:5])}." if runnable else "It has none."
    raise Refusal(f"--entry {entry} is not an R or Python script in {root}. {hint}")
