"""Tables in fixed-width text, as R, pandas, Stata, SAS and Matlab print them."""

from collections.abc import Sequence
from dataclasses import dataclass

from replaudit.exhibits.outputs.fixed_width.aligned_rows import (
    AlignedRows,
    Span,
    aligned_rows,
    merged,
)
from replaudit.exhibits.outputs.fixed_width.tokens import Token, phrases

Lines = Sequence[list[Token] | None]

_MOST_HEADER_LINES = 6
_MOST_WORDS = 4
_OVERHANG = 60


@dataclass
class TextTable:
    """The first column of `body` labels the rows, which are at the positions `rows`.

    It takes the lines from `top` to before `end`, with its header and any wrapped pieces.
    """

    headings: list[str]
    body: list[list[str]]
    rows: list[int]
    top: int
    end: int


def text_tables(lines: Lines) -> list[TextTable]:
    tables: list[TextTable] = []
    for run in aligned_rows(lines):
        floor = tables[-1].end if tables else 0
        if (table := _table(lines, run, floor)) is None:
            continue
        if tables and table.top - floor <= 1 and _wraps(last := tables[-1], table):
            last.headings += table.headings
            last.end = table.end
            for row, rest in zip(last.body, table.body, strict=True):
                row += rest[1:]
        else:
            tables.append(table)
    return tables


def _wraps(left: TextTable, right: TextTable) -> bool:
    """Whether a table too wide for the page goes on below."""
    return (
        all(left.headings)
        and all(right.headings)
        and right.headings[0] not in left.headings
        and len(left.body) == len(right.body)
        and all(_same_row(a[0], b[0]) for a, b in zip(left.body, right.body, strict=True))
    )


def _same_row(left: str, right: str) -> bool:
    """Columns of words add to a row's name, and differ from piece to piece."""
    return left.partition(" ")[0] == right.partition(" ")[0]


def _table(lines: Lines, run: AlignedRows, floor: int) -> TextTable | None:
    rows = run.rows
    if len(rows) > 1 and _heads(lines[rows[0]] or [], lines[rows[1]] or []):
        rows = rows[1:]
    body = [lines[at] or [] for at in rows]
    spans = merged([(token.start, token.end) for row in body for token in row])
    cells = [_placed(row, spans) for row in body]
    numeric = [_is_numeric([row[x] for row in cells], x) for x in range(len(spans))]
    header = _header(lines, range(rows[0] - 1, floor - 1, -1), spans, numeric)
    headings = _headings([lines[at] or [] for at in header], spans, numeric)
    if header:
        # Unheaded numbers at the left number the rows, or belong to their names.
        for x in range(next((x for x, heading in enumerate(headings) if heading), 0)):
            numeric[x] = numeric[x] and not all(t.text.isdigit() for r in cells for t in r[x])
    kept = [x for x in range(len(spans)) if numeric[x]]
    if len(kept) * len(rows) < (2 if header else 3) or not (header or len(rows) > 1):
        return None
    texts = [[" ".join(token.text for token in cell) for cell in row] for row in cells]
    labelled = [
        [_label([text for x, text in enumerate(row) if not numeric[x]]), *(row[x] for x in kept)]
        for row in texts
    ]
    top = min(header, default=rows[0])
    return TextTable([headings[x] for x in kept], labelled, rows, top, rows[-1] + 1)


def _label(texts: Sequence[str]) -> str:
    return " ".join(text for text in texts if text.strip(".*"))


def _heads(first: Sequence[Token], second: Sequence[Token]) -> bool:
    """Whether the first row names the classes of a cross-table."""
    numbers = [token for token in first if token.is_number]
    return (
        all(token.text.isdigit() for token in numbers)
        and sum(token.is_number for token in second) == len(numbers) + 1
        and second[0].is_number
        and second[0].end <= numbers[0].start
    ) or (
        all(token.text.isdigit() for token in first)
        and not second[0].is_number
        and second[0].end <= first[0].start
    )


def _placed(row: Sequence[Token], spans: Sequence[Span]) -> list[list[Token]]:
    cells: list[list[Token]] = [[] for _ in spans]
    x = 0
    for token in row:
        while spans[x][1] <= token.start:
            x += 1
        cells[x].append(token)
    return cells


def _is_numeric(column: Sequence[Sequence[Token]], position: int) -> bool:
    """The first column may mix names with numbers that are names."""
    found = [token.is_number for cell in column for token in cell if not token.is_absent]
    return bool(found) and (all(found) or (position > 0 and 4 * sum(found) >= 3 * len(found)))


def _header(lines: Lines, upward: range, spans: Sequence[Span], numeric: list[bool]) -> list[int]:
    """The lines above the body that name its columns, topmost first."""
    columns = [span for span, is_numeric in zip(spans, numeric, strict=True) if is_numeric]
    header: list[int] = []
    blanks = 0
    for at in upward[:_MOST_HEADER_LINES] if columns else ():
        row = lines[at]
        if row is None or (blanks := 0 if row else blanks + 1) > 2:
            break
        # pandas gives the name of the index a line of its own.
        if not row or (at == upward[0] and row[-1].end < columns[0][0] and _tops(row)):
            continue
        if header and row[0].start < max(spans[0][1], 1):
            break
        if not (_tops(row) if header else _names(row, columns)):
            break
        header.insert(0, at)
    return header


def _tops(row: Sequence[Token]) -> bool:
    return not any(token.firm or token.text.endswith((":", "=", ",")) for token in row)


def _names(row: Sequence[Token], columns: Sequence[Span]) -> bool:
    """Whether a line has a heading near most columns of numbers, and is not prose or a command."""
    if row[0].text in (".", ">", "#", ">>") or any(t.text.endswith((":", "=")) for t in row):
        return False
    if len(row) > _MOST_WORDS * (len(columns) + 1) or row[-1].start > columns[-1][1] + _OVERHANG:
        return False
    numbers = [token for token in row if token.firm]
    if any("." in token.text for token in numbers) and 2 * len(numbers) >= len(row):
        return False
    headed = sum(any(t.overlaps(start - 2, end + 2) for t in row) for start, end in columns)
    return 2 * headed > len(columns) or (headed > 0 and row[0].start > 0 and len(row) <= headed)


def _headings(
    header: Sequence[list[Token]], spans: Sequence[Span], numeric: list[bool]
) -> list[str]:
    words: list[list[str]] = [[] for _ in spans]
    for row in header:
        for phrase in phrases(row):
            under = [x for x, span in enumerate(spans) if phrase.overlaps(*span)]
            if len(under) > 1 or not (under and numeric[under[0]]):
                pieces = [token for token in row if token.overlaps(phrase.start, phrase.end)]
            else:
                pieces = [phrase]
            for piece in pieces:
                words[_column_of(piece, spans, piece.end < phrase.end)].append(piece.text)
    return [" ".join(column) for column in words]


def _column_of(word: Token, spans: Sequence[Span], leads: bool) -> int:
    """Headings end where their columns do, so a phrase's first words may lie over nothing."""
    shared = [min(word.end, end) - max(word.start, start) for start, end in spans]
    if max(shared) <= 0 and leads and word.end <= spans[-1][0]:
        return next(x for x, (start, _) in enumerate(spans) if start >= word.end)
    return shared.index(max(shared))
