"""Two audits, compared."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from replaudit.report import wording
from replaudit.report.diff import not_checked_again, pairing
from replaudit.result import Audit, Finding, Table, Verdict

State = Literal["new", "unchanged", "not-checked-again", "mended"]


class FindingChange(Struct, frozen=True):
    state: State
    old: Finding | None
    new: Finding | None
    note: str | None = None


class TableChange(Struct, frozen=True):
    state: State
    old: Table | None
    new: Table | None


class Changes(Struct, frozen=True):
    """`verdict` is the new audit's, but not `clean` while an old fault was not checked again."""

    verdict: Verdict
    findings: tuple[FindingChange, ...]
    tables: tuple[TableChange, ...]


def compare(old: Audit, new: Audit) -> Changes:
    findings, tables = tuple(_findings(old, new)), tuple(_tables(old, new))
    unsettled = (each.old for each in findings if each.state == "not-checked-again")
    in_doubt = any(each and each.severity != "note" and not each.accepted for each in unsettled)
    verdict = "incomplete" if new.verdict == "clean" and in_doubt else new.verdict
    return Changes(verdict, findings, tables)


def _findings(old: Audit, new: Audit) -> Iterator[FindingChange]:
    pairs = pairing.findings(old, new)
    for number, before in enumerate(old.findings):
        if number in pairs:
            now = new.findings[pairs[number]]
            # A note is all that is left of an error if the paper that made it one is left out.
            eased = now.severity == "note" != before.severity
            if eased and (reason := not_checked_again.reason(before, old, new)):
                yield FindingChange("not-checked-again", before, now, reason)
            else:
                shifts = " ".join(_shifts(before, now))
                yield FindingChange("unchanged", before, now, shifts or None)
        elif reason := not_checked_again.reason(before, old, new):
            yield FindingChange("not-checked-again", before, None, reason)
        else:
            gone = before.file in pairing.files(old) - pairing.files(new) and before.excerpts
            note = f"{before.file} has no part in the new audit." if gone else None
            yield FindingChange("mended", before, None, note)
    for number, now in enumerate(new.findings):
        if number not in pairs.values():
            yield FindingChange("new", None, now, _acceptance(now))


def _shifts(before: Finding, now: Finding) -> Iterator[str]:
    if wording.where(before) != wording.where(now):
        yield f"It was at {wording.where(before)}."
    if before.severity != now.severity:
        yield f"Its severity was {before.severity}."
    yield from filter(None, [_acceptance(now)])


def _acceptance(finding: Finding) -> str | None:
    return (
        f"The study accepts it: {finding.accepted}"
        if finding.accepted
        else wording.request_to_accept(finding)
    )


def _tables(old: Audit, new: Audit) -> Iterator[TableChange]:
    pairs = pairing.tables(old, new)
    for number, before in enumerate(old.tables):
        now = new.tables[pairs[number]] if number in pairs else None
        yield TableChange(_state(before, now), before, now)
    for number, now in enumerate(new.tables):
        if number not in pairs.values():
            yield TableChange("new", None, now)


def _state(before: Table, now: Table | None) -> State:
    faulty = ("differs", "no-source")
    if now and not_checked_again.is_reproduced(now):
        return "unchanged" if not_checked_again.is_reproduced(before) else "mended"
    if now and now.status in faulty:
        return "unchanged" if before.status in faulty else "new"
    return "not-checked-again"
