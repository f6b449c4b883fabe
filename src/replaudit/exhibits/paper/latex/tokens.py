"""LaTeX as tokens that know their place, and a way to take arguments off them.

TeX has no grammar before its macros are expanded, and a parser that guesses at arguments takes the
interval in `\\midrule [159, 530]` for one. So only what a command is known to take is taken.
"""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from replaudit.exhibits.limits import MOST_NESTING

PARAGRAPH = "\\par"
_SKIPPED = "verbatim|Verbatim|lstlisting|minted|comment|filecontents|Highlighting"
_TOKEN = re.compile(
    rf"(?P<skip>%[^\n]*(?:\n[ \t]*(?=[^ \t\n]))?"
    rf"|\\begin ?\{{(?P<name>(?:{_SKIPPED})\*?)\}}.*?(?:\\end ?\{{(?P=name)\}}|\Z)"
    r"|\\verb\*?(?P<fence>[^a-zA-Z\s])[^\n]*?(?P=fence))"
    r"|\\(?:url|href)\{[^{}\n]*\}|\\(?:begin|end) ?\{[\w*]+\}|\\[a-zA-Z@]+|\\.|#\d"
    r"|(?P<blank>\n(?:[ \t]*\n)+)|[ \t]+|[^\\{}$&%#^_~\[\]()*=\s][^\\{}$&%#^_~\[\]()*\n]*|.",
    re.DOTALL,
)


class Token(NamedTuple):
    text: str
    file: str
    line: int


class Malformed(Exception):
    """The cause, to follow the name of what could not be read."""


def tokenize(source: str, file: str) -> Iterator[Token]:
    line = 1
    for found in _TOKEN.finditer(source):
        text = found[0]
        if found["blank"]:
            yield Token(PARAGRAPH, file, line)
        elif text.startswith(("\\url{", "\\href{")):
            yield Token("\\relax", file, line)
        elif not found["skip"]:
            yield Token(text.replace(" {", "{") if text[0] == "\\" else text, file, line)
        line += text.count("\n")


def spelling(tokens: Iterable[Token]) -> str:
    return "".join(token.text for token in tokens).strip()


def environment(token: Token) -> str:
    return token.text[7:-1] if token.text.startswith("\\begin{") else ""


class Stream:
    def __init__(self, tokens: Iterable[Token]) -> None:
        self._rest = list(tokens)[::-1]

    def __iter__(self) -> Iterator[Token]:
        while self._rest:
            yield self._rest.pop()

    def __len__(self) -> int:
        return len(self._rest)

    def push(self, tokens: list[Token]) -> None:
        self._rest += reversed(tokens)

    def peek(self) -> str:
        """The next token that is not white space."""
        return next((each.text for each in reversed(self._rest) if not each.text.isspace()), "")

    def skip_space(self) -> None:
        while self._rest and self._rest[-1].text.isspace():
            self._rest.pop()

    def take(self, text: str) -> bool:
        if self.peek() != text:
            return False
        self.skip_space()
        self._rest.pop()
        return True

    def optional(self, brackets: str = "[]") -> list[Token] | None:
        return self._until(brackets[1]) if self.take(brackets[0]) else None

    def argument(self) -> list[Token]:
        if self.take("{"):
            return self._until("}")
        self.skip_space()
        if self.peek() in ("", "}", "&", "\\\\"):
            return []
        token = self._rest.pop()
        if token.text[0] in "\\#" or len(token.text) == 1:
            return [token]
        self._rest.append(token._replace(text=token.text[1:]))
        return [token._replace(text=token.text[0])]

    def drop(self, signature: str) -> None:
        """Take a star for each `*`, an argument for `{`, and an optional one for `[` or `(`."""
        for kind in signature:
            if kind == "{":
                self.argument()
            elif kind == "*":
                self.take("*")
            else:
                self.optional("[]" if kind == "[" else "()")

    def body(self, name: str) -> list[Token]:
        """The rest of an environment. If it never ends, nothing is taken."""
        depth, begin, end = 1, f"\\begin{{{name}}}", f"\\end{{{name}}}"
        for at in reversed(range(len(self._rest))):
            text = self._rest[at].text
            depth += (text == begin) - (text == end)
            if not depth:
                body = self._rest[:at:-1]
                del self._rest[at:]
                return body
            if depth > MOST_NESTING:
                break
        raise Malformed(f"{begin} has no {end}")

    def _until(self, closing: str) -> list[Token]:
        depth = 0
        for at in reversed(range(len(self._rest))):
            text = self._rest[at].text
            if text == closing and not depth:
                inner = self._rest[:at:-1]
                del self._rest[at:]
                return inner
            depth += (text == "{") - (text == "}")
            if depth > MOST_NESTING:
                raise Malformed(f"braces are nested deeper than the limit of {MOST_NESTING}")
        line = f" after line {self._rest[-1].line}" if self._rest else ""
        raise Malformed(f"a closing {closing} is missing{line}")
