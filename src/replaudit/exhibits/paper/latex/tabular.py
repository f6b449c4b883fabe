"""The rows of one tabular, longtable or tabularray environment."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from replaudit.exhibits.document import Cell
from replaudit.exhibits.layout import span_of, spanning
from replaudit.exhibits.limits import MOST_CELLS
from replaudit.exhibits.paper.latex.expansion import MISSING
from replaudit.exhibits.paper.latex.text import OPENINGS, drop_spacing, text
from replaudit.exhibits.paper.latex.tokens import Malformed, Stream, Token, environment, spelling

_TABULARRAY = {"tblr", "talltblr", "longtblr"}
_TABU = {"tabu", "longtabu"}
TABULARS = {name for name in OPENINGS if re.search("(?i)tabular|longtable", name)}
TABULARS |= _TABULARRAY | _TABU
_ROW_ENDS = {"\\\\", "\\tabularnewline", "\\cr"}
_SECTIONS = {"\\endfirsthead", "\\endhead", "\\endfoot", "\\endlastfoot"}


@dataclass
class Tabular:
    """A long table carries its own caption, which is `numbered` unless starred."""

    rows: list[list[Cell]] = field(default_factory=list)
    caption: list[Token] | None = None
    numbered: bool = True
    notes: str = ""


def tabular(opening: Token, body: list[Token]) -> Tabular:
    name, stream, table = environment(opening), Stream(body), Tabular()
    columns = ""
    if name in _TABULARRAY:
        _options(stream.optional() or [], table)
        stream.argument()
    elif name in _TABU:
        while stream.peek() not in ("{", "", "}", "&", "\\\\"):
            stream.argument()
        stream.argument()
    else:
        before, _, after = OPENINGS[name].rpartition("{")
        stream.drop(before)
        columns = spelling(stream.argument())
        stream.drop(after)
    sections: dict[str, list[list[Token]]] = {}
    rows: list[list[Token]] = []
    for row, ending in _split(stream, _ROW_ENDS | _SECTIONS):
        rows.append(row)
        if ending in _SECTIONS:
            sections[ending], rows = rows, []
    head = sections.get("\\endfirsthead", sections.get("\\endhead", []))
    foot = sections.get("\\endlastfoot", sections.get("\\endfoot", []))
    rows = [*head, *rows, *foot]
    if sum(token.text == "&" for token in body) > MOST_CELLS:
        raise Malformed(f"it has more than {MOST_CELLS:,} cells, the limit")
    table.rows = [_cells(_without_caption(row, table)) for row in rows]
    if joints := _decimal_joints(columns):
        table.rows = [_rejoined(row, joints) for row in table.rows]
    return table


def _options(tokens: list[Token], table: Tabular) -> None:
    stream = Stream(tokens)
    for token in stream:
        if re.search(r"\bcaption\s*=?\s*$", token.text):
            stream.take("=")
            table.caption = stream.argument()
        elif re.search(r"\b(?:note|remark)\s*$", token.text):
            stream.argument()
            stream.take("=")
            table.notes += " " + text(stream.argument())


def _split(stream: Stream, ends: set[str]) -> Iterator[tuple[list[Token], str]]:
    part: list[Token] = []
    depth = 0
    for token in stream:
        name = token.text
        if name == MISSING:
            raise Malformed("a file with its rows could not be brought in")
        if name in ends and not depth:
            if name in _ROW_ENDS:
                _after_row(stream)
            yield part, name
            part = []
            continue
        depth += name == "{" or name.startswith("\\begin{")
        depth -= name == "}" or name.startswith("\\end{")
        if depth < 0:
            raise Malformed(f"line {token.line} closes a brace that was never opened")
        part.append(token)
    if depth:
        line = next(each.line for each in part if each.text.strip())
        raise Malformed(f"a closing }} is missing after line {line}")
    yield part, ""


def _after_row(stream: Stream) -> None:
    following = next(iter(stream), None)
    if following and following.text != "*":
        stream.push([following])
    drop_spacing(stream)


def _without_caption(row: list[Token], table: Tabular) -> list[Token]:
    at = next((k for k, token in enumerate(row) if token.text == "\\caption"), None)
    if at is None:
        return row
    stream = Stream(row[at + 1 :])
    starred = stream.take("*")
    stream.drop("[")
    title = stream.argument()
    if table.caption is None:
        table.caption, table.numbered = [row[at]._replace(text=" "), *title], not starred
    else:
        table.notes += " " + text(title)
    return [*row[:at], *stream]


def _cells(row: list[Token]) -> list[Cell]:
    cells: list[Cell] = []
    for tokens, _ in _split(Stream(row), {"&"}):
        shown = [each for each in tokens if each.text[0] != "\\" and each.text.strip()]
        count = re.search(r"\\multicolumn\s*\{?\s*(\d{1,9})", spelling(tokens))
        nested = any(environment(each) in TABULARS for each in tokens)
        if count and nested and count.start() > spelling(tokens).index("\\begin"):
            count = None
        span = span_of(count[1]) if count else 1
        line, file = (shown[-1].line, shown[-1].file) if shown else (None, "")
        cells += spanning(Cell(text(tokens), span=span, line=line, file=file))
    return cells


def _decimal_joints(columns: str) -> list[int]:
    """`r@{.}l` sets the two halves of one number in two columns."""
    if "@{.}" not in columns:
        return []
    columns = columns.replace("@{.}", ".")
    columns = re.sub(
        r"\*\{(\d{1,2})\}\{([^{}]*)\}", lambda found: found[2] * int(found[1]), columns
    )
    columns = re.sub(r"\{(?:[^{}]|\{[^{}]*\})*\}|[^a-zA-Z.]", "", columns)
    return [at - columns.count(".", 0, at) for at, sign in enumerate(columns) if sign == "."]


def _rejoined(row: list[Cell], joints: list[int]) -> list[Cell]:
    for x in joints:
        if 0 < x < len(row) and row[x].text.strip() and row[x - 1].span == 1:
            whole = f"{row[x - 1].text.strip()}.{row[x].text.strip()}"
            row[x - 1 : x + 1] = Cell(whole, line=row[x].line, file=row[x].file), Cell()
    return row
