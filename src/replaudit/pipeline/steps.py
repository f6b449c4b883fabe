"""The steps of an audit, in order. `audit` and `report` share `analyse`."""

import dataclasses
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from replaudit.evidence.wording.presented_scores import judge_tentative_scores
from replaudit.exhibits import comparison
from replaudit.pipeline import (
    accounts,
    attempts,
    audit_folder,
    crashes,
    saved_audit,
    saved_rerun,
    study_settings,
    unfinished,
)
from replaudit.pipeline.assembly import Analysis
from replaudit.pipeline.carrying_over import carried_over
from replaudit.pipeline.reopening import CannotReopen, reopened
from replaudit.privacy import key
from replaudit.privacy.withholding import withhold
from replaudit.provenance.provenance import Provenance
from replaudit.provenance.samples import Samples
from replaudit.refusal import Refusal
from replaudit.report.exports import files
from replaudit.result import Audit
from replaudit.rules import held_out_outcomes_used, registry
from replaudit.rules.case import Case
from replaudit.sandbox.isolation.signals import exiting_on_signals, holding_signals
from replaudit.sandbox.options import Options
from replaudit.sandbox.running.rerun import Rerun, Start, rerun
from replaudit.study.folder import Study
from replaudit.study.inputs.digests import contents
from replaudit.study.inputs.opening import opened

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
        opened(folder, entries) as shipped,
        audit_folder.drafting(out, shipped.root) as draft,
    ):
        study = study_settings.overruled(shipped, entries, papers)
        given = options or Options()
        options = study_settings.limited(given, study, fixed)
        named = study_settings.papers(study, papers)
        digests = contents(study.root)
        reached = unfinished.Reached(pending=("reruns", "blind") if options.blind else ("reruns",))

        def attempt(place: Path, conditions: Options, start: Start) -> Analysis:
            done = rerun(study, place, conditions, progress, start, reached.ran)
            return analyse(study, done, named, progress)

        def write(best: Analysis, audit: Audit) -> tuple[Audit, Path]:
            audit = study_settings.limits_lowered(audit, given, best.done)
            trace, samples = best.case.provenance.trace, best.case.samples
            audit, done = withhold(audit, study, best.done, trace, samples)
            audit = study_settings.accepting(audit, accept)
            chosen = named if papers else ()
            saved_rerun.keep(done, shipped, folder, digests, entries, chosen, best.pending)
            saved_audit.save(audit, best.folder)
            files.write(audit, best.folder)
            with holding_signals():
                return audit, unfinished.publish(best, out)

        prints = unfinished.fingerprint(study, digests, options)
        with unfinished.storing(out, prints, resume, progress) as store:
            try:
                for best in attempts.improving(attempt, draft, store, options, progress):
                    reached.best = best
                reached.passed("reruns")
                best = reached.best = rerun_blind(best, progress)
                reached.passed("blind")
                audit = recheck(best, progress)
                progress("Withholding the data's values, and writing the report")
            except (KeyboardInterrupt, SystemExit) as ending:
                if reached.done is None:
                    raise
                # The terminal may be what has gone.
                with suppress(OSError, SystemExit):
                    progress("Writing the audit of what ran. Interrupt again to go without it")
                best = reached.salvaged(lambda done: analyse(study, done, named, lambda _: None))
                ending.add_note(unfinished.parting_words(*write(best, best.audit)))
                raise
            with holding_signals():
                return write(best, audit)[0]


def analyse(study: Study, done: Rerun, papers: Sequence[Path], progress: Progress) -> Analysis:
    """From the trace to the provenance, the paper's exhibits, the rules and the verdict."""
    progress("Following the rows")
    provenance = Provenance.read(done.trace)
    unrun = accounts.code_gaps(study, done, provenance)
    judge_tentative_scores(provenance, done.survey)
    lost = (*unrun, *accounts.trace_gaps(done, provenance))
    progress("Comparing the paper with the outputs")
    compared = comparison.compare(study, done, provenance, papers, all_ran=not unrun)
    case = Case(
        provenance=provenance,
        survey=done.survey,
        exhibits=compared.exhibits,
        samples=Samples(done.trace),
        settings=study.settings,
        whole=accounts.is_whole(done.runs, lost),
        left_out=accounts.left_out(done.runs, lost),
    )
    progress("Applying the rules")
    return Analysis(study, done, case, compared, registry.findings(case), lost)


def rerun_blind(analysis: Analysis, progress: Progress) -> Analysis:
    """Run again with held-out outcomes shuffled. That may add, confirm or withdraw a finding."""
    case, faults = analysis.case, [fault for _, fault in analysis.raised]
    if not (analysis.done.pins and case.provenance.scorings):
        return analysis
    from replaudit.rechecks.blind import experiment, findings  # pandas is slow to import.

    case.trials.update(experiment.trials(analysis.study, analysis.done, case, faults, progress))
    raised = [*analysis.raised, *held_out_outcomes_used.RULE.findings(case)]
    raised, withdrawn = findings.tested(raised, case.trials)
    raised.sort(key=lambda pair: registry.gravest_first(pair[0]))
    return dataclasses.replace(analysis, raised=raised, lost=(*analysis.lost, *withdrawn))


def recheck(analysis: Analysis, progress: Progress) -> Audit:
    """Add what each faulty number should have been. A note claims no wrong number."""
    doubts = [None if fault.severity == "note" else fault.doubt for _, fault in analysis.raised]
    if not (analysis.done.options.recheck and any(doubts)):
        return analysis.audit
    progress("Working out what the numbers should have been")
    from replaudit.rechecks.rechecking import rechecked  # scikit-learn takes a second to import.

    found = rechecked(analysis.audit.findings, doubts, analysis.case, analysis.done)
    return replace(analysis.audit, findings=found)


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
    saved_audit.load(folder / saved_audit.FILE)  # Only an audit's folder is locked and marked.
    with exiting_on_signals(), audit_folder.locked(folder) as draft:
        audit = earlier = saved_audit.load(folder)
        obstacle = None
        try:
            with reopened(folder, earlier, study, papers) as saved:
                audit = study_settings.with_reasons(earlier, saved.study.settings)
                done = saved.rerun(options or Options())
                fresh = analyse(saved.study, done, saved.papers(), progress)
                pending = saved.record.pending or (("reruns",) if done.interrupted else ())
                audit = carried_over(earlier, unfinished.provisional(fresh, pending))
                saved_rerun.save(saved.record, draft, key.load(folder))
        except CannotReopen as error:
            obstacle = str(error)
            if papers:
                raise Refusal(f"The paper cannot be compared with this audit. {error}") from None
        audit = study_settings.accepting(audit, accept)
        progress("Writing the report")
        files.write(audit, draft)
        if audit != earlier:
            saved_audit.save(audit, draft)
        audit_folder.amend(draft, folder)
    return audit, obstacle
