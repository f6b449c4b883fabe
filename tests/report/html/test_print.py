"""What stands on the pages of a PDF, letter by letter."""

import re
from collections import Counter

import numpy as np
import pypdfium2
import pytest
from msgspec.structs import replace

from replaudit.result import Match, TableCell

# In points: the right margin of an A4 page, with a little slack.
MARGIN = 552


def printed(page):
    return [sheet.get_textpage() for sheet in pypdfium2.PdfDocument(page.pdf(format="A4"))]


def overprinted(sheet):
    """The words in which the ink of one letter covers much of another's."""
    letters = [n for n in range(sheet.count_chars()) if sheet.get_text_range(n, 1).isalnum()]
    boxes = np.array([sheet.get_charbox(n) for n in letters]).reshape(-1, 4)
    low, high = boxes[:, :2], boxes[:, 2:]
    found = []
    for at, letter in enumerate(letters):
        shared = (np.minimum(high[at], high[:at]) - np.maximum(low[at], low[:at])).clip(0).prod(1)
        # The letters of a ligature share one box.
        others = (boxes[:at] != boxes[at]).any(1)
        if (shared[others] > (high[at] - low[at]).prod() / 2).any():
            found.append(sheet.get_text_range(letter, min(20, sheet.count_chars() - letter)))
    return found


def assert_legible(sheets):
    assert [words for sheet in sheets for words in overprinted(sheet)] == []
    assert max(s.get_rect(n)[2] for s in sheets for n in range(s.count_rects())) < MARGIN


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
