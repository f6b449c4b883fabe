"""Add the rows of untraced passes to a score that a loop adds up pass by pass."""

from __future__ import annotations

import math
from typing import Any, Mapping

from ...lineage.algebra import vector
from ...recording.data_kinds import kind
from .evidence import Evidence
from .marks import TracingNeededError
from .patterns import Pattern
from .summaries import Stretch, Summary


class Total(Summary):
    """`parts` are those of the loop's tally. The sum's variable tells what was added."""

    def __init__(self, parts: list[Any], evidence: Evidence, scope: Mapping[str, Any]) -> None:
        self._parts, self._count, self._evidence = parts, len(parts), evidence
        self._cells = Pattern.of_any_track(evidence)
        self.sums = {n: scope[n] for n in evidence.reach.totals if _is_number(scope.get(n))}
        """The variables that have grown by each part so far, with their values."""

    def observe(self, at: int, scope: Mapping[str, Any]) -> None:
        added, self._count = self._parts[self._count :], len(self._parts)
        if len(added) != 1 or added[0][0].size != 1 or not _is_number(added[0][1]):
            raise TracingNeededError("a score to which passes add unevenly")
        cell, value, _ = added[0]
        self._cells.observe(cell.whole, [at])
        grown = (n for n, before in self.sums.items() if math.isclose(before + value, scope[n]))
        self.sums = {name: scope[name] for name in grown}

    def check(self) -> None:
        if len(self.sums) != 1 or (self._cells.is_vague and not self._cells.is_predicted):
            raise TracingNeededError("a score whose sum or rows cannot be told")

    def begin(self, scope: Mapping[str, Any]) -> None:
        self.sums = {name: scope[name] for name in self.sums}

    def settle(self, stretch: Stretch) -> None:
        ((name, before),) = self.sums.items()
        passes = list(range(stretch.first, stretch.end - (not stretch.is_complete)))
        if passes:
            cells = vector(len(passes), self._cells.make(passes, len(passes)))
            self._parts.append((cells, stretch.scope[name] - before, self._parts[-1][2]))
        self._count = len(self._parts)
        self.begin(stretch.scope)


def _is_number(value: Any) -> bool:
    return kind(value) == "scalar" and hasattr(value, "__float__")
