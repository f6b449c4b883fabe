"""One table of a file or a log, before it is known who made it."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from replaudit.exhibits.document import Grid
from replaudit.exhibits.sheet import Sheet, fold


class Section(NamedTuple):
    """`name` tells it from the file's other sections. `lines` has each row's line, if known.

    It is `partial` if it comes from a long text, of which only an excerpt was read.
    """

    name: str
    sheet: Sheet
    lines: Sequence[int] = ()
    partial: bool = False


def of_grid(name: str, grid: Grid) -> Section:
    sheet = fold(grid)
    lines: dict[int, int] = {}
    for (row, _, _), (y, x, _) in sheet.origins.items():
        if line := grid.rows[y][x].line:
            lines.setdefault(row, line)
    return Section(name, sheet, list(lines.values()) if len(lines) == len(sheet.rows) else ())


def with_numbers(sections: Iterable[Section]) -> list[Section]:
    return [section for section in sections if not np.isnan(section.sheet.values).all()]


def within(name: str, sections: Iterable[Section]) -> list[Section]:
    """The sections of a text that lies inside a file, whose lines are not the file's."""
    return [each._replace(name=f"{name}, {each.name}".strip(", "), lines=()) for each in sections]
