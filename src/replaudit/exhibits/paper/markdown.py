"""Markdown as a run of paragraphs and tables, with pandoc's captions and ruled tables."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token

from replaudit.exhibits.document import Cell, Picture, Unreadable
from replaudit.exhibits.numbers import raised
from replaudit.exhibits.paper.captions import caption, is_figure_caption
from replaudit.exhibits.paper.html import html_blocks
from replaudit.exhibits.paper.latex.reader import read_latex
from replaudit.exhibits.paper.latex.text import inline
from replaudit.exhibits.paper.nearby_captions import Element, with_captions
from replaudit.exhibits.paper.nearby_pictures import linked
from replaudit.exhibits.paper.oversized_tables import blanked, without_oversized
from replaudit.exhibits.paper.raw_document import Passage, RawDocument, RawTable

# Stars must be escaped before the words of a block are parsed.
_BLOCKS = MarkdownIt("commonmark").enable("table").disable("inline")
_INLINE = MarkdownIt("commonmark")
_FENCED = re.compile(r"(?ms)^ {0,3}(```+|~~~+)(?!\{=).*?^ {0,3}\1|\A---\n(?=\w+:).*?\n---$")
_LATEX = re.compile(r"(?ms)^\\begin\{(table\*?|longtable|tabular)\}.*?\\end\{\1\}")
_HTML = re.compile(r"(?is)<table\b.*?(?:</table>|\Z)")
_RULED = re.compile(
    r"(?m)^(?:(?=[^\n|]*\w)[^\n|]*\n)? *-{2,}(?: +-{2,})+ *\n(?:[^\n]*\S[^\n]*\n?)+"
)
_ABSOLUTE = re.compile(r"(?:(?<=>)|(?<=> ))\|([tz])\|")
_HEADER = re.compile(r"(?m)^(\|.*)\n\|[-:| ]*-[-:| ]*$")
_GRID = re.compile(r"(?m)^\+(?:[-=:]+\+)+ *\n(?:[|+].*\n?)+")
_FORMULA = re.compile(r"(?<!\\)\$([^\s$\d]{1,12}(?=\$)|[^\s$][^$\n]{0,200}(?<![\s\\])(?!\$\d))\$")
_PANDOC_CAPTION = re.compile(r"(?:[Tt]able)?: +(.*)", re.DOTALL)
_STARRED = re.compile(r"(?<![\w*.,)\]\\-])(\*{1,3})(?=[^\s*])(?![pP] ?<)([^*\n]*[^\s*\\])\1")


def read_markdown(source: str, file: str) -> RawDocument:
    troubles: list[str] = []
    source = without_oversized(_FENCED.sub(blanked, source), file, troubles)
    source = _HEADER.sub(_evened, _ABSOLUTE.sub(r"\\|\1\\|", source))
    blocks: list[Element] = []
    for pattern in _LATEX, _HTML, _GRID, _RULED:
        for found in pattern.finditer(source):
            line = source.count("\n", 0, found.start()) + 1
            blocks += _foreign(found, file, line, troubles)
        source = pattern.sub(blanked, source)
    references: dict[str, Any] = {}
    blocks += _blocks(_BLOCKS.parse(source, references), file, references)
    blocks.sort(key=lambda block: block.line or 0)
    return with_captions(list(_numbered_figures(_numbered(blocks))), troubles)


def _evened(found: re.Match[str]) -> str:
    """The parser sees no table unless the rule has just as many cells as the header."""
    cells = re.split(r"(?<!\\)\|", found[1].rstrip()[1:].removesuffix("|"))
    return found[0] if not found[1].strip("|-: ") else f"{found[1]}\n|{'-|' * len(cells)}"


def _foreign(found: re.Match[str], file: str, line: int, troubles: list[str]) -> Sequence[Element]:
    if found.re is _HTML:
        return html_blocks(found[0], file, line)
    if found.re is _LATEX:
        try:
            document = read_latex("\n" * (line - 1) + found[0], file, None)
        except Unreadable as error:
            troubles.append(str(error))
            return []
        troubles += document.troubles
        return [replace(table, label="") for table in document.tables]
    lines = found[0].splitlines()
    rule = next(each for each in lines if _is_rule(each))
    starts = [run.start() for run in re.finditer(r"[-=:]+", rule)]
    edges = list(pairwise([0, *starts[1:], None]))
    rows = [
        [Cell(_text(each[a:b].strip(" |")), line=line + k) for a, b in edges]
        for k, each in enumerate(lines)
        if not _is_rule(each)
    ]
    if any(re.fullmatch(r"[\d.-][\d.]", each[a - 1 : a + 1]) for each in lines for a in starts[1:]):
        troubles.append(
            f"A table ({file}, line {line}) was not read: a number runs across the edge of its "
            "column. Line the columns up with their rule."
        )
        return []
    return [RawTable(rows, file, line=line)]


def _is_rule(line: str) -> bool:
    return re.fullmatch(r"[-=:+ ]+", line) is not None


def _blocks(tokens: list[Token], file: str, references: dict[str, Any]) -> Iterator[Element]:
    table: RawTable | None = None
    line, bullet = 1, ""
    for before, token in pairwise([Token("", "", 0), *tokens]):
        line = token.map[0] + 1 if token.map else line
        if token.type == "table_open":
            table = RawTable([], file, line=line)
        elif token.type == "list_item_open":
            bullet = "* " if token.markup == "*" else ""
        elif token.type == "html_block":
            yield from html_blocks(token.content, file, line)
        elif table is None and token.type == "inline":
            text = _text(token.content)
            # A legend that opens with one star is parsed as a list.
            text = bullet + text if re.match("[pP] ?<", text) else text
            pictures = tuple(_pictures(token.content, file, references))
            yield Passage(text, file, line, None, before.type == "heading_open", pictures)
        elif table and token.type == "tr_open":
            table.rows.append([])
        elif table and token.type == "inline":
            table.rows[-1].append(Cell(_text(token.content), line=line))
        elif table and token.type == "table_close":
            yield from _with_caption_split_off(table)
            table = None


def _pictures(source: str, file: str, references: dict[str, Any]) -> Iterator[Picture]:
    if "![" not in source and "<img" not in source:
        return
    for piece in _INLINE.parseInline(source, references)[0].children or []:
        if piece.type == "image":
            title = re.sub(r"^\(#fig:[^)]*\) ?", "", _text(piece.content))
            yield from linked(str(piece.attrs["src"]), title)
        elif piece.type == "html_inline" and piece.content.startswith("<img"):
            passages = (b for b in html_blocks(piece.content, file, 1) if isinstance(b, Passage))
            yield from (picture for each in passages for picture in each.pictures)


def _with_caption_split_off(table: RawTable) -> Iterator[Element]:
    """A caption typed straight under a table is parsed as its last row."""
    first, *rest = table.rows[-1]
    is_caption = caption(first.text) or _PANDOC_CAPTION.match(first.text)
    if is_caption and not any(each.text for each in rest):
        table.rows.pop()
        yield Passage(first.text, table.file, first.line)
    yield table


def _text(source: str) -> str:
    """Stars are emphasis only in a pair that opens before a word, never after a number."""
    source = _FORMULA.sub(lambda found: inline(found[1]).replace("*", "\\*"), source)
    source = re.sub(r"\^([^\s^\[]+)\^|<sup>(.*?)</sup>", _superscript, source)
    source = re.sub(r"\[\^\w+\]:?|\{#[^}]*\}|\[-?@[^\]]*\]", "", source)
    source = re.sub(r"(?<!\\)\*", r"\\*", _STARRED.sub(r"\2", source))
    if not re.search(r"[\\_`\[<&]", source):
        return source
    pieces = _INLINE.parseInline(source)[0].children or []
    return "".join(map(_piece, pieces))


def _superscript(found: re.Match[str]) -> str:
    return raised((found[1] or found[2] or "").replace("\\", "")).replace("*", "\\*")


def _piece(token: Token) -> str:
    if token.type in ("softbreak", "hardbreak"):
        return "\n"
    if token.type == "html_inline":
        return " " if token.content.startswith("<br") else "\n" * token.content.count("\n")
    return "" if token.type == "image" else token.content


def _numbered_figures(blocks: Iterable[Element]) -> Iterator[Element]:
    """To pandoc, a picture that is a paragraph by itself is a figure, and its text the caption."""
    count = 0
    for block in blocks:
        if isinstance(block, Passage) and len(block.pictures) == 1 and block.pictures[0].title:
            (picture,) = block.pictures
            if re.fullmatch(r"\s*(?:\{.*\}\s*)?", block.text):
                count += 1
                if not is_figure_caption(picture.title):
                    picture = replace(picture, title=f"Figure {count}: {picture.title}")
                block = replace(block, text="", pictures=(picture,))
        yield block


def _numbered(blocks: list[Element]) -> Iterator[Element]:
    """Pandoc's `Table: title` has no number until it is typeset."""
    count = 0
    for at, block in enumerate(blocks):
        if isinstance(block, RawTable):
            if block.caption and not block.label:
                count += 1
                block.label = f"Table {count}"
        elif (found := _PANDOC_CAPTION.match(block.text)) and any(
            isinstance(each, RawTable) for each in blocks[max(at - 1, 0) : at + 2]
        ):
            count += 1
            title = re.sub(r"^\(#tab:[^)]*\) ?", "", found[1])
            block = replace(block, text=title if caption(title) else f"Table {count}: {title}")
        yield block
