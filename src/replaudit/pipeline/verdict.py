"""What the runs, the findings and the gaps add up to."""

from msgspec.structs import replace

from replaudit.result import Audit


def judged(audit: Audit) -> Audit:
    """The audit with the verdict that its findings and gaps call for."""
    if any(finding.severity != "note" and not finding.accepted for finding in audit.findings):
        return replace(audit, verdict="faults")
    whole = not audit.gaps and all(run.status == "ok" for run in audit.runs)
    return replace(audit, verdict="clean" if whole else "incomplete")
