"""Where a statement's result goes next, and the words that introduce it there."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from replaudit.languages.statement import Statement, Word
from replaudit.words.lists import holds


@dataclass(frozen=True)
class Use:
    """A statement that reads a variable."""

    statement: Statement
    name: str

    @property
    def label(self) -> list[Word]:
        """The words just before the name, or else the last text before it.

        Failing those, the name of a file or a title after it counts if it is beyond doubt.
        """
        before = self.statement.words[: self._position]
        last_name = max((i for i, word in enumerate(before) if word.kind == "name"), default=-1)
        near = [word for word in before[last_name + 1 :] if word.kind != "call"]
        texts = [word for word in self.statement.words if word.kind == "text"]
        earlier = [word for word in before if word.kind == "text"][-1:]
        plain = [word for word in texts if len(texts) == 1 and holds(word.text, "held_out")]
        return near or earlier or plain

    @property
    def companions(self) -> set[str]:
        """The names that follow under the same label, as `b` does in `print("Drop", a - b)`."""
        names = set()
        for word in self.statement.words[self._position + 1 :]:
            if word.kind in ("text", "keyword"):
                break
            if word.kind == "name":
                names.add(word.text)
        return names

    @property
    def _position(self) -> int:
        words = enumerate(self.statement.words)
        return next(i for i, word in words if word.kind == "name" and word.text == self.name)


def uses(statement: Statement, script: Iterable[Statement], stored: bool = False) -> Iterator[Use]:
    """The later statements that read what a statement assigned, until it is assigned again.

    With `stored`, also those that read the list or the table that it put its result into.
    """
    targets = statement.texts("target")
    containers = targets[:1] if targets or not _adds(statement) else statement.texts("name")[:1]
    for name in dict.fromkeys((*targets[-1:], *(containers if stored else ()))):
        for later in script:
            if later.line <= statement.end_line or later.function != statement.function:
                continue
            if name in later.texts("name"):
                yield Use(later, name)
            elif name in later.texts("target"):
                break


def _adds(statement: Statement) -> bool:
    return not {"append", "extend", "update"}.isdisjoint(statement.texts("call"))
