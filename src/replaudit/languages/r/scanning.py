"""Cut R into statements without its parser, which is there only once R is installed."""

import re
from collections.abc import Iterator
from itertools import groupby

from replaudit.languages.language import Lines, Scan
from replaudit.languages.tokens import CLOSING, OPENING, nesting

_TOKEN = re.compile(
    r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|`[^`\n]*`|%[^%\n]*%|#[^\n]*|\w+|[ \t]+|\\\n|.""", re.S
)
_HEADS = ("if", "for", "while", "function", "\\")
_DANGLING = re.compile(r"[-+*/^<>=!&|~,:$@;{]|%.*%|else|repeat")
_DEFINITION = re.compile(r"[\w. ]+(< -|=) (function|\\) \(|(library|require) \(")


def tokens(text: str) -> list[str]:
    """Strings, comments, words, spaces and single characters, which add up to the text."""
    return _TOKEN.findall(text)


def scan(lines: Lines) -> Scan:
    found = _statements(lines)
    only_defines, depth = True, 0
    for statement in found:
        if not depth and not _DEFINITION.match(" ".join(statement)):
            only_defines = False
            break
        depth += sum(map(nesting, statement))
    return Scan(found, only_defines)


def on_one_line(lines: Lines) -> str:
    """The code with its line breaks and comments taken out."""
    parts = []
    for token in _separated(lines, spaces=True):
        parts.append(";" if token == "\n" else token.replace("\n", r"\n"))
        if token == "else":
            before = next((at for at in range(len(parts) - 2, -1, -1) if parts[at].strip()), 0)
            parts[before] = parts[before].replace(";", " ")
    return "".join(parts).strip("; ")


def is_balanced(lines: Lines) -> bool:
    """Whether code closes its brackets and quotes, and so leaves the code after it alone."""
    depth = 0
    for token in tokens("\n".join(lines)):
        depth += nesting(token)
        if depth < 0 or token in ("'", '"', "`"):
            return False
    return not depth


def is_complete(lines: Lines) -> bool:
    """Whether the next line would begin a new statement."""
    return is_balanced(lines) and _statements([*lines, "x"])[-1] == ["x"]


def _statements(lines: Lines) -> list[list[str]]:
    """Blocks are cut up too."""
    runs = groupby(_separated(lines), lambda token: token == "\n")
    return [list(run) for is_break, run in runs if not is_break]


def _separated(lines: Lines, spaces: bool = False) -> Iterator[str]:
    """The tokens, with a line break only where one ends a statement."""
    brackets: list[tuple[str, str]] = []
    last, complete = "", False
    for token in tokens("\n".join(lines)):
        if token == "\n" and complete and (not brackets or brackets[-1][0] == "{"):
            complete = False
            yield token
        elif token[0] == "#" or not token.strip() or token == "\\\n":
            if spaces:
                yield " "
        else:
            complete = not _DANGLING.fullmatch(token)
            if token in OPENING:
                brackets.append((token, last))
            elif token in CLOSING and brackets:
                bracket, before = brackets.pop()
                complete = not (bracket == "(" and before in _HEADS)
            last = token
            yield token
