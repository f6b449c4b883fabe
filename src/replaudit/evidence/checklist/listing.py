"""The checklist, as `audit.json` holds it."""

from replaudit.provenance.provenance import Provenance
from replaudit.result.checklist import Checklist
from replaudit.sandbox.running.rerun import Rerun
from replaudit.study.folder import Study


def checklist(study: Study, done: Rerun, provenance: Provenance) -> Checklist | None:
    return None
