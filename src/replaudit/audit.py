"""The pipeline: folder, study, rerun, trace, provenance, rules, report."""

import dataclasses
import datetime
from collections.abc import Callable, Collection, Sequence
from importlib.metadata import version
from pathlib import Path

import msgspec

from replaudit import comparing, destination, verdict
from replaudit.matching.ledger import Ledger
from replaudit.provenance import ledger
from replaudit.provenance.gaps import gaps, limits
from replaudit.provenance.provenance import Provenance
from replaudit.report.html import render
from replaudit.result import Audit
from replaudit.rules.case import Case
from replaudit.rules.registry import findings
from replaudit.sandbox.rerun import Options, Rerun, rerun
from replaudit.study.folder import Study
from replaudit.study.opening import opened

REPORT = "report.html"


def run_audit(
    folder: Path,
    out: Path,
    options: Options | None = None,
    entries: Sequence[str] = (),
    progress: Callable[[str], None] = lambda step: None,
    papers: Sequence[Path] = (),
    fixed: Collection[str] = (),
) -> Audit:
    """Audit `folder` and fill `out`. Raises `Refusal` if the audit cannot start.

    `fixed` names the limits that the user set. The study's settings may lower the others.
    """
    with opened(folder, entries) as study, destination.drafting(out, study.root) as draft:
        options = _limited(options or Options(), study, fixed)
        papers = papers or [study.root / paper for paper in study.settings.papers]
        named = comparing.named_papers(study, papers)
        done = rerun(study, draft, options, progress)
        progress("Following the rows")
        audit = _analyse(study, done, named)
        progress("Writing the report")
        (draft / "audit.json").write_bytes(msgspec.json.encode(audit))
        (draft / REPORT).write_text(render(audit), encoding="utf-8")
    return audit


def _limited(options: Options, study: Study, fixed: Collection[str]) -> Options:
    asked, timeout, memory = study.settings, options.timeout, options.memory
    return dataclasses.replace(
        options,
        timeout=timeout if "timeout" in fixed else asked.timeout_within(timeout),
        memory=memory if "memory" in fixed else asked.memory_within(memory),
    )


def _analyse(study: Study, done: Rerun, papers: Sequence[Path]) -> Audit:
    provenance = Provenance.read(done.trace)
    runs = done.runs
    compared = comparing.compare(study, done, provenance, papers)
    lost = (*gaps(provenance), *verdict.unrecorded(runs, provenance.trace))
    whole = not lost and all(run.status == "ok" for run in runs)
    found = findings(Case(provenance, done.survey, whole, compared.exhibits))
    tables = tuple(map(Ledger(provenance).table, compared.exhibits.tables))
    lost += compared.gaps
    if whole and not (provenance.fits or provenance.scorings or found):
        lost += verdict.nothing_checked(tables)
    return Audit(
        version=version("replaudit"),
        study=study.name,
        date=datetime.date.today().isoformat(),
        sandboxed=done.options.sandboxed,
        verdict=verdict.verdict(found, whole and not lost),
        runs=runs,
        findings=found,
        fits=ledger.fits(provenance),
        scores=tuple(ledger.scores(provenance)),
        papers=tuple(paper.file for paper in compared.exhibits.papers),
        tables=tables,
        gaps=lost,
        not_checked=(
            *verdict.inconclusive(tables),
            *compared.not_checked,
            *limits(provenance),
            *verdict.standing_limits(provenance),
        ),
        interventions=ledger.interventions(provenance),
        environments=ledger.environments(provenance),
        graph=provenance.graph.drawing(node for finding in found for node in finding.path),
    )
