"""What the page, the terminal and the letter say of failures: each cause once, with its owner."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from replaudit.grouping import grouped
from replaudit.report import wording
from replaudit.result import Audit, Failure, Owner, Remark
from replaudit.words.grammar import counted, joined, shortened

OWNERS: dict[Owner | None, str] = {
    "authors": "For the authors to mend",
    "auditor": "Down to this machine, not the authors",
    "earlier": "May follow from another failure",
    None: "Failures",
}


class Trouble(NamedTuple):
    """The failures that have one cause. The `first` speaks for them all."""

    first: Failure
    alike: Sequence[Failure]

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
            return f"It needs the packages {joined(self.subjects)}, which are missing here."
        return wording.sentence(self.first.message)

    @property
    def aftermath(self) -> str:
        """What came of it."""
        others, followers = self.places[1:], self.followers
        sentences = (
            self.first.follows and f"It may follow from the failure at {self.first.follows}.",
            others and f"The same goes for {shortened(others, 'other places')}.",
            any(each.went_on for each in self.alike) and "The run went on.",
            followers and f"{counted(len(followers), 'later statement')} failed in its wake.",
        )
        return " ".join(each for each in sentences if isinstance(each, str) and each)

    def remark(self) -> Remark:
        first, message = self.first, f"{self.cause} {self.aftermath}".strip()
        return Remark(
            message=message, advice=first.advice, file=first.file, line=first.line, cell=first.cell
        )


def troubles(audit: Audit) -> list[Trouble]:
    def cause(failure: Failure) -> tuple[object, ...]:
        whole = failure.package or failure.kind == "network"
        what = "" if whole else failure.subject or failure.message
        return failure.owner, failure.kind, what

    return [Trouble(alike[0], alike) for alike in grouped(_every(audit), cause).values()]


def owned_by(owner: Owner | None, audit: Audit) -> list[Trouble]:
    return [each for each in troubles(audit) if each.first.owner == owner]


def by_owner(audit: Audit) -> dict[str, list[Remark]]:
    """Under a title for each owner that has any, the authors first."""
    found = grouped(troubles(audit), lambda each: each.first.owner)
    return {
        title: [each.remark() for each in found[owner]]
        for owner, title in OWNERS.items()
        if owner in found
    }


def _every(audit: Audit) -> Iterator[Failure]:
    for run in audit.runs:
        yield from run.failures
        if run.status in ("failed", "timeout") and not run.failures:
            stop = wording.stop_remark(run)
            yield Failure(message=stop.message, file=stop.file, line=stop.line)
