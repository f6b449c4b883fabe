"""Why the absence of a finding from the new audit may not mean that it was mended."""

from collections.abc import Iterator, Sequence

from replaudit.languages.registry import LANGUAGES
from replaudit.report import identity, wording
from replaudit.report.diff import pairing
from replaudit.result import Audit, Finding, Remark, Table
from replaudit.study.source.script import LAUNCHERS


def reason(finding: Finding, old: Audit, new: Audit) -> str | None:
    if not wording.ran(new):
        return "No script was run."
    if table := identity.table_of(finding, old):
        now = pairing.tables(old, new).get(old.tables.index(table))
        return _of_table(table, None if now is None else new.tables[now])
    places = {finding.file, *(remark.file for remark in finding.related if remark.file)}
    reasons = (
        *_of_paper(finding, places, old, new),
        *_of_runs(finding, places, old, new),
        *_of_trace(finding, places, old, new),
        *_of_scores(finding, old, new),
    )
    return next(iter(reasons), None)


def is_reproduced(table: Table) -> bool:
    return wording.table_kind(table) in ("matched", "close")


def _of_table(before: Table, now: Table | None) -> str | None:
    if now is None:
        return f"{before.label} is not among the tables that were compared."
    return None if is_reproduced(now) else f"{now.label}: {wording.table_status(now)}."


def _of_paper(finding: Finding, places: set[str], old: Audit, new: Audit) -> Iterator[str]:
    if finding.rests_on_paper or places & set(old.papers):
        if not new.papers:
            yield "No paper was compared."
        elif (missing := places & set(old.papers) - set(new.papers)) and (
            len(new.papers) < len(old.papers)
        ):
            yield f"{min(missing)} was not compared."
        yield from (wording.placed(gap) for gap in new.gaps if gap.about == "paper")
        yield from (
            wording.placed(each) for each in _added(old.not_checked, new.not_checked) if each.unread
        )


def _of_runs(finding: Finding, places: set[str], old: Audit, new: Audit) -> Iterator[str]:
    """Another script is beside the point only if it is in another language, or stops as before."""
    finished = {run.script for run in new.runs if run.status == "ok"}
    before = {(run.script, run.status, run.cause) for run in old.runs}
    for run in (run for run in new.runs if run.status != "ok"):
        foreign = run.status == "skipped" and run.language not in (*LANGUAGES, *LAUNCHERS)
        as_before = (run.script, run.status, run.cause) in before and finding.file in finished
        if run.script in places or finding.needs_whole_run or not (foreign or as_before):
            yield f"{run.script} {wording.OUTCOMES[run.status]}."


def _of_trace(finding: Finding, places: set[str], old: Audit, new: Audit) -> Iterator[str]:
    renamed = finding.file not in pairing.files(new)
    added = _added(old.gaps, new.gaps)
    for gap in (gap for gap in new.gaps if gap.about != "paper" or not new.fits):
        if renamed or gap in added or gap.file in (None, *places):
            yield wording.placed(gap)
    for limit in _added(old.not_checked, new.not_checked):
        if limit.file in places or (renamed and limit.line):
            yield wording.placed(limit)


def _of_scores(finding: Finding, old: Audit, new: Audit) -> Iterator[str]:
    """A script can end well and yet skip its work, as when it finds its output already there."""
    still_there = finding.file in pairing.files(new)
    for noun, before, now in (("score", old.scores, new.scores), ("fit", old.fits, new.fits)):
        here = any(each.file == finding.file for each in now)
        elsewhere = {each.file for each in now} - {each.file for each in before}
        had = any(each.file == finding.file for each in before)
        if had and not here and not elsewhere and (still_there or not now):
            yield f"No {noun} was seen in {finding.file}."
    if finding.by_experiment:
        near = [score for score in new.scores if score.file == finding.file or not still_there]
        tested = {s.node for s in near if s.blind and s.blind.outcome != "undecided"}
        if not tested or any(s.blind and s.node not in tested for s in near):
            yield f"Not every held-out score of {finding.file} was tested by a blind rerun."
    for score in new.scores:
        if score.rows_in_fit is None and (score.file == finding.file or not still_there):
            untraced = any(s.file == score.file and s.rows_in_fit is None for s in old.scores)
            if not untraced:
                yield f"The score at {score.file}:{score.line} could not be tied to a fit's rows."


def _added(before: Sequence[Remark], now: Sequence[Remark]) -> list[Remark]:
    def gist(remark: Remark) -> tuple[str | None, str]:
        return remark.file, identity.without_numbers(remark.message)

    known = list(map(gist, before))
    added = []
    for remark in now:
        if gist(remark) in known:
            known.remove(gist(remark))
        else:
            added.append(remark)
    return added
