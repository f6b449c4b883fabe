"""Put what the analysis found into an `Audit`."""

import datetime
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from replaudit.evidence import unbuilt_files, used_versions
from replaudit.evidence.checklist.listing import checklist
from replaudit.evidence.checklist.package import Package
from replaudit.evidence.failure_owners import owned_runs
from replaudit.evidence.script_outcomes import script_outcomes
from replaudit.evidence.side_code import SideCode
from replaudit.exhibits.comparison import Compared
from replaudit.exhibits.figures.listing import figures
from replaudit.exhibits.matching.table_listing import TableListing
from replaudit.exhibits.text.listing import text_results
from replaudit.pipeline import accounts, study_settings
from replaudit.provenance import listing
from replaudit.provenance.row_changes import RowChanges
from replaudit.result import Audit, Finding, Remark, Table
from replaudit.rules.case import Case
from replaudit.rules.rule import Fault
from replaudit.sandbox.isolation.workspace import as_mounted
from replaudit.sandbox.running.rerun import Rerun
from replaudit.study.folder import Study

Placed = TypeVar("Placed", bound=Remark)

_PENDING = "The audit was interrupted, and a run that it had yet to make may give them."


@dataclass(frozen=True)
class Analysis:
    """`raised` has each finding with its fault. `lost` are the gaps that no rule tells of.

    `dropped` tells of other attempts, which did no better. An `interrupted` audit may have
    scripts or retries `pending`.
    """

    study: Study
    done: Rerun
    case: Case
    compared: Compared
    raised: Sequence[tuple[Finding, Fault]]
    lost: Sequence[Remark]
    dropped: Sequence[Remark] = ()
    interrupted: bool = False
    pending: bool = False

    @property
    def folder(self) -> Path:
        return self.done.trace.parent

    @cached_property
    def audit(self) -> Audit:
        return _assembled(self)


def _assembled(analysis: Analysis) -> Audit:
    study, done, case, compared = analysis.study, analysis.done, analysis.case, analysis.compared
    provenance, survey = case.provenance, case.survey

    def in_cells(remarks: Iterable[Placed]) -> tuple[Placed, ...]:
        return tuple(replace(r, cell=survey.cell(r.file or "", r.line)) for r in remarks)

    found = tuple(
        replace(each, cell=survey.cell(each.file, each.line), related=in_cells(each.related))
        for each, _ in analysis.raised
    )
    comparisons = compared.exhibits.tables
    if analysis.pending:
        comparisons = [each.excused(_PENDING) for each in comparisons]
    tables = tuple(map(TableListing(provenance).table, comparisons))
    results = text_results(compared.exhibits)
    gaps = (
        *analysis.lost,
        *accounts.evidence_gaps(study, done, case, compared),
        *accounts.nothing_checked(case, found, tables),
        *accounts.paper_unconfirmed(case, tables, results),
    )
    package = Package(study)
    stopped = unbuilt_files.cut_short(package, done, provenance.trace)
    kept = listing.shipped_files(provenance, stopped)
    kept = unbuilt_files.never_started(package, done, provenance.trace) | kept
    interventions = (
        *kept.values(),
        *study.interventions,
        *done.interventions,
        *(replace(r, message=as_mounted(r.message)) for r in listing.interventions(provenance)),
        *analysis.dropped,
    )
    blind = {scoring: trial.result for scoring, trial in case.trials.items()}
    facts = checklist(package, done, provenance)
    papers = tuple(paper.file for paper in compared.exhibits.papers)
    runs = owned_runs(package, done, provenance.trace, facts.absent, SideCode(study, papers))
    changes = RowChanges(provenance, case.samples)
    audit = Audit(
        version=version("replaudit"),
        study=study.name,
        date=datetime.date.today().isoformat(),
        sandboxed=done.options.sandboxed,
        sandbox=done.sandbox,
        verdict="incomplete",
        interrupted=analysis.interrupted,
        runs=tuple(replace(run, failures=in_cells(run.failures)) for run in runs),
        scripts=tuple(script_outcomes(study, done, provenance.trace, analysis.lost)),
        findings=found,
        fits=listing.fits(provenance, changes),
        scores=tuple(listing.scores(provenance, blind)),
        loops=listing.loops(provenance.untraced.runs, listing.unlike_loops(provenance)),
        papers=papers,
        tables=tables,
        text_results=results,
        figures=figures(study, done, compared.exhibits),
        checklist=facts,
        gaps=in_cells(gaps),
        not_checked=in_cells(accounts.not_checked(provenance, compared, tables)),
        interventions=in_cells(interventions),
        not_rebuilt=tuple(kept),
        environments=used_versions.environments(done, provenance),
        machine=used_versions.machine(),
        graph=listing.graph(provenance, changes, cited(found, tables)),
    )
    return study_settings.with_reasons(audit, study.settings)


def cited(found: Iterable[Finding], tables: Iterable[Table]) -> Iterator[str]:
    """The steps of the graph that a finding or a table's number leads to."""
    yield from (node for finding in found for node in finding.path)
    cells = (cell for table in tables for row in table.rows for cell in row)
    yield from (match.node for cell in cells for match in cell.matches if match.node)
