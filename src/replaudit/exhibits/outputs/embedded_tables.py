"""Tables in LaTeX, HTML or Markdown that lie among other text."""

import re
from collections.abc import Iterator, Sequence

from replaudit.exhibits.document import Unreadable
from replaudit.exhibits.outputs import latex_rows
from replaudit.exhibits.outputs.section import Section, of_grid, with_numbers
from replaudit.exhibits.paper.reading import read_text

_DELIMITED = (
    (".tex", latex_rows.OPENING, latex_rows.CLOSING),
    (".html", re.compile(r"(?i)<table\b"), re.compile(r"(?i)</table>")),
)
_PIPE_RULE = re.compile(r"\s*\|(?: ?:?-+:? ?\|)+\s*")


def tables(lines: Sequence[str]) -> Iterator[tuple[range, Section]]:
    """Each table with the lines that it takes. What does not parse is left to be read as text."""
    for suffix, span, text in _texts(lines):
        try:
            document = read_text(text, suffix, "output")
        except Unreadable:
            continue
        for section in with_numbers(of_grid("", table.grid) for table in document.tables):
            own = section.lines or [1] * len(section.sheet.rows)
            yield span, section._replace(lines=[span.start + line for line in own])


def _texts(lines: Sequence[str]) -> Iterator[tuple[str, range, str]]:
    outside = list(lines)
    for suffix, span in _spans(lines):
        outside[span.start : span.stop] = ["table"] * len(span)
        yield suffix, span, "\n".join(lines[span.start : span.stop])
    for span in latex_rows.spans(outside):
        yield ".tex", span, latex_rows.enclosed("\n".join(lines[span.start : span.stop]))


def _spans(lines: Sequence[str]) -> Iterator[tuple[str, range]]:
    for suffix, opening, closing in _DELIMITED:
        start = depth = 0
        for at, line in enumerate(lines):
            start = start if depth else at
            depth += len(opening.findall(line))
            if depth and not (depth := max(depth - len(closing.findall(line)), 0)):
                yield suffix, range(start, at + 1)
    end = 0
    for at, line in enumerate(lines):
        if at > end and _PIPE_RULE.fullmatch(line):
            end = at + 1
            while end < len(lines) and lines[end].lstrip().startswith("|"):
                end += 1
            yield ".md", range(at - 1, end)
