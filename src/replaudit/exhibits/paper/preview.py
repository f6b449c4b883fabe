"""A cheap look at a file's opening, to judge whether it is a paper."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from replaudit.exhibits.limits import MOST_DOCUMENT_BYTES
from replaudit.study.inputs.text import decode

LATEX = (".tex", ".ltx", ".rnw")
_BYTES = 4 * 2**20
_PAGES = 4
_SLIDES = re.compile(
    r"\\documentclass[^{]*\{(?:beamer|letter|standalone|\w*poster)|<slides?\b|reveal\.?js"
    r"|\b(?:beamer|ioslides|slidy)_presentation|xaringan::"
)


@dataclass(frozen=True)
class Preview:
    """`whole` is false for a fragment or slides. `share` is the part of the file that `text` is.

    `saved` is the day that the file itself records, since copying a package resets its times.
    """

    text: str
    whole: bool = True
    share: float = 1
    saved: date | None = None


def preview(path: Path) -> Preview:
    """It has no text if the file cannot be opened."""
    suffix = path.suffix.lower()
    try:
        if not path.is_file() or path.stat().st_size > MOST_DOCUMENT_BYTES:
            return Preview("")
        if suffix == ".pdf":
            return _pdf(path)
        if suffix == ".docx":
            return _docx(path)
        with path.open("rb") as file:
            source = decode(file.read(_BYTES))
    except (OSError, zipfile.BadZipFile, zlib.error, KeyError, RuntimeError, EOFError):
        return Preview("")
    if suffix in LATEX:
        source = uncommented(source)
        return Preview(source, not _SLIDES.search(source) and "\\begin{document}" in source)
    whole = not _SLIDES.search(source)
    if "htm" in suffix:
        source = re.sub(r"(?i)</?(?:h\d|p|div)\b[^<>]*>", "\n", source)
        source = re.sub(r"(?is)<(script|style|pre)\b.*?(?:</\1>|\Z)|<[^<>]*>", " ", source)
    return Preview(source, whole)


def uncommented(latex: str) -> str:
    return re.sub(r"(?<!\\)%[^\r\n]*", "", latex)


def _docx(path: Path) -> Preview:
    with zipfile.ZipFile(path) as archive:
        with archive.open("word/document.xml") as member:
            markup = decode(member.read(_BYTES))
        saved = None
        with suppress(KeyError), archive.open("docProps/core.xml") as member:
            saved = _day(decode(member.read(_BYTES)).partition("<dcterms:modified")[2])
    # Pandoc marks the abstract by its style alone.
    markup = re.sub(r'<w:pStyle w:val="(Abstract)"[^<>]*>', "\\1\n", markup)
    markup = re.sub(r"</w:p>|<w:br\b[^<>]*>|<w:instrText\b[^<]*|<wp:posOffset>[^<]*", "\n", markup)
    return Preview(re.sub(r"<[^<>]*>", "", markup), saved=saved)


def _pdf(path: Path) -> Preview:
    import pypdfium2  # type: ignore[import-untyped]

    with closing(pypdfium2.PdfDocument(path)) as document:
        width, height = document.get_page_size(0)
        # A figure can take seconds to load, and is seldom taller than it is wide.
        if height < 1.2 * width:
            return Preview("", whole=False)
        texts = list(page_texts(document, _PAGES))
        saved = _day(document.get_metadata_value("CreationDate"))
        return Preview("\n".join(texts), share=len(texts) / len(document), saved=saved)


def page_texts(document: Any, most: int) -> Iterator[str]:
    """Of an open PDF's first pages. A word that was broken at a line's end is whole again."""
    for number in range(min(len(document), most)):
        with closing(document[number]) as page, closing(page.get_textpage()) as text:
            yield text.get_text_range().replace("\ufffe", "")


def _day(text: str) -> date | None:
    found = re.search(r"\d{4}-?\d\d-?\d\d", text)
    try:
        return date.fromisoformat(found[0]) if found else None
    except ValueError:
        return None
