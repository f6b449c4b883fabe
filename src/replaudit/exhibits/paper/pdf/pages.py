"""A page's lines without its margins, whole and column by column."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import median

from replaudit.exhibits.paper.captions import caption, is_figure_caption
from replaudit.exhibits.paper.pdf.lines import Line, lines_of
from replaudit.exhibits.paper.pdf.words import Word

_FEWEST_LINE_NUMBERS = 8
_FEWEST_COLUMN_LINES = 5


@dataclass(eq=False)
class Page:
    """The text of one direction on a page. `columns` is empty unless it is set in two."""

    number: int
    lines: list[Line]
    columns: list[list[Line]] = field(default_factory=list)
    gutter: float = 0


def pages_of(texts: list[tuple[int, list[Word]]]) -> list[Page]:
    pages = [Page(number, lines_of(_without_line_numbers(words))) for number, words in texts]
    repeats = Counter(_shape(line) for page in pages for line in _outermost(page.lines))
    for page in pages:
        for _ in range(2):
            for line in list(_outermost(page.lines)):
                folio = re.fullmatch(r"(?i)(?:page |- )?\d{1,4}(?: of \d+| -)?", line.text)
                titled = caption(line.text) or is_figure_caption(line.text)
                worded = re.search(r"[^\W\d]{3}", line.text) and not titled
                if folio or (worded and repeats[_shape(line)] >= 3 and len(line.runs) <= 3):
                    page.lines.remove(line)
        _find_columns(page)
    return [page for page in pages if page.lines]


def _shape(line: Line) -> tuple[str, int]:
    return re.sub(r"\d+", "", line.text).strip(), round(line.base / 4)


def _outermost(lines: list[Line]) -> Iterator[Line]:
    """The first and the last line, if they stand apart as running heads and page numbers do."""
    if len(lines) == 1:
        yield lines[0]
        return
    for line, inner in (lines[:2], lines[:-3:-1]) if lines else ():
        apart = abs(line.base - inner.base) > 1.7 * line.size
        if apart and not re.search(r"\d[.,]\d+\W*$", line.text):
            yield line


def _without_line_numbers(words: list[Word]) -> list[Word]:
    counts = [word for word in words if re.fullmatch("[0-9]{1,4}", word.text)]
    others = [word for word in words if not word.text.isdigit()]
    if len(counts) < _FEWEST_LINE_NUMBERS or len(others) < 4:
        return words
    # A running head may reach into the margin.
    left = sorted(word.left for word in others)[2]
    right = sorted(word.right for word in others)[-3]
    dropped: set[Word] = set()
    for margin in [w for w in counts if w.right < left], [w for w in counts if w.left > right]:
        margin.sort(key=lambda word: word.base)
        steps = Counter(int(after.text) - int(word.text) for word, after in pairwise(margin))
        if max(steps[1], steps[5]) >= max(_FEWEST_LINE_NUMBERS - 1, 0.8 * len(margin)):
            dropped.update(margin)
    return [word for word in words if word not in dropped]


def _find_columns(page: Page) -> None:
    gutter = _between_captions(page.lines) or _between_prose(page.lines)
    if gutter is None:
        return
    words = [word for line in page.lines for word in line.words]
    page.gutter = gutter
    page.columns = [
        lines_of(word for word in words if word.left < gutter),
        lines_of(word for word in words if word.left >= gutter),
    ]


def _between_prose(lines: list[Line]) -> float | None:
    runs = [run for line in lines for run in line.runs]
    if not runs:
        return None
    left, right = min(run.left for run in runs), max(run.right for run in runs)
    middle, width = (left + right) / 2, right - left
    prose = [run for run in runs if len(run.words) >= 5 and run.right - run.left > 0.38 * width]
    first = [run.right for run in prose if run.right < middle + 0.02 * width]
    second = [run.left for run in prose if run.left > middle - 0.02 * width]
    if len(second) >= _FEWEST_COLUMN_LINES:
        return min(median(second) - 4, middle + 0.02 * width)
    if len(first) < _FEWEST_COLUMN_LINES:
        return None
    gutter = max(first) + 2
    words = [word for run in runs for word in run.words if word.left > gutter]
    beside = any(caption(f"{word.text} {after.text}") for word, after in pairwise(words))
    return gutter if beside and 2 * len(first) > len(prose) else None


def _between_captions(lines: list[Line]) -> float | None:
    """Tables side by side part at the widest strip that is clear under both captions."""
    for at, line in enumerate(lines):
        heads = [run for run in line.runs if caption(run.text)]
        if len(heads) != 2:
            continue
        near = [run for each in lines[max(at - 3, 0) : at + 5] if each.tabular for run in each.runs]
        edge, strips = heads[0].right, []
        for run in sorted(near, key=lambda run: run.left):
            if edge < run.left <= heads[1].left:
                strips.append((run.left - edge, run.left - 1))
            edge = max(edge, run.right)
        if strips:
            return max(strips)[1]
    return None
