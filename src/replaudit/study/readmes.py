"""Which of a package's files are READMEs."""

import posixpath
import re
from collections.abc import Iterable
from pathlib import Path

from replaudit.study.inputs.text import head
from replaudit.words.lists import holds

_MOST_READMES, _MOST_BYTES = 500, 2**20


def is_readme(file: str) -> bool:
    """By its name, in any case and in any of the languages."""
    name = posixpath.basename(file).lower()
    return "readme" in name or holds(name, "readme_name")


def named_words(root: Path, files: Iterable[str]) -> set[str]:
    """The words of the READMEs, of which a file's name is one."""
    texts = (head(root / f, _MOST_BYTES) for f in sorted(filter(is_readme, files))[:_MOST_READMES])
    return {word for text in texts for word in re.findall(r"[\w.-]*\w", text)}
