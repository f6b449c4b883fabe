"""Rows of one subject lie on both sides of a split."""

from collections.abc import Iterator

from replaudit.evidence.related_rows import faults
from replaudit.rules.case import Case
from replaudit.rules.rule import Fault, Rule


def check(case: Case) -> Iterator[Fault]:
    return faults.faults(
        case,
        "subject",
        relation="share their {column} with rows",
        mend=(
            "Split by subject, so that all rows of one are on the same side. If the model is meant "
            "only for known subjects, say so."
        ),
    )


RULE = Rule("group-leakage", check)
