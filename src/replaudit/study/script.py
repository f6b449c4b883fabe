"""The kinds of code that a study holds, known by their file names."""

from dataclasses import dataclass
from pathlib import PurePosixPath

RUNNABLE = {".r": "R", ".py": "Python"}
DOCUMENTS = {".ipynb": "Jupyter", ".rmd": "R Markdown", ".rnw": "Sweave", ".qmd": "Quarto"}
LAUNCHERS = ("Shell", "Make")
_LANGUAGES = {
    **RUNNABLE,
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


def language_of(file: str) -> str | None:
    """What the name alone says. For a document, that is its format."""
    path = PurePosixPath(file.lower())
    return _LANGUAGES.get(path.suffix) or _NAMES.get(path.name)


def is_document(file: str) -> bool:
    return language_of(file) in DOCUMENTS.values()
