"""A file of any supported format, read into a document."""

from pathlib import Path

from replaudit.paper.document import Document


def read_document(path: Path, root: Path) -> Document:
    return Document(path.name, (path.name,))


def read_text(text: str, suffix: str, file: str) -> Document:
    return Document(file, (file,))
