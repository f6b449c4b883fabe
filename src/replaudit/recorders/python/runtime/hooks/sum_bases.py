"""A score that a loop adds up is recorded when the loop ends, and only then rates its total."""

from __future__ import annotations

from typing import Any, Sequence

from ...choices import ratings
from .expression_bases import Expression


class Term(Expression):
    """What a loop adds to a sum, or a test whose successes it counts."""

    def __init__(self, operands: Sequence[Expression]) -> None:
        super().__init__(operands)
        self.totals: list[Expression] = []

    def chosen(self) -> list[int]:
        return [choice.event for choice in self.basis().flat.choices]

    def rate(self, event: int, total: Any) -> None:
        basis = ratings.narrowed(ratings.of("score", [event]), total, is_new=True)
        for each in self.totals:
            each.add(basis)


def add_total(total: Expression, parts: Expression, is_updated: bool) -> None:
    """`parts` are a statement's value and tests. One that updates its target adds them up."""
    for each in (parts, *getattr(parts, "operands", ())) if is_updated else ():
        if isinstance(each, Term):
            each.totals.append(total)
