"""Printed text: its tables, and in one more section every number that they leave out."""

import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

from replaudit.exhibits.document import Cell, Grid, Unreadable
from replaudit.exhibits.file_text import as_lines
from replaudit.exhibits.limits import MOST_LINES, MOST_PRINTED_BYTES
from replaudit.exhibits.numbers import cell, counts_up
from replaudit.exhibits.outputs import embedded_tables, loose_numbers
from replaudit.exhibits.outputs.data_tables import plain
from replaudit.exhibits.outputs.excerpts import excerpt
from replaudit.exhibits.outputs.fixed_width.tables import TextTable, text_tables
from replaudit.exhibits.outputs.fixed_width.tokens import Token, tokens
from replaudit.exhibits.outputs.section import Section, of_grid, with_numbers

_WIDEST_TABLE = 2_000
_MOST_TYPESET_CELLS = 5_000
_TAG = re.compile(r"<[^<>]*>|\\(?:multicolumn|cline|cmidrule)(?:\(\w+\))?\{[\d-]+\}")
_COUNTER = re.compile(r"^(?:\d+:?|\[\d+,\])(?: +|$)")


def read(text: str) -> list[Section]:
    """Of a long text, only an excerpt is read."""
    text = as_lines(text)
    if len(text) <= MOST_PRINTED_BYTES and text.count("\n") <= MOST_LINES:
        return read_all(text)
    part = excerpt(io.BytesIO(text.encode(errors="replace")))
    if not (sections := read_all(part.text)):
        raise Unreadable("it is too long")
    return [
        each._replace(lines=[part.numbers[line - 1] for line in each.lines], partial=True)
        for each in sections
    ]


def read_all(text: str) -> list[Section]:
    lines = as_lines(text).expandtabs().split("\n")
    found = list(embedded_tables.tables(lines))
    hidden = {at for span, _ in found for at in span}
    cut: list[list[Token] | None] = [
        None if at in hidden or len(line) > _WIDEST_TABLE else tokens(line)
        for at, line in enumerate(lines)
    ]
    counted: set[int] = set()
    for table in text_tables(cut):
        if _is_counted(table):
            counted.update(table.rows)
        found.append((range(table.top, table.end), _section(table)))
    for at in hidden:
        lines[at] = _TAG.sub(" ", lines[at])
    for at in counted:
        lines[at] = _COUNTER.sub("", lines[at].lstrip())
    found.sort(key=lambda pair: pair[0][0])
    tables = with_numbers(section for _, section in found)
    named = [section._replace(name=f"table {n}") for n, section in enumerate(tables, 1)]
    return with_numbers([*named, loose_numbers.section(list(_left_out(lines, found)))])


def _is_counted(table: TextTable) -> bool:
    return counts_up([row[0].partition(" ")[0].rstrip(":") for row in table.body])


def _section(table: TextTable) -> Section:
    body, lines = table.body, [at + 1 for at in table.rows]
    if _is_counted(table) and all(_COUNTER.sub("", row[0]) for row in body):
        body = [[_COUNTER.sub("", row[0]), *row[1:]] for row in body]
    if len(body) * len(table.headings) > _MOST_TYPESET_CELLS:
        labelled = [[f"{row[0]} ", *row[1:]] for row in body]
        return plain("", [["", *(name or "value" for name in table.headings)]], labelled, lines)
    rows = [tuple(Cell(heading) for heading in ("", *table.headings))]
    for (label, *texts), line in zip(body, lines, strict=True):
        rows.append((Cell(label), *(replace(_cell(text), line=line) for text in texts)))
    return of_grid("", Grid(tuple(rows), 1, 1))


_cell = lru_cache(maxsize=2**14)(cell)


def _left_out(
    lines: Sequence[str], found: Sequence[tuple[Sequence[int], Section]]
) -> Iterator[loose_numbers.Line]:
    held: dict[int, set[float]] = {}
    for span, section in found:
        held |= dict.fromkeys(span, held.get(span[0], set()) | {*abs(section.sheet.values).flat})
    above = ""
    for at, line in enumerate(lines):
        taken = held.get(at, ())
        if figures := [
            each for each in loose_numbers.figures(line) if abs(each.value) not in taken
        ]:
            # R prints a value below its name, and a bare value below the line that announces it.
            yield loose_numbers.Line(at + 1, loose_numbers.words(line) or above, figures)
            above = ""
        elif line.strip():
            above = "" if at in held else loose_numbers.words(line)
