"""What the source survey says about a script, in either language."""

from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import Literal

WordKind = Literal["target", "name", "call", "keyword", "text"]


@dataclass(frozen=True)
class Word:
    """A name or a string in a statement.

    A `target` is assigned to: in `results$test <- x` and `results["test"] = x`, both `results` and
    `test`. A `name` is a variable or field that is read, a `call` is a function's last name, and a
    `keyword` names an argument. A `text` is a string, or a literal stretch of an f-string.
    """

    kind: WordKind
    text: str
    line: int


@dataclass(frozen=True)
class Statement:
    """A simple statement, or the head of a compound one, with its words in source order.

    `comment` stands on the statement's own lines. `heading` is the nearest block of comment lines
    above it in the same function, and `distance` counts the statements in between.
    """

    line: int
    end_line: int
    words: tuple[Word, ...]
    comment: str = ""
    heading: str = ""
    distance: int = 0
    function: str | None = None
    handles: bool = False
    """Whether it stands in an `except` clause."""

    def texts(self, kind: WordKind) -> list[str]:
        return [word.text for word in self.words if word.kind == kind]


@dataclass(frozen=True)
class Scope:
    """A named function and its lines."""

    name: str
    line: int
    end_line: int


@dataclass
class Outline:
    """What a parser found in one file. `comments` maps a line to the comment on it."""

    statements: list[tuple[Statement, Scope | None]] = field(default_factory=list)
    comments: dict[int, str] = field(default_factory=dict)
    scopes: list[Scope] = field(default_factory=list)

    def commented(self) -> tuple[Statement, ...]:
        texts = {line: text.lstrip("#'").strip() for line, text in self.comments.items()}
        ordered = sorted(self.statements, key=lambda pair: pair[0].line)
        taken = {line for each, _ in ordered for line in range(each.line, each.end_line + 1)}
        headings = self._headings({n: text for n, text in texts.items() if n not in taken})
        starts: dict[Scope | None, list[int]] = defaultdict(list)
        statements = []
        for statement, scope in ordered:
            own = (texts.get(line) for line in range(statement.line, statement.end_line + 1))
            function = scope.name if scope else None
            statement = replace(statement, comment=" ".join(filter(None, own)), function=function)
            if above := bisect_left(headings[scope], (statement.line, "")):
                line, heading = headings[scope][above - 1]
                distance = len(starts[scope]) - bisect_left(starts[scope], line)
                statement = replace(statement, heading=heading, distance=distance)
            starts[scope].append(statement.line)
            statements.append(statement)
        return tuple(statements)

    def _headings(self, texts: dict[int, str]) -> dict[Scope | None, list[tuple[int, str]]]:
        """Each scope's blocks of comment lines, as their last line and their text."""
        innermost: dict[int, Scope] = {}
        for scope in sorted(self.scopes, key=lambda scope: scope.line - scope.end_line):
            innermost.update(dict.fromkeys(range(scope.line, scope.end_line + 1), scope))
        headings: dict[Scope | None, list[tuple[int, str]]] = defaultdict(list)
        for line, text in sorted(texts.items()):
            blocks = headings[innermost.get(line)]
            if blocks and blocks[-1][0] == line - 1:
                text = f"{blocks.pop()[1]} {text}".strip()
            blocks.append((line, text))
        return headings
