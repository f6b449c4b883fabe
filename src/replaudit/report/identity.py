"""What stays the same about a finding when its lines move and its counts change."""

import re
from collections import Counter
from collections.abc import Iterable
from hashlib import sha256

from replaudit.result import Audit, Finding, Table

_NUMBER = re.compile(r"(?<!\w)[-\u2212]?\d+(?:[.,]\d+)*")


def without_numbers(message: str) -> str:
    return _NUMBER.sub("#", message)


def code(finding: Finding) -> str:
    """The finding's own line without its spaces, or nothing if it is not in the code."""
    for excerpt in finding.excerpts:
        at = (finding.line or 0) - excerpt.start
        if excerpt.file == finding.file and 0 <= at < len(excerpt.lines):
            return "".join(excerpt.lines[at].split())
    return ""


def table_of(finding: Finding, audit: Audit) -> Table | None:
    """Of tables with the same label, the one in the finding's file."""
    named = (table for table in audit.tables if table.label == finding.table)
    return min(named, key=lambda table: table.file != finding.file, default=None)


def known_by(finding: Finding, audit: Audit) -> str:
    """Its table, its code or else its wording.

    Code scanning keeps fingerprints of this from earlier audits, so it must not change.
    """
    if table := table_of(finding, audit):
        return without_numbers(table.caption) or table.label
    return code(finding) or without_numbers(finding.message)


def fingerprints(audit: Audit) -> list[str]:
    """One for each finding."""
    return digests((each.rule, each.file, known_by(each, audit)) for each in audit.findings)


def digests(keys: Iterable[tuple[str, str, str]]) -> list[str]:
    """Those of equal keys are counted off in their order."""
    seen: Counter[tuple[str, ...]] = Counter()
    found = []
    for key in keys:
        seen[key] += 1
        found.append(f"{sha256(ascii(key).encode()).hexdigest()[:32]}:{seen[key]}")
    return found
