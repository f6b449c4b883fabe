"""Rerun a study, and again with more packages or those of its own time if that may go better."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from replaudit.pipeline.analysis import Analysis, analyse
from replaudit.privacy.withholding import withhold
from replaudit.provenance import samples, trace
from replaudit.refusal import Refusal
from replaudit.result import Audit, Finding, Remark
from replaudit.sandbox.options import Options
from replaudit.sandbox.running.rerun import Rerun, rerun
from replaudit.sandbox.running.retries import retries
from replaudit.study.folder import Study

_DIFFERENCES = ("table-mismatch", "table-unmatched", "number-unmatched", "output-differs")
_MAX_RETRIES = 4


@dataclass(frozen=True)
class Attempt:
    folder: Path
    done: Rerun
    audit: Audit
    analysis: Analysis

    @property
    def differences(self) -> int:
        unmatched = (t.cells - t.matched for t in self.audit.tables if t.status != "inconclusive")
        return sum(unmatched) + sum(f.rule in _DIFFERENCES for f in self.audit.findings)

    @property
    def trouble(self) -> tuple[int, ...]:
        """Less is better."""
        broken = [run for run in self.audit.runs if run.status in ("failed", "timeout")]
        failures = sum(len(run.failures) for run in broken)
        return len(broken), -len(self.audit.fits) if broken else 0, failures, self.differences


def best_attempt(
    study: Study,
    scratch: Path,
    options: Options,
    papers: Sequence[Path],
    progress: Callable[[str], None],
) -> Attempt:
    """Each attempt fills a folder of its own in `scratch`."""

    def attempt(number: int, conditions: Options) -> Attempt:
        folder = scratch / f"attempt-{number}"
        folder.mkdir()
        done = rerun(study, folder, conditions, progress)
        progress("Following the rows")
        analysis = analyse(study, done, papers)
        return Attempt(folder, done, analysis.audit, analysis)

    best = attempt(0, options)
    in_vain = []
    used = [options]
    for number in range(1, _MAX_RETRIES + 1):
        offers = retries(study, best.done, best.differences > 0)
        conditions = next((each for each in offers if each not in used), None)
        if conditions is None:
            break
        used.append(conditions)
        progress(
            "Trying again with the packages that it asked for"
            if conditions.extras != best.done.options.extras
            else "Trying again under the conditions of the study's own time"
        )
        try:
            other = attempt(number, conditions)
        except Refusal as refusal:
            in_vain.append(str(refusal))
            continue
        # With a missing package in place, a script may get only as far as its next failure.
        further = conditions.extras != best.done.options.extras and other.trouble == best.trouble
        if other.trouble < best.trouble or further:
            best = other
        else:
            changes = (
                each for each in other.done.interventions if each not in best.done.interventions
            )
            in_vain += [each.message for each in changes]
    tried = (
        Remark(message=f"Another run, which did no better and was dropped: {m}") for m in in_vain
    )
    findings = _rechecked(best, progress)
    audit = replace(
        best.audit, findings=findings, interventions=(*best.audit.interventions, *tried)
    )
    case = best.analysis.case
    audit, done = withhold(audit, study, best.done, case.provenance.trace, case.samples)
    for each in filter(None, (done, done.second)):
        samples.discard(each.trace)
        trace.pack(each.trace)
    return Attempt(best.folder, done, audit, best.analysis)


def _rechecked(attempt: Attempt, progress: Callable[[str], None]) -> tuple[Finding, ...]:
    """A note claims no wrong number, so it gets no recheck."""
    doubts = [None if f.severity == "note" else f.doubt for f in attempt.analysis.faults]
    if not (attempt.done.options.recheck and any(doubts)):
        return attempt.audit.findings
    progress("Working out what the numbers should have been")
    from replaudit.rechecks.rechecking import rechecked  # scikit-learn takes a second to import.

    return rechecked(attempt.audit.findings, doubts, attempt.analysis.case, attempt.done)
