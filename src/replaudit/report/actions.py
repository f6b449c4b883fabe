"""What the letter asks of the authors: all of it, with like things asked for once."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from replaudit.grouping import grouped
from replaudit.report import blind_reruns, failures, wording
from replaudit.result import Audit, Finding, Recheck
from replaudit.result.checklist import AbsentFile, Checklist, Topic
from replaudit.words.grammar import joined, shortened

_NOTES_SPELT_OUT = 2
_TOPICS: dict[Topic, str] = {
    "availability": "where the data come from",
    "requirements": "the software that is needed",
    "instructions": "how to run the code",
    "exhibits": "which code makes which table and figure",
    "run-time": "how long the code runs",
}


class Point(NamedTuple):
    """A fact about a place. Its first paragraph follows the place."""

    place: str
    paragraphs: Sequence[str]


class Action(NamedTuple):
    """What was seen, and the one `request` that it all calls for."""

    request: str
    points: Sequence[Point]


def required(audit: Audit) -> list[Action]:
    grave = [each for each in wording.unaccepted(audit) if each.severity != "note"]
    checklist = audit.checklist
    return [
        *(Action(mend, list(map(point, alike))) for mend, alike in _by_mend(grave).items()),
        *_missing_files(audit),
        *_errors(audit),
        *(_readme() if checklist and checklist.readme is None else ()),
    ]


def suggested(audit: Audit) -> list[Action]:
    notes = [each for each in wording.unaccepted(audit) if each.severity == "note"]
    return [
        *(Action(mend, _some(alike)) for mend, alike in _by_mend(notes).items()),
        *(_documentation(audit.checklist) if audit.checklist else ()),
    ]


def point(finding: Finding) -> Point:
    paragraphs = (
        finding.message,
        blind_reruns.evidence(finding),
        *(_recheck(finding.recheck) if finding.recheck else ()),
        *_in_paper(finding),
        wording.request_to_accept(finding),
    )
    return Point(wording.where(finding), list(filter(None, paragraphs)))


def _by_mend(findings: Sequence[Finding]) -> dict[str, list[Finding]]:
    return grouped(findings, lambda finding: finding.mend)


def _some(notes: Sequence[Finding]) -> list[Point]:
    shown, rest = notes[:_NOTES_SPELT_OUT], notes[_NOTES_SPELT_OUT:]
    places = joined(list(dict.fromkeys(map(wording.where, rest))))
    return [*map(point, shown), *([Point("", [f"The same goes for {places}."])] if rest else ())]


def _in_paper(finding: Finding) -> Iterator[str]:
    """The further numbers of a table that its message has no room for."""
    further = (each.message for each in finding.related if each.file == finding.file)
    if finding.table and (rest := [each for each in further if each not in finding.message]):
        yield " ".join(rest)


def _recheck(recheck: Recheck) -> Iterator[str]:
    estimates = wording.estimates(recheck)
    if not estimates:
        yield f"Recheck: {wording.correction(recheck)}"
        return
    for each in estimates:
        title = f"Recheck of {each.name}" if each.name else "Recheck"
        yield f"{title}: {wording.correction(replace(recheck, estimates=(each,)))}"
    if recheck.method:
        yield f"Method: {recheck.method}"
    if recheck.ranking:
        yield recheck.ranking


def _missing_files(audit: Audit) -> Iterator[Action]:
    """Those that the rerun missed, and those that only the code or the README names."""
    met = [each for each in failures.owned_by("authors", audit) if each.first.kind == "file"]
    lacking = audit.checklist.lacking if audit.checklist else ()
    known = {each.name for each in lacking}
    failed = {each.first.subject: each for each in met}
    points = [_lacking(each, failed.get(each.name)) for each in lacking]
    points += [_failed(each) for each in met if each.first.subject not in known]
    if points:
        yield Action(
            f"Add {'these files' if points[1:] else 'this file'} to the package, or correct the "
            "name. If one cannot be shared, say in the README how to get it.",
            points,
        )


def _lacking(file: AbsentFile, trouble: failures.Trouble | None) -> Point:
    places = (wording.place(each.file, each.line, each.page, each.cell) for each in file.named)
    said = f"is named at {shortened(places, 'other places')}, and is not in the package."
    if trouble:
        said += f" Our rerun failed for want of it at {trouble.places[0]}. {trouble.aftermath}"
    return Point(file.name, [said.strip()])


def _failed(trouble: failures.Trouble) -> Point:
    return Point(trouble.places[0], [trouble.remark().message])


def _errors(audit: Audit) -> Iterator[Action]:
    errors = [each for each in failures.owned_by("authors", audit) if each.first.kind != "file"]
    if errors:
        yield Action(
            "Make the code run without error from a fresh copy of the package. If it needs other "
            "versions of the software than those below, name them in the README.",
            list(map(_failed, errors)),
        )


def _readme() -> Iterator[Action]:
    request = f"Add a README that says {joined(list(_TOPICS.values()))}."
    yield Action(request, [Point("", ["We found none in the package."])])


def _documentation(checklist: Checklist) -> Iterator[Action]:
    if not checklist.readme:
        return
    if unfound := [_TOPICS[part.topic] for part in checklist.readme.parts if not part.found]:
        missed = f"In it we did not find {joined(unfound)}."
        yield Action("Complete the README.", [Point(checklist.readme.files[0], [missed])])
    used = [each for each in checklist.versions if each.used]
    if unstated := [each.package or each.language for each in used if not each.stated]:
        said = f"We found no version stated for {shortened(unstated, 'other packages')}."
        yield Action("State the versions of the software that you used.", [Point("", [said])])
