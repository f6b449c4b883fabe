"""Copies of one record lie on both sides of a split."""

from functools import partial

from replaudit.evidence.related_rows.faults import faults
from replaudit.rules.rule import Rule

check = partial(
    faults,
    kind="copies",
    relation="are exact copies of rows",
    mend="Drop the repeated records before the split, or keep all copies on one side.",
)

RULE = Rule("duplicate-leakage", check)
