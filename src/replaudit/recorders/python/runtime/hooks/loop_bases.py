"""The bases of what a loop builds up over its passes: a running best, and a total."""

from __future__ import annotations

from typing import Any, Sequence

from ...choices import ratings
from ...choices.basis import Basis, singled_out
from .expression_bases import Comparison, Expression, Variable


class Kept(Expression):
    """What an `if` would have assigned. A best that beats a rival is chosen, though it stays."""

    def __init__(self, targets: Sequence[Expression], test: Expression) -> None:
        parts = (test, *getattr(test, "operands", ()))
        super().__init__([each for each in parts if isinstance(each, Comparison)])
        self.targets, self.matters = targets, bool(targets and self.operands)

    def on_else(self) -> None:
        if not ratings.exist:
            return
        choices = self.basis().choices
        latest = max(choices, key=lambda each: each.event) if choices else None
        if latest is None or latest.how != "comparison":
            return
        for each in self.targets:
            basis = singled_out(each.basis(), Basis(choices=(latest,)))
            if type(each) is Variable:
                each.cell = [basis]
            else:
                each.add(basis.own)


class Term(Expression):
    """What a loop adds to a sum, or a test whose successes it counts. Its end rates the total."""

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
