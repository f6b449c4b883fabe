"""A PDF's tables, found from their captions, and the prose around them."""

import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace

import pypdfium2  # type: ignore[import-untyped]

from replaudit.exhibits.document import Unreadable
from replaudit.exhibits.limits import MOST_PAGE_CHARACTERS, MOST_PAGES
from replaudit.exhibits.numbers import is_numeric
from replaudit.exhibits.paper.captions import Caption, caption, is_figure_caption
from replaudit.exhibits.paper.pdf.columns import Tangled, rows_of
from replaudit.exhibits.paper.pdf.extent import Extent, above, below, is_caption, starting
from replaudit.exhibits.paper.pdf.figures import figures
from replaudit.exhibits.paper.pdf.lines import Line
from replaudit.exhibits.paper.pdf.pages import Page, pages_of
from replaudit.exhibits.paper.pdf.prose import passages
from replaudit.exhibits.paper.pdf.words import UNKNOWN, Word, is_recognised, words_by_direction
from replaudit.exhibits.paper.raw_document import RawDocument, RawTable

_LOCKED = (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY)
_FEWEST_CHARACTERS = 20


@dataclass(frozen=True)
class _Anchor:
    page: Page
    caption: Caption
    below: Extent | None
    above: Extent | None


def read_pdf(content: bytes, file: str) -> RawDocument:
    document = RawDocument()
    pages = pages_of(_texts(content, file, document))
    anchors = [anchor for page in pages for anchor in _anchors(page)]
    taken: set[Word] = set()
    chosen = _choose(anchors, taken)
    labels = {anchor.caption.label for anchor, extent in chosen if extent}
    for anchor, extent in chosen:
        found = anchor.caption
        head = RawTable([], file, found.label, page=anchor.page.number)
        if extent:
            whole = caption(" ".join(line.text for line in extent.title)) or found
            head.caption = "" if found.continued else whole.title
            _read_table(head, extent, pages[pages.index(anchor.page) :], taken, document)
        elif found.label not in labels and found.title:
            document.troubles.append(
                f"{head.place} has no rows of text beside its caption; it may be a picture. "
                "Compare it by hand, or give the paper's source."
            )
    document.figures = figures(pages, file)
    document.passages = [each for page in pages for each in passages(page, taken, file)]
    return document


def _texts(content: bytes, file: str, document: RawDocument) -> list[tuple[int, list[Word]]]:
    try:
        pdf = pypdfium2.PdfDocument(content)
    except pypdfium2.PdfiumError as error:
        if error.err_code in _LOCKED:
            raise Unreadable(f"{file} is encrypted. Give a copy without a password.") from error
        raise Unreadable(f"{file} is broken, or no PDF. Download or export it again.") from error
    texts: list[tuple[int, list[Word]]] = []
    scanned = 0
    with closing(pdf):
        if len(pdf) > MOST_PAGES:
            raise Unreadable(
                f"{file} has {len(pdf):,} pages, over the limit of {MOST_PAGES:,}. "
                "Give a copy with only the paper's pages."
            )
        for number in range(1, len(pdf) + 1):
            try:
                with closing(pdf[number - 1]) as page, closing(page.get_textpage()) as text:
                    if is_recognised(text, count := text.count_chars()):
                        scanned += 1
                        continue
                    if count <= MOST_PAGE_CHARACTERS:
                        directions = words_by_direction(text, count)
                        texts += [(number, words) for words in directions.values()]
                        continue
                cause = f"has more than {MOST_PAGE_CHARACTERS:,} characters, the limit"
            except pypdfium2.PdfiumError:
                cause = "is broken"
            document.troubles.append(
                f"Page {number} of {file} {cause}. Compare its tables by hand."
            )
    if scanned:
        document.troubles.append(
            f"{file} has {scanned} scanned pages, whose recognised text may have wrong digits and "
            "was not read. Compare them by hand, or give the paper's source."
        )
    legible = sum(sum(map(str.isalnum, word.text)) for _, words in texts for word in words)
    if legible < _FEWEST_CHARACTERS:
        raise Unreadable(
            document.troubles[0]
            if document.troubles
            else f"{file} holds no text; it seems to be scanned. "
            "Give the paper's source, or a PDF whose text can be selected."
        )
    return texts


def _anchors(page: Page) -> Iterator[_Anchor]:
    for side, lines in enumerate(page.columns or [page.lines]):
        for at, line in enumerate(lines):
            if not (is_caption(lines, at) and (found := caption(line.text))):
                continue
            anchor = _Anchor(page, found, below(lines, at), above(lines, at))
            if page.columns and _is_wide(anchor, line, page.columns[1 - side]):
                whole = next(k for k, each in enumerate(page.lines) if line.words[0] in each.words)
                anchor = _Anchor(page, found, below(page.lines, whole), above(page.lines, whole))
            if anchor.above and anchor.below and len(anchor.below.title) > len(anchor.above.title):
                anchor = replace(anchor, below=None)
            yield anchor


def _is_wide(anchor: _Anchor, line: Line, other: Sequence[Line]) -> bool:
    """Whether a table on a page of two columns takes up both."""
    near = [each.text for each in other if abs(each.base - line.base) < 3 * line.size]
    if any(caption(text) or is_figure_caption(text) for text in near):
        return False
    extent = anchor.below or anchor.above
    if not extent:
        return any(each.has_data and abs(each.base - line.base) < 6 * line.size for each in other)
    top, bottom = extent.body[0].base - 1, extent.body[-1].base + 1
    beside = [each for each in other if top <= each.base <= bottom]
    level = [
        each
        for each in beside
        if not each.prose and any(abs(each.base - row.base) < 1 for row in extent.body)
    ]
    return len(level) >= 2 and len(level) > 0.7 * len(beside)


def _choose(anchors: list[_Anchor], taken: set[Word]) -> list[tuple[_Anchor, Extent | None]]:
    """A caption between two tables follows the habit of the captions that leave no doubt."""
    habit = sum(bool(anchor.below) - bool(anchor.above) for anchor in anchors)
    chosen: dict[int, Extent] = {}
    for k, anchor in sorted(enumerate(anchors), key=lambda x: bool(x[1].below and x[1].above)):
        options = [each for each in (anchor.below, anchor.above) if each and not each.words & taken]
        if not habit:
            options.sort(key=lambda extent: extent.gap)
        if options:
            chosen[k] = options[-1 if habit < 0 else 0]
            taken |= chosen[k].words
    return [(anchor, chosen.get(k)) for k, anchor in enumerate(anchors)]


def _read_table(
    head: RawTable, extent: Extent, pages: Sequence[Page], taken: set[Word], document: RawDocument
) -> None:
    try:
        parts = [_part(head, extent, pages[0])]
        for page in pages[1:]:
            rest = starting(page.lines, []) if extent.open else None
            if not rest or page.number - 1 != parts[-1].page or rest.words & taken:
                break
            part, extent = _part(replace(head, caption=""), rest, page), rest
            if len(part.rows[0]) != len(parts[0].rows[0]):
                document.troubles.append(
                    f"{head.place} may go on over page {page.number}, but with other columns. "
                    "Compare those rows by hand."
                )
                break
            parts.append(part)
            taken |= rest.words
    except Tangled as error:
        document.troubles.append(
            f"{head.place} was not read: {error}. Compare it by hand, or give the paper's source."
        )
        return
    document.tables += parts


def _part(head: RawTable, extent: Extent, page: Page) -> RawTable:
    rows = rows_of(extent.body, page.number)
    for row in rows:
        values = " ".join(each.text for each in row[1:] if is_numeric(each.text))
        if re.search(r"[(\[][^)\]]*\d$", values) and values.endswith(row[-1].text or "-"):
            raise Tangled(f"{row[-1].text} is cut off")
    for text in (each.text for row in rows for each in row):
        if UNKNOWN in text and is_numeric(text.replace(UNKNOWN, "")):
            raise Tangled(f"its font gives no meaning to a sign in {text}")
        if re.search(r"\d\.\d{2,}[-\u2212]?\d\.\d{2}", text):
            raise Tangled(f"its numbers run into each other, as in {text}")
    notes = " ".join(line.text for line in extent.notes)
    return replace(head, rows=rows, notes=notes, page=page.number)
