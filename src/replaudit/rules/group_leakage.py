"""Rows of one subject lie on both sides of a split."""

from functools import partial

from replaudit.evidence.related_rows.faults import faults
from replaudit.rules.rule import Rule

check = partial(
    faults,
    kind="subject",
    relation="share their {column} with rows",
    mend=(
        "Split by subject, so that all rows of one are on the same side. If the model is meant "
        "only for known subjects, say so."
    ),
)

RULE = Rule("group-leakage", check)
