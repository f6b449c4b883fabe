"""The kinds of code that a study holds, known by their file names."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from replaudit.languages.language import Scan
from replaudit.languages.registry import LANGUAGES
from replaudit.languages.tokens import is_string

DOCUMENTS = {".ipynb": "Jupyter", ".rmd": "R Markdown", ".rnw": "Sweave", ".qmd": "Quarto"}
LAUNCHERS = ("Shell", "Make")
_ENDINGS = {
    **{language.ending: name for name, language in LANGUAGES.items()},
    **DOCUMENTS,
    ".sh": "Shell",
    ".bash": "Shell",
    ".do": "Stata",
    ".ado": "Stata",
    ".m": "Matlab",
    ".mlx": "Matlab",
    ".sas": "SAS",
    ".sps": "SPSS",
    ".jl": "Julia",
}
_NAMES = {"run": "Shell", "makefile": "Make", "gnumakefile": "Make"}


@dataclass(frozen=True)
class Script:
    """A file of code. `path` is relative to the study, with forward slashes.

    A document has the `language` of its chunks.
    """

    path: str
    language: str
    arguments: tuple[str, ...] = ()


@dataclass(frozen=True)
class Source:
    """The text of a script, or a document's twin: its plain code, with the same line numbers.

    `cells` has each line's cell in a notebook. `foreign` names the languages left out.
    """

    language: str
    lines: tuple[str, ...]
    cells: tuple[int | None, ...] = ()
    foreign: tuple[str, ...] = ()

    @cached_property
    def scan(self) -> Scan:
        """Empty for a launcher."""
        return LANGUAGES[self.language].scan(self.lines) if self.language in LANGUAGES else Scan()

    @property
    def statements(self) -> Sequence[list[str]]:
        return self.scan.statements

    @cached_property
    def bare(self) -> str:
        """A statement a line, without comments, and with every string emptied."""
        return "\n".join(
            " ".join('""' if is_string(token) else token for token in statement)
            for statement in self.statements
        )


def language_of(file: str) -> str | None:
    """What the name alone says. For a document, that is its format."""
    path = PurePosixPath(file.lower())
    return _ENDINGS.get(path.suffix) or _NAMES.get(path.name)


def is_document(file: str) -> bool:
    return language_of(file) in DOCUMENTS.values()


def comment(prose: str) -> str:
    return f"# {prose.strip()}" if prose.strip() else ""
