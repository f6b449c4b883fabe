"""The pipeline: folder, study, rerun, trace, provenance, rules, report."""

import dataclasses
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from replaudit.exhibits import comparison
from replaudit.pipeline import audit_folder, crashes, saved_audit, saved_rerun, study_settings
from replaudit.pipeline.attempts import best_attempt
from replaudit.privacy import key
from replaudit.report.exports import files
from replaudit.result import Audit
from replaudit.sandbox.isolation.supervision import exiting_on_signals
from replaudit.sandbox.options import Options
from replaudit.study.folder import Study
from replaudit.study.inputs.digests import contents
from replaudit.study.inputs.opening import opened


def run_audit(
    folder: Path,
    out: Path,
    options: Options | None = None,
    entries: Sequence[str] = (),
    progress: Callable[[str], None] = lambda step: None,
    papers: Sequence[Path] = (),
    fixed: Collection[str] = (),
    accept: bool = False,
) -> Audit:
    """Audit `folder` and fill `out`. Raises `Refusal` if the audit cannot start.

    `fixed` names the limits that the user set. The study's settings may lower the others.
    `accept` lets the study's own acceptances clear its findings.
    """
    # The draft holds the study's values, and must go however the audit ends.
    with (
        crashes.refusing_full_disk(),
        exiting_on_signals(),
        opened(folder, entries) as study,
        audit_folder.drafting(out, study.root) as draft,
    ):
        given = options or Options()
        options = _limited(given, study, fixed)
        own = [study.root / paper for paper in study.settings.papers]
        named = comparison.named_papers(study, papers or own)
        digests = contents(study.root)
        steered = study_settings.overruled(study, entries, papers)
        best = best_attempt(steered, draft, options, named, progress)
        audit = study_settings.accepting(
            study_settings.limits_lowered(best.audit, given, options), accept
        )
        progress("Writing the report")
        kept = saved_rerun.Record(
            study=str(folder.absolute()),
            entries=tuple(entries),
            papers=saved_rerun.paper_names(named, study.root) if papers else (),
            contents=digests,
            settings=study.settings,
            survey=best.done.survey,
            first=saved_rerun.pass_of(best.done),
            second=saved_rerun.pass_of(best.done.second) if best.done.second else None,
        )
        saved_rerun.save(kept, best.folder, key.load(best.folder))
        saved_audit.save(audit, best.folder)
        files.write(audit, best.folder)
        audit_folder.publish(best.folder, out)
    return audit


def _limited(options: Options, study: Study, fixed: Collection[str]) -> Options:
    asked, timeout, memory = study.settings, options.timeout, options.memory
    return dataclasses.replace(
        options,
        timeout=timeout if "timeout" in fixed else asked.timeout_within(timeout),
        memory=memory if "memory" in fixed else asked.memory_within(memory),
    )
