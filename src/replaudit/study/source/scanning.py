"""Cut R or Python into statements without a parser, as R has none until it is installed."""

import re
from collections.abc import Iterator, Sequence

_QUOTED = r""""(?:[^"\\{0}]|\\.)*+"|'(?:[^'\\{0}]|\\.)*+'"""
_LONG = r'''"""(?:[^\\]|\\.)*?"""''' + r"""|'''(?:[^\\]|\\.)*?'''"""
_REST = r"#[^\n]*|\w+|[ \t]+|\\\n|."
_TOKENS = {
    "R": re.compile(rf"{_QUOTED.format('')}|`[^`\n]*`|%[^%\n]*%|{_REST}", re.S),
    "Python": re.compile("|".join([_LONG, _QUOTED.format(r"\n"), _REST]), re.S),
}
OPENING, CLOSING = frozenset("([{"), frozenset(")]}")
_HEADS = ("if", "for", "while", "function", "\\")
_DANGLING = re.compile(r"[-+*/^<>=!&|~,:$@;{]|%.*%|else|repeat")


def tokens(text: str, language: str, start: int = 0) -> Iterator[str]:
    """Strings, comments, words, spaces and single characters, which add up to the text."""
    return (match[0] for match in _TOKENS[language].finditer(text, start))


def is_string(token: str) -> bool:
    return len(token) > 1 and token[0] in "\"'"


def unquoted(token: str) -> str:
    """A string's text, with backslashes as the slashes that they stand for in a path."""
    return re.sub(r"\\+", "/", token.strip("\"'"))


def statements(lines: Sequence[str], language: str) -> Iterator[list[str]]:
    """The tokens of each statement, without spaces and comments. Blocks are cut up too."""
    current: list[str] = []
    for token in _separated(lines, language):
        if token != "\n":
            current.append(token)
        elif current:
            yield current
            current = []
    if current:
        yield current


def on_one_line(lines: Sequence[str]) -> str:
    """R code with its line breaks and comments taken out."""
    parts = []
    for token in _separated(lines, "R", spaces=True):
        parts.append(";" if token == "\n" else token.replace("\n", r"\n"))
        if token == "else":
            before = next((at for at in range(len(parts) - 2, -1, -1) if parts[at].strip()), 0)
            parts[before] = parts[before].replace(";", " ")
    return "".join(parts).strip("; ")


def is_balanced(lines: Sequence[str]) -> bool:
    """Whether R code closes its brackets and quotes, and so leaves the code after it alone."""
    depth = 0
    for token in tokens("\n".join(lines), "R"):
        depth += (token in OPENING) - (token in CLOSING)
        if depth < 0 or token in ("'", '"', "`"):
            return False
    return not depth


def _separated(lines: Sequence[str], language: str, spaces: bool = False) -> Iterator[str]:
    """The tokens, with a line break only where one ends a statement."""
    brackets: list[tuple[str, str]] = []
    last, complete = "", False
    for token in tokens("\n".join(lines), language):
        if token == "\n" and complete and _between_statements(brackets, language):
            complete = False
            yield token
        elif token[0] == "#" or not token.strip() or token == "\\\n":
            if spaces:
                yield " "
        else:
            complete = language != "R" or not _DANGLING.fullmatch(token)
            if token in OPENING:
                brackets.append((token, last))
            elif token in CLOSING and brackets:
                bracket, before = brackets.pop()
                complete = not (language == "R" and bracket == "(" and before in _HEADS)
            last = token
            yield token


def _between_statements(brackets: list[tuple[str, str]], language: str) -> bool:
    return not brackets or (language == "R" and brackets[-1][0] == "{")
