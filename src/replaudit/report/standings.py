"""A row for each exhibit of the paper, as the first screen and the letter give it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from replaudit.report import wording
from replaudit.result import Audit, Table
from replaudit.result.figures import Figure, FigureStatus
from replaudit.result.text_results import TextResult
from replaudit.words.grammar import counted

_MOST_SOURCES = 2
_FIGURE_KINDS: dict[FigureStatus, str] = {"identical": "matched", "written": "close"}


class Standing(NamedTuple):
    """`anchor` leads to it in the report, and `kind` is the name under which it is styled.

    `source` names the outputs behind it, and `code` only the lines that made them.
    """

    label: str
    anchor: str
    kind: str
    status: str
    found: str
    source: str
    code: str = ""


def standings(audit: Audit) -> list[Standing]:
    tables = (_table(each, number, audit) for number, each in enumerate(audit.tables, 1))
    figures = (_figure(each, number, audit) for number, each in enumerate(audit.figures, 1))
    return [*tables, *figures, *_text(audit.text_results)]


def label(exhibit: Table | Figure, every: Sequence[Table | Figure]) -> str:
    """With its file's name, where another file counts in the same way, as an appendix may."""
    own = {each.label for each in every if each.file == exhibit.file}
    shared = any(each.label in own and each.file != exhibit.file for each in every)
    return f"{exhibit.label} ({PurePosixPath(exhibit.file).name})" if shared else exhibit.label


def _table(table: Table, number: int, audit: Audit) -> Standing:
    matches = [match for row in table.rows for cell in row for match in cell.matches]
    differing = [each.differs_in for each in matches if each.status == "differs"]
    starred = differing.count(("stars",))
    status = "its stars differ" if 0 < starred == len(differing) else wording.table_status(table)
    faulted = (f for f in wording.unaccepted(audit) if f.severity != "note")
    if table.status in ("matched", "close") and any(f.table == table.label for f in faulted):
        status += ", but see the findings"
    lines = (wording.place(m.file, m.line) for m in matches if m.file and not m.in_output)
    return Standing(
        label(table, audit.tables),
        f"table-{number}",
        wording.table_kind(table),
        status,
        f"{table.matched + starred:,} of {table.cells:,}",
        _sources(table.sources) or "no source",
        _sources([*dict.fromkeys(lines)] or table.sources),
    )


def _sources(names: Sequence[str]) -> str:
    rest = [f"{len(names) - _MOST_SOURCES:,} more"] if names[_MOST_SOURCES:] else []
    return "; ".join([*names[:_MOST_SOURCES], *rest])


def _figure(figure: Figure, number: int, audit: Audit) -> Standing:
    lines = (line for part in figure.parts if (line := part.caller or part.writer))
    places = dict.fromkeys(wording.place(each.file, each.line, cell=each.cell) for each in lines)
    kind = _FIGURE_KINDS.get(figure.status, "inconclusive")
    name, code = label(figure, audit.figures), _sources([*places])
    return Standing(name, f"figure-{number}", kind, figure.outcome, "", code, code)


def _text(results: Sequence[TextResult]) -> Iterator[Standing]:
    numbers = Counter(number.status for each in results for number in each.numbers)
    if total := numbers.total():
        found = numbers["matched"] + numbers["table"] + numbers["shipped"]
        kind = "matched" if numbers["matched"] == total else "inconclusive"
        status = "all have a source" if found == total else "some are left to check"
        sources = {"matched": "the rerun", "table": "its tables", "shipped": "shipped files"}
        used = "; ".join(name for key, name in sources.items() if key in numbers)
        yield Standing("Text", "text", kind, status, f"{found:,} of {total:,}", used or "no source")
    tests = Counter(test.status for each in results for test in each.tests)
    if total := tests.total():
        wrong, right = tests["inconsistent"], tests["consistent"]
        status = f"{counted(wrong, 'p-value')} inconsistent" if wrong else "none is inconsistent"
        kind = "differs" if wrong else "matched" if right == total else "inconclusive"
        yield Standing("Tests", "text", kind, status, f"{right:,} of {total:,}", "recomputed")
