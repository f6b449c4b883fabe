"""Neighbouring times lie on both sides of a split."""

from collections.abc import Iterator

from replaudit.evidence.related_rows import faults
from replaudit.rules.case import Case
from replaudit.rules.rule import Fault, Rule


def check(case: Case) -> Iterator[Fault]:
    return faults.faults(
        case,
        "time",
        relation="lie, by their {column}, between rows",
        mend="Fit on earlier rows and score later ones, as a forecast would have to.",
    )


RULE = Rule("temporal-leakage", check)
