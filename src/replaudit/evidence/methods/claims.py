"""What a table's caption and notes say of its standard errors and weights."""

import re
from dataclasses import dataclass
from typing import Literal, get_args

from replaudit.exhibits.document import Table
from replaudit.words.lists import holds

# From the most telling word to the least.
Kind = Literal["bootstrap", "clustered", "robust", "weighted"]

_BROKEN_WORD = re.compile(r"(?<=[a-z])- (?=[a-z])")
# A stop may end an abbreviation, and a legend of stars often has none.
_CLAUSE_END = re.compile(
    r"^Notes?[:.]|;|(?<=\w{3})\.(?= [^a-z(]|$)|(?<=[\d)\]])\.(?= |$)|(?<=\.\d\d) (?=[A-Z])"
)


@dataclass(frozen=True)
class Claim:
    """`words` are the clause that makes it. `of_all` says that it holds for every column.

    A claim `of_intervals` says nothing of any standard errors that the table prints as well.
    """

    kind: Kind
    words: str
    of_all: bool
    of_intervals: bool


def claims(table: Table) -> list[Claim]:
    """The first claim of each kind that is made with no negation or reservation."""
    rows = [[cell for cell in row if cell.text] for row in table.grid.rows]
    # A short note in a table's last rows may have been read as a part of it.
    feet = []
    while rows and len(rows[-1]) == 1 and not rows[-1][0].numbers:
        feet.append(rows.pop()[0].text)
    texts = [_BROKEN_WORD.sub("", text) for text in (table.caption, *feet, table.notes)]
    clauses = [clause.strip() for text in texts for clause in _CLAUSE_END.split(text)]
    said = {
        kind: [clause for clause in clauses if holds(clause, f"says_{kind}")]
        for kind in get_args(Kind)
    }
    if not any(said.values()):
        return []
    labels = (cell.text for row in rows for cell in row if not cell.numbers)
    doubted = [clause for clause in clauses if holds(clause, "method_doubt")]
    mixed = (
        any(holds(text, "method_scope") for text in texts)
        or any(holds(label, "method_label") for label in labels)
        or any(holds(clause, "method_label") for clause in doubted)
        or len({clause for kind in said if kind != "weighted" for clause in said[kind]}) > 1
    )
    firm = {kind: [each for each in found if each not in doubted] for kind, found in said.items()}
    return [
        Claim(kind, found[0], not mixed, not holds(found[0], "method_errors"))
        for kind, found in firm.items()
        if found
    ]
