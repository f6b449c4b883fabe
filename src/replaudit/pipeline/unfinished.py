"""What an audit that does not get to its end can still report."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from replaudit.pipeline import audit_folder, resuming, saved_audit
from replaudit.pipeline.crashes import Advice
from replaudit.refusal import Refusal
from replaudit.result import Audit, Remark
from replaudit.sandbox.running.rerun import Rerun

if TYPE_CHECKING:
    from replaudit.pipeline.assembly import Analysis

_IN_SCRIPTS = (
    "The audit was interrupted before the scripts had ended, so no number that differs is held "
    "against the study."
)
_AFTER_SCRIPTS = (
    "The audit was interrupted after the scripts had ended, so a further run or a recheck may be "
    "missing, which could add or withdraw a finding."
)
_BEFORE_CODE = "The audit was interrupted, and may yet run this code."


@dataclass
class Reached:
    """The latest rerun and the best analysis so far. Scripts or retries may be `pending`.

    `complete` is the whole audit, once it has been written.
    """

    done: Rerun | None = None
    best: Analysis | None = None
    pending: bool = True
    complete: Audit | None = None

    def ran(self, done: Rerun) -> None:
        self.done = done

    def salvaged(self, analyse: Callable[[Rerun], Analysis]) -> Analysis:
        """A retry that was cut short gives way to the try before it."""
        assert self.done
        best = self.best or analyse(self.done)
        gap = Remark(
            message=_IN_SCRIPTS if best.done.interrupted else _AFTER_SCRIPTS,
            advice="Add --resume to its command to go on.",
        )
        best = replace(best, lost=(gap, *best.lost), interrupted=True)
        return provisional(best) if self.pending else best


@contextmanager
def reaching(out: Path) -> Iterator[Reached]:
    """An interruption that came too late to stop the audit says so, or it would be run again."""
    reached = Reached()
    try:
        yield reached
    except (KeyboardInterrupt, SystemExit) as ending:
        if reached.complete:
            from replaudit.report.exports.files import REPORT

            verdict = (
                f"Its verdict is {reached.complete.verdict}, and its report is {out / REPORT}."
            )
            ending.add_note(Advice(f"The audit got to its end all the same. {verdict}"))
        raise


def provisional(analysis: Analysis) -> Analysis:
    """Hold nothing against the study that a script or a retry which is pending may take back."""
    from replaudit.pipeline.unconfirmed import as_notes

    raised = as_notes(
        (finding, fault, _BEFORE_CODE if finding.evidence == "static" else None)
        for finding, fault in analysis.raised
        if not finding.difference
    )
    return replace(analysis, raised=raised, pending=True)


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
