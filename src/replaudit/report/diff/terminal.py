"""The comparison of two audits, in the terminal."""

from collections import Counter
from collections.abc import Iterator

from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.text import Text

from replaudit.report import wording
from replaudit.report.diff.changes import Changes, FindingChange, State, TableChange
from replaudit.report.terminal import plain_line
from replaudit.result import Audit, Table

_TITLES: dict[State, str] = {
    "new": "New",
    "unchanged": "Unchanged",
    "not-checked-again": "Not checked again",
    "mended": "Mended",
}


def show(changes: Changes, old: Audit, new: Audit, console: Console) -> None:
    console.print(plain_line(f"{old.study} ({old.date}) against {new.study} ({new.date})", "bold"))
    for state, title in _TITLES.items():
        parts = [
            *(part for each in changes.findings if each.state == state for part in _finding(each)),
            *(_table(each) for each in changes.tables if each.state == state),
        ]
        for part in (Text(f"\n{title}", "bold"), *parts) if parts else ():
            console.print(part)
    counts = Counter(change.state for change in changes.findings)
    tally = ", ".join(f"{counts[state]:,} {title.lower()}" for state, title in _TITLES.items())
    console.print(Text(f"\nFindings: {tally}."))
    if changes.verdict == new.verdict:
        console.print(plain_line(f"{wording.headline(new)}. {wording.verdict(new)}", "bold"))
    else:
        console.print(plain_line("No fault was found, but not all were checked again.", "bold"))


def _finding(change: FindingChange) -> Iterator[RenderableType]:
    if finding := change.new if change.state in ("new", "unchanged") else change.old:
        yield _indented(f"{finding.severity}  {wording.where(finding)}  {finding.rule}", 2)
        yield from (_indented(words, 4) for words in (finding.message, change.note) if words)


def _table(change: TableChange) -> RenderableType:
    def standing(table: Table | None) -> str:
        if table is None:
            return "not compared"
        return f"{wording.table_status(table)} ({table.matched:,} of {table.cells:,})"

    both = [table for table in (change.new, change.old) if table]
    label = ", was ".join(dict.fromkeys(table.label for table in both))
    states = dict.fromkeys(map(standing, (change.new, change.old)))
    return _indented(f"{label}: {'. Before: '.join(states)}.", 2)


def _indented(words: str, depth: int) -> RenderableType:
    return Padding(plain_line(words), (0, 0, 0, depth), expand=False)
