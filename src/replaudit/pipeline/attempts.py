"""Rerun a study, and again with more packages or those of its own time if that may go better."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from replaudit.pipeline.assembly import Analysis
from replaudit.refusal import Refusal
from replaudit.result import Audit, Remark
from replaudit.sandbox.options import Options
from replaudit.sandbox.running.retries import retries
from replaudit.study.folder import Study

_MAX_RETRIES = 4


def best(
    attempt: Callable[[Path, Options], Analysis],
    study: Study,
    scratch: Path,
    options: Options,
    progress: Callable[[str], None],
) -> Analysis:
    """Each attempt fills a folder of its own in `scratch`."""
    used: list[Options] = []

    def tried(conditions: Options) -> Analysis:
        folder = scratch / f"attempt-{len(used)}"
        folder.mkdir()
        used.append(conditions)
        return attempt(folder, conditions)

    kept = tried(options)
    in_vain = []
    for _ in range(_MAX_RETRIES):
        offers = retries(study, kept.done, _differences(kept.audit) > 0)
        conditions = next((each for each in offers if each not in used), None)
        if conditions is None:
            break
        more_packages = conditions.extras != kept.done.options.extras
        progress(
            "Trying again with the packages that it asked for"
            if more_packages
            else "Trying again under the conditions of the study's own time"
        )
        try:
            other = tried(conditions)
        except Refusal as refusal:
            in_vain.append(str(refusal))
            continue
        now, before = _trouble(other.audit), _trouble(kept.audit)
        # With a missing package in place, a script may get only as far as its next failure.
        if now < before or (more_packages and now == before):
            kept = other
        else:
            changes = other.done.interventions
            in_vain += [each.message for each in changes if each not in kept.done.interventions]
    dropped = (
        Remark(message=f"Another run, which did no better and was dropped: {m}") for m in in_vain
    )
    return replace(kept, dropped=tuple(dropped)) if in_vain else kept


def _differences(audit: Audit) -> int:
    unmatched = (t.cells - t.matched for t in audit.tables if t.status != "inconclusive")
    return sum(unmatched) + sum(finding.difference for finding in audit.findings)


def _trouble(audit: Audit) -> tuple[int, ...]:
    """Less is better."""
    broken = [run for run in audit.runs if run.status in ("failed", "timeout")]
    failures = sum(len(run.failures) for run in broken)
    return len(broken), -len(audit.fits) if broken else 0, failures, _differences(audit)
