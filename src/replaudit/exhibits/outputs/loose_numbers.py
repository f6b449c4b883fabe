"""The numbers of lines that belong to no table."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from replaudit.exhibits.numbers import value_and_half
from replaudit.exhibits.outputs.output import TEXT
from replaudit.exhibits.outputs.section import Section
from replaudit.exhibits.sheet import Sheet

# Longer lines go on in further rows, so that one of them does not widen all the others.
_WIDTH = 12
_LONGEST_LABEL = 200
_NUMBER = re.compile(
    r"(?<![\w.])(?P<sign>(?<![%)\]])[-\u2212])?"
    r"(?P<plain>(?:[1-9]\d{0,2}(?:,\d{3})+(?!\d|,\d)|\d+|(?=\.\d))(?:\.\d+)?)"
    r"(?:[eE](?P<power>[-+] ?\d{1,3}|\d{1,3}))?(?!\.?\d)"
    r"|(?<=[^\W\d])(?P<glued>\d+\.\d+)(?!\.?\d)",
    re.ASCII,
)
_MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
_NOT_VALUES = re.compile(
    r"^\s*\[\d+\]|\[\[\d+\]\]|\[,\d+\]|\[\d+,\]|^Signif\. codes:.*|\[-?[\d.]+(?:ex|em|pt|mm)\]"
    r"|\b\d{1,2}:\d\d:\d\d(?:[.,]\d+)?|\b\d{4}-\d\d-\d\d\b"
    rf"|\b(?:{_MONTH} \d\d?,?|\d\d? {_MONTH}) \d{{4}}\b"
)


class Figure(NamedTuple):
    value: float
    half: float


class Line(NamedTuple):
    number: int
    words: str
    figures: Sequence[Figure]


def figures(text: str) -> list[Figure]:
    found = (_figure(match) for match in _NUMBER.finditer(_NOT_VALUES.sub(" ", text)))
    return [figure for figure in found if math.isfinite(figure.value)]


def words(text: str) -> str:
    bare = _NUMBER.sub(" ", _NOT_VALUES.sub(" ", text))
    return " ".join(re.findall(r"[^\W_][\w.^²-]*\w|\w|%", bare))[:_LONGEST_LABEL]


def section(lines: Sequence[Line]) -> Section:
    rows = [
        (line, line.figures[start : start + _WIDTH])
        for line in lines
        for start in range(0, len(line.figures), _WIDTH)
    ]
    width = max((len(row) for _, row in rows), default=0)
    values, halves = np.full((len(rows), width, 1), np.nan), np.zeros((len(rows), width, 1))
    for y, (_, row) in enumerate(rows):
        values[y, : len(row), 0], halves[y, : len(row), 0] = zip(*row, strict=True)
    columns = [f"number {x}" for x in range(1, width + 1)]
    sheet = Sheet(values, [line.words for line, _ in rows], columns, halves)
    return Section(TEXT, sheet, [line.number for line, _ in rows])


def _figure(match: re.Match[str]) -> Figure:
    digits = match["glued"] or match["plain"].replace(",", "")
    power = int((match["power"] or "0").replace(" ", ""))
    return Figure(*value_and_half(f"-{digits}" if match["sign"] else digits, power))
