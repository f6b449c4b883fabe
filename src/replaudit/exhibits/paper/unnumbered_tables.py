"""The tabulars of LaTeX that have no numbered caption: results, told apart from mere layout."""

import re
from collections.abc import Iterable

from replaudit.exhibits.numbers import is_numeric, tidy
from replaudit.exhibits.paper.raw_document import RawTable

_FEWEST_DECIMALS = 2
_FEWEST_COUNTS = 4
_DECIMAL = re.compile(r"[.,]\d")
_YEAR = re.compile(r"(?:1[6-9]|20)\d\d")


def label_by_place(tables: Iterable[RawTable]) -> None:
    """A label gets a table compared, and this one says where a reader finds it."""
    for table in tables:
        if not table.label and _holds_results(table):
            table.label, table.numbered = f"Table at {table.file}:{table.line}", False


def _holds_results(table: RawTable) -> bool:
    """Authors, addresses and lists of symbols have a few numbers too, and those mostly in front."""
    values = [
        text
        for row in table.rows
        for cell in row[1:]
        if is_numeric(text := tidy(cell.text)) and not _YEAR.fullmatch(text)
    ]
    if table.floats or table.caption:
        return bool(values)
    decimals = sum(bool(_DECIMAL.search(text)) for text in values)
    return decimals >= _FEWEST_DECIMALS or len(values) >= _FEWEST_COUNTS
