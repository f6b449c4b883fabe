from collections.abc import Callable
from pathlib import Path

import pytest

from replaudit.exhibits.document import Document
from replaudit.exhibits.paper.reading import read_document


@pytest.fixture
def read(tmp_path: Path) -> Callable[[str, str | bytes], Document]:
    def save_and_read(name: str, content: str | bytes) -> Document:
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_document(path, tmp_path)

    return save_and_read
