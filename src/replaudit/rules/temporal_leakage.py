"""Neighbouring times lie on both sides of a split."""

from functools import partial

from replaudit.evidence.related_rows.faults import faults
from replaudit.rules.rule import Rule

check = partial(
    faults,
    kind="time",
    relation="lie, by their {column}, between rows",
    mend="Fit on earlier rows and score later ones, as a forecast would have to.",
)

RULE = Rule("temporal-leakage", check)
