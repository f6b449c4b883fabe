"""CSV in which text stays text when a spreadsheet opens it."""

import csv
import io
import unicodedata
from collections.abc import Iterable, Sequence

from replaudit.report.wording import printable

Value = str | int | None


def render(heading: Sequence[str], rows: Iterable[Sequence[Value]]) -> str:
    text = io.StringIO()
    # Quotes keep a cell whole where the spreadsheet also splits at semicolons.
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(heading)
    writer.writerows([_inert(value) for value in row] for row in rows)
    return text.getvalue()


def _inert(value: Value) -> Value:
    if not isinstance(value, str):
        return value
    text = " ".join(printable(value).split())
    formula = unicodedata.normalize("NFKC", text).startswith(("=", "+", "-", "@"))
    return f"'{text}" if formula else text
