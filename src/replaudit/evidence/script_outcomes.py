"""How each of the study's scripts fared, also those that another script started."""

from collections.abc import Iterable, Iterator

from replaudit.provenance.events import Enter, Failure
from replaudit.provenance.trace import Trace
from replaudit.result import Remark, RunStatus, ScriptOutcome
from replaudit.sandbox.running.rerun import Rerun
from replaudit.study.folder import Study


def script_outcomes(
    study: Study, done: Rerun, trace: Trace, gaps: Iterable[Remark]
) -> Iterator[ScriptOutcome]:
    """A file that only defines functions is no script. One that ran twice counts once, and
    one that was never started only if that is among the `gaps`."""
    yield from (ScriptOutcome(script=run.script, status=run.status) for run in done.runs)
    own = {run.script for run in done.runs}
    others = {
        file for file in study.code if file not in own and not study.sources[file].scan.only_defines
    }
    entered = {event.file: event for event in trace.all(Enter) if event.file in others}
    failed = {place.file for event in trace.all(Failure) for place in event.site}
    last = {trace.runs[event.id]: event for event in entered.values()}
    for file, event in entered.items():
        run = done.runs[trace.runs[event.id] - 1]
        status: RunStatus = "failed" if file in failed else "ok"
        if run.status in ("timeout", "interrupted") and event is last[trace.runs[event.id]]:
            status = run.status
        yield ScriptOutcome(script=file, status=status, started_by=run.script)
    for file in sorted(others.intersection(gap.file for gap in gaps) - entered.keys()):
        yield ScriptOutcome(script=file, status="skipped")
