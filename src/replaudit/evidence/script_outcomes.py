"""How each of the study's scripts fared, also those that another script started."""

from collections import Counter
from collections.abc import Iterable, Iterator

from replaudit.grouping import grouped
from replaudit.provenance.events import (
    Enter,
    Event,
    Failure,
    Fit,
    Leave,
    Place,
    Print,
    Skip,
    Source,
    Write,
)
from replaudit.provenance.trace import Trace
from replaudit.result import Remark, RunStatus, ScriptOutcome
from replaudit.sandbox.running.rerun import Rerun
from replaudit.study.folder import Study
from replaudit.study.order import references
from replaudit.study.source.survey import Survey

_WORK: tuple[type[Event], ...] = (Source, Fit, Print, Write, Failure)


def script_outcomes(
    study: Study, done: Rerun, trace: Trace, gaps: Iterable[Remark]
) -> Iterator[ScriptOutcome]:
    """A file that only serves others, as a module does, is no script. One that ran twice counts
    once, and one that was never started only if that is among the `gaps`."""
    own = {run.script for run in done.runs if run.status != "skipped"}
    others = {
        file for file in study.code if file not in own and not study.sources[file].scan.only_defines
    }
    entered = {event.file: event for event in trace.all(Enter) if event.file in others}
    modules = _modules(entered, study, done.survey, trace)
    others, entered = others - modules, {f: e for f, e in entered.items() if f not in modules}
    for run in done.runs:
        if run.script not in entered:
            went_on = run.status == "failed" and _went_on(run.script, trace)
            yield ScriptOutcome(script=run.script, status=run.status, went_on=went_on)
    others -= {run.script for run in done.runs}
    failed = set(_failed(done.survey, trace))
    last = {trace.runs[event.id]: event for event in entered.values()}
    ends = grouped(trace.all(Leave), lambda event: event.file)
    for file, event in entered.items():
        run = done.runs[trace.runs[event.id] - 1]
        status: RunStatus = "failed" if file in failed else "ok"
        if run.status in ("timeout", "interrupted") and event is last[trace.runs[event.id]]:
            is_over = any(each.id > event.id for each in ends.get(file, []))
            status = status if is_over else run.status
        costs = ends.get(file, [])
        yield ScriptOutcome(
            script=file,
            status=status,
            started_by=run.script,
            seconds=round(sum(each.seconds for each in costs), 2) if costs else None,
            peak_memory=max((int(each.peak_memory or 0) for each in costs), default=0) or None,
            went_on=status == "failed" and _went_on(file, trace),
        )
    for file in sorted(others.intersection(gap.file for gap in gaps) - entered.keys()):
        yield ScriptOutcome(script=file, status="skipped")


def _modules(entered: Iterable[str], study: Study, survey: Survey, trace: Trace) -> set[str]:
    """Those that have functions or are imported, and were seen to do no work of their own."""
    inside = {
        file: {
            line
            for each in survey.statements(file)
            if each.function
            for line in range(each.line, each.end_line + 1)
        }
        for file in entered
    }
    imported = {each for file in study.code for each in references.imported(file, study.sources)}
    # A module that lacks a package has done no work by failing.
    libraries = {file for file, lines in inside.items() if lines and file in imported}
    places = {
        place
        for kind in _WORK
        for event in trace.all(kind)
        for place in event.site
        if place.file in inside and not (kind is Failure and place.file in libraries)
    }
    working = {place.file for place in places if place.line not in inside[place.file]}
    return {file for file, lines in inside.items() if lines or file in imported} - working


def _failed(survey: Survey, trace: Trace) -> Iterator[str]:
    """A set-up file that several scripts source fails by itself, if they went on after it."""
    uses = Counter(event.file for event in trace.all(Enter))
    for event in trace.all(Failure):
        in_set_up = uses[event.file] > 1 and not any(
            each.function and each.line <= event.line <= each.end_line
            for each in survey.statements(event.file)
        )
        alone = in_set_up and event.callers and _went_past(event.callers[0], event, trace)
        yield from [event.file] if alone else (place.file for place in event.site)


def _went_on(file: str, trace: Trace) -> bool:
    for failure in trace.all(Failure):
        if places := [place for place in failure.site if place.file == file]:
            return _went_past(places[-1], failure, trace)
    return False


def _went_past(call: Place, failure: Failure, trace: Trace) -> bool:
    later = (e for process in trace.processes for e in process.events if e.id > failure.id)
    places = (place for each in later if not isinstance(each, Skip) for place in each.site)
    return any(place.file == call.file and place.line > call.line for place in places)
