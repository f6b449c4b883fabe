"""The checklist, as `audit.json` holds it."""

import json

import msgspec

from replaudit.evidence.checklist.absent_files import absent_files
from replaudit.evidence.checklist.data_files import data_files
from replaudit.evidence.checklist.package import Package
from replaudit.evidence.checklist.readme_parts import readme
from replaudit.evidence.checklist.readme_text import read_readmes, readme_files
from replaudit.evidence.checklist.seeds import seeds
from replaudit.evidence.checklist.versions import versions
from replaudit.evidence.used_versions import environments
from replaudit.provenance.events import Source
from replaudit.provenance.provenance import Provenance
from replaudit.result.checklist import Checklist
from replaudit.sandbox.running.rerun import Rerun


def checklist(package: Package, done: Rerun, provenance: Provenance) -> Checklist:
    trace = provenance.trace
    files = readme_files(package)
    texts = read_readmes(package, files)
    read = {source.name for source in trace.all(Source) if source.kind == "file"}
    found = Checklist(
        readme=readme(files, texts),
        absent=absent_files(package, texts, read | done.written),
        data=data_files(package, done, trace),
        versions=versions(package, texts, environments(done, provenance)),
        seeds=seeds(package, done, trace),
    )
    # A file's name need not be UTF-8, as all of audit.json must.
    text = json.dumps(msgspec.to_builtins(found), ensure_ascii=False)
    return msgspec.json.decode(text.encode(errors="replace"), type=Checklist)
