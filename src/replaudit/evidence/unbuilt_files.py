"""The shipped files that the rerun read, because it never finished the code that makes them."""

from collections.abc import Collection, Iterator
from pathlib import PurePosixPath

from replaudit.evidence.checklist.package import Package, ending
from replaudit.provenance.events import Source
from replaudit.provenance.trace import Trace
from replaudit.result import Remark
from replaudit.sandbox.running.rerun import Rerun
from replaudit.study.order.dependencies import DataFiles, ScriptGraph

# These may hold fitted models and no rows, and then the trace does not show that they were read.
_OBJECTS = frozenset({"rds", "rda", "rdata", "qs", "pkl", "pickle", "joblib"})


def cut_short(package: Package, done: Rerun, trace: Trace) -> dict[str, str]:
    """The shipped files that a script ran out of time to rebuild, each with that script."""
    stopped = [run.script for run in done.runs if run.status == "timeout"]
    scripts = {file: package.study.sources[file] for file in package.study.code if stopped}
    graph = ScriptGraph(scripts)
    return {
        path: script
        for script in scripts.keys() & stopped
        for path in sorted(_traced(trace) - done.written)
        if graph.data_files(script).feeds(DataFiles(reads={PurePosixPath(path).name.lower()}))
    }


def never_started(package: Package, done: Rerun, trace: Trace) -> dict[str, Remark]:
    """The shipped files that only a script which was left out would make."""
    left = {each.path for each in package.study.not_run} - package.study.reasons.keys()
    writes = [use for use in package.uses if use.verb == "writes" and use.file in left]
    if not writes:
        return {}
    read = (_traced(trace) | set(_objects(package, package.study.reached))) - done.written
    said = (
        "was not rebuilt, as this script was not run, so the authors' copy was used. "
        "How that copy was made is not checked."
    )
    return {
        path: Remark(message=f"{path} {said}", file=use.file, line=use.line)
        for use in writes
        if "*" not in use.name
        for path in package.meant_by(use.path, use.file)
        if path in read
    }


def _traced(trace: Trace) -> set[str]:
    return {source.name for source in trace.all(Source) if source.kind == "file"}


def _objects(package: Package, scripts: Collection[str]) -> Iterator[str]:
    for use in package.uses:
        is_read = use.verb == "reads" and use.file in scripts and not use.guarded
        if is_read and ending(use.name) in _OBJECTS:
            yield from package.meant_by(use.path, use.file)
