"""The steps of an audit, in order.

Those that follow the rerun are imported late, so that they can load while the study runs.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from replaudit.pipeline import (
    attempts,
    audit_folder,
    crashes,
    paper_sources,
    resuming,
    saved_audit,
    study_settings,
    unfinished,
)
from replaudit.pipeline.preloading import preloading
from replaudit.refusal import Refusal
from replaudit.result import Audit
from replaudit.sandbox.isolation.signals import exiting_on_signals, holding_signals
from replaudit.sandbox.options import Options
from replaudit.sandbox.running.rerun import Rerun, Start, rerun
from replaudit.study.inputs.digests import contents
from replaudit.study.inputs.opening import opened

if TYPE_CHECKING:
    from replaudit.pipeline.assembly import Analysis

Progress = Callable[[str], None]


def run_audit(
    folder: Path,
    out: Path,
    options: Options | None = None,
    entries: Sequence[str] = (),
    progress: Progress = lambda step: None,
    papers: Sequence[Path] = (),
    fixed: Collection[str] = (),
    accept: bool = False,
    resume: bool = False,
) -> Audit:
    """Audit `folder` and fill `out`. Raises `Refusal` if the audit cannot start.

    `fixed` names the limits that the user set. The study's settings may lower the others.
    `accept` lets the study's own acceptances clear its findings. `resume` goes on with an
    unfinished audit in `out`. An interruption is raised again once what ran has been reported.
    """
    # The draft holds the study's values, and must go however the audit ends.
    with (
        crashes.refusing_full_disk(),
        exiting_on_signals(),
        unfinished.reaching(out) as reached,
        opened(folder, entries, paper_sources.finder(papers)) as shipped,
        audit_folder.drafting(out, shipped.root) as draft,
    ):
        study = study_settings.overruled(shipped, entries, papers)
        given = options or Options()
        options = study_settings.limited(given, study, fixed)
        named = study_settings.papers(study, papers)
        digests = contents(study.root)

        def attempt(place: Path, conditions: Options, start: Start) -> Analysis:
            with preloading(place / "trace"):
                done = rerun(study, place, conditions, progress, start, reached.ran)
            return analysed(done, progress)

        def analysed(done: Rerun, progress: Progress = lambda step: None) -> Analysis:
            from replaudit.pipeline.judging import analyse

            return analyse(study, done, named, progress)

        def write(best: Analysis, audit: Audit) -> tuple[Audit, Path]:
            from replaudit.pipeline import saved_rerun
            from replaudit.privacy.withholding import withhold
            from replaudit.report.exports import files

            audit = study_settings.limits_lowered(audit, given, best.done)
            trace, samples = best.case.provenance.trace, best.case.samples
            audit, done = withhold(audit, study, best.done, trace, samples)
            audit = study_settings.accepting(audit, accept)
            chosen = named if papers else ()
            saved_rerun.keep(done, shipped, folder, digests, entries, chosen, best.pending)
            saved_audit.save(audit, best.folder)
            # An interrupted audit may be put in a folder below, and is in no index.
            index = None if audit.interrupted else audit_folder.batch_index(out)
            files.write(audit, best.folder, index)
            with holding_signals():
                return audit, unfinished.publish(best, out)

        prints = resuming.fingerprint(study, digests, options)
        with resuming.storing(out, prints, resume, progress) as store:
            try:
                for best in attempts.improving(attempt, draft, store, options, progress):
                    reached.best = best
                reached.pending = False
                from replaudit.pipeline.judging import recheck, rerun_blind

                best = reached.best = rerun_blind(best, progress)
                audit = recheck(best, progress)
                progress("Withholding the data's values, and writing the report")
            except (KeyboardInterrupt, SystemExit) as ending:
                if reached.done is None:
                    raise
                # The terminal may be what has gone.
                with suppress(OSError, SystemExit):
                    progress("Writing the audit of what ran. Press Ctrl-C to go without it")
                best = reached.salvaged(analysed)
                ending.add_note(unfinished.parting_words(*write(best, best.audit)))
                raise
            with holding_signals():
                reached.complete = write(best, audit)[0]
                return reached.complete


def run_report(
    folder: Path,
    papers: Sequence[Path] = (),
    study: Path | None = None,
    options: Options | None = None,
    progress: Progress = lambda step: None,
    accept: bool = False,
) -> tuple[Audit, str | None]:
    """Analyse a saved audit again, and rewrite its report. `study` is its place, if it has moved.

    Also gives the reason, if the report could only be redrawn from audit.json.
    """
    from replaudit.pipeline import saved_rerun
    from replaudit.pipeline.carrying_over import carried_over
    from replaudit.pipeline.judging import analyse
    from replaudit.pipeline.reopening import CannotReopen, reopened
    from replaudit.privacy import key
    from replaudit.report.exports import files

    saved_audit.load(folder / saved_audit.FILE)  # Only an audit's folder is locked and marked.
    with exiting_on_signals(), audit_folder.locked(folder) as draft:
        audit = earlier = saved_audit.load(folder)
        obstacle = None
        try:
            with reopened(folder, earlier, study, papers) as saved:
                audit = study_settings.with_reasons(earlier, saved.study.settings)
                done = saved.rerun(options or Options())
                fresh = analyse(saved.study, done, saved.papers(), progress)
                if saved.record.pending or done.interrupted:
                    fresh = unfinished.provisional(fresh)
                audit = carried_over(earlier, fresh)
                saved_rerun.save(saved.record, draft, key.load(folder))
        except CannotReopen as error:
            obstacle = str(error)
            if papers:
                raise Refusal(f"The paper cannot be compared with this audit. {error}") from None
        audit = study_settings.accepting(audit, accept)
        progress("Writing the report")
        files.write(audit, draft, audit_folder.batch_index(folder))
        if audit != earlier:
            saved_audit.save(audit, draft)
        audit_folder.amend(draft, folder)
    return audit, obstacle
