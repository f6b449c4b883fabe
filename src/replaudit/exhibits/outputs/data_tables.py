"""Rows of fields, as a spreadsheet or a data frame holds them, read a column at a time."""

import math
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import zip_longest
from typing import TypeVar

import numpy as np

from replaudit.exhibits.document import Cell, Number
from replaudit.exhibits.layout import grid
from replaudit.exhibits.numbers import cell, counts_up, table_comma
from replaudit.exhibits.outputs.section import Section, of_grid
from replaudit.exhibits.sheet import Floats, Sheet

T = TypeVar("T")
Field = str | float
Row = Sequence[Field]

_SAMPLE = 200
_MOST_TYPESET_CELLS = 20_000
_MOST_HEADER_ROWS = 4
_MOST_LABELS = 6
_MISSING = frozenset(("", ".", "-", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL"))


def table(
    name: str, rows: Sequence[Row], lines: Sequence[int] = (), *, comma: bool = False
) -> Section:
    """`comma` is the decimal mark where the table's own spellings leave it open."""
    kept = [y for y, row in enumerate(rows) if row.count("") < len(row)]
    kept = kept[_titles([rows[y] for y in kept[:_SAMPLE]]) :]
    rows, lines = [rows[y] for y in kept], [lines[y] for y in kept] if lines else []
    sample = [field for row in _spread(rows) for field in row if isinstance(field, str)]
    # Data also hold codes, such as "AB1.2".
    comma = bool(
        table_comma((text for text in sample if not re.search(r"[^\W\d]{2}", text)), comma)
    )
    if sum(map(len, rows)) <= _MOST_TYPESET_CELLS and _is_typeset(rows, comma):
        cells = (
            [Cell(_text(field), line=line) for field in row]
            for row, line in zip_longest(rows, lines)
        )
        return of_grid(name, grid(cells, comma=comma))
    count = _header_rows(rows, comma)
    return plain(name, rows[:count], rows[count:], lines[count:], comma)


def plain(
    name: str, header: Sequence[Row], body: Sequence[Row], lines: Sequence[int], comma: bool = False
) -> Section:
    """A table with at most one number in a field. Its columns of words label the rows."""
    headings = [
        " ".join(filter(None, map(_text, column))) for column in zip_longest(*header, fillvalue="")
    ]
    labels: list[Row] = []
    names: list[str] = []
    values, halves = [], []
    for x, column in enumerate(zip_longest(*body, fillvalue="")):
        heading = headings[x] if x < len(headings) else ""
        sample = _spread([field for field in column if field not in _MISSING])
        if not sample:
            continue
        share = sum(bool(_numbers(field, comma)) for field in sample) / len(sample)
        first = not (labels or names)
        if first and not heading and any(headings) and len(body[0]) > 1:
            labels.append([""] * len(body) if counts_up(map(_text, column)) else column)
        elif share == 0 or (first and share < 0.5):
            labels.append(column)
        else:
            names.append(heading)
            values.append(_values(column, comma))
            halves.append(min(_half(field, comma) for field in sample))
    array = np.array(values).reshape(len(names), len(body)).T[:, :, None]
    filled = np.flatnonzero(~np.isnan(array).all(axis=(1, 2))).tolist()
    array = array[filled]
    spelt = [[_text(column[y]) for y in filled] for column in labels[:_MOST_LABELS]]
    rows = [" ".join(filter(None, words)) for words in zip(*spelt, strict=True)]
    # Writers drop trailing zeros, so a column is as precise as its finest number.
    precision = np.broadcast_to(np.array(halves).reshape(1, -1, 1), array.shape).copy()
    sheet = Sheet(array, rows or [""] * len(filled), names, precision if any(halves) else None)
    return Section(name, sheet, [lines[y] for y in filled] if lines else ())


def as_field(value: object) -> Field:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return float(value)
    return "" if value is None else str(value)


def _spread(items: Sequence[T]) -> Sequence[T]:
    return items[:: len(items) // _SAMPLE + 1]


def _text(field: Field) -> str:
    return " ".join(field.split()) if isinstance(field, str) else f"{field:.15g}"


@lru_cache(maxsize=2**14)
def _numbers(field: Field, comma: bool) -> tuple[Number, ...]:
    if isinstance(field, str):
        return cell(field, comma=comma).numbers
    return (Number("", field, 0.0),)


def _titles(rows: Sequence[Row]) -> int:
    """The count of rows above the table: they begin with words and end far short of its width."""
    ends = [max(x for x, field in enumerate(row, 1) if field != "") for row in rows]
    width = max(ends, default=0)
    for y, (row, end) in enumerate(zip(rows, ends, strict=True)):
        if 2 * end > width or row[0] == "" or _numbers(row[0], False):
            return y
    return 0


def _is_typeset(rows: Iterable[Row], comma: bool) -> bool:
    """Whether it is set for reading, with errors in brackets or several numbers in a cell."""
    marked = (f for row in rows for f in row[1:] if isinstance(f, str) and re.search(r"[(\[±]", f))
    return any(_numbers(field, comma) for field in marked)


def _header_rows(rows: Sequence[Row], comma: bool) -> int:
    numeric = {x for row in _spread(rows[1:]) for x, f in enumerate(row) if _numbers(f, comma)}
    for y, row in enumerate(rows[:_MOST_HEADER_ROWS]):
        fields = [f for x, f in enumerate(row) if x in numeric and f not in _MISSING]
        words = sum(not _numbers(field, comma) for field in fields)
        if y == 0 and len(rows) > 1:
            corner = row[0] == "" and rows[1][0] != ""
            if corner or words or not fields or (len(fields) > 1 and counts_up(map(_text, fields))):
                continue
        if not fields or words < len(fields):
            return y
    return min(len(rows), _MOST_HEADER_ROWS)


def _values(column: Row, comma: bool) -> Floats:
    def value(field: Field) -> float:
        if field in _MISSING:
            return math.nan
        try:
            if comma and isinstance(field, str):
                return float(field.replace(".", "?").replace(",", "."))
            return float(field)
        except ValueError:
            return next((number.value for number in _numbers(field, comma)), math.nan)

    values = np.fromiter(map(value, column), float, len(column))
    return np.where(np.isfinite(values), values, np.nan)


def _half(field: Field, comma: bool) -> float:
    return next((number.half for number in _numbers(field, comma)), math.inf)
