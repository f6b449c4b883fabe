"""What the runs, the findings and the gaps add up to."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import PurePosixPath
from typing import Literal

from msgspec.structs import replace

from replaudit.provenance.events import End, Source
from replaudit.provenance.provenance import Provenance
from replaudit.provenance.trace import Trace
from replaudit.result import Audit, Finding, Remark, Run, Table, Verdict
from replaudit.sandbox.running.rerun import Rerun
from replaudit.study.folder import Study
from replaudit.study.inputs.text import MAX_SCRIPT_BYTES, read_lines
from replaudit.study.order.data_files import Traffic
from replaudit.study.order.dependencies import Web
from replaudit.study.source.script import Source as Code
from replaudit.study.source.script import is_document

_STANDING_LIMITS = (
    "Figures.",
    "Whatever was done to the data before they entered the folder, such as imputing or splitting.",
    "Whether a feature would be known at the time of a prediction, and whether the test rows are "
    "like those that the claim is about.",
)


def unrecorded(runs: Sequence[Run], trace: Trace) -> Iterator[Remark]:
    """A script that ended well while its recorder did not has not been checked."""
    ended = {p.run for p in trace.processes if any(isinstance(e, End) for e in p.events)}
    for number, run in enumerate(runs, 1):
        if run.status == "ok" and number not in ended:
            yield Remark(message="The trace of this script breaks off.", file=run.script)


def rewritten(scripts: Collection[str], done: Rerun) -> Iterator[Remark]:
    """The code that ran is then not the code that the audit read."""

    def substance(lines: Iterable[str]) -> list[str]:
        return [line.rstrip() for line in lines if line.strip()]

    for file in sorted(done.written.intersection(scripts, done.survey.sources)):
        now = done.files / file
        readable = now.is_file() and now.stat().st_size <= MAX_SCRIPT_BYTES
        same = readable and substance(read_lines(now)) == substance(done.survey.lines(file))
        if not (same or is_document(file)):
            message = (
                "This script was rewritten during the run, so the code that ran may not be the "
                "code that was shipped. Ship it as it is meant to run."
            )
            yield Remark(message=message, file=file)


def cut_short(study: Study, done: Rerun, trace: Trace) -> dict[str, str]:
    """The shipped files that a script ran out of time to rebuild, each with that script."""
    stopped = [run.script for run in done.runs if run.status == "timeout"]
    texts = done.survey.sources if stopped else {}
    web = Web({file: Code(study.languages[file], lines) for file, lines in texts.items()})
    read = {source.name for source in trace.all(Source) if source.kind == "file"} - done.written
    return {
        path: script
        for script in texts.keys() & stopped
        for path in sorted(read)
        if web.traffic(script).feeds(Traffic(reads={PurePosixPath(path).name.lower()}))
    }


def standing_limits(provenance: Provenance) -> Iterator[Remark]:
    if provenance.fits and not provenance.scorings:
        yield Remark(message="No score of a model's predictions was seen, so none was checked.")
    yield from (Remark(message=message) for message in _STANDING_LIMITS)


def inconclusive(tables: Sequence[Table]) -> Iterator[Remark]:
    for table in tables:
        if table.status == "inconclusive":
            message = f"{table.label} is inconclusive. {table.reason}"
            yield Remark(message=message, file=table.file, line=table.line, page=table.page)


def nothing_checked(tables: Sequence[Table]) -> tuple[Remark, ...]:
    """With no model seen and no table matched, a clean verdict would be about nothing."""
    if any(table.status in ("matched", "close") for table in tables):
        return ()
    return (Remark(message="The scripts ran, but no model fit or score was seen in them."),)


def about(topic: Literal["paper", "settings"], remarks: Iterable[Remark]) -> tuple[Remark, ...]:
    """Mark the remarks that a later analysis of the same run decides afresh."""
    return tuple(replace(remark, about=topic) for remark in remarks)


def renewed(audit: Audit) -> Audit:
    """With the verdict that its findings and gaps now call for."""
    whole = not audit.gaps and all(run.status == "ok" for run in audit.runs)
    return replace(audit, verdict=verdict(audit.findings, whole))


def verdict(findings: Sequence[Finding], whole: bool) -> Verdict:
    if any(finding.severity != "note" and not finding.accepted for finding in findings):
        return "faults"
    return "clean" if whole else "incomplete"
