"""One table of a file or a log, before it is known who made it."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from replaudit.exhibits.grid import Sheet, fold
from replaudit.exhibits.paper.document import Grid


class Part(NamedTuple):
    """`name` tells it from the file's other parts. `lines` has each row's line, if known."""

    name: str
    sheet: Sheet
    lines: Sequence[int] = ()


def of_grid(name: str, grid: Grid) -> Part:
    sheet = fold(grid)
    lines: dict[int, int] = {}
    for (row, _, _), (y, x, _) in sheet.origins.items():
        if line := grid.rows[y][x].line:
            lines.setdefault(row, line)
    return Part(name, sheet, list(lines.values()) if len(lines) == len(sheet.rows) else ())


def with_numbers(parts: Iterable[Part]) -> list[Part]:
    return [part for part in parts if not np.isnan(part.sheet.values).all()]


def within(name: str, parts: Iterable[Part]) -> list[Part]:
    """The parts of a text that lies inside a file, whose lines are not the file's."""
    return [Part(f"{name}, {part.name}".strip(", "), part.sheet) for part in parts]
