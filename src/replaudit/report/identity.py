"""What stays the same about a finding when its lines move and its counts change."""

import re
from collections import Counter
from hashlib import sha256

from replaudit.result import Audit, Finding, Table

TABLE_RULES = ("table-mismatch", "table-unmatched")
PAPER_RULES = (*TABLE_RULES, "number-unmatched")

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
    """The table that a finding's message names first. Of namesakes, the one in its file."""
    named = [
        (found.start(), table.file != finding.file, number)
        for number, table in enumerate(audit.tables if finding.rule in TABLE_RULES else ())
        if (found := re.search(rf"{re.escape(table.label)}(?!\.?\w)", finding.message))
    ]
    return audit.tables[min(named)[2]] if named else None


def subject(finding: Finding, audit: Audit) -> str:
    """The table, the code or else the words that a finding is about."""
    if table := table_of(finding, audit):
        return without_numbers(table.caption) or table.label
    return code(finding) or without_numbers(finding.message)


def fingerprints(audit: Audit) -> list[str]:
    """One for each finding. Those that are alike are counted off in their order."""
    seen: Counter[str] = Counter()
    found = []
    for finding in audit.findings:
        key = fingerprint(finding.rule, finding.file, subject(finding, audit))
        seen[key] += 1
        found.append(f"{key}:{seen[key]}")
    return found


def fingerprint(*parts: str) -> str:
    return sha256(ascii(parts).encode()).hexdigest()[:32]
