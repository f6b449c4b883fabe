"""Differences that other software than the authors' may have caused. They accuse nobody."""

import dataclasses
from collections.abc import Callable, Iterable, Sequence
from datetime import date
from functools import cache
from typing import NamedTuple

from msgspec.structs import replace

from replaudit.evidence.fault import Fault
from replaudit.languages.registry import LANGUAGES
from replaudit.result import Finding, Remark
from replaudit.result.checklist import Version
from replaudit.study.folder import Study
from replaudit.study.requirements.addresses import addresses
from replaudit.study.requirements.era import era, is_aged

_DOUBT = "The rerun's software may be the cause, as {}."
_MEND = (
    "Say in the README under which versions of the software these numbers come out, or update them."
)
_GAP = "A shipped output differs, and could not be checked with the authors' software, as {}."
_FAR_YEARS = 3


class _Reason(NamedTuple):
    """The software `is_far` if it is known to be other code, or years from the authors'."""

    clause: str
    is_far: bool = False


def allowed_for(
    raised: Iterable[tuple[Finding, Fault]], study: Study, versions: Callable[[], Sequence[Version]]
) -> tuple[list[tuple[Finding, Fault]], list[Remark]]:
    """The findings, and the gaps in place of those that became notes.

    A fault keeps `may_drift` only if the rerun's software may not be the authors'. The checklist's
    `versions` are asked for only if there is such a fault.
    """
    versions = cache(versions)

    @cache
    def reason_in(language: str | None) -> _Reason | None:
        own = (e for e in versions() if language not in LANGUAGES or e.language == language)
        return _other_software(study, [each for each in own if each.used])

    allowed, gaps = [], {}
    for finding, fault in raised:
        source = study.sources.get(finding.file)
        if not (fault.may_drift and (reason := reason_in(source.language if source else None))):
            allowed.append((finding, dataclasses.replace(fault, may_drift=False)))
            continue
        is_note = finding.severity == "note"
        if reason.is_far and not (is_note or fault.rests_on_paper):
            gaps[reason], is_note = Remark(message=_GAP.format(reason.clause)), True
        doubted = replace(
            finding,
            severity="note" if is_note else "warning",
            message=f"{finding.message} {_DOUBT.format(reason.clause)}",
            mend=_MEND,
        )
        allowed.append((doubted, fault))
    return allowed, list(gaps.values())


def _other_software(study: Study, used: Sequence[Version]) -> _Reason | None:
    addressed = addresses(study)
    for each in used:
        if address := addressed[each.language].get((each.package or "").lower()):
            return _Reason(f"the authors took {each.package} from {address.place}", is_far=True)
    if others := [each for each in used if each.agrees is False]:
        other = max(others, key=_is_years_apart)
        clause = f"it had {other.package or other.language} {other.used} in place of {other.stated}"
        return _Reason(clause, _is_years_apart(other))
    # A lower bound holds for every later version too.
    stated = [each for each in used if each.package] or used
    if all(each.agrees and (each.stated or "")[0].isdigit() for each in stated):
        return None
    written = era(study)
    return _Reason(f"the study dates from {written.year}") if written and is_aged(written) else None


def _is_years_apart(version: Version) -> bool:
    """Only of a language itself is it known when each version was in use."""
    days = {} if version.package else LANGUAGES[version.language].last_days
    stated, used = (
        days.get(".".join((each or "").split(".")[:2]), date.today())
        for each in (version.stated, version.used)
    )
    return used.year - stated.year >= _FAR_YEARS
