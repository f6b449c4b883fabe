"""Numbers stay whole in print."""

import re
from collections import Counter

import pytest
from msgspec.structs import replace
from printing import assert_legible, overprinted, printed

from replaudit.result import Match, TableCell


def regressions(table, columns, spelling):
    """Every number is its own, under headings that span three columns each."""

    def cell(row, column):
        text = spelling.format(f"{row + 10}{column + 10}")
        return TableCell(text=text, matches=(Match(text=text, status="differs"),))

    panels = (TableCell(text=f"Specification {n}", span=3) for n in range(columns // 3))
    body = (
        (TableCell(text=f"Unemployment in year {row}"), *(cell(row, n) for n in range(columns)))
        for row in range(6)
    )
    return replace(table, rows=((TableCell(), *panels), *body))


@pytest.mark.parametrize(
    ("columns", "spelling"), [(21, "-0.{}***"), (21, "(1,234,{}.5e-07)"), (60, "0.{}"), (6, "0.{}")]
)
def test_wide_table_is_printed_with_every_number_whole(show, empty, wide, columns, spelling):
    table = regressions(wide(), columns, spelling)
    page = show(replace(empty, tables=(table,)))
    page.locator(".departures").evaluate("e => e.remove()")
    sheets = printed(page)
    text = " ".join(sheet.get_text_range() for sheet in sheets)
    words = Counter(text.replace("≠", " ").split())
    assert {words[cell.text] for row in table.rows[1:] for cell in row[1:]} == {1}
    parts = max(len(re.findall(r"part \d+ of", text)), 1)
    assert (parts > 1, words["Unemployment"]) == (columns > 6, 6 * parts)
    assert_legible(sheets)
    # Chromium would shrink a page that is too wide, and not cut it.
    page.set_viewport_size({"width": 672, "height": 800})
    page.emulate_media(media="print")
    assert page.evaluate("document.documentElement.scrollWidth") <= 672


def test_overprinting_is_seen(show, empty):
    page = show(empty)
    page.locator("h1").evaluate("e => e.style.letterSpacing = '-0.5em'")
    assert overprinted(printed(page)[0])


def test_number_in_a_ledger_is_not_broken(show, suffixed):
    audit = suffixed("_long" * 6)
    scores = (replace(audit.scores[0], value=123456789.0, rows=12345678),)
    sheets = printed(show(replace(audit, scores=scores)))
    words = " ".join(sheet.get_text_range() for sheet in sheets).split()
    assert {"123,456,789", "12,345,678"} <= set(words)
    assert_legible(sheets)
