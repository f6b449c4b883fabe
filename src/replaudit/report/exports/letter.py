"""`letter.md`: a draft of the replicator's letter to the authors."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from msgspec.structs import replace

from replaudit.report import actions, blind_reruns, failures, unchecked, wording
from replaudit.report.actions import Action, Point
from replaudit.report.exports import aea_class
from replaudit.report.exports.markdown import bullets, document, item, section, table, text
from replaudit.report.folding import folded
from replaudit.report.standings import Standing, standings
from replaudit.result import Audit, Environment, Finding, Remark
from replaudit.words.grammar import counted, joined, size

_LONGEST_SCRIPTS = 10
_FOLDED_FROM = 5
_MOST_NUMBERS = 20
_TO_THE_AUDITOR = re.compile(r"(?<=\.) (?:Compare|Check|Name) [^.]*(?:by hand| --\w)[^.]*\.$")
_IN_SANDBOX = re.compile(r"(?<=['\"`\u2018 ])/study/")


def render(audit: Audit) -> str:
    required, suggested = actions.required(audit), actions.suggested(audit)
    return document([
        f"# Replication report: {text(audit.study)}",
        "Dear authors,",
        f"We examined your replication package on {text(audit.date)} with replaudit "
        f"{text(audit.version)}. {text(_summary(audit))}",
        f"{_requests(len(required), len(suggested))} This letter describes what the code and the "
        "files did in our audit. If we have misread something, please tell us.",
        section("Required actions", _numbered(required) or "None, in what was checked."),
        section("Suggested actions", _numbered(suggested)),
        section(
            "Findings that the package accepts",
            *(item("-", _accepted(each)) for each in wording.accepted(audit)),
        ),
        section("Exhibits of the paper", _exhibits(audit)),
        section(blind_reruns.TITLE, *_blind_reruns(audit)),
        section("Computing requirements", *_requirements(audit)),
        section("What we changed to run the code", _remarks(audit.interventions)),
        section("What was not checked", _remarks(unchecked.remarks(audit))),
        section("Classification", *_classification(audit)),
        "Sincerely,",
        "(A draft, until the replicator has checked it, and signed and dated it here)",
    ])  # fmt: skip


def _summary(audit: Audit) -> str:
    troubles = failures.troubles(audit)
    owners = {each.first.owner for each in troubles}
    alone = sum(len(each.alike) for each in troubles) == 1
    held = "do not hold this failure" if alone else "hold none of these failures"
    ours = "auditor" in owners and owners <= {"auditor", "earlier"}
    sentences = (
        wording.scripts(audit),
        f"We {held} against the package." * ours,
        f"We took the paper from {joined(audit.papers)}." * bool(audit.papers),
        wording.tables(audit.tables),
        f"Our rerun used your copy of {counted(len(audit.not_rebuilt), 'file')} that it did not "
        "rebuild, so a result that rests on such a file is checked only from there on."
        * bool(audit.not_rebuilt),
        "Our check is not complete, and we say below what is missing."
        * (audit.verdict == "incomplete" or bool(wording.shortfall(audit))),
    )
    return " ".join(filter(None, sentences))


def _requests(required: int, suggested: int) -> str:
    asked = f"We ask for {counted(required, 'change')}" if required else "We ask for no change"
    return f"**{asked}{f', and suggest {suggested:,}' if suggested else ''}.**"


def _numbered(every: Iterable[Action]) -> str:
    return "\n\n".join(
        item(f"{number}.", [f"**{text(each.request)}**", *map(_point, each.points)])
        for number, each in enumerate(every, 1)
    )


def _point(point: Point) -> str:
    shown, rest = point.numbers[:_MOST_NUMBERS], len(point.numbers) - _MOST_NUMBERS
    numbers = table(("Number", "In the paper", "In our check"), shown)
    more = f"The report lists {rest:,} more." * (rest > 0)
    return item("-", filter(None, [*_paragraphs(point), numbers, more]))


def _paragraphs(point: Point) -> list[str]:
    first, *rest = (text(_as_shipped(each)) for each in point.paragraphs)
    return [f"*{text(point.place)}*: {first}" if point.place else first, *rest]


def _accepted(finding: Finding) -> list[str]:
    return [*_paragraphs(actions.point(finding)), f"Reason given: {text(finding.accepted or '')}"]


def _remarks(remarks: Iterable[Remark]) -> str:
    told = (
        replace(each, message=_TO_THE_AUDITOR.sub("", each.message), advice=None)
        for each in remarks
        if not each.for_auditor
    )
    return bullets(_as_shipped(wording.placed(each)) for each in folded(told))


def _as_shipped(words: str) -> str:
    """The authors know their files by their paths in the package, and not by the sandbox's."""
    return _IN_SANDBOX.sub("", words)


def _blind_reruns(audit: Audit) -> tuple[str, str]:
    ran = any(score.blind and score.blind.shuffled for score in audit.scores)
    return blind_reruns.IDEA * ran, bullets(map(wording.placed, blind_reruns.remarks(audit)))


def _exhibits(audit: Audit) -> str:
    rows = []
    for _, run in groupby(standings(audit), _fate):
        first, *rest = alike = list(run)
        if len(alike) >= _FOLDED_FROM and first.kind == "inconclusive" and not first.found:
            label = f"{first.label} and the next {len(rest):,}"
            rows.append((label, first.status, "", first.code.partition(":")[0]))
        else:
            rows += [(each.label, each.status, each.found, each.code) for each in alike]
    return table(("Exhibit", "Status", "Numbers found", "Made by"), rows)


def _fate(standing: Standing) -> tuple[str, str, str]:
    """Figures that one script did not draw again need no row each."""
    return standing.status, standing.found, standing.code.partition(":")[0]


def _requirements(audit: Audit) -> Iterator[str]:
    ran = [run for run in audit.runs if run.status != "skipped"]
    if not ran:
        return
    peak = max(run.peak_memory or 0 for run in ran)
    whole = all(run.status == "ok" for run in ran)
    yield text(
        f"Our rerun took {wording.duration(sum(run.seconds for run in ran))}"
        f"{f' and at most {size(peak)} of memory' if peak else ''}"
        f"{f', on {audit.machine}' if audit.machine else ''}. That includes our tracing."
        f"{'' if whole else ' A run without failures may need more.'}"
    )
    longest = sorted(ran, key=lambda run: -run.seconds)[:_LONGEST_SCRIPTS] if ran[1:] else []
    rows = [(run.script, wording.duration(run.seconds), wording.memory(run)) for run in longest]
    yield table(("Longest scripts", "Time", "Memory"), rows)
    yield bullets(_software(each, audit) for each in audit.environments)


def _software(environment: Environment, audit: Audit) -> str:
    """With the packages that the study names, and not all that those load in turn."""
    versions = audit.checklist.versions if audit.checklist else ()
    named = {e.package: e.used for e in versions if e.language == environment.language and e.used}
    used = [
        f"{name} {version}" for name, version in (named or environment.packages).items() if name
    ]
    return f"{environment.language} {environment.version}{f', with {joined(used)}' if used else ''}"


def _classification(audit: Audit) -> Iterator[str]:
    name, reason = aea_class.suggest(audit)
    if name is None:
        yield f"No AEA class is suggested. {reason}"
    else:
        yield f"Suggested AEA class: **{name}**. {reason}"
        yield (
            "The class says only whether the numbers in the tables come out again. It does not "
            "cover figures, nor say that the methods are sound."
        )
