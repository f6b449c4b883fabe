"""A cheap look at a file's opening, to judge whether it is a paper."""

import re
import zipfile
import zlib
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from replaudit.exhibits.limits import MOST_DOCUMENT_BYTES
from replaudit.study.inputs.text import decode

_BYTES = 4 * 2**20
_PAGES = 3
_SLIDES = re.compile(r"\\documentclass[^{]*\{(?:beamer|letter|standalone)|<slides?\b|reveal\.js")
_INPUT = re.compile(r"\\(?:input|include|subfile) *\{([^{}]+)\}")


@dataclass(frozen=True)
class Preview:
    """`whole` is false for a fragment or slides. `inputs` are the stems that LaTeX brings in."""

    text: str
    whole: bool = True
    inputs: frozenset[str] = frozenset()


def preview(path: Path) -> Preview:
    """It has no text if the file cannot be opened."""
    suffix = path.suffix.lower()
    try:
        if not path.is_file() or path.stat().st_size > MOST_DOCUMENT_BYTES:
            return Preview("")
        if suffix == ".pdf":
            return _pdf(path)
        if suffix == ".docx":
            with zipfile.ZipFile(path) as archive, archive.open("word/document.xml") as member:
                markup = decode(member.read(_BYTES)).replace("</w:p>", "\n")
            return Preview(re.sub(r"<[^<>]*>", "", markup))
        with path.open("rb") as file:
            source = decode(file.read(_BYTES))
    except (OSError, zipfile.BadZipFile, zlib.error, KeyError, RuntimeError, EOFError):
        return Preview("")
    whole = not _SLIDES.search(source)
    if suffix in (".tex", ".ltx"):
        source = re.sub(r"(?<!\\)%[^\r\n]*", "", source)
        inputs = frozenset(Path(name).stem for name in _INPUT.findall(source))
        return Preview(source, whole and "\\begin{document}" in source, inputs)
    if "htm" in suffix:
        source = re.sub(r"(?is)<(script|style)\b.*?(?:</\1>|\Z)|<[^<>]*>", " ", source)
    return Preview(source, whole)


def _pdf(path: Path) -> Preview:
    import pypdfium2  # type: ignore[import-untyped]

    with closing(pypdfium2.PdfDocument(path)) as document:
        width, height = document.get_page_size(0)
        # A figure can take seconds to load, and is seldom taller than it is wide.
        if height < 1.2 * width:
            return Preview("", whole=False)
        texts = []
        for number in range(min(len(document), _PAGES)):
            with closing(document[number]) as page, closing(page.get_textpage()) as text:
                texts.append(text.get_text_range())
        return Preview("\n".join(texts))
