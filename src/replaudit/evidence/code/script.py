"""What the text of one script shows about its statements and variables."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

from replaudit.languages.statement import Statement
from replaudit.provenance.events import Place

_TEXT_OR_COMMENT = re.compile(r"""("[^"]*"|'[^']*')|#.*""")


@dataclass(frozen=True)
class Script:
    file: str
    statements: Sequence[Statement]
    lines: Sequence[str]

    def place(self, statement: Statement) -> Place:
        return Place(self.file, statement.line)

    def code(self, statement: Statement) -> str:
        """The statement's lines, without their comments."""
        lines = self.lines[statement.line - 1 : statement.end_line]
        return " ".join(_TEXT_OR_COMMENT.sub(lambda found: found[1] or "", line) for line in lines)

    def indent(self, statement: Statement) -> int:
        line = self.lines[statement.line - 1]
        return len(line) - len(line.lstrip())

    def after(self, statement: Statement) -> list[Statement]:
        later = self.statements[self.statements.index(statement) + 1 :]
        return [each for each in later if each.function == statement.function]

    def variables(self, statement: Statement, calls: Collection[str] = ()) -> set[str]:
        """The assigned variables that a statement reads, or that it gives to some calls."""
        earlier = (each for each in self.statements if each.line < statement.line)
        read = {name for each in earlier for name in self.assigned(each)}
        read &= set(statement.texts("name"))
        given = " ".join(_arguments(self.code(statement), calls))
        return {n for n in read if not calls or re.search(rf"\b{re.escape(n)}\b", given)}

    def assigned(self, statement: Statement) -> list[str]:
        """The variables that are replaced whole, and not those that only gain a column."""
        left = re.split(r"<-|=", self.code(statement), maxsplit=1)[0]
        return [] if re.search(r"[$\[]", left) else statement.texts("target")

    def takes_whole(self, statement: Statement, variable: str) -> bool:
        """No rows are picked from the variable or by it, though columns may be."""
        name = rf"\b{re.escape(variable)}\b"
        picked = rf"{name}(\[(?!\s*[,\[\"'])|\.(i?loc|sample|head|tail|query|drop)\b)"
        picks = rf"\[[^\],]*{name}"
        verbs = r"\b(subset|filter|slice\w*|head|tail|sample_\w+|weights)\b"
        return not re.search(f"{picked}|{picks}|{verbs}", self.code(statement))


def _arguments(code: str, calls: Collection[str]) -> Iterator[str]:
    for call in re.finditer(r"(\w+)\(", code):
        rest = code[call.end() :]
        depths = accumulate((letter == "(") - (letter == ")") for letter in rest)
        if call[1] in calls:
            yield rest[: next((k for k, depth in enumerate(depths) if depth < 0), None)]
