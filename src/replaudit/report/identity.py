"""What stays the same about a finding when its lines move and its counts change."""

import re
from collections import Counter
from hashlib import sha256

from replaudit.result import Audit, Finding, Table

PAPER_RULES = ("table-mismatch", "table-unmatched", "number-unmatched")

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


def mark(finding: Finding, audit: Audit) -> str:
    """What a finding is known by: its table, its code or else its wording.

    Code scanning keeps fingerprints of this from earlier audits, so it must not change.
    """
    if table := table_of(finding, audit):
        return without_numbers(table.caption) or table.label
    return code(finding) or without_numbers(finding.message)


def fingerprints(audit: Audit) -> list[str]:
    """One for each finding. Those that are alike are counted off in their order."""
    seen: Counter[str] = Counter()
    found = []
    for finding in audit.findings:
        key = fingerprint(finding.rule, finding.file, mark(finding, audit))
        seen[key] += 1
        found.append(f"{key}:{seen[key]}")
    return found


def fingerprint(*parts: str) -> str:
    return sha256(ascii(parts).encode()).hexdigest()[:32]
