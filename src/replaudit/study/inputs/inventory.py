"""Read the code that a folder holds."""

import os
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from replaudit.languages.registry import LANGUAGES
from replaudit.refusal import Refusal
from replaudit.study.documents import knitted, notebook
from replaudit.study.inputs import tree
from replaudit.study.inputs.text import MAX_SCRIPT_BYTES, read_lines
from replaudit.study.source.script import LAUNCHERS, Source, is_document, language_of

_READ = (*LANGUAGES, *LAUNCHERS)
_QUARTO_SETTINGS = ("_metadata.yml", "_quarto.yml", "_quarto.yaml")
_LIBRARY_SCRIPTS = ("renv/activate.R", "packrat/init.R")


@dataclass(frozen=True)
class Inventory:
    """`sources` can be run, and `foreign` gives the language of the code that cannot."""

    files: tuple[str, ...]
    sources: Mapping[str, Source]
    foreign: Mapping[str, str]


def take_inventory(root: Path) -> Inventory:
    files = tuple(sorted(_files(root), key=tree.natural))
    sources, foreign = {}, {}
    for file in filter(is_code, files):
        if any(unicodedata.category(character) in ("Cc", "Cs") for character in file):
            raise Refusal(
                f"The name {file!a} is not UTF-8 text, or holds a control character. Rename it."
            )
        if language_of(file) in LAUNCHERS and (root / file).stat().st_size > MAX_SCRIPT_BYTES:
            continue
        source = read_source(root, file)
        if source.language in (LANGUAGES if is_document(file) else _READ):
            sources[file] = source
        else:
            foreign[file] = source.language
    return Inventory(files, sources, foreign)


def is_code(file: str) -> bool:
    hidden = Path(file).name.startswith(".")
    return bool(language_of(file)) and not hidden and not file.endswith(_LIBRARY_SCRIPTS)


def read_source(root: Path, file: str) -> Source:
    """Code in a language that is not run is not read either."""
    kind = language_of(file) or ""
    if not is_document(file):
        return Source(kind, read_lines(root / file) if kind in _READ else ())
    if kind == "Jupyter":
        return notebook.twin(root / file, file)
    folders = Path(file).parents if kind == "Quarto" else ()
    settings = (root / folder / name for folder in folders for name in _QUARTO_SETTINGS)
    project = [read_lines(path) for path in settings if path.is_file()]
    return knitted.twin(read_lines(root / file), kind == "Sweave", project)


def _files(root: Path) -> Iterator[str]:
    for path in tree.walk(root):
        if path.is_symlink() and os.path.exists(path) and not path.resolve().is_relative_to(root):
            raise Refusal(
                f"{path} is a link to a place outside the study. "
                "Replace it with a copy of what it points to, or remove it."
            )
        if os.path.isfile(path):
            yield path.relative_to(root).as_posix()
