"""Read the code that a folder holds."""

import os
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from replaudit.languages.registry import LANGUAGES
from replaudit.refusal import Refusal
from replaudit.study.documents import knitted, notebook
from replaudit.study.documents.twin import Twin
from replaudit.study.inputs import tree
from replaudit.study.inputs.text import MAX_SCRIPT_BYTES, read_lines
from replaudit.study.order.sequence import natural
from replaudit.study.source.script import LAUNCHERS, Source, is_document, language_of

_QUARTO_SETTINGS = ("_metadata.yml", "_quarto.yml", "_quarto.yaml")
_LIBRARY_SCRIPTS = ("renv/activate.R", "packrat/init.R")


@dataclass(frozen=True)
class Inventory:
    """`sources` can be run, and `foreign` gives the language of the code that cannot."""

    files: tuple[str, ...]
    sources: Mapping[str, Source]
    twins: Mapping[str, Twin]
    foreign: Mapping[str, str]


def take_inventory(root: Path) -> Inventory:
    files = tuple(sorted(_files(root), key=natural))
    sources, twins, foreign = {}, {}, {}
    for file in filter(is_code, files):
        if any(unicodedata.category(character) in ("Cc", "Cs") for character in file):
            raise Refusal(
                f"The name {file!a} is not UTF-8 text, or holds a control character. Rename it."
            )
        language = language_of(file) or ""
        if is_document(file):
            twin = twin_of(root, file)
            if twin.language in LANGUAGES:
                twins[file], sources[file] = twin, Source(twin.language, twin.lines)
            else:
                foreign[file] = twin.language
        elif language not in (*LANGUAGES, *LAUNCHERS):
            foreign[file] = language
        elif language not in LAUNCHERS or (root / file).stat().st_size <= MAX_SCRIPT_BYTES:
            sources[file] = Source(language, read_lines(root / file))
    return Inventory(files, sources, twins, foreign)


def is_code(file: str) -> bool:
    hidden = Path(file).name.startswith(".")
    return bool(language_of(file)) and not hidden and not file.endswith(_LIBRARY_SCRIPTS)


def twin_of(root: Path, file: str) -> Twin:
    if language_of(file) == "Jupyter":
        return notebook.twin(root / file, file)
    folders = Path(file).parents if language_of(file) == "Quarto" else ()
    settings = (root / folder / name for folder in folders for name in _QUARTO_SETTINGS)
    project = [read_lines(path) for path in settings if path.is_file()]
    return knitted.twin(read_lines(root / file), language_of(file) == "Sweave", project)


def _files(root: Path) -> Iterator[str]:
    for path in tree.walk(root):
        if path.is_symlink() and os.path.exists(path) and not path.resolve().is_relative_to(root):
            raise Refusal(
                f"{path} is a link to a place outside the study. "
                "Replace it with a copy of what it points to, or remove it."
            )
        if os.path.isfile(path):
            yield path.relative_to(root).as_posix()
