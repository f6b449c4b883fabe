"""Text whose fields are set apart by commas, semicolons, tabs, bars or single spaces."""

import csv
import io
import re
from collections import Counter
from itertools import islice

from replaudit.exhibits.outputs.data_tables import table
from replaudit.exhibits.outputs.section import Section

_SAMPLE = 50
# A comma may also be a decimal mark, so it is tried after the others.
_DELIMITERS = "\t;|,"
# Stata's esttab writes each field as a formula, to keep spreadsheets from changing it.
_FORMULA = re.compile(r'(?m)(^|[,;\t])=(?=")')


def read(text: str) -> list[Section]:
    text = _FORMULA.sub(r"\1", text) if '="' in text else text
    return _sections(text, max(_DELIMITERS, key=lambda mark: round(_regularity(text, mark), 1)))


def read_if_regular(text: str) -> list[Section] | None:
    """For endings such as .txt, which may as well hold a log."""
    spaced = re.search(r'(?m)  |^ |^(?!")[^\d\n]* [^\d\n]* ', text[:10_000]) is None
    for mark in "\t;," + " " * spaced:
        if _regularity(text, mark) == 1 and (mark in "\t " or f"{mark} " not in text[:10_000]):
            labelled = mark == " " and re.search(r"[:=]", text[:10_000])
            return None if labelled else _sections(text, mark)
    return None


def _regularity(text: str, delimiter: str) -> float:
    """The share of the first lines that it splits into the usual count of fields."""
    rows = csv.reader(io.StringIO(text[:1_000_000], newline=None), delimiter=delimiter)
    widths = [len(row) for row in islice(filter(any, rows), _SAMPLE)]
    # The first line may be a title, or lack a heading for the rows' names.
    widths = widths[1:] or widths
    usual = Counter(width for width in widths if width > 1).most_common(1)
    return usual[0][1] / len(widths) if usual else 0


def _sections(text: str, delimiter: str) -> list[Section]:
    stream = io.StringIO(text, newline=None)
    reader = csv.reader(stream, delimiter=delimiter, skipinitialspace=True)
    rows, lines = [], []
    for row in filter(any, reader):
        rows.append(row)
        lines.append(reader.line_num)
    if len(rows) > 1 and len(rows[0]) + 1 == len(rows[1]) == len(rows[-1]):
        named = len(rows[0]) > 1 or text.startswith('"')
        rows[0] = [""] * (named and rows[1][-1] != "") + rows[0]
    return [table("", rows, lines, comma=delimiter == ";")]
