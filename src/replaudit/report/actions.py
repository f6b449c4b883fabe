"""What the letter asks of the authors: all of it, with like things asked for once."""

from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

from msgspec.structs import replace

from replaudit.grouping import grouped
from replaudit.report import blind_reruns, failures, finding_links, paper_table, wording
from replaudit.result import Audit, Finding, Recheck
from replaudit.result.checklist import AbsentFile, Checklist, Topic
from replaudit.words.grammar import joined, shortened

_SPELT_OUT = 2
_TOPICS: dict[Topic, str] = {
    "availability": "where the data come from",
    "requirements": "what software is needed",
    "instructions": "how to run the code",
    "exhibits": "which code makes which table and figure",
    "run-time": "how long the code runs",
}


class Point(NamedTuple):
    """A fact about a place. Its first paragraph follows the place.

    Each of its `numbers` has a place in a table of the paper, its text there, and what is right.
    """

    place: str
    paragraphs: Sequence[str]
    numbers: Sequence[tuple[str, str, str]] = ()


class Action(NamedTuple):
    """What was seen, and the one `request` that it all calls for."""

    request: str
    points: Sequence[Point]


def required(audit: Audit) -> list[Action]:
    grave = [each for each in wording.unaccepted(audit) if each.severity != "note"]
    links = finding_links.links(grave, paper_table.exhibits(audit.tables))
    points = (
        point(each)._replace(numbers=_numbers(links.get(n))) for n, each in enumerate(grave, 1)
    )
    by_mend = grouped(zip(grave, points, strict=True), lambda pair: pair[0].mend)
    checklist = audit.checklist
    return [
        *(Action(mend, [each for _, each in alike]) for mend, alike in by_mend.items()),
        *_missing_files(audit),
        *_errors(audit),
        *(_readme() if checklist and checklist.readme is None else ()),
    ]


def suggested(audit: Audit) -> list[Action]:
    notes = [each for each in wording.unaccepted(audit) if each.severity == "note"]
    return [
        *(Action(mend, _some(alike)) for mend, alike in grouped(notes, attrgetter("mend")).items()),
        *_named_files(audit),
        *(_documentation(audit.checklist) if audit.checklist else ()),
    ]


def point(finding: Finding) -> Point:
    paragraphs = (
        finding.message,
        blind_reruns.evidence(finding),
        *(_recheck(finding.recheck) if finding.recheck else ()),
        wording.request_to_accept(finding),
    )
    return Point(wording.where(finding), list(filter(None, paragraphs)))


def _some(notes: Sequence[Finding]) -> list[Point]:
    shown, rest = notes[:_SPELT_OUT], notes[_SPELT_OUT:]
    places = joined(list(dict.fromkeys(map(wording.where, rest))))
    return [*map(point, shown), *([Point("", [f"The same goes for {places}."])] if rest else ())]


def _numbers(link: finding_links.Link | None) -> list[tuple[str, str, str]]:
    """All that differ, where the finding's message has no room for them."""
    numbers = link.numbers if link and link.numbers[_SPELT_OUT:] else ()
    return [
        (each.address, each.printed, "; ".join(filter(None, (each.value, each.match.note))))
        for each in numbers
    ]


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
    met = [each for each in failures.owned_by("authors", audit) if each.first.kind == "file"]
    if met:
        yield Action(
            f"Add {'these files' if met[1:] else 'this file'} to the package, or correct the "
            "name. If one cannot be shared, say in the README how to get it.",
            list(map(_failed, met)),
        )


def _named_files(audit: Audit) -> Iterator[Action]:
    """Until a rerun fails for want of a file, it may be made in a way that reading cannot show."""
    missed = {each.first.subject for each in failures.troubles(audit)}
    lacking = audit.checklist.lacking if audit.checklist else ()
    if points := [_lacking(each) for each in lacking if each.name not in missed]:
        yield Action("Check the files that are named, and that we did not find.", points)


def _lacking(file: AbsentFile) -> Point:
    places = (wording.place(each.file, each.line, each.page, each.cell) for each in file.named)
    return Point(file.name, [f"It is named at {shortened(places, 'other places')}."])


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
        missed = f"We did not find that it says {', nor '.join(unfound)}."
        yield Action("Complete the README.", [Point(checklist.readme.files[0], [missed])])
    used = [each for each in checklist.versions if each.used]
    if unstated := [each.package or each.language for each in used if not each.stated]:
        said = f"We found no version stated for {shortened(unstated, 'other packages')}."
        yield Action("State the versions of the software that you used.", [Point("", [said])])
