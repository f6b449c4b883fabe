"""The statements of R that its parser has not read, told from their tokens alone."""

import re
from collections.abc import Iterator

from replaudit.languages.language import Lines
from replaudit.languages.r.scanning import tokens
from replaudit.languages.statement import Outline, Scope, Statement, Word, WordKind
from replaudit.languages.tokens import is_string

_GOES_ON = re.compile(r"[-+*/<>=|&~,]|%.*%")
_NAME = re.compile(r"[\w.]+")

_Piece = tuple[str, int]


def rough_statements(lines: Lines) -> tuple[Statement, ...]:
    """A block within a call's brackets is part of that call's statement."""
    outline = Outline()
    functions: list[tuple[str, int, int]] = []
    found: list[tuple[Statement, tuple[str, int, int] | None]] = []
    scopes: dict[tuple[str, int, int] | None, Scope] = {}
    depth = 0
    for pieces in _cut(lines, outline.comments):
        texts = [text for text, _ in pieces]
        if words := tuple(_words(pieces)):
            statement = Statement(pieces[0][1], pieces[-1][1], words)
            found.append((statement, functions[-1] if functions else None))
        if "function" in texts[2:4] and texts[-1] == "{":
            functions.append((texts[0], pieces[0][1], depth))
        depth += (texts[-1] == "{") - (texts[-1] == "}")
        if functions and depth == functions[-1][2]:
            name, line, _ = ended = functions.pop()
            scopes[ended] = Scope(name, line, pieces[-1][1])
    outline.statements = [(statement, scopes.get(function)) for statement, function in found]
    outline.scopes = list(scopes.values())
    return outline.commented()


def _cut(lines: Lines, comments: dict[int, str]) -> Iterator[list[_Piece]]:
    """Each statement's tokens with their lines. A brace ends one too."""
    pieces: list[_Piece] = []
    line, depth, joined = 1, 0, False
    for token in tokens("\n".join(lines)):
        is_name = bool(_NAME.fullmatch(token))
        if token[0] == "#":
            comments[line] = token
        elif is_name and joined:
            pieces[-1] = pieces[-1][0] + token, line
        elif token.strip():
            pieces.append((token, line))
        joined = is_name
        depth = max(depth + (token in "([") - (token in ")]"), 0)
        is_end = token in ("{", "}", ";") or (
            token == "\n" and pieces and not _GOES_ON.fullmatch(pieces[-1][0])
        )
        if is_end and not depth:
            yield pieces
            pieces = []
        line += token.count("\n")
    if pieces:
        yield pieces


def _words(pieces: list[_Piece]) -> Iterator[Word]:
    texts = [text for text, _ in pieces]
    for at, (text, line) in enumerate(pieces):
        after = "".join(texts[at + 1 : at + 3])
        if is_string(text):
            yield Word("text", text[1:-1].replace("\\\\", "\\"), line)
        elif _NAME.fullmatch(text) and not text[0].isdigit():
            kind: WordKind = "name"
            if after.startswith("("):
                kind = "call"
            elif after == "<-" or (after.startswith("=") and after != "=="):
                kind = "keyword" if at and after != "<-" else "target"
            yield Word(kind, text, line)
