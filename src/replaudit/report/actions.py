"""What the letter asks of the authors: all of it, with like things asked for once."""

import re
from collections.abc import Iterator, Sequence
from operator import attrgetter
from pathlib import PurePosixPath
from typing import NamedTuple

from msgspec.structs import replace

from replaudit.grouping import grouped
from replaudit.report import blind_reruns, failures, finding_links, paper_table, wording
from replaudit.result import Audit, Failure, Finding, Recheck
from replaudit.result.checklist import AbsentFile, Checklist, Topic
from replaudit.result.runs import Excuse
from replaudit.words.grammar import joined, shortened

_SPELT_OUT = 2
_MOST_FOLDERS = 10
# A recorder begins with the path that the study asked for.
_RELATIVE_PATH = re.compile(
    r'"?(?![/\\~])([^":]+)(?:" was mapped to the study\'s| is not on this machine, so)'
    r" (.+?)(?: was used)?\."
)
_OWN_PATH = re.compile(r'"?(?:[A-Za-z]:[/\\]|~/|/(?:home|Users|Volumes)/)')
TOPICS: dict[Topic, str] = {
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
    twins, checklist = grouped(_twins(audit), attrgetter("mend")), audit.checklist
    return [
        *(
            Action(mend, [*(each for _, each in alike), *_some(twins.get(mend, ()))])
            for mend, alike in by_mend.items()
        ),
        *_missing_files(audit),
        *_errors(audit),
        *(_readme() if checklist and checklist.readme is None else ()),
    ]


def suggested(audit: Audit) -> list[Action]:
    twins = _twins(audit)
    notes = [f for f in wording.unaccepted(audit) if f.severity == "note" and f not in twins]
    return [
        *(Action(mend, _some(alike)) for mend, alike in grouped(notes, attrgetter("mend")).items()),
        *_excused(audit),
        *_unexplained_files(audit),
        *_named_files(audit),
        *_own_paths(audit),
        *_moved_files(audit),
        *(_documentation(audit.checklist) if audit.checklist else ()),
    ]


def _twins(audit: Audit) -> list[Finding]:
    """The notes of differences that a required action mends anyway, as of one table saved twice."""
    differences = [each for each in wording.unaccepted(audit) if each.difference]
    asked = {each.mend for each in differences if each.severity != "note"}
    return [each for each in differences if each.severity == "note" and each.mend in asked]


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


def _failures(audit: Audit, excuse: Excuse | None) -> list[failures.Trouble]:
    return [each for each in failures.owned_by("authors", audit) if each.first.excuse == excuse]


def _missing_files(audit: Audit) -> Iterator[Action]:
    if met := [each for each in _failures(audit, None) if each.first.kind == "file"]:
        request = (
            "Add these files to the package, or correct the code that reads or writes them. If one"
            if met[1:]
            else "Add this file to the package, or correct the code that reads or writes it. If it"
        )
        yield Action(
            f"{request} cannot be shared, say in the README how to get it.",
            [Point(shortened(each.places, "other places"), [each.cause]) for each in met],
        )


def _excused(audit: Audit) -> Iterator[Action]:
    if doubtful := _failures(audit, "versions"):
        yield Action(
            "See whether these errors arise for you too. If they do not, name your versions of the "
            "software in the README.",
            [Point(shortened(each.places, "other places"), [each.cause]) for each in doubtful],
        )
    aside = (failure for each in _failures(audit, "aside") for failure in each.alike)
    if by_script := grouped(aside, lambda failure: failure.file or ""):
        yield Action(
            "The paper does not seem to need this code, which fails. Remove it, mend it, or say in "
            "the README that it is not part of the replication.",
            [Point(script, [_in_short(own)]) for script, own in by_script.items()],
        )


def _in_short(own: Sequence[Failure]) -> str:
    files = shortened((each.subject for each in own if each.subject), "other files")
    lines = [*map(str, sorted({each.line for each in own if each.line and not each.subject}))]
    sentences = (
        files and f"It reads {files}, which we did not find.",
        lines and f"It fails at line{'s' * bool(lines[1:])} {shortened(lines, 'others')}.",
    )
    return " ".join(each for each in sentences if isinstance(each, str) and each) or "It fails."


def _unexplained_files(audit: Audit) -> Iterator[Action]:
    """The rerun missed them, and only a name or a vague sentence suggests why they are absent."""
    checklist = audit.checklist or Checklist()
    readmes = checklist.readme.files if checklist.readme else ()
    vague = {
        each.name
        for each in checklist.absent
        if each.status == "unsure"
        or (each.status == "restricted" and each.explained and each.explained.file not in readmes)
    }
    missed = (name for each in failures.owned_by("auditor", audit) for name in each.subjects)
    if names := [name for name in dict.fromkeys(missed) if name in vague]:
        said = f"The code reads {joined(names)}, which the package does not hold."
        request = (
            "Make sure that the README says how to get these data, or why they are not shared."
        )
        yield Action(request, [Point("", [said])])


def _named_files(audit: Audit) -> Iterator[Action]:
    """Until a rerun fails for want of a file, it may be made in a way that reading cannot show."""
    missed = {each.first.subject for each in failures.troubles(audit)}
    lacking = audit.checklist.lacking if audit.checklist else ()
    unmet = (each for each in lacking if each.name not in missed)
    if by_file := grouped(unmet, lambda each: each.named[0].file if each.named else ""):
        yield Action(
            "Add the files that are named and that we did not find, or say in the README how to "
            "get them.",
            [Point(file, [_lacking(own)]) for file, own in by_file.items()],
        )


def _lacking(files: Sequence[AbsentFile]) -> str:
    lines = (each.named[0].line if each.named else None for each in files)
    names = (f"{f.name} (line {n})" if n else f.name for f, n in zip(files, lines, strict=True))
    return f"It names {joined([*names])}."


def _own_paths(audit: Audit) -> Iterator[Action]:
    mapped = (each for each in audit.interventions if each.file and _OWN_PATH.match(each.message))
    if places := shortened(map(wording.where, mapped), "other places"):
        said = f"The code names folders of your own computer at {places}."
        yield Action("Use paths that are relative to the package.", [Point("", [said])])


def _moved_files(audit: Audit) -> Iterator[Action]:
    """No working folder would lead to a file whose own folder has another name."""
    moved: dict[str, Point] = {}
    for each in audit.interventions:
        if each.file and (found := _RELATIVE_PATH.fullmatch(each.message)):
            asked, held = (PurePosixPath(p.replace("\\", "/").lower()) for p in found.groups())
            folders = {asked.parent.name, held.parent.name}
            if asked.name == held.name and len(folders - {"", ".."}) == 2:
                said = f"It reads {found[1]}, and we found that file at {found[2]}."
                moved.setdefault(str(asked.parent), Point(wording.where(each), [said]))
    if moved:
        request = "Correct the paths to these folders, which seem to have moved."
        yield Action(request, [*moved.values()][:_MOST_FOLDERS])


def _failed(trouble: failures.Trouble) -> Point:
    return Point(trouble.places[0], [trouble.remark().message])


def _errors(audit: Audit) -> Iterator[Action]:
    errors = [each for each in _failures(audit, None) if each.first.kind != "file"]
    if errors:
        yield Action(
            "Make the code run without error from a fresh copy of the package. If it needs other "
            "versions of the software than those below, name them in the README.",
            list(map(_failed, errors)),
        )


def _readme() -> Iterator[Action]:
    request = f"Add a README that says {joined(list(TOPICS.values()))}."
    yield Action(request, [Point("", ["We found none in the package."])])


def _documentation(checklist: Checklist) -> Iterator[Action]:
    if not checklist.readme:
        return
    absent = (part for part in checklist.readme.parts if not (part.found or part.perhaps))
    if unfound := [TOPICS[part.topic] for part in absent]:
        missed = f"We did not find that it says {', nor '.join(unfound)}."
        yield Action("Complete the README.", [Point(checklist.readme.files[0], [missed])])
    used = [each for each in checklist.versions if each.used]
    if unstated := [each.package or each.language for each in used if not each.stated]:
        said = f"We found no version stated for {shortened(unstated, 'other packages')}."
        yield Action("State the versions of the software that you used.", [Point("", [said])])
