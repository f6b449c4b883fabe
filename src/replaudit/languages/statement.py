"""What the source survey says about a script, in either language."""

from dataclasses import dataclass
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
