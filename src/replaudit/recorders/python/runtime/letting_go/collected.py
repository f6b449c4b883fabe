"""The summary of what a comprehension makes, which is out of reach until it is complete."""

from __future__ import annotations

import ast
from array import array
from typing import Any, Mapping

from ...lineage import tags
from ...lineage.algebra import EMPTY, Tag, lost_rows, vector
from ...lineage.elements import YieldedValues
from ...recording.data_kinds import kind, np
from .evidence import Evidence
from .marks import TracingNeededError
from .patterns import UNTRACED
from .reach import Change
from .summaries import GrownList, Stretch, lose_rows


class Collected(GrownList):
    """While it is watched, its elements also go into a list of its own."""

    def __init__(self, yielded: YieldedValues, evidence: Evidence, form: type, is_even: bool):
        """`form` is its node's class. `is_even` says that each pass makes one element."""
        change = Change("grow", None, evidence.reach.result, frozenset(), is_even)
        super().__init__([], [change], evidence)
        self.value = None
        self._yielded, self._form, self._is_even = yielded, form, is_even
        self.kept: Any = None
        """For each untraced element, how many passes of its stretch were still to come."""
        self.end = 0
        self._lost: Tag | None = None
        self._objects: list[tuple[int, int | None, Any]] = []

    def add(self, value: Any, cell: Tag | None) -> None:
        self.items.append(value)
        tags.append(self.items, len(self.items) - 1, cell)

    def check(self) -> None:
        super().check()
        is_kept = self._form is ast.ListComp or (
            self._form is ast.DictComp and self.shape.is_located
        )
        if self.shape.has_rows and not is_kept:
            raise TracingNeededError("rows that are handed on one by one")

    def begin(self, scope: Mapping[str, Any]) -> None:
        is_tagged = self.has_rows or self._evidence.scores or self.cells.make(None, 0) != EMPTY
        self.kept = array("q") if is_tagged and not self._is_even else None

    def settle(self, stretch: Stretch) -> None:
        yielded, count = self._yielded, stretch.end - stretch.first
        count = count if self.kept is None else len(self.kept)
        passes = None
        if self.is_lost:
            self._lost = lost_rows(1, UNTRACED, *tags.pieces(self.items)[-1:])
        if self.has_rows and self.kept is None:
            passes = stretch.first + np.arange(count)
        elif self.has_rows:
            passes = self.end - 1 - np.array(self.kept, "int64")
        if self._has_objects and not self._has_scalars:
            is_counted = self._is_even or self.kept is not None
            self._objects.append((yielded.count, count if is_counted else None, passes))
        elif count:
            made = self._lost.whole if self._lost else self.cells.make(passes, count)
            yielded.stretches[yielded.count] = vector(count, made)
        yielded.count += count

    def tag_objects(self, result: Any) -> None:
        if self._lost:
            lose_rows(result, self._lost)
            return
        values = list(result.values()) if type(result) is dict else result
        if type(result) is dict and self.shape.is_located:
            self.shape.put(values, [None] * len(values))
            return
        for start, count, passes in self._objects if type(values) is list else ():
            end = len(values) if count is None else start + count
            if values is result and end == len(values) > start and kind(values[-1]) != "scalar":
                self.items, self._size = result, start
                self.tag_added(passes)
            else:
                self.shape.put(
                    values[start:end], [None] * (end - start) if passes is None else passes
                )
