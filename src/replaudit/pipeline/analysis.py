"""From a finished rerun to what the audit found."""

import datetime
from collections.abc import Iterable, Iterator, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from replaudit.evidence.code.unseen_scores import unseen_scores
from replaudit.evidence.related_rows.faults import undecided
from replaudit.evidence.wording.tentative import settle
from replaudit.exhibits import comparison
from replaudit.exhibits.matching.table_listing import TableListing
from replaudit.pipeline import study_settings, verdict
from replaudit.provenance import listing
from replaudit.provenance.code_account import CodeAccount
from replaudit.provenance.gaps import gaps, limits
from replaudit.provenance.learned_steps import unknown_steps
from replaudit.provenance.provenance import Provenance
from replaudit.provenance.samples import Samples
from replaudit.result import Audit, Finding, Remark, Table
from replaudit.rules.case import Case
from replaudit.rules.registry import findings
from replaudit.rules.rule import Fault
from replaudit.sandbox.running.rerun import Rerun
from replaudit.study.folder import Study
from replaudit.study.source.survey import Survey


class Analysis(NamedTuple):
    """`faults` stand in the order of the audit's findings."""

    audit: Audit
    case: Case
    faults: Sequence[Fault]


def analyse(study: Study, done: Rerun, papers: Sequence[Path]) -> Analysis:
    provenance, survey = Provenance.read(done.trace), done.survey
    unrun = CodeAccount(provenance.trace, survey, done.runs, study.reached).gaps()
    unrun += tuple(verdict.rewritten(study.reached, done))
    settle(provenance, survey)
    compared = comparison.compare(study, done, provenance, papers, all_ran=not unrun)
    lost = (*unrun, *gaps(provenance), *verdict.unrecorded(done.runs, provenance.trace))
    whole = not lost and all(run.status == "ok" for run in done.runs)
    sound = not lost and all(run.status in ("ok", "skipped") for run in done.runs)
    left_out = tuple(run.script for run in done.runs if sound and run.status == "skipped")
    samples = Samples(done.trace)
    case = Case(provenance, survey, whole, compared.exhibits, samples, study.settings, left_out)
    raised = findings(case)
    found = tuple(_completed(finding, study, survey) for finding, _ in raised)
    tables = tuple(map(TableListing(provenance).table, compared.exhibits.tables))
    lost += (*verdict.about("paper", compared.gaps), *unseen_scores(case))
    lost += verdict.about(
        "paper", study_settings.papers_left_out(study, done, compared.exhibits.papers)
    )
    lost += (*study_settings.steps_left_out(study), *undecided(case))
    lost += tuple(dict.fromkeys(unknown_steps(provenance, case.distinct)))
    if whole and not (provenance.fits or provenance.scorings or found):
        lost += verdict.about("paper", verdict.nothing_checked(tables))
    not_checked = (
        *verdict.about("settings", study.settings.unmatched(found)),
        *verdict.about("paper", (*verdict.inconclusive(tables), *compared.not_checked)),
        *limits(provenance),
        *verdict.standing_limits(provenance),
    )
    changes = (
        *listing.shipped_files(provenance, verdict.cut_short(study, done, provenance.trace)),
        *study.interventions,
        *done.interventions,
        *listing.interventions(provenance),
    )
    audit = Audit(
        version=version("replaudit"),
        study=study.name,
        date=datetime.date.today().isoformat(),
        sandboxed=done.options.sandboxed,
        verdict=verdict.verdict(found, whole and not lost),
        runs=tuple(replace(run, failures=_in_cells(run.failures, survey)) for run in done.runs),
        findings=found,
        fits=listing.fits(provenance),
        scores=tuple(listing.scores(provenance)),
        papers=tuple(paper.file for paper in compared.exhibits.papers),
        tables=tables,
        gaps=_in_cells(lost, survey),
        not_checked=_in_cells(not_checked, survey),
        interventions=_in_cells(changes, survey),
        environments=listing.environments(provenance),
        graph=provenance.graph.drawing(_cited(found, tables)),
    )
    return Analysis(audit, case, [fault for _, fault in raised])


def _cited(found: Iterable[Finding], tables: Iterable[Table]) -> Iterator[str]:
    """The steps of the graph that a finding or a table's number leads to."""
    yield from (node for finding in found for node in finding.path)
    cells = (cell for table in tables for row in table.rows for cell in row)
    yield from (match.node for cell in cells for match in cell.matches if match.node)


def _completed(finding: Finding, study: Study, survey: Survey) -> Finding:
    return replace(
        finding,
        cell=survey.cell(finding.file, finding.line),
        related=_in_cells(finding.related, survey),
        reason_given=study.settings.accepted(finding),
    )


def _in_cells(remarks: Iterable[Remark], survey: Survey) -> tuple[Remark, ...]:
    return tuple(replace(each, cell=survey.cell(each.file or "", each.line)) for each in remarks)
