"""A file of any supported format, read into a document."""

from dataclasses import replace
from pathlib import Path

from replaudit.exhibits.document import Document, Unreadable
from replaudit.exhibits.file_text import as_lines, content, name_in, text_of
from replaudit.exhibits.limits import MOST_DOCUMENT_BYTES
from replaudit.exhibits.paper.assembly import assemble
from replaudit.exhibits.paper.latex.inputs import Inputs
from replaudit.exhibits.paper.raw_document import RawDocument
from replaudit.exhibits.paper.unnumbered_tables import label_by_place

_LATEX = (".tex", ".ltx")
_MARKDOWN = (".md", ".markdown")
SUFFIXES = (*_LATEX, *_MARKDOWN, ".docx", ".html", ".htm", ".xhtml", ".pdf")


def read_document(path: Path, root: Path) -> Document:
    """Raises `Unreadable` if nothing of the file can be read."""
    file, suffix = name_in(root, path), path.suffix.lower()
    if suffix == ".pdf":
        from replaudit.exhibits.paper.pdf.reader import read_pdf

        document = read_pdf(content(path, file, MOST_DOCUMENT_BYTES), file)
    elif suffix == ".docx":
        from replaudit.exhibits.paper.docx_file import read_word

        document = read_word(content(path, file, MOST_DOCUMENT_BYTES), file)
    elif suffix in SUFFIXES:
        document = _markup(text_of(path, file), suffix, file, Inputs(path, root))
        if suffix in _LATEX:
            label_by_place(document.tables)
    else:
        raise Unreadable(
            f"{file} is in a format that cannot be read. "
            "Give the paper as PDF, LaTeX, docx, Markdown or HTML."
        )
    return replace(assemble(document, file), path=path)


def read_text(text: str, suffix: str, file: str) -> Document:
    """LaTeX, HTML or Markdown that is in no file, and so can bring in no other."""
    return assemble(_markup(as_lines(text), suffix.lower(), file, None), file)


def _markup(text: str, suffix: str, file: str, inputs: Inputs | None) -> RawDocument:
    if suffix in _LATEX:
        from replaudit.exhibits.paper.latex.reader import read_latex

        return read_latex(text, file, inputs)
    if suffix in _MARKDOWN:
        from replaudit.exhibits.paper.markdown import read_markdown

        return read_markdown(text, file)
    from replaudit.exhibits.paper.html import read_html

    return read_html(text, file)
