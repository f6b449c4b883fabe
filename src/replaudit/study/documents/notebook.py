"""The twin of a Jupyter notebook."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from replaudit.languages.python.cells import foreign_language
from replaudit.languages.python.language import PYTHON
from replaudit.languages.r.language import R
from replaudit.languages.registry import LANGUAGES
from replaudit.refusal import Refusal
from replaudit.study.inputs.text import read_lines, split_lines
from replaudit.study.source.script import Source, comment

MAX_NOTEBOOK_BYTES = 200 * 2**20

_SOURCE = re.compile(r'\s*"(?:source|input)"\s*:\s*\[?')
_SKIPPED = "skip-execution"
_KERNELS = {"ir": R.name, "r": R.name, "python": PYTHON.name, "pypy": PYTHON.name, "sas": "SAS"}


class _Cell(Struct):
    cell_type: str = "raw"
    source: str | list[str] | None = None
    input: str | list[str] | None = None
    metadata: Any = None

    def runs(self) -> bool:
        tags = self.metadata.get("tags") if isinstance(self.metadata, dict) else None
        return self.cell_type == "code" and not (isinstance(tags, list) and _SKIPPED in tags)

    def lines(self) -> tuple[str, ...]:
        return split_lines("".join(self.input or self.source or ""))


class _Named(Struct):
    name: str = ""
    language: str = ""


class _Metadata(Struct):
    kernelspec: _Named | None = None
    language_info: _Named | None = None


class _Worksheet(Struct):
    cells: list[_Cell] = []


class _Notebook(Struct):
    """Before the format's version 4, cells lay in worksheets."""

    cells: list[_Cell] | None = None
    worksheets: list[_Worksheet] | None = None
    metadata: _Metadata | None = None

    def __post_init__(self) -> None:
        if self.cells is None and self.worksheets is None:
            raise ValueError("it has no `cells`")

    def language(self) -> str:
        metadata = self.metadata or _Metadata()
        kernel, info = metadata.kernelspec or _Named(), metadata.language_info or _Named()
        name = kernel.language or info.name or ("ir" if kernel.name == "ir" else "")
        name = re.sub(r"[^a-z+#]", "", name.lower())[:20] or "python"
        return _KERNELS.get(name, name.capitalize())


def twin(path: Path, file: str) -> Source:
    text = read_lines(path, MAX_NOTEBOOK_BYTES)
    # Editors make a new notebook as an empty file.
    if not any(map(str.strip, text)):
        return Source(PYTHON.name, ())
    try:
        notebook = msgspec.json.decode("\n".join(text), type=_Notebook)
    except (msgspec.DecodeError, RecursionError) as error:
        raise Refusal(
            f"{file} is not a Jupyter notebook in JSON ({error}). "
            "Save it again from Jupyter, or take it out of the study."
        ) from None
    cells = notebook.cells or [cell for sheet in notebook.worksheets or () for cell in sheet.cells]
    language, starts = notebook.language(), _starts(cells, text)
    lines: list[str] = []
    numbers: list[int | None] = []
    for number, cell in enumerate(cells, 1):
        padding = starts[number - 1] - len(lines) if starts else 0
        code = _plain(cell, language)
        lines += [""] * padding + code
        numbers += [None] * padding + [number] * len(code)
    foreign = {foreign_language(c.lines()) for c in cells if c.runs()}
    return Source(language, tuple(lines), tuple(numbers), tuple(sorted(filter(None, foreign))))


def _plain(cell: _Cell, language: str) -> list[str]:
    if not cell.runs():
        return [
            comment(line) if cell.cell_type not in ("raw", "code") else "" for line in cell.lines()
        ]
    lines = cell.lines()
    return LANGUAGES[language].plain_cell(lines) if language in LANGUAGES else list(lines)


def _starts(cells: Sequence[_Cell], text: Sequence[str]) -> list[int] | None:
    """Where each cell begins in the file, if the file gives every source line its own line."""
    # Stored outputs may have a "source" too, so a candidate counts only if its text agrees.
    candidates = (
        at + (match.end() == len(line.rstrip()))
        for at, line in enumerate(text)
        if (match := _SOURCE.match(line))
    )
    starts: list[int] = []
    for cell in cells:
        wanted = cell.lines()
        agreeing = (at for at in candidates if _spells(text[at : at + len(wanted)], wanted))
        if (start := next(agreeing, None) if wanted else 0) is None:
            return None
        starts.append(start)
    return starts


def _spells(text: Sequence[str], wanted: Sequence[str]) -> bool:
    try:
        found = [msgspec.json.decode(_SOURCE.sub("", t, 1).strip(" \t,]"), type=str) for t in text]
    except msgspec.DecodeError:
        return False
    return [line.rstrip("\r\n") for line in found] == list(wanted)
