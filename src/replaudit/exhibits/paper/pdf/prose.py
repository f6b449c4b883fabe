"""The paragraphs of a page, once its tables are taken out."""

import re
from collections.abc import Iterator, Sequence

from replaudit.exhibits.paper.captions import is_figure_caption
from replaudit.exhibits.paper.pdf.lines import Line, lines_of
from replaudit.exhibits.paper.pdf.pages import Page
from replaudit.exhibits.paper.pdf.words import Word
from replaudit.exhibits.paper.raw_document import Passage
from replaudit.exhibits.paper.sentences import REFERENCES

_BACK_MATTER = re.compile(r"(?:[A-Z]\.? )?(?i:(?:online )?appendi|supplement|notes$)")


def passages(page: Page, taken: set[Word], file: str) -> Iterator[Passage]:
    """`taken` holds the words that belong to tables."""
    for lines in _in_reading_order(page, taken):
        paragraph: list[Line] = []
        for line in lines:
            heading = REFERENCES.fullmatch(line.text) or (
                _BACK_MATTER.match(line.text) and not line.prose
            )
            apart = heading or (line.tabular and not line.prose and len(line.runs) > 1)
            if paragraph and (apart or _breaks(paragraph, line)):
                yield from _passage(paragraph, file, page.number)
                paragraph = []
            if heading:
                yield Passage(line.text, file, page=page.number, heading=True)
            elif not apart:
                paragraph.append(line)
        yield from _passage(paragraph, file, page.number)


def _in_reading_order(page: Page, taken: set[Word]) -> list[list[Line]]:
    """The lines that cross the gutter, and then each column."""
    if not page.columns:
        return [[line for line in page.lines if line.words[0] not in taken]]
    wide = [
        line
        for line in page.lines
        if any(run.left < page.gutter - line.size and run.right > page.gutter for run in line.runs)
    ]
    outside = taken.union(*(line.words for line in wide))
    return [_without(wide, taken), *(_without(column, outside) for column in page.columns)]


def _without(lines: Sequence[Line], words: set[Word]) -> list[Line]:
    return lines_of(word for line in lines for word in line.words if word not in words)


def _breaks(paragraph: Sequence[Line], line: Line) -> bool:
    last = paragraph[-1]
    pitch = last.base - paragraph[-2].base if len(paragraph) > 1 else 2 * last.size
    resized = abs(line.size - last.size) > 0.12 * last.size
    return resized or line.base - last.base > 1.3 * pitch or is_figure_caption(line.text)


def _passage(lines: Sequence[Line], file: str, page: int) -> Iterator[Passage]:
    """A few words that end no sentence are a heading, or lettering in a figure."""
    text = re.sub(r"(?<=[a-z])-\n(?=[a-z])", "", "\n".join(line.text for line in lines))
    if any(line.prose for line in lines) or re.search(r"[a-z]{2} .*[.!?]$", text):
        yield Passage(text, file, page=page)
