"""A table's lines set into columns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from replaudit.exhibits.document import Cell
from replaudit.exhibits.layout import spanning
from replaudit.exhibits.numbers import is_numeric
from replaudit.exhibits.paper.pdf.lines import Line, Run

_LAST_NUMBER = re.compile(r"[-\u2212\u2013]?\d*\.\d+[*\u2217^]*$")


class Tangled(Exception):
    """Why a table's numbers cannot be given to its columns with confidence."""


@dataclass
class _Column:
    left: float
    right: float
    numeric: bool

    def meets(self, run: Run) -> bool:
        return run.left < self.right and run.right > self.left


def rows_of(lines: Sequence[Line], page: int) -> list[list[Cell]]:
    data = [line for line in lines if line.has_data]
    columns = _columns(data or [line for line in lines if line.tabular])
    first = lines.index(data[0]) if data else 0
    if len(data) > 1 and _counts_columns(data[0]):
        # Such numbers are centred, and may miss figures that are set flush right.
        own = _columns(data[1:])
        if len(columns) > len(own) == len(data[0].runs) + 1:
            columns = [own[0], *map(_widened, own[1:], data[0].runs)]
    rows = [_row(line, columns, page, heading=y < first) for y, line in enumerate(lines)]
    return _unwrapped(rows, lines) if data else rows


def _counts_columns(line: Line) -> bool:
    return [run.text for run in line.runs] == [f"({k + 1})" for k in range(len(line.runs))]


def _widened(column: _Column, run: Run) -> _Column:
    return replace(column, left=min(column.left, run.left), right=max(column.right, run.right))


def _columns(lines: Sequence[Line]) -> list[_Column]:
    """The fullest rows come first, so that a cell over two columns cannot merge them."""
    columns: list[_Column] = []
    for line in sorted(lines, key=lambda line: -len(line.runs)):
        for run in line.runs:
            met = [column for column in columns if column.meets(run)]
            if not met:
                columns.append(_Column(run.left, run.right, run.numeric))
            elif len(met) == 1 and sum(map(met[0].meets, line.runs)) == 1:
                (column,) = met
                column.left, column.right = min(column.left, run.left), max(column.right, run.right)
                column.numeric |= run.numeric
    columns.sort(key=lambda column: column.left)
    merged = columns[:1]
    for column in columns[1:]:
        last = merged[-1]
        shared = any(
            any(map(last.meets, line.runs)) and any(map(column.meets, line.runs)) for line in lines
        )
        close = column.left - last.right < lines[0].size / 2
        if not shared and (close or not (last.numeric or column.numeric)):
            last.right, last.numeric = column.right, last.numeric or column.numeric
        else:
            merged.append(column)
    return merged


def _row(line: Line, columns: Sequence[_Column], page: int, heading: bool) -> list[Cell]:
    placed: dict[int, Cell] = {}
    end = 0
    for run in line.runs if heading else _label_apart(line.runs, columns):
        start, stop = _covered(run, columns, line.size, heading)
        if len(line.runs) == 1 and not run.numeric and not heading and stop - start > 1:
            start, stop = 0, 1
        start = start if start in placed else max(start, min(end, stop - 1))
        if start < end:
            start = max(placed)
            before = placed[start]
            if run.numeric and is_numeric(before.text) and not _one_entry(before.text, run.text):
                raise Tangled(f"{before.text} and {run.text} fall into one column")
            placed[start] = replace(before, text=f"{before.text} {run.text}")
            continue
        span = 1 if start == 0 and not heading else stop - start
        placed[start], end = Cell(run.text, span=span, page=page), start + span
    row: list[Cell] = []
    while len(row) < len(columns):
        row += spanning(placed.get(len(row), Cell(page=page)))
    return row


def _label_apart(runs: Sequence[Run], columns: Sequence[_Column]) -> Sequence[Run]:
    """A long label may touch its first number, which then stands in a column of numbers."""
    label, last = runs[0], runs[0].words[-1]
    ending = _LAST_NUMBER.search(last.text)
    if label.numeric or not ending or (len(label.words) == 1 and not ending.start()):
        return runs
    cut = last.left + (last.right - last.left) * ending.start() / len(last.text)
    number = Run((replace(last, text=ending[0], left=cut),))
    home = [column for column in columns[1:] if column.numeric and column.meets(number)]
    if len(home) != 1 or any(map(home[0].meets, runs[1:])) or not columns[0].meets(label):
        return runs
    rest = (*label.words[:-1], replace(last, text=last.text[: ending.start()], right=cut))
    words = [word for word in rest if word.text]
    words[-1] = replace(words[-1], right=min(words[-1].right, home[0].left))
    return [Run(tuple(words)), number, *runs[1:]]


def _one_entry(first: str, second: str) -> bool:
    return first.endswith((",", ";")) or (second[0] in "([" and first[0] not in "([")


def _covered(run: Run, columns: Sequence[_Column], size: float, heading: bool) -> tuple[int, int]:
    middle = (run.left + run.right) / 2
    met = [x for x, column in enumerate(columns) if column.meets(run)]

    def offset(span: tuple[int, int]) -> float:
        return abs((columns[span[0]].left + columns[span[1] - 1].right) / 2 - middle)

    def distance(x: int) -> float:
        return max(columns[x].left - run.right, run.left - columns[x].right)

    nearest = min(range(len(columns)), key=distance)
    start, stop = (met[0], met[-1] + 1) if met else (nearest, nearest + 1)
    if not heading or start == 0 or offset((start, stop)) < size:
        return start, stop
    if (
        met
        and min(abs(columns[start].left - run.left), abs(columns[stop - 1].right - run.right)) < 1
    ):
        return start, stop
    wider = [
        (a, b)
        for a in range(max(1, start - 4), start + 1)
        for b in range(stop, min(len(columns), stop + 4) + 1)
        if offset((a, b)) < size
    ]
    return min(wider, key=lambda span: span[1] - span[0], default=(start, stop))


def _unwrapped(rows: list[list[Cell]], lines: Sequence[Line]) -> list[list[Cell]]:
    """A label set on several lines goes to the row that has its numbers."""
    for y, line in enumerate(lines):
        if line.has_data or not rows[y][0].text or any(each.text for each in rows[y][1:]):
            continue
        near = [k for k in (y - 1, y + 1) if 0 <= k < len(lines) and lines[k].has_data]
        centred = [k for k in near if abs(lines[k].base - line.base) < 0.85 * line.size]
        if centred:
            _move_label(rows, y, centred[0])
        elif y - 1 in near and _runs_on(rows[y][0].text) and _is_full(lines, y - 1):
            _move_label(rows, y, y - 1)
        elif y + 1 in near and _runs_on(rows[y + 1][0].text) and _wraps_down(lines, y):
            _move_label(rows, y, y + 1)
    for y, (row, under) in enumerate(pairwise(rows)):
        values = [each.text for each in under[1:] if each.text]
        errors = values and all(text[0] in "([" for text in values) and lines[y].has_data
        if errors and row[0].text and _runs_on(under[0].text):
            _move_label(rows, y + 1, y)
    return rows


def _runs_on(label: str) -> bool:
    """Words that go on from the line above, not a name from the code such as `sd(Year)`."""
    opens = bool(label) and (label[0].islower() or label[0] == "(")
    return opens and not re.search(r"_|\w\(|\(Intercept", label)


def _is_full(lines: Sequence[Line], y: int) -> bool:
    """Whether the next line's first word would have made this label the longest."""
    labels = [line.runs[0] for line in lines if line.has_data and not line.runs[0].numeric]
    edge = max((label.right for label in labels), default=0)
    word = lines[y + 1].words[0]
    return lines[y].runs[0].right + word.right - word.left + lines[y].size / 2 > edge


def _wraps_down(lines: Sequence[Line], y: int) -> bool:
    """Not a heading, whose items are indented level with each other."""
    level = y + 2 < len(lines) and abs(lines[y + 2].left - lines[y + 1].left) < 1
    return _is_full(lines, y) and not (level and lines[y + 1].left > lines[y].left + 1)


def _move_label(rows: list[list[Cell]], source: int, goal: int) -> None:
    text = " ".join(rows[y][0].text for y in sorted((source, goal))).strip()
    rows[goal][0] = replace(rows[goal][0], text=text)
    rows[source][0] = replace(rows[source][0], text="")
