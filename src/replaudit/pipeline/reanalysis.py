"""Analyse a saved audit again, without a rerun.

The saved values and the capsules are gone by now. So only what concerns the paper and the study's
acceptances is decided afresh, and all else that the audit found carries over.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple, get_args

from msgspec.structs import replace

from replaudit.exhibits import comparison
from replaudit.pipeline import audit_folder, saved_audit, saved_rerun, study_settings, verdict
from replaudit.pipeline.analysis import analyse
from replaudit.pipeline.saved_rerun import Record
from replaudit.privacy import key
from replaudit.privacy.withholding import withhold_again
from replaudit.refusal import Refusal
from replaudit.report import identity
from replaudit.report.exports import files
from replaudit.result import Audit, Finding, Remark, Severity
from replaudit.sandbox.options import Options
from replaudit.sandbox.running.unpacking import LANGUAGES
from replaudit.study.folder import Study
from replaudit.study.inputs import settings
from replaudit.study.inputs.digests import contents
from replaudit.study.inputs.opening import opened
from replaudit.study.inputs.settings import Settings

_NO_RETRY = Remark(
    message="Whether the paper's numbers come out under the package versions of the study's own "
    "time. This paper was compared after the rerun, so only a new audit can try that."
)


class Reanalysis(NamedTuple):
    """`obstacle` says why the audit was only redrawn from audit.json, if so."""

    audit: Audit
    obstacle: str | None


class _Obstacle(Exception):
    """Why the audit cannot be analysed again."""


def reanalyse(
    folder: Path,
    papers: Sequence[Path] = (),
    study: Path | None = None,
    options: Options | None = None,
    progress: Callable[[str], None] = lambda step: None,
    accept: bool = False,
) -> Reanalysis:
    """Rewrite the report and the exports. `study` is the study's place, if it has moved."""
    saved_audit.load(folder / saved_audit.FILE)
    with audit_folder.locked(folder) as draft, ExitStack() as stack:
        audit = earlier = saved_audit.load(folder)
        obstacle = None
        try:
            kept = _record(folder, earlier)
            kept = replace(kept, study=str(study.absolute())) if study else kept
            if not (study or Path(kept.study).exists()):
                raise _Obstacle(f"The study is no longer at {kept.study}. Name it with --study.")
            same = _opened(kept, stack, told=study is not None)
            if papers:
                named = comparison.named_papers(same, papers)
                kept = replace(kept, papers=saved_rerun.paper_names(named, same.root))
            kept = replace(kept, contents=_unchanged_contents(same, kept, earlier))
            audit = _with_reasons(earlier, same.settings)
            progress("Following the rows")
            steered = study_settings.overruled(same, kept.entries, kept.papers)
            audit = _analysed(earlier, steered, kept, folder, options or Options())
            saved_rerun.save(kept, draft, key.load(folder))
        except _Obstacle as error:
            obstacle = str(error)
            if papers:
                raise Refusal(f"The paper cannot be compared with this audit. {error}") from None
        audit = study_settings.accepting(audit, accept)
        progress("Writing the report")
        files.write(audit, draft)
        if audit != earlier:
            saved_audit.save(audit, draft)
        audit_folder.amend(draft, folder)
    return Reanalysis(audit, obstacle)


def _record(folder: Path, audit: Audit) -> Record:
    again = "Audit the study again for a new analysis."
    if not (folder / saved_rerun.FILE).is_file():
        raise _Obstacle(
            f"It has no {saved_rerun.FILE}, which earlier releases did not save. {again}"
        )
    if audit.version != version("replaudit"):
        raise _Obstacle(f"It was saved by replaudit {audit.version}. {again}")
    try:
        return saved_rerun.load(folder)
    except (OSError, ValueError) as error:
        raise _Obstacle(f"Its {saved_rerun.FILE} cannot be read: {error}. {again}") from None


def _opened(kept: Record, stack: ExitStack, told: bool) -> Study:
    try:
        return stack.enter_context(opened(Path(kept.study), kept.entries))
    except Refusal as refusal:
        # A slip in a new [[accept]] or in --study is the user's to mend.
        if told or str(refusal).startswith(settings.FILE):
            raise
        raise _Obstacle(f"The study has changed: {refusal}") from None


def _unchanged_contents(study: Study, kept: Record, audit: Audit) -> dict[str, str]:
    """Papers and acceptances may change, as the rerun does not depend on them."""
    now = contents(study.root)
    papers = {*kept.papers, *audit.papers, *study.settings.papers, *kept.settings.papers}
    used = {*study.code, *(node.label for node in audit.graph.nodes if node.kind == "source")}
    free = papers - used
    asked, before = (replace(each, accept=(), paper=()) for each in (study.settings, kept.settings))
    if asked == before:
        free.add(settings.FILE)
    names = (now.keys() | kept.contents.keys()) - free
    if changed := sorted(name for name in names if now.get(name) != kept.contents.get(name)):
        raise _Obstacle(f"The study has changed, first in {changed[0]}. Audit it again.")
    return now


def _analysed(earlier: Audit, study: Study, kept: Record, folder: Path, options: Options) -> Audit:
    if lost := kept.lost(folder):
        raise _Obstacle(f"Its {lost} is gone or changed. Restore it, or audit the study again.")
    papers = [study.root / name for name in kept.papers or study.settings.papers]
    for paper in papers or [study.root / name for name in earlier.papers]:
        if not paper.is_file():
            raise _Obstacle(f"The paper {paper} is gone. Name it with --paper.")
    fresh, case, _ = analyse(study, kept.rerun(folder, options), [p.resolve() for p in papers])
    fresh = withhold_again(fresh, case.survey, key.load(folder))
    if earlier.papers and (unopened := next(_newly_unopened(earlier, fresh), None)):
        raise _Obstacle(f"{unopened} Name an interpreter that opens it with --rscript or --python.")
    found = _carried(earlier.findings, fresh.findings, study)
    limits = _renewed(earlier.not_checked, fresh.not_checked)
    known = {finding.message for finding in earlier.findings}
    if any(f.rule in identity.PAPER_RULES and f.message not in known for f in found):
        limits = (_NO_RETRY, *(each for each in limits if each != _NO_RETRY))
    drawing = case.provenance.graph.drawing(node for each in found for node in each.path)
    audit = replace(
        earlier,
        findings=found,
        papers=fresh.papers,
        tables=fresh.tables,
        gaps=_renewed(earlier.gaps, fresh.gaps),
        not_checked=limits,
        graph=key.load(folder).applied(drawing),
    )
    return _with_reasons(audit, study.settings)


def _newly_unopened(earlier: Audit, fresh: Audit) -> Iterator[str]:
    """Without the study's own packages, a saved object that a table rested on may not open."""
    known = {remark.file for remark in earlier.not_checked}
    for remark in fresh.not_checked:
        if remark.file not in known and Path(remark.file or "").suffix.lower() in LANGUAGES:
            yield remark.message


def _carried(
    earlier: Sequence[Finding], fresh: Sequence[Finding], study: Study
) -> tuple[Finding, ...]:
    """The fresh findings with their earlier rechecks, and what only the rerun could find."""
    left = list(earlier)
    found = []
    messages = {finding.message for finding in earlier}
    for finding in sorted(fresh, key=lambda each: each.message not in messages):
        same = [each for each in left if _spot(each) == _spot(finding)]
        if twin := min(same, key=lambda each: each.message != finding.message, default=None):
            left.remove(twin)
        found.append(replace(finding, recheck=twin.recheck) if twin else finding)
    found += [finding for finding in left if not _rests_on_paper(finding, study)]
    gravity = get_args(Severity).index
    return tuple(sorted(found, key=lambda f: (gravity(f.severity), f.file, f.line or 0, f.rule)))


def _spot(finding: Finding) -> tuple[str, str, int | None]:
    return finding.rule, finding.file, finding.line


def _rests_on_paper(finding: Finding, study: Study) -> bool:
    quotes = any(remark.file not in study.code for remark in finding.related)
    return finding.rule in identity.PAPER_RULES or (finding.rule == "in-sample-score" and quotes)


def _renewed(earlier: Sequence[Remark], fresh: Sequence[Remark]) -> tuple[Remark, ...]:
    ours = [remark for remark in fresh if remark.about == "paper"]
    if ours == [remark for remark in earlier if remark.about == "paper"]:
        return tuple(earlier)
    return (*ours, *(remark for remark in earlier if remark.about != "paper"))


def _with_reasons(audit: Audit, asked: Settings) -> Audit:
    found = tuple(
        replace(each, reason_given=asked.accepted(each), accepted=None) for each in audit.findings
    )
    limits = (remark for remark in audit.not_checked if remark.about != "settings")
    unmatched = verdict.about("settings", asked.unmatched(found))
    return verdict.renewed(replace(audit, findings=found, not_checked=(*unmatched, *limits)))
