"""Read a file of results by its ending."""

import csv
import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from replaudit.exhibits.document import Document, Sentence, Unreadable
from replaudit.exhibits.outputs import (
    delimited,
    json_values,
    knitted,
    latex_rows,
    loose_numbers,
    notebook,
    printed_text,
    smcl,
    workbook,
)
from replaudit.exhibits.outputs.section import Section, of_grid, with_numbers
from replaudit.exhibits.paper.reading import read_document, read_text
from replaudit.study.inputs.text import decode

Reader = Callable[[Path], Iterable[Section]]

_HEAD = 10_000
# TeX leaves a log and a list of bookmarks, which hold only sizes and the numbers of pages.
_TYPESETTING = re.compile(r"This is [\w-]*TeXk?, Version|\\BOOKMARK")


def _text(path: Path) -> str:
    text = decode(path.read_bytes())
    if "\0" in text:
        raise Unreadable("it is not text")
    return text


def _plain_text(path: Path) -> Iterable[Section]:
    text = _text(path)
    if not any(latex_rows.spans(text[:_HEAD].splitlines())):
        with suppress(csv.Error):
            if sections := delimited.read_if_regular(text):
                return sections
    return printed_text.read(text)


def _log(path: Path) -> Iterable[Section]:
    text = _text(path)
    return [] if _TYPESETTING.match(text) else printed_text.read(text)


def _latex(path: Path) -> Iterable[Section]:
    """A fragment without cells holds single results, for the paper to bring in."""
    text = _text(path)
    if latex_rows.is_rows(text):
        # Formulas and addresses have ampersands too.
        with suppress(Unreadable):
            rows = read_text(latex_rows.enclosed(text), ".tex", path.name)
            if tables := with_numbers(_tables(rows)):
                return tables
    tables = list(_tables(read_text(text, ".tex", path.name)))
    return tables if tables or "\\begin{document}" in text else printed_text.read(text)


def _report(path: Path) -> Iterable[Section]:
    text = _text(path)
    return [*_document(read_text(text, path.suffix, path.name)), *knitted.read(text)]


def _tables(document: Document) -> Iterator[Section]:
    for number, table in enumerate(document.tables, 1):
        yield of_grid(f"table {number}", table.grid)


def _document(document: Document) -> Iterator[Section]:
    if document.troubles and not document.tables:
        raise Unreadable(document.troubles[0])
    yield from _tables(document)
    prose = loose_numbers.section([_line(sentence) for sentence in document.sentences])
    yield prose if all(prose.lines) else prose._replace(lines=())


def _line(sentence: Sentence) -> loose_numbers.Line:
    figures = [loose_numbers.Figure(number.value, number.half) for _, number in sentence.numbers]
    return loose_numbers.Line(sentence.line or 0, loose_numbers.words(sentence.text), figures)


_ENDINGS: dict[str, Reader] = {
    ".csv .tsv": lambda path: delimited.read(_text(path)),
    ".txt": _plain_text,
    ".log .lst .out .rout": _log,
    ".smcl": lambda path: printed_text.read(smcl.shown(_text(path))),
    ".xlsx": workbook.read,
    ".json": lambda path: json_values.read(json.loads(_text(path))),
    ".ipynb": lambda path: notebook.read(_text(path)),
    ".tex": _latex,
    ".md .html .htm": _report,
    ".docx": lambda path: _document(read_document(path, path.parent)),
}
READERS = {ending: reader for endings, reader in _ENDINGS.items() for ending in endings.split()}


def read(path: Path) -> list[Section]:
    """Raises `Unreadable` with the cause."""
    try:
        return with_numbers(READERS[path.suffix.lower()](path))
    except Unreadable:
        raise
    except OSError as error:
        raise Unreadable(error.strerror or str(error)) from error
    except Exception as error:
        # The libraries behind the formats raise all manner of errors for a damaged file.
        kind = path.suffix.lstrip(".").upper()
        raise Unreadable(f"it is not valid {kind} ({str(error)[:200]})") from error
