"""The checklist of a package that is written out and not run."""

from traces import TraceBuilder

from replaudit.evidence.checklist.listing import checklist
from replaudit.evidence.checklist.package import Package
from replaudit.sandbox.running.rerun import Rerun
from replaudit.study.folder import open_study
from replaudit.study.source.survey import Survey


def checklist_of(folder, files, trace=None, runs=(), **rerun):
    for name, content in files.items():
        path = folder / "study" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    done = Rerun(tuple(runs), folder / "trace", Survey(), folder / "written", **rerun)
    package = Package(open_study(folder / "study"))
    return checklist(package, done, (trace or TraceBuilder()).provenance)


def places(mentions):
    return [f"{each.file}:{each.line}" for each in mentions]
