"""A table's numbers as an array, the form in which papers and outputs are compared."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from replaudit.exhibits.document import Grid

Index = tuple[int, int, int]
Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]

_MOST_LINES = 4


@dataclass(frozen=True, eq=False)
class Sheet:
    """`values` has the axes row, column and part, and NaN where there is no number.

    An estimate, its standard error and its interval are the parts of one entry, whether they share
    a cell or stand below one another. `halves` is half a unit of each value's last printed digit,
    or None for full precision. A sheet folded from a grid knows each number's `origins` there, as
    row, column and position in the cell, and the heading of each row's panel.
    """

    values: Floats
    rows: Sequence[str]
    columns: Sequence[str]
    halves: Floats | None = None
    origins: Mapping[Index, Index] = field(default_factory=dict)
    panels: Sequence[str] = ()


def fold(grid: Grid) -> Sheet:
    labels: list[str] = []
    panels: list[str] = []
    origins: dict[Index, Index] = {}
    panel, lines, counts, ranges = "", 0, [0], False
    for y, row in enumerate(grid.rows[grid.header_rows :], grid.header_rows):
        label = " ".join(cell.text for cell in row[: grid.label_columns] if cell.text)
        body = row[grid.label_columns :]
        if not any(cell.numbers for cell in body):
            panel, lines = (f"{y} {label}", 0) if label else (panel, lines)
            continue
        bracketed = all(number.bracketed for cell in body for number in cell.numbers)
        # Where the very first entry is in brackets, they hold ranges, and not another row's errors.
        ranges = ranges if labels else bracketed and bool(label)
        follows = (bracketed and not ranges) or (not label and any(labels[-1:]))
        if not (0 < lines < _MOST_LINES and follows):
            labels.append(label)
            panels.append(panel)
            lines, counts = 0, [0] * len(body)
        lines += 1
        for x, cell in enumerate(body):
            for k in range(len(cell.numbers)):
                origins[len(labels) - 1, x, counts[x]] = (y, x + grid.label_columns, k)
                counts[x] += 1
    columns = _headings(grid)
    shape = len(labels), len(columns), 1 + max((part for _, _, part in origins), default=0)
    values, halves = np.full(shape, np.nan), np.zeros(shape)
    for index, (y, x, k) in origins.items():
        number = grid.rows[y][x].numbers[k]
        values[index], halves[index] = number.value, number.half
    return Sheet(values, labels, columns, halves, origins, panels)


def _headings(grid: Grid) -> list[str]:
    words: list[list[str]] = [[] for _ in grid.rows[0]] if grid.rows else []
    for row in grid.rows[: grid.header_rows]:
        for x, cell in enumerate(row):
            for column in words[x : x + cell.span] if cell.text else ():
                column.append(cell.text)
    return [" ".join(column) for column in words[grid.label_columns :]]
