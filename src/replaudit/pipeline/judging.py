"""The steps that follow a rerun, in order. `audit` and `report` share `analyse`."""

import dataclasses
from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec.structs import replace

from replaudit.evidence.checklist.listing import checklist
from replaudit.evidence.checklist.package import Package
from replaudit.evidence.wording.presented_scores import judge_tentative_scores
from replaudit.exhibits import comparison
from replaudit.pipeline import accounts, software_drift, unconfirmed
from replaudit.pipeline.assembly import Analysis
from replaudit.provenance.provenance import Provenance
from replaudit.provenance.samples import Samples
from replaudit.result import Audit
from replaudit.rules import held_out_outcomes_used, registry
from replaudit.rules.case import Case
from replaudit.sandbox.running.rerun import Rerun
from replaudit.study.folder import Study

Progress = Callable[[str], None]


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
    raised, unsettled = software_drift.allowed_for(
        registry.findings(case), study, lambda: checklist(Package(study), done, provenance).versions
    )
    raised = unconfirmed.as_notes(unconfirmed.reasons(raised, case, done))
    return Analysis(study, done, case, compared, raised, (*lost, *unsettled))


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
