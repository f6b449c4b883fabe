"""Rerun a study, and again with more packages or those of its own time if that may go better."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from replaudit.refusal import Refusal
from replaudit.result import Audit, Remark
from replaudit.sandbox.options import Options
from replaudit.sandbox.running.rerun import Rerun, Start
from replaudit.study.requirements.era import NEWEST

if TYPE_CHECKING:
    from replaudit.pipeline.assembly import Analysis

_MAX_RETRIES = 4
_FORBIDDEN = Remark(
    message="Other packages or R's old sampler may cure a failure or a differing number of this "
    "run. They were not tried.",
    advice="To have them tried, leave out --no-retry.",
)
_NO_USE = Remark(
    message="The sample() of R before 3.6 may explain why a shipped output differs. It was not "
    "tried, as the study has errors that it would not change, and must be run again anyway."
)


def improving(
    attempt: Callable[[Path, Options, Start], Analysis],
    scratch: Path,
    store: Path,
    options: Options,
    progress: Callable[[str], None],
) -> Iterator[Analysis]:
    """The best attempt so far, after each. Each fills a folder of its own in `scratch`."""
    used: list[Options] = []

    def tried(conditions: Options, start: Start) -> Analysis:
        folder = scratch / f"attempt-{len(used)}"
        folder.mkdir()
        used.append(conditions)
        return attempt(folder, conditions, start)

    yield (kept := tried(options, Start(store)))
    # These need the analysis, which loads while the first attempt runs.
    from replaudit.pipeline import differences
    from replaudit.sandbox.running.retries import Retry, retries

    def untried(draws: set[int]) -> Retry | None:
        drifted = any(fault.may_drift and fault.rests_on_paper for _, fault in kept.raised)
        offers = retries(kept.study, kept.done, kept.case.provenance.trace, draws, drifted)
        return next((each for each in offers if each.options not in used), None)

    in_vain = []
    for _ in range(_MAX_RETRIES):
        reported = differences.behind_paper(kept.case) if _differences(kept.audit) else set()
        retry = untried(reported | differences.behind_shipped_outputs(kept.case))
        if retry is None:
            break
        if _must_be_mended(kept.audit) and untried(reported) is None:
            yield replace(kept, dropped=(*kept.dropped, _NO_USE))
            break
        if not options.retry:
            yield replace(kept, dropped=(_FORBIDDEN,))
            break
        more_packages = retry.options.extras != kept.done.options.extras
        progress(
            "Trying again with the packages that it asked for"
            if more_packages
            else "Trying again with today's packages"
            if retry.options.era == NEWEST != kept.done.options.era
            else "Trying again under the conditions of the study's own time"
        )
        try:
            other = tried(retry.options, Start(store, kept.done, retry.kept))
        except Refusal as refusal:
            in_vain.append(str(refusal))
        else:
            now, before = _trouble(other.audit), _trouble(kept.audit)
            if lost := _lost_packages(kept.done, other.done):
                in_vain.append(f"Its environment lacked {', '.join(sorted(lost))}.")
            # With a missing package in place, a script may get only as far as its next failure.
            elif now < before or (more_packages and now == before):
                kept = other
            else:
                changes = other.done.interventions
                in_vain += [each.message for each in changes if each not in kept.done.interventions]
        dropped = (f"Another run, which did no better and was dropped: {m}" for m in in_vain)
        yield replace(kept, dropped=tuple(Remark(message=m, for_auditor=True) for m in dropped))


def _lost_packages(before: Rerun, after: Rerun) -> set[str]:
    """Those that a script missed in the later run, and that the earlier one had."""
    missed = {cause.package for cause in after.causes}
    return {
        package
        for language, had in before.interpreters.items()
        for package in after.interpreters[language].unavailable - had.unavailable
        if package in missed and package.lower() in had.versions
    }


def _must_be_mended(audit: Audit) -> bool:
    return any(each.severity == "error" and not each.difference for each in audit.findings)


def _differences(audit: Audit) -> int:
    unmatched = (t.cells - t.matched for t in audit.tables if t.status != "inconclusive")
    return sum(unmatched) + sum(finding.difference for finding in audit.findings)


def _trouble(audit: Audit) -> tuple[int, ...]:
    """Less is better."""
    broken = [run for run in audit.runs if run.status in ("failed", "timeout")]
    failures = sum(len(run.failures) for run in broken)
    return len(broken), -len(audit.fits) if broken else 0, failures, _differences(audit)
