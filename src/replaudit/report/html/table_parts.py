"""Cuts a table that is wider than a printed page into parts, each with the row labels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from replaudit.report.paper_table import LONGEST_WORD, Cell, Exhibit

Rows = Sequence[Sequence[Cell]]

# In ems of the printed table, as tables.css sets it on A4, for a wide and bold font.
_PAGE, _LETTER, _NARROW_LETTER, _SIGN, _PADDING = 72, 0.7, 0.46, 1.3, 0.7
_NARROW = frozenset(".,:;()[]-")
_LABEL_LETTERS = 16
_MOST_LABELS = 2


@dataclass(frozen=True)
class Part:
    head: Rows
    body: Rows


def parts(exhibit: Exhibit) -> list[Part]:
    """None, if the table fits as it is."""
    widths = _widths([*exhibit.head, *exhibit.body])
    labels = _label_columns(exhibit.body)
    if labels:
        longest = max((len(row[0].text) for row in exhibit.body if row), default=0)
        widths[0] = max(widths[0], min(longest, _LABEL_LETTERS) * _LETTER)
    stretches = _stretches(widths, labels)
    return [
        Part(*(_columns(rows, [*range(labels), *stretch]) for rows in (exhibit.head, exhibit.body)))
        for stretch in (stretches if stretches[1:] else ())
    ]


def _placed(row: Sequence[Cell]) -> Iterator[tuple[range, Cell]]:
    column = 0
    for cell in row:
        yield range(column, column + cell.span), cell
        column += cell.span


def _widths(rows: Rows) -> list[float]:
    """The least room that each column needs, if lines break only between words and numbers."""
    widths = [0.0] * max((sum(cell.span for cell in row) for row in rows), default=0)
    for row in rows:
        for columns, cell in _placed(row):
            for column in columns:
                widths[column] = max(widths[column], _width(cell) / cell.span + _PADDING)
    return widths


def _width(cell: Cell) -> float:
    signs = sum(piece.number is not None for piece in cell.pieces)
    words = [*cell.text.split(), *(piece.text for piece in cell.pieces if piece.number)]
    widest = max(map(_word_width, words), default=0)
    return min(widest, LONGEST_WORD * _LETTER) + min(signs, 2) * _SIGN


def _word_width(word: str) -> float:
    return sum(_NARROW_LETTER if letter in _NARROW else _LETTER for letter in word)


def _label_columns(body: Rows) -> int:
    """A panel's title spans the table, and so says nothing of where the labels end."""
    counts = (
        next((columns.start for columns, cell in _placed(row) if not cell.heading), _MOST_LABELS)
        for row in body
        if row[1:]
    )
    return min(min(counts, default=0), _MOST_LABELS)


def _stretches(widths: Sequence[float], labels: int) -> list[range]:
    """As few as fit, of about equal width, so that no column is left alone in the last."""
    room = _PAGE - sum(widths[:labels])

    def filled(most: float) -> list[range]:
        starts, used = [labels], 0.0
        for column in range(labels, len(widths)):
            if used and used + widths[column] > most:
                starts.append(column)
                used = 0.0
            used += widths[column]
        return [range(*ends) for ends in pairwise([*starts, len(widths)])]

    fewest = filled(room)
    narrower = (filled(most) for most in range(int(room)))
    return next((each for each in narrower if len(each) == len(fewest)), fewest)


def _columns(rows: Rows, wanted: Sequence[int]) -> Rows:
    """A cell that spans the cut stands in both parts."""
    return [
        [
            replace(cell, span=span)
            for columns, cell in _placed(row)
            if (span := sum(column in columns for column in wanted))
        ]
        for row in rows
    ]
