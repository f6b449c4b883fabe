"""Differences that other software than the authors' may have caused. They accuse nobody."""

import dataclasses
from collections.abc import Iterable

from msgspec.structs import replace

from replaudit.evidence.checklist.package import Package
from replaudit.evidence.checklist.readme_text import read_readmes, readme_files
from replaudit.evidence.checklist.versions import versions
from replaudit.evidence.fault import Fault
from replaudit.evidence.used_versions import environments
from replaudit.provenance.provenance import Provenance
from replaudit.result import Finding
from replaudit.sandbox.running.rerun import Rerun
from replaudit.study.folder import Study
from replaudit.study.requirements.era import era, is_aged

_DOUBT = "The rerun's software may be the cause, as {}."
_MEND = (
    "Say in the README under which versions of the software these numbers come out, or update them."
)


def allowed_for(
    raised: Iterable[tuple[Finding, Fault]], study: Study, done: Rerun, provenance: Provenance
) -> list[tuple[Finding, Fault]]:
    """A fault keeps `may_drift` only if the rerun's software may not be the authors'."""
    raised = list(raised)
    if not any(fault.may_drift for _, fault in raised):
        return raised
    if reason := _other_software(study, done, provenance):
        return [(_doubted(each, reason) if f.may_drift else each, f) for each, f in raised]
    return [(each, dataclasses.replace(fault, may_drift=False)) for each, fault in raised]


def _doubted(finding: Finding, reason: str) -> Finding:
    return replace(
        finding,
        severity="note" if finding.severity == "note" else "warning",
        message=f"{finding.message} {_DOUBT.format(reason)}",
        mend=_MEND,
    )


def _other_software(study: Study, done: Rerun, provenance: Provenance) -> str | None:
    package = Package(study)
    texts = read_readmes(package, readme_files(package))
    used = [each for each in versions(package, texts, environments(done, provenance)) if each.used]
    if other := next((each for each in used if each.agrees is False), None):
        return f"it had {other.package or other.language} {other.used} in place of {other.stated}"
    # A lower bound holds for every later version too.
    stated = [each for each in used if each.package] or used
    if all(each.agrees and (each.stated or "")[0].isdigit() for each in stated):
        return None
    written = era(study)
    return f"the study dates from {written.year}" if written and is_aged(written) else None
