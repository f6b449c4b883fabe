"""The table, and the numbers in it, that each finding is about."""

from collections.abc import Sequence
from typing import NamedTuple

from replaudit.report.paper_table import Exhibit, Number
from replaudit.result import Finding, Remark

_OF_NUMBERS = "table-mismatch"


class Link(NamedTuple):
    """`related` are the finding's related places, but for those that only tell of the `numbers`."""

    exhibit: Exhibit
    numbers: tuple[Number, ...]
    related: tuple[Remark, ...]


def links(findings: Sequence[Finding], exhibits: Sequence[Exhibit]) -> dict[int, Link]:
    """By the finding's number, from 1."""
    return {
        number: _link(finding, exhibit)
        for number, finding in enumerate(findings, 1)
        if (exhibit := _exhibit(finding, exhibits))
    }


def _link(finding: Finding, exhibit: Exhibit) -> Link:
    if finding.rule != _OF_NUMBERS or not exhibit.differing:
        return Link(exhibit, (), finding.related)
    paper = (finding.file, exhibit.table.file)
    elsewhere = (remark for remark in finding.related if remark.file not in paper)
    part = "stars" if finding.subject == "stars" else "digits"
    own = (each for each in exhibit.differing if part in (each.match.differs_in or ["digits"]))
    return Link(exhibit, tuple(own), tuple(elsewhere))


def _exhibit(finding: Finding, exhibits: Sequence[Exhibit]) -> Exhibit | None:
    """A paper and its supplement may each have a Table 1. The finding lies in or near its own."""

    def distance(exhibit: Exhibit) -> tuple[bool, bool, int]:
        table = exhibit.table
        away = (finding.line or finding.page or 0) - (table.line or table.page or 0)
        agrees = finding.rule == _OF_NUMBERS and not exhibit.differing
        return agrees, table.file != finding.file, abs(away)

    named = (each for each in exhibits if each.table.label == finding.table)
    return min(named, key=distance, default=None)
