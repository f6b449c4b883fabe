"""Copies of one record lie on both sides of a split."""

from collections.abc import Iterator

from replaudit.evidence.related_rows import faults
from replaudit.rules.case import Case
from replaudit.rules.rule import Fault, Rule


def check(case: Case) -> Iterator[Fault]:
    return faults.faults(
        case,
        "copies",
        relation="are exact copies of rows",
        mend="Drop the repeated records before the split, or keep all copies on one side.",
    )


RULE = Rule("duplicate-leakage", check)
