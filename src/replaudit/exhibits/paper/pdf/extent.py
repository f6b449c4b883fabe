"""The lines that make up the table above or below a caption."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from replaudit.exhibits.layout import is_panel
from replaudit.exhibits.paper.captions import caption, is_figure_caption, is_note
from replaudit.exhibits.paper.legend import legend
from replaudit.exhibits.paper.pdf.lines import Line
from replaudit.exhibits.paper.pdf.words import Word

_WIDEST_GAP = 4.5
_MOST_LOOSE_LINES = 3
_CARRIED_OVER = re.compile(r"(?i)\W*(?:table )?continued(?: (?:on|from) \w+ page)?\W*")


@dataclass(frozen=True)
class Extent:
    """`gap` parts the table from its caption. An `open` table runs to the end of its page."""

    title: Sequence[Line]
    body: Sequence[Line]
    notes: Sequence[Line]
    gap: float
    open: bool = False

    @property
    def words(self) -> set[Word]:
        return {word for line in (*self.title, *self.body, *self.notes) for word in line.words}


def is_caption(lines: Sequence[Line], at: int, noun: str = "Table") -> bool:
    """Not a sentence whose last words, "Table 2.", happen to open a line, nor a list of tables."""
    line = lines[at]
    if not caption(line.text, noun) or re.search(r"(?:\. ?){4}", line.text):
        return False
    before = lines[at - 1] if at else None
    return not (
        before
        and before.prose
        and not before.tabular
        and re.search(r"[a-z,(]$", before.text)
        and not is_note(before.text)
        and line.base - before.base < 2.3 * line.size
        and not re.match(r"\S+ \S+:", line.text)
    )


def below(lines: Sequence[Line], at: int) -> Extent | None:
    end = _title_end(lines, at, described=True)
    return starting(lines[end:], lines[at:end])


def starting(lines: Sequence[Line], title: Sequence[Line]) -> Extent | None:
    """The table that `lines` begin with."""
    lines = [line for line in lines if not _CARRIED_OVER.fullmatch(line.text)]
    body = _rows(lines)
    if not body:
        return None
    gap = body[0].base - title[-1].base if title else 0
    if gap > 2 * _WIDEST_GAP * body[0].size:
        return None
    notes = _notes(lines[len(body) :], body[-1], max(line.size for line in (body[-1], *title)))
    rest = lines[len(body) + len(notes) :]
    is_open = all(line.size < 0.95 * body[-1].size for line in rest) and not (rest and notes)
    shrunk = any(line.size > 1.1 * body[-1].size for line in notes)
    return Extent(title, body, notes, gap, is_open and not shrunk)


def above(lines: Sequence[Line], at: int) -> Extent | None:
    end = at
    for start in range(at - 1, max(at - 7, 0), -1):
        if _is_note(lines[start]):
            end = start
        elif lines[start].tabular:
            break
    body = _rows(lines[:end][::-1])[::-1]
    gap = lines[at].base - lines[at - 1].base
    if not body or not body[-1].tabular or gap > _WIDEST_GAP * lines[at].size:
        return None
    return Extent(lines[at : _title_end(lines, at, described=False)], body, lines[end:at], gap)


def _title_end(lines: Sequence[Line], at: int, described: bool) -> int:
    """If `described`, a paragraph may stand between the title and the table."""
    end = at + 1
    found = caption(lines[at].text)
    while end < len(lines) and not lines[end].tabular and not is_panel(lines[end].text):
        line, before = lines[end], lines[end - 1]
        untitled = end == at + 1 and found is not None and not found.title
        wrapped = before.prose and not before.text.endswith(".") and len(before.text) > 60
        reach = 3 if untitled else 2.4 if (described and line.prose) or wrapped else 1.45
        if caption(line.text) or line.base - before.base > reach * max(line.size, before.size):
            break
        end += 1
    return end


def _is_note(line: Line) -> bool:
    starred = "*" in line.text.replace("\u2217", "*")
    return is_note(line.text) or (starred and not line.has_data and bool(legend(line.text)))


def _rows(lines: Sequence[Line]) -> list[Line]:
    """Headings and wrapped labels count only if a row follows them."""
    end = 0
    for at, line in enumerate(lines):
        loose = at - end
        if at and abs(line.base - lines[at - 1].base) > _WIDEST_GAP * line.size:
            break
        if caption(line.text) or is_figure_caption(line.text) or _is_note(line):
            break
        if line.tabular and not _is_numbered_text(line, lines[:end]):
            end = at + 1
        elif loose >= _MOST_LOOSE_LINES or _is_running_text(line, lines[:end]):
            break
    body = list(lines[:end])
    if body and end < len(lines) and _ends_label(lines[end], body[-1]):
        body.append(lines[end])
    return body if sum(line.tabular for line in body) >= 2 else []


def _is_numbered_text(line: Line, body: Sequence[Line]) -> bool:
    """A section's heading, a list item or a displayed equation."""
    if len(line.runs) != 2:
        return False
    first, second = line.runs
    if "=" in first.text and re.fullmatch(r"\(\d+\)", second.text):
        return True
    counted = re.fullmatch(r"[A-Z]?[\d.]+|[•\u2013]", first.text) and not second.numeric
    return bool(counted) and (not body or any(each.has_data for each in body))


def _is_running_text(line: Line, body: Sequence[Line]) -> bool:
    if not line.prose or is_panel(line.text):
        return False
    if not body:
        return len(line.words) > 11
    left, right = min(each.left for each in body), max(each.right for each in body)
    if any(abs(run.left - line.left) < 1 for each in body for run in each.runs[1:]):
        return False
    return line.right - line.left > 0.8 * (right - left) or line.left < left - 2 * line.size


def _ends_label(line: Line, last: Line) -> bool:
    close = abs(line.base - last.base) < 1.4 * line.size and line.text[0].islower()
    return close and len(last.runs) > 1 and line.right < last.runs[1].left


def _notes(lines: Sequence[Line], last: Line, size: float) -> list[Line]:
    """A table that was shrunk to fit may have smaller type than its note, but its caption not."""
    notes: list[Line] = []
    for line in lines:
        gap = (line.base - (notes[-1] if notes else last).base) / line.size
        if caption(line.text) or is_figure_caption(line.text) or gap > _WIDEST_GAP:
            break
        runs_on = gap < 1.5 and line.size <= 1.02 * notes[-1].size if notes else gap < 1.9
        if not (_is_note(line) or runs_on or (gap < 3 and line.size < 0.93 * size)):
            break
        notes.append(line)
    return notes
