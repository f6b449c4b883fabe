"""Which rows of a table head its columns, and which columns label its rows."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from replaudit.exhibits.document import Cell, Grid
from replaudit.exhibits.limits import MOST_COLUMNS
from replaudit.exhibits.numbers import cell, counts_up, decimal_comma, plain, table_comma, tidy
from replaudit.words.lists import is_one

Row = list[Cell]

_MOST_HEADER_ROWS = 12
_MOST_LABEL_COLUMNS = 4
_MODEL_NUMBER = re.compile(r"[(\[]\d{1,2}[a-z]?[)\]]")
_YEAR = re.compile(r"(?:1[6-9]|20)\d\d")
_COUNT_LABEL = re.compile(r"(?i)\b(?:n|obs\w*|total|count|number)\b")
_MISSING = re.compile(r"(?i)[-.…*x\s]*|n\.?/?[as]\.?|nan|\(?ref\w*\.?\)?|yes|no|\(omitted\)")
_STARS = re.compile(r"\*{1,4}")


def grid(rows: Iterable[Sequence[str | Cell]], *, comma: bool | None = None) -> Grid:
    """Cells without numbers are parsed here. The table's own spellings decide its decimal mark,
    and `comma` does where they leave it open."""
    cells = [[Cell(each) if isinstance(each, str) else each for each in row] for row in rows]
    comma = bool(table_comma((each.text for row in cells for each in row), comma))
    table = _trimmed([[_parsed(each, comma) for each in row] for row in cells])
    if not table:
        return Grid((), 0, 0)
    header_rows = _header_rows(table)
    table = _trimmed(_with_stars_joined(table, header_rows, comma))
    label_columns = _label_columns(table, header_rows)
    if label_columns:
        table[header_rows:] = [_heading_at_left(row) for row in table[header_rows:]]
    headings = {*range(header_rows), *_later_headings(table, header_rows, label_columns)}
    for y, row in enumerate(table):
        worded = slice(None if y in headings else label_columns)
        row[worded] = [replace(each, numbers=()) if each.numbers else each for each in row[worded]]
    return Grid(tuple(map(tuple, table)), header_rows, label_columns)


def spanning(first: Cell) -> Row:
    """A cell and the empty ones that it covers."""
    return [first, *[Cell(span=0, line=first.line, page=first.page)] * (first.span - 1)]


def span_of(count: str, most: int = MOST_COLUMNS) -> int:
    """The columns or rows that a cell covers, from the count that its markup states."""
    digits = re.match(r"\s*[0-9]{1,9}", count)
    return max(1, min(int(digits[0]), most)) if digits else 1


def is_panel(text: str) -> bool:
    return re.match(r"(?i:panel|part) [A-Z\d]\b|\(?[A-Ha-h][.)] \w", text) is not None


def _parsed(given: Cell, comma: bool) -> Cell:
    if given.numbers or not given.text:
        return given
    read = cell(given.text, comma=comma)
    # Authors who type decimal commas slip into points.
    if comma and not read.numbers and decimal_comma([given.text]) is False:
        read = cell(given.text)
    return replace(given, text=read.text, numbers=read.numbers)


def _trimmed(rows: list[Row]) -> list[Row]:
    rows = [row for row in rows if any(each.text for each in row)]
    width = max(map(len, rows), default=0)
    rows = [row + [Cell()] * (width - len(row)) for row in rows]
    kept = [any(row[x].text and row[x].span <= 1 for row in rows) for x in range(width)]
    for row in rows:
        for x, each in enumerate(row):
            if each.text and not any(kept[x : x + max(each.span, 1)]):
                kept[x] = True
    return [_narrowed(row, kept) for row in rows]


def _narrowed(row: Row, kept: Sequence[bool]) -> Row:
    narrowed: Row = []
    x = 0
    while x < len(row):
        span = max(row[x].span, 1)
        if left := sum(kept[x : x + span]):
            narrowed += spanning(row[x] if left == row[x].span else replace(row[x], span=left))
        x += span
    return narrowed


def _header_rows(rows: list[Row]) -> int:
    first = next((y for y, row in enumerate(rows) if _holds_data(row, y, rows)), None)
    if first is None:
        return min(1, len(rows) - 1)
    count = min(_past_model_numbers(rows, first), _MOST_HEADER_ROWS)
    while count > 1 and _opens_body(rows[count - 1]):
        count -= 1
    return count


def _past_model_numbers(rows: list[Row], first: int) -> int:
    """Years, waves or thresholds may stand above the row that numbers the models, or just under."""
    top = rows[: min(_MOST_HEADER_ROWS, len(rows) - 1)]
    numbered = next((y for y, row in enumerate(top) if _first_model(row[1:]) == 1), None)
    if numbered is None or not all(map(_is_bare, rows[first:numbered])):
        return first
    if first < numbered and sum(bool(row[0].text) for row in rows[first:numbered]) > 1:
        return first
    y = max(first, numbered + 1)
    while y < len(top) and (not _holds_data(rows[y], y, rows) or _is_a_subheading(rows, y)):
        y += 1
    return y


def _first_model(cells: Row) -> int | None:
    """Where cells count up as "(1)", "(2)" do, the first number."""
    texts = [each.text for each in cells if each.text]
    models = [int(text[1:-1]) for text in texts if re.fullmatch(r"\(\d{1,2}\)", text)]
    counts = len(models) == len(texts) > 1 and models[-1] - models[0] == len(models) - 1
    return models[0] if counts else None


def _is_bare(row: Row) -> bool:
    return not any(number.stars or number.bracketed for each in row for number in each.numbers)


def _is_a_subheading(rows: list[Row], y: int) -> bool:
    """Numbers with no label, above labelled rows and with no errors of their own."""
    below = rows[y + 1]
    return (
        not rows[y][0].text and _is_bare(rows[y]) and bool(below[0].text) and not below[0].numbers
    )


def _names_years(row: Row) -> bool:
    """Counts may lie in the range of years, but are seldom in order."""
    texts = [each.text for each in row[1:] if each.numbers]
    rising = len(texts) > 1 and texts == sorted(set(texts)) and all(map(_YEAR.fullmatch, texts))
    return rising and (not row[0].text or is_panel(row[0].text) or is_one(row[0].text, "period"))


def _later_headings(rows: list[Row], header_rows: int, label_columns: int) -> Iterator[int]:
    """Panels repeat the header, or number their own models."""
    header = [[each.text for each in row[label_columns:]] for row in rows[:header_rows]]
    for y, row in enumerate(rows[header_rows:], header_rows):
        texts = [each.text for each in row[label_columns:]]
        model = _first_model(row[label_columns:]) if all(texts) else None
        follows_data = any(each.numbers for each in rows[y - 1][label_columns:])
        if texts in header or (model and (not follows_data or model == 1)) or _names_years(row):
            yield y


def _heading_at_left(row: Row) -> Row:
    """A panel's heading may be centred over the numbers."""
    filled = [each for each in row if each.text]
    if len(filled) > 1 or row[0].text or filled[0].numbers or len(filled[0].text) < 6:
        return row
    return spanning(replace(filled[0], span=len(row)))


def _opens_body(row: Row) -> bool:
    """A panel's heading, or a reference category."""
    rest = all(_MISSING.fullmatch(plain(each.text)) for each in row[1:])
    texts = [each.text for each in row if each.text]
    return len(row) > 1 and ((bool(row[0].text) and rest) or (len(texts) == 1 and is_panel(*texts)))


def _holds_data(row: Row, y: int, rows: list[Row]) -> bool:
    body = [each for each in row[1:] or row if each.text]
    numeric = [each for each in body if each.numbers]
    if not numeric:
        return False
    return y == len(rows) - 1 or not _heads_columns(row, body, numeric, y, rows)


def _heads_columns(row: Row, body: Row, numeric: Row, y: int, rows: list[Row]) -> bool:
    texts = [each.text for each in numeric]
    if all(_MODEL_NUMBER.fullmatch(text) for text in texts):
        return True
    if all(re.match(r"(?i)\(? ?n ?=", text) for text in texts):
        return True
    if _names_years(row):
        return True
    if _COUNT_LABEL.search(row[0].text) and y:
        return False
    headed = any(sum(bool(each.text) for each in above[1:]) >= len(body) for above in rows[:y])
    if headed and row[0].text:
        return False
    if all(_YEAR.fullmatch(text) for text in texts):
        return len(texts) > 1 or not headed
    if len(texts) > 1 and counts_up(texts):
        return not headed
    if y == 0 and not row[0].numbers and len(numeric) < len(body):
        below = rows[1]
        return any(
            above.text and not above.numbers and under.numbers
            for above, under in zip(row[1:], below[1:], strict=True)
            if not _MISSING.fullmatch(plain(above.text))
        )
    labelled_below = any(later[0].text and not later[0].numbers for later in rows[y + 1 : y + 3])
    return not row[0].text and not headed and labelled_below


def _with_stars_joined(rows: list[Row], header_rows: int, comma: bool) -> list[Row]:
    """Stars set in a column of their own belong to the number on their left."""
    for x in range(1, len(rows[0])):
        body = [row for row in rows[header_rows:] if row[x].text]
        if any(row[x].text for row in rows[:header_rows]) or any(row[x].numbers for row in body):
            continue
        for row in body:
            if _STARS.fullmatch(plain(row[x].text)) and row[x - 1].numbers:
                joined = replace(row[x - 1], text=tidy(row[x - 1].text + row[x].text), numbers=())
                row[x - 1], row[x] = _parsed(joined, comma), Cell()
    return rows


def _label_columns(rows: list[Row], header_rows: int) -> int:
    body = [row for row in rows[header_rows:] if any(each.numbers for each in row)]
    count = 0
    while count < min(len(rows[0]) - 1, _MOST_LABEL_COLUMNS):
        column = [row[count] for row in body if row[count].text]
        heading = "".join(row[count].text for row in rows[:header_rows])
        if not _labels(column, count == 0, bool(header_rows) and not heading):
            break
        count += 1
    return count if body else min(1, len(rows[0]) - 1)


def _labels(column: Row, first: bool, unheaded: bool) -> bool:
    numeric = [each for each in column if each.numbers]
    if not numeric:
        return True
    if not first:
        return False
    if unheaded or any(
        not each.numbers and not _MISSING.fullmatch(plain(each.text)) for each in column
    ):
        return True
    texts = [each.text.strip("().") for each in column]
    return all(map(_YEAR.fullmatch, texts)) or (len(texts) > 1 and counts_up(texts))
