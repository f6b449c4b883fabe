"""What the page, the terminal and the letter say of failures: each cause once, with its owner."""

import re
from collections.abc import Iterator, Sequence
from textwrap import shorten
from typing import NamedTuple

from msgspec.structs import replace

from replaudit.grouping import grouped
from replaudit.report import wording
from replaudit.result import Audit, Failure, Owner, Remark
from replaudit.result.runs import Excuse
from replaudit.words.grammar import counted, joined, shortened

_BRIEF_LETTERS = 130
# R prints the whole of a function that was given as an argument.
_DEPARSED = re.compile(r"(?<== )function ?\(.*")
_REASON = re.compile(r"(?<=which is missing )because it .*")
_OWNERS: dict[Owner | None, str] = {
    "authors": "For the authors to mend",
    "auditor": "Down to this machine, not the authors",
    "earlier": "May follow from another failure",
    None: "Failures",
}
_EXCUSES: dict[Excuse, str] = {
    "aside": "The paper does not seem to need this code.",
    "versions": "Other versions of the software may explain this.",
}


class Trouble(NamedTuple):
    """The failures that have one cause. The `first` speaks for them all."""

    alike: Sequence[Failure]

    @property
    def first(self) -> Failure:
        return self.alike[0]

    @property
    def went_on(self) -> bool:
        return any(each.went_on for each in self.alike)

    @property
    def subjects(self) -> list[str]:
        return list(dict.fromkeys(each.subject for each in self.alike if each.subject))

    @property
    def places(self) -> list[str]:
        return list(dict.fromkeys(map(wording.where, self.alike)))

    @property
    def followers(self) -> list[str]:
        return list(dict.fromkeys(place for each in self.alike for place in each.followers))

    @property
    def cause(self) -> str:
        if self.first.kind == "package" and self.subjects[1:]:
            why = f", each {reason}" if (reason := _reason(self.first)) else "."
            return f"It needs the packages {joined(self.subjects)}, which are missing here{why}"
        return wording.sentence(_DEPARSED.sub("function …", self.first.message))

    def _aftermath(self, every_place: bool) -> str:
        """What came of it."""
        first, followers = self.first, self.followers
        others = [] if first.package and not every_place else self.places[1:]
        named = joined(others) if every_place else shortened(others, "other places")
        sentences = (
            first.follows and f"It may follow from the failure at {first.follows}.",
            others and f"The same goes for {named}.",
            first.excuse and _EXCUSES[first.excuse],
            self.went_on and "The run went on.",
            followers and f"{counted(len(followers), 'later statement')} failed in its wake.",
        )
        return " ".join(each for each in sentences if isinstance(each, str) and each)

    def remark(self, every_place: bool = False) -> Remark:
        first, message = self.first, f"{self.cause} {self._aftermath(every_place)}".strip()
        return Remark(
            message=message, advice=first.advice, file=first.file, line=first.line, cell=first.cell
        )

    def brief(self) -> Remark:
        """For the first screen."""
        went_on = " The run went on." * self.went_on
        cause = shorten(self.cause, _BRIEF_LETTERS, placeholder="…")
        return replace(self.remark(), message=cause + went_on, advice=None)


def _reason(failure: Failure) -> str:
    """Why a package is missing, where that is known."""
    found = _REASON.search(failure.message) if failure.package else None
    return found[0] if found else ""


def troubles(audit: Audit) -> list[Trouble]:
    def cause(failure: Failure) -> tuple[object, ...]:
        whole = failure.package or failure.kind == "network"
        what = _reason(failure) if whole else failure.subject or failure.message
        return failure.owner, failure.excuse, failure.kind, what

    return [Trouble(alike) for alike in grouped(_every(audit), cause).values()]


def owned_by(owner: Owner | None, audit: Audit) -> list[Trouble]:
    return [each for each in troubles(audit) if each.first.owner == owner]


def by_owner(audit: Audit) -> dict[str, list[Trouble]]:
    """Under a title for each owner that has any, the authors first."""
    found = grouped(troubles(audit), lambda each: each.first.owner)
    return {title: found[owner] for owner, title in _OWNERS.items() if owner in found}


def briefly(every: Sequence[Trouble]) -> list[Remark]:
    return [each.brief() for each in every]


def _every(audit: Audit) -> Iterator[Failure]:
    for run in audit.runs:
        yield from run.failures
        if run.status in ("failed", "timeout") and not run.failures:
            stop = wording.stop_remark(run)
            yield Failure(message=stop.message, file=stop.file, line=stop.line)
