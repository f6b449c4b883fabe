"""A LaTeX document's floats, with their captions and notes, and its prose."""

import re
from dataclasses import dataclass, field, replace
from itertools import groupby

from replaudit.exhibits.document import Cell, Unreadable
from replaudit.exhibits.numbers import tidy
from replaudit.exhibits.paper.captions import caption, is_note
from replaudit.exhibits.paper.latex.expansion import MISSING, Expansion
from replaudit.exhibits.paper.latex.figures import FIGURES, figures
from replaudit.exhibits.paper.latex.inputs import Inputs
from replaudit.exhibits.paper.latex.numbering import Numbering
from replaudit.exhibits.paper.latex.tabular import TABULARS, Tabular, tabular
from replaudit.exhibits.paper.latex.text import OPENINGS, ligatures, printed, text
from replaudit.exhibits.paper.latex.tokens import (
    PARAGRAPH,
    Malformed,
    Stream,
    Token,
    environment,
    spelling,
)
from replaudit.exhibits.paper.legend import legend
from replaudit.exhibits.paper.raw_document import Passage, RawDocument, RawTable
from replaudit.words.grammar import joined

_FLOATS = {"table", "table*", "sidewaystable", "sidewaystable*", "wraptable"}
_NOT_PROSE = {"tikzpicture", "thebibliography"} | {
    *("equation", "align", "eqnarray", "gather", "multline", "displaymath", "algorithm"),
    *("CSLReferences", "cslreferences"),
}
_HEADINGS = {"\\chapter", "\\section", "\\subsection", "\\subsubsection", "\\paragraph", "\\title"}
_LONGEST_PANEL_HEADING = 120


def read_latex(source: str, file: str, inputs: Inputs | None) -> RawDocument:
    reader = _Reader()
    try:
        tokens = Expansion(source, file, inputs, reader.document).run()
        if inputs:
            reader.document.figures += figures(tokens)
        reader.read(tokens)
    except Malformed as error:
        message = f"{file} does not parse as LaTeX: {error}. Mend it, or give the paper as PDF."
        if not reader.document.tables:
            raise Unreadable(message) from error
        reader.document.troubles.append(f"{message} What follows that place was not read.")
    if reader.broken and not reader.document.tables and not reader.document.passages:
        raise Unreadable(reader.document.troubles[-1])
    if missing := list(dict.fromkeys(reader.document.missing)):
        are, them = ("are", "them") if missing[1:] else ("is", "it")
        reader.document.troubles.append(
            f"It brings in {joined(missing)}, which {are} missing from the package. "
            f"Compare {them} by hand, or give the paper as PDF."
        )
    return reader.document


def _skip_rows(stream: Stream) -> None:
    """The rows of a table that never ends must not pass for prose."""
    for token in stream:
        if token.text in (*_HEADINGS, "\\end{document}") or environment(token) in _FLOATS:
            stream.push([token])
            return


@dataclass
class _Float:
    """The tabulars under one caption."""

    head: RawTable
    parts: list[Tabular] = field(default_factory=list)
    captioned: bool = False
    caption_first: bool = False
    broken: str = ""
    starred: str = ""


class _Reader:
    def __init__(self) -> None:
        self.document = RawDocument()
        self.numbering = Numbering()
        self.paragraph: list[Token] = []
        self.pending: RawTable | None = None
        self.broken = False
        self.on_title_page = False
        self.just_read: list[RawTable] = []

    def read(self, tokens: list[Token]) -> None:
        stream = Stream(tokens)
        if any(token.text == "\\begin{document}" for token in tokens):
            self.preamble(stream)
        for token in stream:
            if token.text == "\\end{document}":
                break
            if not self.numbering.follow(token.text, stream):
                self.step(token, stream)
        self.end_paragraph()

    def preamble(self, stream: Stream) -> None:
        for token in stream:
            if token.text == "\\begin{document}":
                return
            if token.text == "\\abstract":
                self.passage(stream.argument())
            elif token.text != "\\appendix":
                self.numbering.follow(token.text, stream)

    def step(self, token: Token, stream: Stream) -> None:
        name, opened = token.text, environment(token)
        if name in ("\\begin{titlepage}", "\\end{titlepage}"):
            self.on_title_page = bool(opened)
        if opened in _FLOATS or opened in TABULARS:
            self.exhibit(token, stream)
        elif opened.rstrip("*") in FIGURES:
            self.beside_figure(token, stream.body(opened))
        elif opened.rstrip("*") in _NOT_PROSE:
            stream.body(opened)
        elif name == "\\[":
            next((each for each in stream if each.text in ("\\]", PARAGRAPH)), None)
        elif name in _HEADINGS:
            self.end_paragraph()
            self.just_read = []
            if not stream.take("*"):
                self.numbering.step(name[1:])
            stream.drop("[")
            self.passage(stream.argument(), heading=True)
        elif name == "\\footnote":
            stream.drop("[")
            self.passage(stream.argument())
        elif name == "\\captionof":
            self.loose_caption(token, stream)
        else:
            if name in (PARAGRAPH, "\\item"):
                self.end_paragraph()
            self.paragraph.append(token._replace(text=printed(token, stream)))

    def passage(self, tokens: list[Token], heading: bool = False) -> None:
        if tokens:
            passage = Passage(text(tokens), tokens[0].file, tokens[0].line, heading=heading)
            self.document.passages.append(passage)

    def end_paragraph(self) -> str:
        """Line ends are put where the source has them, as comments and macros move them."""
        tokens, self.paragraph = self.paragraph, []
        words = ""
        for file, (first, *rest) in groupby(tokens, lambda token: token.file):
            pieces, line = [], first.line
            for token in (first, *rest):
                pieces.append("\n" * (token.line - line) + token.text.replace("\n", " "))
                line = max(line, token.line)
            if (joined := ligatures("".join(pieces))).strip() and not self.annotates(joined):
                self.document.passages.append(Passage(joined, file, first.line))
                words = joined
        return words

    def annotates(self, paragraph: str) -> bool:
        """The note of a tabular that is in no float is the paragraph after it."""
        tables, self.just_read = self.just_read, []
        if not (tables and is_note(paragraph)):
            return False
        for table in tables:
            table.notes += " " + paragraph
        return True

    def beside_figure(self, opening: Token, body: list[Token]) -> None:
        """A table may share a figure's float, under `\\captionof{table}`."""
        stream, kept = Stream(body), []
        for token in stream:
            if token.text == "\\caption":
                stream.drop("*[{")
            else:
                kept.append(token)
        if re.search(r"\\captionof\*?\s*\{table\}", spelling(kept)):
            start, end = (opening._replace(text=f"\\{side}{{table}}") for side in ("begin", "end"))
            self.exhibit(start, Stream([*kept, end]))

    def loose_caption(self, token: Token, stream: Stream) -> None:
        starred = stream.take("*")
        kind = spelling(stream.argument())
        stream.drop("[")
        title = text(stream.argument())
        if kind != "table" or (starred and self.annotates(title)):
            return
        labelled = _Float(head := RawTable([], token.file, floats=True))
        self.title(labelled, token, title, numbered=not starred)
        last = self.document.tables[-1] if self.document.tables else None
        end = max((each.line or 0 for row in last.rows for each in row), default=0) if last else 0
        if last and not last.label and last.file == token.file and token.line - end <= 5:
            last.label, last.caption, last.line = head.label, head.caption, token.line
            last.floats = True
        else:
            self.pending = head

    def exhibit(self, opening: Token, stream: Stream) -> None:
        name = environment(opening)
        head = self.pending or RawTable([], opening.file, line=opening.line)
        if typed := caption(self.end_paragraph()):
            self.document.passages.pop()
            head.label, head.caption = typed.label, typed.title
        head.floats |= name in _FLOATS
        floats, self.pending, left = [_Float(head)], None, len(stream)
        try:
            if name in TABULARS:
                self.part(opening, stream, floats[0], "")
            else:
                inner = Stream(stream.body(name))
                inner.drop(OPENINGS.get(name, "["))
                self.contents(inner, floats)
        except Malformed as error:
            floats[-1].broken = str(error)
            if len(stream) == left:
                _skip_rows(stream)
        if self.on_title_page and not head.floats:
            return
        count = len(self.document.tables)
        for each in floats:
            self.finish(each)
        self.just_read = self.document.tables[count:] if name in TABULARS else []

    def contents(self, stream: Stream, floats: list[_Float]) -> None:
        loose, in_panel = "", False
        for token in stream:
            name, current = token.text, floats[-1]
            if self.numbering.follow(name, stream):
                continue
            if name in ("\\begin{subtable}", "\\end{subtable}"):
                in_panel = name.startswith("\\begin")
            if environment(token) in TABULARS:
                if current.captioned and current.parts and not current.caption_first:
                    floats.append(current := _Float(RawTable([], token.file, line=token.line)))
                self.part(token, stream, current, tidy(ligatures(loose)))
                loose = ""
            elif name in ("\\caption", "\\tbl", "\\captionof") and not in_panel:
                loose = self.float_caption(token, stream, floats, loose)
            elif name == MISSING:
                current.broken = "a file with its rows could not be brought in"
            else:
                loose += printed(token, stream)
        floats[-1].head.notes += " " + ligatures(loose)

    def float_caption(self, token: Token, stream: Stream, floats: list[_Float], loose: str) -> str:
        """Gives the float's loose text. A starred caption is a title only where no other is."""
        current, starred = floats[-1], stream.take("*")
        kind = spelling(stream.argument()) if token.text == "\\captionof" else "table"
        stream.drop("[")
        title = text(stream.argument())
        if kind != "table":
            return loose
        if starred and (current.captioned or current.starred or is_note(title) or legend(title)):
            return f"{loose} {title}"
        if starred:
            current.starred = title
            return loose
        if current.captioned:
            current.head.notes, loose = f"{current.head.notes} {loose}", ""
            floats.append(current := _Float(RawTable([], token.file)))
        self.title(current, token, title, numbered=True)
        return loose

    def title(self, current: _Float, token: Token, title: str, numbered: bool) -> None:
        head = current.head
        head.caption, head.file, head.line = title, token.file, token.line
        current.captioned = True
        if numbered:
            head.label = self.numbering.next_label()
        elif typed := caption(title):
            head.label, head.caption = typed.label, typed.title

    def part(self, opening: Token, stream: Stream, current: _Float, before: str) -> None:
        body = stream.body(environment(opening))
        try:
            table = tabular(opening, body)
        except Malformed as error:
            current.broken = str(error)
            if not current.captioned and any(each.text == "\\caption" for each in body):
                self.title(current, opening, "", numbered=True)
            return
        if table.caption is not None:
            first = table.caption[0] if table.caption else opening
            self.title(current, first, text(table.caption), table.numbered)
        if not current.head.label and (typed := caption(before)):
            current.head.label, current.head.caption = typed.label, typed.title
        elif is_note(before) or len(before) > _LONGEST_PANEL_HEADING:
            current.head.notes += " " + before
        elif before and current.parts:
            table.rows.insert(0, [Cell(before, line=opening.line)])
        current.head.notes += table.notes
        if current.parts and all(sum(bool(c.span) for c in row) <= 1 for row in table.rows):
            current.head.notes += " ".join(["", *(row[0].text for row in table.rows)])
        else:
            current.parts.append(table)
            current.caption_first = current.caption_first or current.captioned

    def finish(self, current: _Float) -> None:
        head = current.head
        if current.captioned or head.label:
            head.notes = f"{current.starred} {head.notes}"
        elif typed := caption(current.starred):
            head.label, head.caption = typed.label, typed.title
        else:
            head.caption = head.caption or current.starred
        if current.broken:
            self.broken = True
            self.document.troubles.append(
                f"{head.place} does not parse as LaTeX: {current.broken}. "
                "Mend it, or give the paper as PDF."
            )
            return
        if head.label and not current.parts:
            self.document.troubles.append(f"{head.place} holds no tabular. Compare it by hand.")
        self.document.tables += [replace(head, rows=part.rows) for part in current.parts]
