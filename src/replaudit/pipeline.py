"""The pipeline: folder, study, rerun, trace, provenance, rules, report."""

import dataclasses
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

import msgspec

from replaudit import comparing, destination
from replaudit.attempts import best_attempt
from replaudit.report.html import render
from replaudit.result import Audit
from replaudit.sandbox.rerun import Options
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
        best = best_attempt(study, draft, options, named, progress)
        progress("Writing the report")
        (best.folder / "audit.json").write_bytes(msgspec.json.encode(best.audit))
        (best.folder / REPORT).write_text(render(best.audit), encoding="utf-8")
        destination.publish(best.folder, out)
    return best.audit


def _limited(options: Options, study: Study, fixed: Collection[str]) -> Options:
    asked, timeout, memory = study.settings, options.timeout, options.memory
    return dataclasses.replace(
        options,
        timeout=timeout if "timeout" in fixed else asked.timeout_within(timeout),
        memory=memory if "memory" in fixed else asked.memory_within(memory),
    )
