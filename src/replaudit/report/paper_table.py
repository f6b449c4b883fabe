"""A table of the paper, laid out so that each of its numbers can carry a mark and a trace."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from dataclasses import replace as changed
from decimal import Decimal
from itertools import count, takewhile
from math import isfinite

from msgspec.structs import replace

from replaudit.grouping import grouped
from replaudit.result import CellStatus, Match, Table, TableCell

# Beyond this many tables, those with nothing to look into start folded.
MOST_UNFOLDED = 3
# A longer word is no number, and may be broken to fit the page.
LONGEST_WORD = 28
_TIED = ("matched", "close", "differs")
# A whole number with the brackets and stars that touch it, so that its mark comes after them.
_DRESSED = r"[(\[]?(?<![\d.]){}(?!\.?\d)[%*\u2217]*[)\]]?"
_FIGURES = re.compile(_DRESSED.format(r"-?\.?\d+(?:[.,]\d+)*"))
_DASHES = str.maketrans(dict.fromkeys("\u2212\u2010\u2011\u2012\u2013\u2014", "-"))


@dataclass(frozen=True)
class Number:
    """`value` is the output's, spelled out, and `origin` says whose value that is.

    `anchor` is its id in the page, and `printed` its text with the brackets and stars around it.
    """

    match: Match
    anchor: str
    address: str
    origin: str
    value: str | None
    printed: str = ""


@dataclass(frozen=True)
class Piece:
    """A stretch of a cell's text, which may be one of the numbers that were compared."""

    text: str
    number: Number | None = None


@dataclass(frozen=True)
class Cell:
    pieces: tuple[Piece, ...]
    span: int
    heading: bool

    @property
    def text(self) -> str:
        return "".join(piece.text for piece in self.pieces)

    @property
    def is_long(self) -> bool:
        marked = (piece.text for piece in self.pieces if piece.number)
        return any(len(word) > LONGEST_WORD for word in (*self.text.split(), *marked))


@dataclass(frozen=True)
class Exhibit:
    """`departures` are the numbers that depart from the rerun in a way of their own, by source.

    `shipped` counts, by file, the numbers that only a shipped file holds.
    """

    table: Table
    anchor: str
    head: tuple[tuple[Cell, ...], ...]
    body: tuple[tuple[Cell, ...], ...]
    departures: tuple[tuple[Number, ...], ...]
    differing: tuple[Number, ...]
    shipped: Counter[str]
    counts: Counter[CellStatus]
    unfolded: bool


def exhibits(tables: Sequence[Table]) -> list[Exhibit]:
    few = len(tables) <= MOST_UNFOLDED
    return [_exhibit(table, f"table-{number}", few) for number, table in enumerate(tables, 1)]


def spelled(value: float, printed: str) -> str:
    """Two more decimals than the paper printed, so that the rounding can be checked by eye."""
    decimals = re.search(r"(?:\.|^\D*0,|,(?!\d{3}\b))(\d+)", printed)
    shown = min(len(decimals[1]) if decimals else 0, 12)
    places = shown + 2
    if not isfinite(value) or (value and not 10**-places <= abs(value) < 1e15):
        return f"{value:.3g}"
    needed = -int(Decimal(str(value)).normalize().as_tuple().exponent)
    return f"{value:.{max(shown, min(places, needed))}f}"


def _exhibit(table: Table, anchor: str, few: bool) -> Exhibit:
    rows = tuple(_rows(table, (f"{anchor}-number-{number}" for number in count(1))))
    pieces = (piece for row in rows for cell in row for piece in cell.pieces)
    numbers = tuple(changed(each.number, printed=each.text) for each in pieces if each.number)
    departures = sorted(filter(_departs, numbers), key=lambda n: n.match.status != "differs")
    return Exhibit(
        table=table,
        anchor=anchor,
        head=rows[: table.header_rows],
        body=rows[table.header_rows :],
        departures=tuple(map(tuple, grouped(departures, _source).values())),
        differing=tuple(number for number in numbers if number.match.status == "differs"),
        shipped=Counter(
            n.match.output for n in numbers if n.match.status == "shipped" and n.match.output
        ),
        counts=Counter(number.match.status for number in numbers),
        unfolded=few or table.status in ("close", "differs", "no-source"),
    )


def _source(number: Number) -> tuple[object, ...]:
    match = number.match
    return match.output, match.file, match.line, match.model, match.data


def _departs(number: Number) -> bool:
    match = number.match
    if match.status == "shipped":
        return bool(match.note)
    return match.status != "matched" and bool(number.value or match.note)


def _rows(table: Table, anchors: Iterator[str]) -> Iterator[tuple[Cell, ...]]:
    statuses = {match.status for row in table.rows for cell in row for match in cell.matches}
    all_shipped = table.status in _TIED and not table.reproduced and "shipped" not in statuses
    titles = _column_titles(table.rows[: table.header_rows])
    label = ""
    for row in table.rows:
        # A row of standard errors has no label, and belongs to the row above.
        headings = [*row[:1], *takewhile(lambda cell: cell.heading, row[1:])]
        label = " ".join(c.text for c in headings if c.text and not c.matches) or label
        cells, column = [], 0
        for cell in row:
            address = ", ".join(filter(None, [label, titles.get(column)]))
            numbers = [
                _number(match, next(anchors), address, table.reproduced, all_shipped)
                for match in cell.matches
            ]
            heading = cell.heading or (column == 0 and not cell.matches)
            cells.append(Cell(_pieces(cell.text, numbers), cell.span, heading))
            column += cell.span
        yield tuple(cells)


def _column_titles(head: Sequence[Sequence[TableCell]]) -> dict[int, str]:
    titles: dict[int, str] = {}
    for row in head:
        for column, text in enumerate(cell.text for cell in row for _ in range(cell.span)):
            titles[column] = f"{titles.get(column, '')} {text}".strip()
    return titles


def _number(match: Match, anchor: str, address: str, reproduced: bool, all_shipped: bool) -> Number:
    if all_shipped and match.status == "matched":
        match = replace(match, status="shipped")
    if all_shipped or match.status == "shipped":
        origin = "Shipped value"
    else:
        origin = "Rerun value" if reproduced or match.status == "matched" else "Output value"
    value = None if match.value is None else spelled(match.value, match.text)
    return Number(match, anchor, address, origin, value)


def _pieces(text: str, numbers: Sequence[Number]) -> tuple[Piece, ...]:
    """Cut the text at its numbers. One that is spelled otherwise there takes the next figures."""
    if len(numbers) == 1 and not re.search(r"\s", text):
        return (Piece(text or numbers[0].match.text, numbers[0]),)
    pieces, start, searched = [], 0, text.translate(_DASHES)
    for number in numbers:
        pattern = re.compile(_DRESSED.format(re.escape(number.match.text)))
        found = pattern.search(searched, start) if number.match.text else None
        if not found and len(numbers) == 1:
            return (Piece(text, number),)
        found = found or _FIGURES.search(searched, start)
        first, last = found.span() if found else (start, start)
        pieces += [Piece(text[start:first]), Piece(text[first:last], number)]
        start = last
    return (*pieces, Piece(text[start:]))
