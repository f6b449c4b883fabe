"""Which finding or table of the new audit is which of the old."""

from collections.abc import Callable, Sequence
from difflib import SequenceMatcher
from functools import cache
from typing import TypeVar

from replaudit.report import identity
from replaudit.result import Audit, Finding, Table

T = TypeVar("T")

_ALIKE = 0.7


def findings(old: Audit, new: Audit) -> dict[int, int]:
    """The position in the new audit of each old finding that is still there."""
    before = cache(lambda finding: identity.known_by(finding, old))
    after = cache(lambda finding: identity.known_by(finding, new))
    gone, come = files(old) - files(new), files(new) - files(old)
    labels = {old.tables[a]: new.tables[b] for a, b in tables(old, new).items()}

    def likeness(a: Finding, b: Finding) -> tuple[float, ...] | None:
        if a.rule != b.rule:
            return None
        if table := identity.table_of(a, old):
            same_table = table in labels and labels[table] == identity.table_of(b, new)
            return (2,) if same_table else None
        same_file, same = a.file == b.file, before(a) == after(b)
        if not (same_file or (a.file in gone and b.file in come) or (same and identity.code(a))):
            return None
        alike = 1 if same else SequenceMatcher(None, before(a), after(b)).ratio()
        words = identity.without_numbers(a.message) == identity.without_numbers(b.message)
        subject = a.subject is not None and a.subject == b.subject
        if alike < _ALIKE and not (same_file and (words or subject)):
            return None
        moved = abs((a.line or 0) - (b.line or 0))
        return same, same_file, subject, alike, len(_context(a) & _context(b)), words, -moved

    return _best_first(old.findings, new.findings, likeness)


def tables(old: Audit, new: Audit) -> dict[int, int]:
    """A caption outranks a label, as tables are renumbered."""

    def likeness(a: Table, b: Table) -> tuple[float, ...] | None:
        caption = bool(a.caption) and a.caption.casefold() == b.caption.casefold()
        label = a.label == b.label
        return (caption, label, a.file == b.file) if caption or label else None

    return _best_first(old.tables, new.tables, likeness)


def files(audit: Audit) -> set[str]:
    """The code and the papers that an audit knows of."""
    return {
        *audit.papers,
        *(run.script for run in audit.runs),
        *(finding.file for finding in audit.findings),
        *(node.file for node in audit.graph.nodes if node.file),
    }


def _context(finding: Finding) -> set[str]:
    return {line.strip() for excerpt in finding.excerpts for line in excerpt.lines}


def _best_first(
    old: Sequence[T], new: Sequence[T], likeness: Callable[[T, T], tuple[float, ...] | None]
) -> dict[int, int]:
    offers = [
        (score, -i, -j)
        for i, a in enumerate(old)
        for j, b in enumerate(new)
        if (score := likeness(a, b))
    ]
    pairs: dict[int, int] = {}
    for _, i, j in sorted(offers, reverse=True):
        if -i not in pairs and -j not in pairs.values():
            pairs[-i] = -j
    return pairs
