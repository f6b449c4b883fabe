"""Markdown in which a study's text stays text."""

import html
import re
from collections.abc import Iterable, Sequence

from replaudit.report import wording

# An underscore inside a word does nothing, and file names are full of them.
_MARKUP = re.compile(
    r"[\\`*\[\]|~#$@{}^]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|^[-+=]",
    re.IGNORECASE,
)
_LIST_NUMBER = re.compile(r"^\d+(?=[.)](?: |$))")


def text(words: str) -> str:
    """One line that Markdown reads as nothing but these words."""
    line = html.escape(" ".join(wording.printable(words).split()), quote=False)
    return _LIST_NUMBER.sub(r"\g<0>\\", _MARKUP.sub(r"\\\g<0>", line))


def document(blocks: Iterable[str]) -> str:
    return "\n\n".join(filter(None, blocks)) + "\n"


def section(title: str, *blocks: str) -> str:
    """Nothing, if it would be empty."""
    return "\n\n".join([f"## {title}", *filter(None, blocks)]) if any(blocks) else ""


def item(mark: str, blocks: Iterable[str]) -> str:
    indent = " " * (len(mark) + 1)
    lines = "\n\n".join(blocks).splitlines()
    return f"{mark} " + "\n".join([lines[0], *(line and indent + line for line in lines[1:])])


def bullets(sentences: Iterable[str], mark: str = "-") -> str:
    return "\n".join(f"{mark} {text(each)}" for each in sentences)


def table(heading: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Nothing, if it has no rows."""
    lines = [map(text, heading), ["---"] * len(heading), *(map(text, row) for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) if rows else ""
