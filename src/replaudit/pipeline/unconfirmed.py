"""Findings that code which did not run might have cleared. They are only notes."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from replaudit.evidence.fault import Fault
from replaudit.provenance.code_account import CodeAccount
from replaudit.provenance.events import Event
from replaudit.result import Finding
from replaudit.rules.case import Case
from replaudit.rules.registry import gravest_first
from replaudit.sandbox.running.rerun import Rerun

Raised = Iterable[tuple[Finding, Fault]]

_STOPPED = (
    "Unconfirmed, as a script was stopped, and the models that it did not reach may clear it."
)
_FAILED = "Unconfirmed, as a later test failed, which may show that these rows were for validation."
# The rest of a script may show that a label was another score's, or that a loop did not end so.
_CLEARED_IN_SCRIPT = (
    "in-sample-score",
    "no-better-than-baseline",
    "post-selection-inference",
    "resample-not-used",
)
# A test on other rows, in any script, shows that the earlier rows were for validation.
_CLEARED_IN_STUDY = "tuned-on-test"


def as_notes(reasoned: Iterable[tuple[Finding, Fault, str | None]]) -> list[tuple[Finding, Fault]]:
    """Each finding that has a reason becomes a note which gives it."""
    raised = [
        (replace(finding, severity="note", message=f"{finding.message} {reason}"), fault)
        if reason and finding.severity != "note"
        else (finding, fault)
        for finding, fault, reason in reasoned
    ]
    return sorted(raised, key=lambda pair: gravest_first(pair[0]))


def reasons(raised: Raised, case: Case, done: Rerun) -> Iterator[tuple[Finding, Fault, str | None]]:
    trace = case.provenance.trace
    account = CodeAccount(trace, done.survey, done.runs, ())
    ends = ("timeout", "interrupted", "skipped") if done.interrupted else ("timeout",)
    stopped = {
        number
        for number, run in enumerate(done.runs, 1)
        if run.status in ends and account.has_unreached_models(number)
    }
    tests = [each for each in account.failed_models() if _is_called_a_test(case, each)]
    for finding, fault in raised:
        at, reason = fault.at, None
        if isinstance(at, Event) and finding.rule in _CLEARED_IN_SCRIPT:
            reason = _STOPPED if trace.runs[at.id] in stopped else None
        elif isinstance(at, Event) and finding.rule == _CLEARED_IN_STUDY:
            if any(number >= trace.runs[at.id] for number in stopped):
                reason = _STOPPED
            elif any(test.id > at.id for test in tests) and not _is_called_a_test(case, at):
                reason = _FAILED
        yield finding, fault, reason


def _is_called_a_test(case: Case, event: Event) -> bool:
    return case.presentation.mentions([event], "final_test")
