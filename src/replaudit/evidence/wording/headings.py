"""The headings over a statement: a comment, and words that are printed on a line of their own."""

from collections.abc import Sequence
from typing import NamedTuple

from replaudit.languages.statement import Statement
from replaudit.words.lists import spelt

# How many statements a heading covers. A comment also covers the whole of its paragraph.
_REACH = 6


class Printed(NamedTuple):
    """`direct` says that nothing but rules and blank lines is printed in between."""

    statement: Statement
    direct: bool


def comment_over(statement: Statement, script: Sequence[Statement], lines: Sequence[str]) -> str:
    if statement.distance <= _REACH:
        return statement.heading
    first = script[max(script.index(statement) - statement.distance, 0)]
    return statement.heading if all(map(str.strip, lines[first.line : statement.line])) else ""


def printed_over(statement: Statement, script: Sequence[Statement]) -> Printed | None:
    at, between = script.index(statement), 0
    for before in reversed(script[max(at - 2 * _REACH, 0) : at]):
        if before.function != statement.function or between > _REACH:
            break
        if before.texts("name") or before.texts("target"):
            between += 1
        elif any(map(spelt, before.texts("text"))):
            return Printed(before, not between)
    return None
