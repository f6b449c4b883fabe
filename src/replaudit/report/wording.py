"""The words that the page and the terminal share."""

import re
from collections import Counter
from collections.abc import Sequence

from replaudit.result import Audit, RunStatus, Severity, Verdict

HEADLINES: dict[Verdict, str] = {
    "clean": "No faults were found in what was checked",
    "faults": "Faults were found",
    "incomplete": "The audit is incomplete",
}
OUTCOMES: dict[RunStatus, str] = {
    "ok": "ran to the end",
    "failed": "failed",
    "timeout": "ran out of time",
    "skipped": "did not run",
}
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")
UNSANDBOXED = "The study ran without the sandbox, so it could reach the user's files and network."

# Control codes steer a terminal, direction marks reorder what a reader sees, and a lone
# surrogate (from a file name that is not UTF-8) cannot be written at all.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Spell out the characters that would act instead of being read."""
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def place(file: str | None, line: int | None) -> str:
    return f"{file}:{line}" if file and line else file or ""


def verdict(audit: Audit) -> str:
    """The sentences under the headline: what was found, and how far the audit got."""
    severities = Counter(finding.severity for finding in audit.findings)
    found = listed([counted(severities[each], each) for each in SEVERITIES if severities[each]])
    shortfall = _shortfall(audit)
    if audit.verdict == "faults":
        rest = f" There may be more, because {shortfall}." if shortfall else ""
        return f"The audit reports {found}.{rest}"
    notes = f" The audit reports {found}." if found else ""
    if audit.verdict == "incomplete":
        cause = shortfall or "not all of the study could be checked"
        return f"No fault was found, but that does not clear the study: {cause}.{notes}"
    if not audit.fits and not audit.scores:
        return f"No fit or score was recorded, so there were no rows to check.{notes}"
    if untraced := sum(score.rows_in_fit is None for score in audit.scores):
        return f"{counted(untraced, 'score')} could not be tied to a fit's rows.{notes}"
    return f"The rows of every recorded fit and score were traced.{notes}"


def rerun(audit: Audit) -> str:
    """Did it run, and what did it compute."""
    match audit.runs:
        case ():
            return "No script was run."
        case (only,):
            ran = f"{only.script} {OUTCOMES[only.status]}."
        case runs:
            finished = sum(run.status == "ok" for run in runs)
            ran = f"{finished} of {len(runs)} scripts ran to the end."
    fits, scores = counted(len(audit.fits), "fit"), counted(len(audit.scores), "score")
    return f"{ran} {fits} and {scores} were recorded."


def _shortfall(audit: Audit) -> str:
    statuses = Counter(run.status for run in audit.runs if run.status != "ok")
    causes = [f"{counted(n, 'script')} {OUTCOMES[status]}" for status, n in statuses.items()]
    if not audit.runs:
        causes.append("no script was run")
    if audit.gaps:
        causes.append(f"the trace has {counted(len(audit.gaps), 'gap')}")
    return listed(causes)
