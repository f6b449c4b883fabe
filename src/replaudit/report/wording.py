"""The words that the page and the terminal share."""

import re
from collections import Counter
from collections.abc import Sequence
from math import isfinite, nan

from replaudit.report import rounding
from replaudit.result import (
    Audit,
    CellStatus,
    Estimate,
    Finding,
    Loop,
    Recheck,
    Remark,
    Run,
    RunStatus,
    ScriptOutcome,
    Severity,
    Table,
    TableStatus,
    Verdict,
)
from replaudit.words.grammar import counted, joined, size

HEADLINES: dict[Verdict, str] = {
    "clean": "No faults were found in what was checked",
    "faults": "Faults were found",
    "incomplete": "The audit is incomplete",
}
OUTCOMES: dict[RunStatus, str] = {
    "ok": "ran to the end",
    "failed": "failed",
    "timeout": "ran out of time",
    "interrupted": "was interrupted",
    "skipped": "did not run",
}
MARKS: dict[CellStatus, str] = {
    "matched": "equal to the rerun",
    "close": "close to the source, but not equal",
    "differs": "different from the source",
    "shipped": "equal to a shipped file only, not reproduced",
    "unmatched": "not tied to any output",
}
_TABLE_STATUSES: dict[TableStatus, str] = {
    "matched": "matches the rerun",
    "close": "close to the rerun",
    "differs": "differs from the rerun",
    "no-source": "no source found",
    "inconclusive": "inconclusive",
}
_SHIPPED_STATUSES: dict[TableStatus, str] = _TABLE_STATUSES | {
    "matched": "not reproduced: matches shipped files",
    "close": "not reproduced: close to shipped files",
    "differs": "not reproduced: differs from its source",
}
_WENT_ON = "went on after a failure"
_MINUTES_FROM = 120
NOTHING_RERUN = "Nothing was rerun"
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")
LOOPS = "Long loops"
LOOPS_IDEA = (
    "A long loop is traced in its first passes, in some later ones, and in any that takes a new "
    "branch. The counts of fits, scores and predicted rows in this report are of the traced passes."
)
UNSANDBOXED = "The study ran without the sandbox, so it could reach the user's files and network."

# Control codes steer a terminal, direction marks reorder what a reader sees, and a lone
# surrogate (from a file name that is not UTF-8) cannot be written at all.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Spell out the characters that would act instead of being read."""
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def place(
    file: str | None, line: int | None, page: int | None = None, cell: int | None = None
) -> str:
    if file and cell:
        return f"{place(file, line)}, cell {cell}"
    if file and page and not line:
        return f"{file}, page {page}"
    return f"{file}:{line}" if file and line else file or ""


def where(item: Finding | Remark) -> str:
    return place(item.file, item.line, item.page, item.cell)


def sentence(words: str) -> str:
    """A library's error seldom ends in a full stop."""
    return words if words.endswith((".", "…", "?", "!")) else f"{words}."


def told(remark: Remark) -> str:
    """Its message, and what the auditor can do about it."""
    return f"{sentence(remark.message)} {remark.advice}" if remark.advice else remark.message


def placed(remark: Remark) -> str:
    """That, after its place if it has one."""
    return ": ".join(filter(None, (where(remark), told(remark))))


def duration(seconds: float) -> str:
    if seconds < _MINUTES_FROM:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.0f} min" if seconds < 60 * _MINUTES_FROM else f"{seconds / 3600:.1f} h"


def unaccepted(audit: Audit) -> list[Finding]:
    return [finding for finding in audit.findings if finding.accepted is None]


def accepted(audit: Audit) -> list[Finding]:
    return [finding for finding in audit.findings if finding.accepted is not None]


def request_to_accept(finding: Finding) -> str | None:
    """The study's reason for letting a finding stand, where the auditor has not accepted it."""
    if finding.accepted is not None or finding.reason_given is None:
        return None
    return f"The study asks to accept this finding. Reason given: {finding.reason_given}"


def headline(audit: Audit) -> str:
    if audit.verdict == "clean" and any(each.severity != "note" for each in accepted(audit)):
        return "No faults were found but those that the study accepts"
    return HEADLINES[audit.verdict]


def estimates(recheck: Recheck) -> tuple[Estimate, ...]:
    """The figures that may be shown. A recheck that gives a `reason` has none."""
    if recheck.reason is not None:
        return ()
    if recheck.estimates or recheck.reported is None or recheck.corrected is None:
        return recheck.estimates
    low, high = (nan if end is None else end for end in (recheck.low, recheck.high))
    return (
        Estimate(
            name="", reported=recheck.reported, corrected=recheck.corrected, low=low, high=high
        ),
    )


def correction(recheck: Recheck) -> str:
    """The first estimate in one sentence, or why there is none."""
    if not (shown := estimates(recheck)):
        return f"No corrected number. {recheck.reason or ''}".strip()
    first, figures = shown[0], rounding.figures(shown)[0]
    interval = f" (95% interval {figures.interval})" if _has_interval(first) else ""
    whose = f", for {first.name}" if shown[1:] else ""
    return (
        f"Reported {recheck.measure or 'value'} {figures.reported}, "
        f"corrected {figures.corrected}{interval}{whose}."
    )


def agreement(recheck: Recheck) -> str:
    """Whether the reported figures lie within the corrected intervals. It judges no conclusion."""
    judged = [each for each in estimates(recheck) if _has_interval(each)]
    outside = sum(not each.low <= each.reported <= each.high for each in judged)
    if not judged:
        return ""
    if len(estimates(recheck)) == 1:
        return f"The reported value lies {'outside' if outside else 'within'} the interval."
    if outside in (0, len(judged)) and len(judged) == len(estimates(recheck)):
        every = "Both" if len(judged) == 2 else f"All {len(judged):,}"
        return f"{every} reported values lie {'outside' if outside else 'within'} their intervals."
    verb = "lies outside its interval" if outside == 1 else "lie outside their intervals"
    return f"{outside:,} of the {len(estimates(recheck)):,} reported values {verb}."


def _has_interval(estimate: Estimate) -> bool:
    return all(map(isfinite, (estimate.reported, estimate.low, estimate.high)))


def stop_remark(run: Run) -> Remark:
    """Where and why a script did not get through."""
    cell = next((f.cell for f in run.failures if (f.file, f.line) == (run.script, run.line)), None)
    message = run.cause or OUTCOMES[run.status]
    return Remark(message=message, file=run.script, line=run.line, cell=cell)


def outcome(run: Run) -> str:
    """A run that goes on after a failure did not fail "at" its line."""
    if run.status == "failed" and any(each.went_on for each in run.failures):
        return f"had {counted(len(run.failures), 'failure')}, and went on"
    return OUTCOMES[run.status]


def memory(run: Run | ScriptOutcome) -> str:
    return size(run.peak_memory) if run.peak_memory else ""


def statuses(audit: Audit) -> list[RunStatus]:
    """Of all scripts. Audits of earlier releases list only those that were started directly."""
    return [each.status for each in audit.scripts or audit.runs]


def unfinished(audit: Audit) -> list[Run]:
    """The scripts that were interrupted, or that neither we nor another script started."""
    started = {each.script for each in audit.scripts if each.started_by}
    return [
        run
        for run in audit.runs
        if run.status == "interrupted" or (run.status == "skipped" and run.script not in started)
    ]


def ran(audit: Audit) -> bool:
    return any(run.status != "skipped" for run in audit.runs)


def table_status(table: Table) -> str:
    """A table's status. Only what the rerun made may be said to match the rerun."""
    return (_TABLE_STATUSES if table.reproduced else _SHIPPED_STATUSES)[table.status]


def table_kind(table: Table) -> str:
    """The name under which a table's status is styled."""
    agrees = table.status in ("matched", "close")
    return "shipped" if agrees and not table.reproduced else table.status


def numbers_found(table: Table) -> str:
    return f"{table.matched:,} of {counted(table.cells, 'number')} found in a source"


def verdict(audit: Audit) -> str:
    """The sentences under the headline: what was found, and how far the audit got."""
    count, noun = len(accepted(audit)), "more finding" if unaccepted(audit) else "finding"
    waived = f" The study's replaudit.toml accepts {counted(count, noun)}."
    requests = sum(request_to_accept(each) is not None for each in audit.findings)
    asked = (
        f" The study's replaudit.toml asks to accept {counted(requests, 'finding')}. "
        "Only --accept grants that."
    )
    return _verdict(audit) + (waived if count else "") + (asked if requests else "")


def _verdict(audit: Audit) -> str:
    severities = Counter(finding.severity for finding in unaccepted(audit))
    found = joined([counted(severities[each], each) for each in SEVERITIES if severities[each]])
    short = shortfall(audit)
    if audit.verdict == "faults":
        rest = f" There may be more, because {short}." if short else ""
        return f"The audit reports {found}.{rest}"
    notes = f" The audit reports {found}." if found else ""
    if audit.verdict == "incomplete":
        other = "other " if accepted(audit) else ""
        cause = short or "not all of the study could be checked"
        return f"No {other}fault was found, but that does not clear the study: {cause}.{notes}"
    return f"{tables(audit.tables)} {_rows(audit)}{notes}".lstrip()


def scripts(audit: Audit) -> str:
    """Did it run."""
    if not ran(audit):
        return f"{NOTHING_RERUN}. {without_rerun(audit)}"
    if len(every := statuses(audit)) == 1:
        return f"{audit.runs[0].script} {outcome(audit.runs[0])}."
    others = [f"{count:,} {words}" for words, count in _mishaps(audit).items()]
    ended = f"{every.count('ok'):,} of {len(every):,} scripts ran to the end"
    smoothly = " without a failure" * any(each.went_on for each in audit.scripts)
    return f"{joined([ended + smoothly, *others])}."


def _mishaps(audit: Audit) -> dict[str, int]:
    """How many scripts fared in each way but the best. One that lost a statement did not stop."""
    counts = Counter(OUTCOMES[status] for status in statuses(audit) if status != "ok")
    went_on = sum(each.went_on for each in audit.scripts)
    counts.update({_WENT_ON: went_on, OUTCOMES["failed"]: -went_on})
    return {words: counts[words] for words in (_WENT_ON, *OUTCOMES.values()) if counts[words]}


def rerun(audit: Audit) -> str:
    """Did it run, and what did it compute."""
    if not ran(audit) or (audit.tables and not audit.fits and not audit.scores):
        return scripts(audit)
    fits, scores = counted(len(audit.fits), "fit"), counted(len(audit.scores), "score")
    return f"{scripts(audit)} {fits} and {scores} were recorded."


def loop_remarks(audit: Audit) -> list[Remark]:
    return [Remark(message=_traced(loop), file=loop.file, line=loop.line) for loop in audit.loops]


def _traced(loop: Loop) -> str:
    runs = f" in {loop.runs:,} runs of this loop" if loop.runs > 1 else ""
    how = "and they were alike" if loop.alike else "but they were not all alike"
    return f"{loop.traced:,} of {loop.passes:,} passes{runs} were traced, {how}."


def without_rerun(audit: Audit) -> str:
    """What an audit that ran no script can and cannot say."""
    if not audit.tables:
        return "No result was reproduced."
    return (
        "The paper was compared only with files that came with the study, "
        "so no result was reproduced."
    )


def tables(every: Sequence[Table]) -> str:
    if not every:
        return ""
    kinds = Counter(map(table_kind, every))
    states = {
        "matched": "matched the rerun",
        "close": "came close to the rerun",
        "shipped": "agreed only with shipped files",
        "differs": "differed",
        "no-source": "had no source",
        "inconclusive": "could not be judged",
    }
    if len(every) == 1:
        return f"The paper's one table {states[table_kind(every[0])]}."
    if len(kinds) == 1:
        return f"The paper's {len(every):,} tables {states[table_kind(every[0])]}."
    parts = [f"{kinds[kind]:,} {state}" for kind, state in states.items() if kinds[kind]]
    return f"Of the paper's {len(every):,} tables, {joined(parts)}."


def _rows(audit: Audit) -> str:
    if not audit.fits and not audit.scores:
        if audit.tables:
            return "No fit or score was recorded."
        return "No fit or score was recorded, so there were no rows to check."
    if untraced := sum(score.rows_in_fit is None for score in audit.scores):
        return f"{counted(untraced, 'score')} could not be tied to a fit's rows."
    if audit.loops:
        traced = sum(loop.traced for loop in audit.loops)
        passes = sum(loop.passes for loop in audit.loops)
        return (
            f"Of {counted(len(audit.loops), 'long loop')}, only {traced:,} of {passes:,} passes "
            "were traced, and a fault that lies only in the others can go unseen."
        )
    return "The rows of every recorded fit and score were traced."


def shortfall(audit: Audit) -> str:
    causes = [f"{counted(count, 'script')} {words}" for words, count in _mishaps(audit).items()]
    if not ran(audit):
        causes = ["no script was run"]
    elif shipped := sum(table_kind(table) == "shipped" for table in audit.tables):
        causes.append(f"{counted(shipped, 'table')} agreed only with shipped files")
    if audit.gaps:
        causes.append(f"the trace has {counted(len(audit.gaps), 'gap')}")
    return joined(causes)
