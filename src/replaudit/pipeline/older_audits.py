"""Fill in the fields that audits lacked before facts had fields of their own.

This is the one place that reads a rule's id or a message. Both are as those releases wrote them,
so nothing here follows a change of today's rules.
"""

import re

import msgspec
from msgspec.structs import replace

from replaudit.result import Audit, Finding, Match, Table

_TABLE_RULES = ("table-mismatch", "table-unmatched")
_PAPER_RULES = (*_TABLE_RULES, "number-unmatched")
_CLAIM = "The paper presents the score as held out"
_SUBJECTS = {
    "number-unmatched": r'none of its tables: (".*") The (?:nearest|rerun gives) ',
    "output-differs": r"^The shipped (.*) is not what the rerun writes",
}


class _SavedFields(msgspec.Struct):
    findings: tuple[dict[str, msgspec.Raw], ...] = ()
    not_checked: tuple[dict[str, msgspec.Raw], ...] = ()


def migrated(audit: Audit, content: bytes) -> Audit:
    """`content` is the JSON that `audit` was read from."""
    saved = msgspec.json.decode(content, type=_SavedFields)
    if any("difference" in each or "unread" in each for each in saved.findings + saved.not_checked):
        return audit
    return replace(
        audit,
        findings=tuple(_with_facts(each, audit) for each in audit.findings),
        tables=tuple(map(_with_places, audit.tables)),
        not_checked=tuple(
            replace(each, unread=" not read" in each.message) for each in audit.not_checked
        ),
    )


def _with_places(table: Table) -> Table:
    def placed(match: Match) -> Match:
        output = match.output or ""
        return replace(
            match, in_output=output == match.file or output.startswith(f"{match.file} (")
        )

    rows = (
        tuple(replace(cell, matches=tuple(map(placed, cell.matches))) for cell in row)
        for row in table.rows
    )
    return replace(table, rows=tuple(rows))


def _with_facts(finding: Finding, audit: Audit) -> Finding:
    rule, message = finding.rule, finding.message
    subject = re.search(_SUBJECTS[rule], message) if rule in _SUBJECTS else None
    return replace(
        finding,
        table=_first_label(message, audit) if rule in _TABLE_RULES else None,
        subject=subject[1] if subject else None,
        rests_on_paper=rule in _PAPER_RULES or (rule == "in-sample-score" and _CLAIM in message),
        difference=rule in (*_PAPER_RULES, "output-differs"),
        needs_whole_run=rule in (*_PAPER_RULES, "unused-holdout"),
    )


def _first_label(message: str, audit: Audit) -> str | None:
    named = [
        (found.start(), -len(table.label), table.label)
        for table in audit.tables
        if (found := re.search(rf"{re.escape(table.label)}(?!\.?\w)", message))
    ]
    return min(named)[2] if named else None
