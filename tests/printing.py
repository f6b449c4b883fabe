"""What stands on the pages of a report's PDF, letter by letter."""

import numpy as np
import pypdfium2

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
