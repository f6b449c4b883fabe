"""The calls in a file of R or Python, from its scanned tokens.

R's own parser is there only once R is installed, and this must serve code that is never run.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from replaudit.languages.tokens import CLOSING, OPENING, is_string
from replaudit.study.source.script import Source

_GAP = re.compile(r"(?:\s+|#[^\n]*)*+")
_NAME = re.compile(r"[\w.][\w.:$]*")
_MOST_NESTING = 60
_KEYWORDS = frozenset(
    {"if", "elif", "else", "for", "while", "in", "with", "as", "return", "def", "not", "and", "or"}
)


@dataclass(eq=False)
class Term:
    """A string, a dotted name or a sign. With `arguments` it is a call, or bare brackets."""

    text: str
    line: int
    arguments: "list[list[Term]] | None" = None
    bracket: str = ""

    @property
    def is_call(self) -> bool:
        return self.bracket == "(" and bool(self.text)

    @property
    def is_name(self) -> bool:
        return self.arguments is None and bool(_NAME.fullmatch(self.text))

    @property
    def names(self) -> tuple[str, str]:
        """Without its package, and without its object too: R's names hold dots, Python's follow."""
        own = re.split(r"::|\$", self.text)[-1].lstrip(":")
        return own, own.rpartition(".")[2]

    def given(self) -> Iterator[tuple[str, "list[Term]"]]:
        """Each argument with its keyword, which may be empty."""
        for terms in filter(None, self.arguments or ()):
            named = len(terms) > 2 and terms[1].text == "=" and terms[2].text != "="
            yield (terms[0].text, terms[2:]) if named else ("", terms)


class Expression(NamedTuple):
    """A statement. `depth` counts the brackets that earlier ones left open."""

    terms: list[Term]
    depth: int
    indent: int


def expressions(source: Source) -> Iterator[Expression]:
    text = "\n".join(source.lines)
    at, line, depth = 0, 1, 0
    for statement in source.statements:
        builder = _Builder()
        for token in statement:
            gap = _GAP.match(text, at)
            start = text.find(token, gap.end() if gap else at)
            if start >= 0:
                builder.add(token, line := line + text.count("\n", at, start), start == at)
                at, line = start + len(token), line + token.count("\n")
        if builder.terms:
            own = source.lines[builder.terms[0].line - 1]
            yield Expression(builder.terms, depth, len(own) - len(own.lstrip()))
        depth = max(depth + builder.depth, 0)


def walk(terms: Sequence[Term]) -> Iterator[Term]:
    for term in terms:
        yield term
        for argument in term.arguments or ():
            yield from walk(argument)


@dataclass
class _Builder:
    terms: list[Term] = field(default_factory=list)
    depth: int = 0
    _open: list[list[list[Term]]] = field(default_factory=list)

    def add(self, token: str, line: int, touches: bool) -> None:
        here = self._open[-1][-1] if self._open else self.terms
        last = here[-1] if here else Term("", line, [])
        if token in OPENING:
            self.depth += 1
            if len(self._open) < _MOST_NESTING:
                if token == "{" or not last.is_name or last.text in _KEYWORDS:
                    here.append(last := Term("", line))
                last.arguments, last.bracket = [[]], token
                self._open.append(last.arguments)
        elif token in CLOSING:
            self.depth -= 1
            del self._open[-1:]
        elif token == "," and self._open:
            self._open[-1].append([])
        elif touches and last.arguments is None and _belong_together(last, token):
            last.text += token
        else:
            here.append(Term(token, line))


def _belong_together(last: Term, token: str) -> bool:
    if last.text + token in ("<-", "<<", "<<-", "|>"):
        return True
    if not last.is_name or last.text in _KEYWORDS or is_string(token):
        return False
    # One colon is a slice or a range, or ends the head of a block.
    if last.text.endswith(":") and not last.text.endswith("::"):
        return token == ":"
    return token in (".", "$", ":") or bool(_NAME.fullmatch(token))
