"""HTML as a run of paragraphs and tables."""

import re
import warnings
from collections.abc import Iterator

from bs4 import BeautifulSoup, ParserRejectedMarkup, Tag
from bs4.element import NavigableString

from replaudit.exhibits.document import Cell, Picture, Unreadable
from replaudit.exhibits.layout import span_of, spanning
from replaudit.exhibits.limits import MOST_CELLS
from replaudit.exhibits.numbers import raised
from replaudit.exhibits.paper.captions import caption
from replaudit.exhibits.paper.latex.text import inline
from replaudit.exhibits.paper.nearby_captions import Element, with_captions
from replaudit.exhibits.paper.nearby_pictures import has_numbers, linked
from replaudit.exhibits.paper.oversized_tables import without_oversized
from replaudit.exhibits.paper.raw_document import Passage, RawDocument, RawTable

_UNSEEN = {"script", "style", "head", "pre", "nav", "svg", "template", "annotation", "del", "s"}
_HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6"}
_BLOCKS = _HEADINGS | {"p", "div", "li", "dd", "dt", "blockquote", "figcaption", "section", "hr"}
_BLOCKS |= {"figure"}
_TABLE_PARTS = {"table", "tr", "td", "th", "caption"}
_PICTURES = {"img", "embed", "object"}
_HIDDEN = re.compile(r"display: ?none|visibility: ?hidden")
_FORMULA = re.compile(r"\\\((.{1,200}?)\\\)")


def read_html(source: str, file: str) -> RawDocument:
    troubles: list[str] = []
    source = without_oversized(source, file, troubles)
    return with_captions(html_blocks(source, file, 1), troubles)


def html_blocks(source: str, file: str, first_line: int) -> list[Element]:
    try:
        with warnings.catch_warnings(action="ignore"):
            # Of the parsers at hand, only this one keeps line numbers.
            soup = BeautifulSoup(source, "html.parser")
    except ParserRejectedMarkup as error:
        raise Unreadable(f"{file} does not parse as HTML. Give the paper as PDF.") from error
    blocks: list[Element] = []
    words, line, heading = "", first_line, False
    pictures: list[Picture] = []
    for event in _walk(soup, tables=False):
        if isinstance(event, str):
            words += event
            continue
        tag, opens = event
        if tag.name in _PICTURES:
            pictures += _pictures(tag)
            continue
        blocks.append(Passage(_formulas(words), file, line, None, heading, tuple(pictures)))
        pictures = []
        line = (tag.sourceline or 1) + first_line - 1 if opens else line + words.count("\n")
        words, heading = "", opens and tag.name in _HEADINGS
        if tag.name == "table":
            blocks.append(_table(tag, file, first_line - 1))
    return [*blocks, Passage(_formulas(words), file, line, pictures=tuple(pictures))]


def _pictures(tag: Tag) -> list[Picture]:
    """The caption of a `figure` stands in for a picture's alternative text."""
    holder = tag.find_parent("figure")
    title = holder.find("figcaption") if holder else None
    text = _text(title) if isinstance(title, Tag) else str(tag.get("alt", ""))
    return linked(str(tag.get("src") or tag.get("data") or ""), text)


def _walk(root: Tag, tables: bool) -> Iterator[str | tuple[Tag, bool]]:
    """Text, and each block as it opens and closes. Tags left open nest too deep to recurse.

    With `tables`, the walk is inside one, and ends at the next cell, should this one be open.
    """
    stack = [(root, iter(root.children))]
    while stack:
        node = next(stack[-1][1], None)
        if node is None:
            tag, _ = stack.pop()
            if tag.name in _BLOCKS:
                yield tag, False
        elif type(node) is NavigableString:
            yield str(node)
        elif not isinstance(node, Tag) or node.name in _UNSEEN or _is_hidden(node):
            continue
        elif tables and node.name in _TABLE_PARTS:
            return
        elif node.name in ("sup", "br"):
            yield raised(node.get_text()) if node.name == "sup" else " "
        elif node.name in _PICTURES:
            yield "" if tables else (node, True)
        elif node.name == "table" and not node.find("table") and not _is_gallery(node):
            yield node, True
        else:
            if node.name in _BLOCKS:
                yield node, True
            stack.append((node, iter(node.children)))


def _is_gallery(table: Tag) -> bool:
    return table.find("img") is not None and not has_numbers(_table(table, "", 0).rows)


def _is_hidden(tag: Tag) -> bool:
    return tag.has_attr("hidden") or bool(_HIDDEN.search(str(tag.get("style", ""))))


def _formulas(text: str) -> str:
    return _FORMULA.sub(lambda found: inline(found[1]), text)


def _text(tag: Tag) -> str:
    events = _walk(tag, tables=True)
    return _formulas("".join(each if isinstance(each, str) else " " for each in events))


def _table(tag: Tag, file: str, offset: int) -> RawTable:
    table = RawTable([], file, line=(tag.sourceline or 1) + offset)
    covered: dict[int, int] = {}
    for part in tag.find_all(list(_TABLE_PARTS), limit=2 * MOST_CELLS + 2):
        line = (part.sourceline or 1) + offset
        if part.name == "caption":
            found = caption(title := _text(part))
            table.label, table.caption = (found.label, found.title) if found else ("", title)
            table.line = line
            continue
        if part.name == "tr" or not table.rows:
            table.rows.append([])
        if part.name == "tr":
            continue
        row, y = table.rows[-1], len(table.rows)
        while covered.get(len(row), 0) >= y:
            row.append(Cell())
        span = span_of(str(part.get("colspan")))
        last = y + span_of(str(part.get("rowspan")), MOST_CELLS) - 1
        covered |= dict.fromkeys(range(len(row), len(row) + span), last)
        row += spanning(Cell(_text(part), span=span, line=line))
    return table
