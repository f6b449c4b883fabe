"""The AEA reproducibility class that an audit suggests, for a person to sign."""

from typing import NamedTuple

from replaudit.report import wording
from replaudit.report.exports.exhibits_csv import matches
from replaudit.result import Audit
from replaudit.words.grammar import counted

FULL = "Full reproduction"
MINOR = "Full reproduction with minor issues"
PARTIAL = "Partial reproduction"
FAILED = "Failed reproduction"

_PARTIAL_ABOVE, _FAILED_ABOVE = 0.25, 0.75


class Suggestion(NamedTuple):
    """`name` is None where the audit gives no ground for any class."""

    name: str | None
    reason: str


def suggest(audit: Audit) -> Suggestion:
    if not wording.ran(audit):
        return Suggestion(None, "No script was run.")
    if audit.interrupted:
        return Suggestion(None, "The audit was interrupted.")
    total = sum(table.cells for table in audit.tables)
    if caveat := _why_unjudged(audit):
        # What has no source may have one in the part that was not checked.
        rerun = (match for table in audit.tables if table.reproduced for match in matches(table))
        differing = sum(match.status == "differs" for match in rerun)
        if differing > _PARTIAL_ABOVE * total:
            return Suggestion(PARTIAL, f"{_share(differing, total)} {caveat}")
        return Suggestion(None, caveat)
    faulty = (table for table in audit.tables if table.status in ("differs", "no-source"))
    missed = sum(m.status not in ("matched", "close") for table in faulty for m in matches(table))
    if missed > _PARTIAL_ABOVE * total:
        name = FAILED if missed > _FAILED_ABOVE * total else PARTIAL
        return Suggestion(name, _share(missed, total))
    if missed:
        return Suggestion(MINOR, _share(missed, total))
    if any(table.status != "matched" or table.matched < table.cells for table in audit.tables):
        return Suggestion(MINOR, "Some numbers in the tables do not equal the rerun's exactly.")
    agreed = f"The {counted(total, 'number')} in the tables came out again."
    if any(each.severity != "note" or each.difference for each in audit.findings):
        return Suggestion(MINOR, f"{agreed} The findings above remain.")
    return Suggestion(FULL, agreed)


def _why_unjudged(audit: Audit) -> str | None:
    if unfinished := sum(status != "ok" for status in wording.statuses(audit)):
        return f"{counted(unfinished, 'script')} failed or did not run in our rerun."
    if not audit.tables:
        return "No table of the paper was compared with the rerun."
    kinds = (wording.table_kind(table) for table in audit.tables)
    if unjudged := sum(kind in ("shipped", "inconclusive") for kind in kinds):
        return f"{counted(unjudged, 'table')} could not be held against the rerun."
    if audit.gaps:
        return f"The audit has {counted(len(audit.gaps), 'gap')}."
    if any(remark.file in audit.papers for remark in audit.not_checked):
        return "Part of the paper was not read."
    return None


def _share(count: int, total: int) -> str:
    return f"The rerun did not give {count:,} of the {total:,} numbers in the tables."
