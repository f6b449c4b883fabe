"""What an audit that does not get to its end can still report."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import structs

from replaudit.pipeline import audit_folder, resuming, saved_audit
from replaudit.pipeline.crashes import Advice
from replaudit.refusal import Refusal
from replaudit.result import Audit, Finding, Remark
from replaudit.sandbox.running.rerun import Rerun

if TYPE_CHECKING:
    from replaudit.evidence.fault import Fault
    from replaudit.pipeline.assembly import Analysis, Pending

_IN_SCRIPTS = (
    "The audit was interrupted before the scripts had ended, so no number that differs is held "
    "against the study. Add --resume to its command to go on."
)
_AFTER_SCRIPTS = (
    "The audit was interrupted after the scripts had ended, so a further run or a recheck may be "
    "missing, which could add or withdraw a finding. Add --resume to its command to go on."
)
_BEFORE_BLIND = "Unconfirmed, as the audit was interrupted before its blind rerun."
_BEFORE_CODE = "The audit was interrupted, and may yet run this code."
_BEFORE_REST = "Unconfirmed, as the audit was interrupted, and the code that follows may clear it."

# The rest of a script may show that a label was another score's, or that a loop did not end so.
_CLEARED_IN_SCRIPT = (
    "in-sample-score",
    "no-better-than-baseline",
    "post-selection-inference",
    "resample-not-used",
)
# A test on other rows, in any script, shows that the earlier rows were for validation.
_CLEARED_IN_STUDY = ("tuned-on-test",)


@dataclass
class Reached:
    """The latest rerun, the best analysis so far, and the runs that may still have to be made."""

    done: Rerun | None = None
    best: Analysis | None = None
    pending: tuple[Pending, ...] = ()

    def ran(self, done: Rerun) -> None:
        self.done = done

    def passed(self, step: Pending) -> None:
        self.pending = tuple(each for each in self.pending if each != step)

    def salvaged(self, analyse: Callable[[Rerun], Analysis]) -> Analysis:
        """A retry that was cut short gives way to the try before it."""
        assert self.done
        best = self.best or analyse(self.done)
        gap = Remark(message=_IN_SCRIPTS if best.done.interrupted else _AFTER_SCRIPTS)
        return provisional(replace(best, lost=(gap, *best.lost), interrupted=True), self.pending)


def provisional(analysis: Analysis, pending: tuple[Pending, ...]) -> Analysis:
    """Hold nothing against the study that a run which is still pending may take back."""
    from replaudit.rechecks.blind.findings import may_be_withdrawn
    from replaudit.rules.registry import gravest_first

    raised = []
    for finding, fault in analysis.raised:
        if "reruns" in pending and finding.difference:
            continue
        if "reruns" in pending and finding.evidence == "static":
            raised.append((_as_note(finding, _BEFORE_CODE), fault))
        elif "reruns" in pending and _awaits_code(analysis, finding, fault):
            raised.append((_as_note(finding, _BEFORE_REST), fault))
        elif "blind" in pending and may_be_withdrawn(fault):
            raised.append((_as_note(finding, _BEFORE_BLIND), fault))
        else:
            raised.append((finding, fault))
    raised.sort(key=lambda pair: gravest_first(pair[0]))
    return replace(analysis, raised=raised, pending=pending)


def _awaits_code(analysis: Analysis, finding: Finding, fault: Fault) -> bool:
    from replaudit.provenance.events import Event

    unended = {n for n, run in enumerate(analysis.done.runs, 1) if run.status != "ok"}
    if finding.rule in _CLEARED_IN_SCRIPT and isinstance(fault.at, Event):
        return analysis.case.provenance.trace.runs[fault.at.id] in unended
    return bool(unended) and finding.rule in (*_CLEARED_IN_SCRIPT, *_CLEARED_IN_STUDY)


def _as_note(finding: Finding, reason: str) -> Finding:
    if finding.severity == "note":
        return finding
    return structs.replace(finding, severity="note", message=f"{finding.message} {reason}")


def publish(best: Analysis, out: Path) -> Path:
    """Put an audit in its place, and give that. An interrupted one replaces no complete one."""
    if not best.interrupted:
        resuming.clear(out)
    elif _holds_complete_audit(out):
        audit_folder.publish_beside(best.folder, out)
        return out / audit_folder.INTERRUPTED
    else:
        (out / resuming.STORES).rename(best.folder / resuming.STORES)
        resuming.clear(out)
    audit_folder.publish(best.folder, out)
    return out


def parting_words(audit: Audit, folder: Path) -> Advice:
    from replaudit.report.exports.files import REPORT

    return Advice(
        f"The audit was interrupted. Its verdict so far is {audit.verdict}, and its report is "
        f"{folder / REPORT}. {resuming.GO_ON}"
    )


def _holds_complete_audit(out: Path) -> bool:
    try:
        return not saved_audit.load(out).interrupted
    except Refusal:
        # One that this release cannot read may still be complete.
        return (out / saved_audit.FILE).exists()
