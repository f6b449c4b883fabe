"""The pipeline: folder, study, rerun, trace, provenance, rules, report."""

import dataclasses
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from replaudit import comparing, crashes, destination, record, saved, steering
from replaudit.attempts import best_attempt
from replaudit.exports import files
from replaudit.privacy import key
from replaudit.result import Audit
from replaudit.sandbox.options import Options
from replaudit.sandbox.supervision import exiting_on_signals
from replaudit.study.contents import contents
from replaudit.study.folder import Study
from replaudit.study.opening import opened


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
        destination.drafting(out, study.root) as draft,
    ):
        given = options or Options()
        options = _limited(given, study, fixed)
        own = [study.root / paper for paper in study.settings.papers]
        named = comparing.named_papers(study, papers or own)
        digests = contents(study.root)
        steered = steering.overruled(study, entries, papers)
        best = best_attempt(steered, draft, options, named, progress)
        audit = steering.accepting(steering.limits_lowered(best.audit, given, options), accept)
        progress("Writing the report")
        kept = record.Record(
            study=str(folder.absolute()),
            entries=tuple(entries),
            papers=record.paper_names(named, study.root) if papers else (),
            contents=digests,
            settings=study.settings,
            survey=best.done.survey,
            first=record.pass_of(best.done),
            second=record.pass_of(best.done.second) if best.done.second else None,
        )
        record.save(kept, best.folder, key.load(best.folder))
        saved.save(audit, best.folder)
        files.write(audit, best.folder)
        destination.publish(best.folder, out)
    return audit


def _limited(options: Options, study: Study, fixed: Collection[str]) -> Options:
    asked, timeout, memory = study.settings, options.timeout, options.memory
    return dataclasses.replace(
        options,
        timeout=timeout if "timeout" in fixed else asked.timeout_within(timeout),
        memory=memory if "memory" in fixed else asked.memory_within(memory),
    )
